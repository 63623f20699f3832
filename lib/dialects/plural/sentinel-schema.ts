import * as z from 'zod';
import { HOUR, SECOND } from '../../base/clock.ts';
import { Duration } from '../../base/duration.ts';
import { toJson } from '../../base/json.ts';
import { LogLabel } from '../../model/analysis.ts';
import { nextTimeOf } from '../../model/crontab.ts';
import { Labels, NamespaceName } from '../../model/names.ts';
import { Reconciliation, refused } from './common.ts';
import { JobSpec, Title } from './pipeline-schema.ts';
import { Reference } from './references.ts';
import { Distro } from './resolver.ts';
import { CaseDefaults, WrittenCase } from './sentinel-case-schema.ts';
import { GitRef } from './service-schema.ts';

/** A sentinel and its run are kept in one item. */
const MAX_SPEC_LENGTH = 24_000;
const MAX_CHECKS = 20;

const FOR_AI = refused('rule files are for an AI to judge by, and Davit has none');

const areDistinct = (all: { name: string }[]): boolean => new Set(all.map(({ name }) => name)).size === all.length;

const Kubernetes = z.strictObject({
  group: z
    .string()
    .regex(/^([a-z\d][a-z\d.-]*)?$/, 'must be an API group, such as apps')
    .optional(),
  version: z.string().regex(/^[a-z\d]+$/, 'must be a version, such as v1'),
  kind: z.string().regex(/^\w+$/, 'must be a kind, such as Deployment'),
  name: z.string().regex(/^\w[^/%\s]{0,252}$/, 'must be the name of an object'),
  namespace: NamespaceName.optional(),
  clusterRef: Reference,
});

const Log = z.strictObject({
  namespaces: z.array(NamespaceName).max(100).default([]),
  query: z.string().trim().min(1).max(1000),
  clusterRef: Reference.optional(),
  duration: Duration.refine((ms) => ms >= SECOND && ms <= HOUR, 'must be from 1s to 1h').transform(Math.round),
  facets: z.record(LogLabel, z.string()).default({}),
});

const Count = z.coerce
  .string()
  .trim()
  .regex(/^([1-9]\d{0,3})?$/, 'must be a number from 1 to 9999')
  .optional();

const TestFields = z.strictObject({
  format: z.enum(['PLAINTEXT', 'JUNIT']),
  jobSpec: z.strictObject(JobSpec.shape).optional(),
  distro: Distro.optional(),
  tags: Labels.default({}),
  rerunFailures: z.boolean().default(false),
  rerunFailuresCount: z.int().min(0).max(10).default(2),
  cases: z.array(WrittenCase).max(MAX_CHECKS).refine(areDistinct, 'must each have a name of their own').default([]),
  default: CaseDefaults.default({}),
  gotestsum: z.strictObject({ p: Count, parallel: Count }).default({}),
  postrunScript: z.string().optional(),
  repositoryRef: Reference.optional(),
  git: GitRef.optional(),
});
export type WrittenTest = z.infer<typeof TestFields>;
/** One with no `jobSpec` runs in its document's namespace. */
export type IntegrationTest = WrittenTest & { jobSpec: JobSpec };

export const hasJob = ({ jobSpec, git }: WrittenTest): boolean => !!(jobSpec?.containers || jobSpec?.raw || git);

/** Unless `default.ignore` says, only a test that has nothing else to run has them. */
export const hasBuiltInCases = (test: WrittenTest): boolean =>
  !(test.default.ignore ?? (hasJob(test) || test.cases.length > 0));

const hasCases = (test: WrittenTest): boolean => test.cases.length > 0 || hasBuiltInCases(test);

const hasCommand = ({ name, command, args }: Record<string, unknown>): boolean =>
  name === 'default' && !!(command || args);

const IntegrationTest = TestFields.refine(({ jobSpec }) => !(jobSpec?.containers && jobSpec.raw), {
  path: ['jobSpec'],
  error: 'may have only one of containers and raw',
})
  .refine((test) => hasJob(test) || hasCases(test), {
    path: ['default', 'ignore'],
    error: 'leaves nothing to run: give git, cases, or containers in jobSpec',
  })
  .refine(
    (test) => {
      const isUsed = (field: string) => field === 'ignore' || hasCases(test) || (field === 'registry' && !!test.git);
      return Object.keys(test.default).every(isUsed);
    },
    {
      path: ['default'],
      error: "is for what cases create. Give your own Job's image, labels and annotations in jobSpec",
    },
  )
  .refine(({ git, repositoryRef }) => git || !repositoryRef, {
    path: ['repositoryRef'],
    error: 'needs git beside it, with the ref and the folder of the tests',
  })
  .refine(({ git, repositoryRef }) => !git || git.url || repositoryRef, {
    path: ['git'],
    error: 'needs a url, or a repositoryRef beside it',
  })
  .refine(
    ({ git, jobSpec }) => !(git && (jobSpec?.containers ?? jobSpec?.raw?.template.spec.containers)?.some(hasCommand)),
    {
      path: ['jobSpec'],
      error: 'may give the container default no command or args, since it runs the tests of git',
    },
  )
  .refine(
    ({ format, jobSpec }) => format !== 'JUNIT' || (jobSpec?.raw?.completions ?? jobSpec?.raw?.parallelism ?? 1) === 1,
    {
      path: ['jobSpec', 'raw'],
      error: 'must run one pod with the format JUNIT, whose log is the report',
    },
  );

const check = <Type extends string, Sections extends z.ZodRawShape>(type: Type, sections: Sections) =>
  z.strictObject({
    type: z.literal(type),
    name: Title,
    ruleFile: FOR_AI,
    configuration: z.strictObject(sections),
  });

const Check = z.discriminatedUnion('type', [
  check('KUBERNETES', { kubernetes: Kubernetes }),
  check('LOG', { log: Log }),
  check('INTEGRATION_TEST', { integrationTest: IntegrationTest }),
]);
export type WrittenCheck = z.infer<typeof Check>;

export const WrittenSentinel = z
  .strictObject({
    name: z.string().max(255).optional(),
    description: z.string().max(1000).optional(),
    crontab: z
      .string()
      .refine((text) => !text || nextTimeOf(text, 0), 'must be a crontab of five fields, such as "0 3 * * *"')
      .optional(),
    repositoryRef: FOR_AI,
    git: FOR_AI,
    projectRef: Reference.optional(),
    checks: z.array(Check).min(1).max(MAX_CHECKS).refine(areDistinct, 'must each have a name of their own'),
    reconciliation: Reconciliation,
  })
  .refine((spec) => toJson(spec).length <= MAX_SPEC_LENGTH, `may have at most ${MAX_SPEC_LENGTH} characters`);

export const WrittenTrigger = z.strictObject({
  sentinelRef: Reference,
  overrides: z.strictObject({ tags: Labels.optional() }).optional(),
});
