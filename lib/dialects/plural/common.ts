import * as z from 'zod';
import { type Source, validate } from '../../base/validate.ts';
import { Labels, Name } from '../../model/names.ts';

/** A field of Plural's that Davit does not implement. */
export function refused(why: string): z.ZodOptional<z.ZodNever> {
  return z.never({ error: `is not supported: ${why}` }).optional();
}

/** Behind a proxy, Davit could not keep a document's URL away from metadata addresses and its own. */
export const NoProxy = z
  .strictObject({ enabled: z.boolean().default(true), url: z.string(), noproxy: z.string().optional() })
  .refine(({ enabled }) => !enabled, 'is not supported: Davit calls git hosts and chart servers directly')
  .optional();

/** Davit finds everything by its name alone. */
export const ObjectReference = z.strictObject({
  name: Name,
  namespace: z.string().optional(),
  kind: z.string().optional(),
  apiVersion: z.string().optional(),
  uid: z.string().optional(),
  resourceVersion: z.string().optional(),
});

/** How often Plural's controller copies a document to its console, which has no meaning here. */
export const Reconciliation = z
  .strictObject({ driftDetection: z.boolean().optional(), interval: z.string().optional() })
  .optional();

/** What Kubernetes adds is let through, so that the output of `kubectl get -o yaml` can be read. */
export const Document = z.strictObject({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.strictObject({
    name: Name,
    labels: Labels.default({}),
    namespace: z.string().optional(),
    annotations: z.record(z.string(), z.string()).optional(),
    uid: z.string().optional(),
    resourceVersion: z.string().optional(),
    generation: z.number().optional(),
    creationTimestamp: z.string().optional(),
    finalizers: z.array(z.string()).optional(),
    ownerReferences: z.array(z.unknown()).optional(),
    managedFields: z.array(z.unknown()).optional(),
  }),
  spec: z.unknown(),
  status: z.unknown().optional(),
});

export function readPlural<Spec>(
  schema: z.ZodType<Spec>,
  source: Source,
): { name: string; labels: Labels; spec: Spec } {
  const { name, labels } = validate(Document, source).metadata;
  return { name, labels, spec: validate(schema, source, { at: ['spec'] }) };
}
