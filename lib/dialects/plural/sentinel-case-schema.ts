import * as z from 'zod';
import { HOUR, MINUTE, SECOND } from '../../base/clock.ts';
import { Duration } from '../../base/duration.ts';
import { Labels, Name, NamespaceName } from '../../model/names.ts';

/** More could be a mass deletion, which waits for a person. */
const MAX_RAW_OBJECTS = 5;
/** Plural's shortest wait for a name. */
const MIN_DNS_WAIT = 2 * MINUTE;

const UNFIT_KINDS = new Map([
  ['Namespace', 'may not be Namespace: deleting it would take along what others have put in it'],
  ['CustomResourceDefinition', "may not be CustomResourceDefinition: deleting it would take along others' objects"],
  ['Secret', "may not be Secret: a sentinel's document is not kept secret"],
]);

const Annotations = z.record(z.string(), z.string());
const NamePrefix = z.string().regex(/^[a-z][a-z\d-]{0,39}$/, 'must be 1 to 40 lower-case letters, digits or dashes');
const Host = z.string().regex(/^\w[\w.-]{0,253}$/, 'must be a host name');

const Retrying = z
  .strictObject({
    delay: Duration.refine((ms) => ms >= SECOND && ms <= HOUR, 'must be from 1s to 1h').default(5 * SECOND),
    retries: z.int().min(0).default(0),
  })
  .refine(({ delay, retries }) => delay * retries <= HOUR, 'may wait at most 1h, which is delay times retries');
export type Retrying = z.infer<typeof Retrying>;

export function retriesOf({ delay, retries }: Retrying): number {
  return Math.max(retries, Math.ceil(MIN_DNS_WAIT / delay));
}

const RawObject = z.looseObject({
  apiVersion: z.string().regex(/^([a-z\d][a-z\d.-]*\/)?[a-z\d]+$/, 'must be an API version, such as apps/v1'),
  kind: z.string().refine((kind) => !UNFIT_KINDS.has(kind), { error: ({ input }) => UNFIT_KINDS.get(input as string) }),
  metadata: z.looseObject({
    name: z.string().regex(/^\w[^/%\s]{0,252}$/, 'must be the name of an object'),
    namespace: NamespaceName.optional(),
    labels: Labels.optional(),
    annotations: Annotations.optional(),
  }),
});

const Raw = z
  .strictObject({
    yaml: z
      .looseObject({ kind: z.string() })
      .transform((object): unknown => (object.kind === 'List' ? object.items : [object]))
      .pipe(z.array(RawObject).min(1).max(MAX_RAW_OBJECTS)),
    expectedResult: z.enum(['SUCCESS', 'FAILED']).default('SUCCESS'),
  })
  .refine(({ yaml, expectedResult }) => expectedResult === 'SUCCESS' || yaml.length === 1, {
    path: ['yaml'],
    error: 'must be one object with FAILED, so that the refusal is of that one',
  });

const Pvc = z.strictObject({
  namePrefix: NamePrefix,
  size: z.string().regex(/^\d+(\.\d+)?([KMGTP]i|[kMGTP])?$/, 'must be a size, such as 1Gi'),
  storageClass: z.string().min(1),
});

const LoadBalancer = z.strictObject({
  namespace: NamespaceName.optional(),
  namePrefix: NamePrefix,
  labels: Labels.optional(),
  annotations: Annotations.optional(),
  dnsProbe: Retrying.safeExtend({ fqdn: Host }).optional(),
});

const CoreDns = Retrying.safeExtend({ dialFqdns: z.array(Host).min(1).max(50) });

export const WrittenCase = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('RAW'), name: Name, raw: Raw }),
  z.strictObject({ type: z.literal('PVC'), name: Name, pvc: Pvc }),
  z.strictObject({ type: z.literal('LOADBALANCER'), name: Name, loadbalancer: LoadBalancer }),
  z.strictObject({ type: z.literal('COREDNS'), name: Name, coredns: CoreDns }),
]);
export type WrittenCase = z.infer<typeof WrittenCase>;

export const CaseDefaults = z.strictObject({
  ignore: z.boolean().optional(),
  namespaceLabels: Labels.optional(),
  namespaceAnnotations: Annotations.optional(),
  registry: z
    .string()
    .regex(/^[\w.:-]+(\/[\w.-]+)*\/?$/, 'must be a registry, such as registry.example.com/mirror')
    .optional(),
  resourceLabels: Labels.optional(),
  resourceAnnotations: Annotations.optional(),
});
