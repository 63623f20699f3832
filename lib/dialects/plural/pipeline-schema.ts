import * as z from 'zod';
import { toJson } from '../../base/json.ts';
import { Bindings } from '../../model/bindings.ts';
import { Labels, Name, NamespaceName } from '../../model/names.ts';
import { Windows } from '../../model/windows.ts';
import { Reconciliation, refused } from './common.ts';
import { Reference } from './references.ts';

/** A pipeline and its context are kept in one item. */
const MAX_SPEC_LENGTH = 64_000;
const MAX_CONTEXT_LENGTH = 16_000;
const MAX_GATES = 50;

const SERVICE_KINDS = ['ServiceDeployment', 'GlobalService'] as const;

/** These become keys, and so may not be what every object has. */
export const Title = z
  .string()
  .regex(/^[\p{L}\p{N}][\p{L}\p{N} ._-]{0,62}$/u, 'must be 1 to 63 letters, digits, spaces, dots or dashes')
  .refine((name) => !(name in {}), 'is reserved');

const ServiceReference = Reference.extend({ kind: z.enum(SERVICE_KINDS).default('ServiceDeployment') });
export type ServiceReference = z.infer<typeof ServiceReference>;

const Amounts = z.strictObject({ cpu: z.coerce.string().optional(), memory: z.coerce.string().optional() });
const Resources = z.strictObject({ requests: Amounts.optional(), limits: Amounts.optional() });

const Container = z.strictObject({
  name: z.string().optional(),
  image: z.string().min(1),
  args: z.array(z.string()).optional(),
  env: z.array(z.strictObject({ name: z.string().min(1), value: z.string() })).optional(),
  envFrom: z.array(z.strictObject({ secret: z.string().optional(), configMap: z.string().optional() })).optional(),
  resources: Resources.optional(),
});

export const JobSpec = z
  .strictObject({
    namespace: NamespaceName,
    containers: z.array(Container).min(1).optional(),
    labels: Labels.optional(),
    annotations: z.record(z.string(), z.string()).optional(),
    nodeSelector: Labels.optional(),
    tolerations: z.array(z.record(z.string(), z.unknown())).optional(),
    serviceAccount: z.string().optional(),
    raw: z
      .looseObject({
        template: z.looseObject({ spec: z.looseObject({ containers: z.array(z.looseObject({})).min(1) }) }),
        suspend: z.literal(false, { error: 'would open the gate with nothing run' }).optional(),
      })
      .optional(),
    resources: Resources.optional(),
  })
  .refine(({ containers, raw }) => !containers !== !raw, 'needs exactly one of containers and raw');
export type JobSpec = z.infer<typeof JobSpec>;

const Gate = z
  .strictObject({
    name: Title,
    type: z.enum(['APPROVAL', 'WINDOW', 'JOB', 'SENTINEL']),
    cluster: z.union([z.literal(''), Name]).optional(),
    clusterRef: Reference.optional(),
    sentinelRef: Reference.optional(),
    spec: z.strictObject({ job: JobSpec.optional(), windows: Windows.min(1).optional() }).default({}),
  })
  .superRefine(({ type, cluster, clusterRef, sentinelRef, spec }, context) => {
    const fault = (message: string, ...path: string[]): void => context.addIssue({ code: 'custom', message, path });
    if (cluster && clusterRef) fault('cannot be given beside clusterRef: remove one', 'cluster');
    if (sentinelRef && type !== 'SENTINEL') fault('needs the type SENTINEL', 'sentinelRef');
    if (type === 'SENTINEL' && !sentinelRef) fault('needs a sentinelRef');
    if (spec.job && type !== 'JOB') fault('needs the type JOB', 'spec', 'job');
    if (spec.windows && type !== 'WINDOW') fault('needs the type WINDOW', 'spec', 'windows');
    if (type === 'JOB' && !(spec.job && (cluster || clusterRef)))
      fault('needs spec.job, and a cluster or a clusterRef to run it on');
  });
export type WrittenGate = z.infer<typeof Gate>;

const Criteria = z
  .strictObject({
    prAutomationRef: Reference.optional(),
    repository: z.string().min(1).optional(),
    ai: refused('Davit has no AI agents'),
    connectionRef: refused('it serves only ai. A PrAutomation names its own connection'),
    serviceRef: ServiceReference.optional(),
    secrets: z.array(z.string().min(1)).max(100).default([]),
  })
  .refine(
    ({ serviceRef, prAutomationRef }) => serviceRef || prAutomationRef,
    'needs a serviceRef to promote from, or a prAutomationRef',
  )
  .refine(({ serviceRef, secrets }) => serviceRef || secrets.length === 0, {
    error: 'need a serviceRef',
    path: ['secrets'],
  })
  .refine(({ prAutomationRef, repository }) => prAutomationRef || !repository, {
    error: 'needs a prAutomationRef',
    path: ['repository'],
  });

const Stage = z.strictObject({
  name: Title,
  services: z
    .array(
      z.strictObject({
        serviceRef: ServiceReference,
        criteria: Criteria.optional(),
      }),
    )
    .max(50)
    .default([]),
});

const BY_NAME = "Plural's ids mean nothing here, so name the stage with from or to";

const Edge = z.strictObject({
  fromId: refused(BY_NAME),
  toId: refused(BY_NAME),
  from: Title,
  to: Title,
  gates: z.array(Gate).default([]),
});

export const WrittenPipeline = z
  .strictObject({
    stages: z.array(Stage).max(50).default([]),
    edges: z.array(Edge).max(100).default([]),
    flowRef: Reference.optional(),
    projectRef: Reference.optional(),
    bindings: Bindings.optional(),
    reconciliation: Reconciliation,
  })
  .refine(({ edges }) => edges.flatMap(({ gates }) => gates).length <= MAX_GATES, `may have at most ${MAX_GATES} gates`)
  .refine((spec) => toJson(spec).length <= MAX_SPEC_LENGTH, `may have at most ${MAX_SPEC_LENGTH} characters`);
export type WrittenPipeline = z.infer<typeof WrittenPipeline>;

export const WrittenContext = z.strictObject({
  pipelineRef: Reference,
  context: z
    .record(z.string(), z.unknown())
    .refine(
      (values) => toJson(values).length <= MAX_CONTEXT_LENGTH,
      `may have at most ${MAX_CONTEXT_LENGTH} characters`,
    )
    .default({}),
  reconciliation: Reconciliation,
});
