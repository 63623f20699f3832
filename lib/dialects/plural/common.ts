import * as z from 'zod';
import { type Source, validate } from '../../base/validate.ts';
import { Labels, Name } from '../../model/names.ts';
import { ObjectMeta } from '../object.ts';
import { Reference } from './references.ts';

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
export const ObjectReference = Reference.extend({ name: Name });

/** How often Plural's controller copies a document to its console, which has no meaning here. */
export const Reconciliation = z
  .strictObject({ driftDetection: z.boolean().optional(), interval: z.string().optional() })
  .optional();

/** A document that declares one of Davit's own resources, and so is named as those are, in no namespace. */
export const Document = z.strictObject({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: ObjectMeta.extend({ name: Name, labels: Labels.default({}), namespace: z.string().optional() }),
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
