import { toJson } from '../../base/json.ts';
import { tidyPath } from '../../model/fetch.ts';
import { hasLabels, type Labels } from '../../model/names.ts';
import { folderOf } from '../../model/patterns.ts';
import { documentId, ownerOf } from '../../model/registry.ts';
import type { Check, SentinelSpec, SentinelTrigger } from '../../model/sentinel.ts';
import type { SuiteSource } from '../../model/test-suite.ts';
import type { Filed } from '../filed.ts';
import { parserOf } from './document.ts';
import { askerOf } from './documents.ts';
import type { Reference } from './references.ts';
import { type At, at, faultAt, type PluralKind, type RegistryResolver, type Resolver } from './resolver.ts';
import { builtInCasesOf, caseOf } from './sentinel-case.ts';
import { postrunJobOf, testJobOf } from './sentinel-job.ts';
import {
  hasBuiltInCases,
  hasJob,
  type WrittenCheck,
  WrittenSentinel,
  type WrittenTest,
  WrittenTrigger,
} from './sentinel-schema.ts';

/** Each case repeats the settings of `jobSpec` and `default`, and all are kept in one item. */
const MAX_CASES_LENGTH = 64_000;

const parse = parserOf(WrittenSentinel);
const parseTrigger = parserOf(WrittenTrigger);

/** The sentinel that a gate or a trigger names, which must be beside it. Throws that one's fault too. */
export async function sentinelAt(
  ref: Reference,
  field: At,
  resolver: Resolver,
): Promise<{ id: string; document: Filed }> {
  const document = await resolver.document('Sentinel', ref, field);
  const { name } = parse(document).metadata;
  return { id: documentId(ownerOf(resolver.owner), { kind: 'Sentinel', name, ...askerOf(document) }), document };
}

async function kubernetesCluster(ref: Reference | undefined, field: At, resolver: Resolver): Promise<string> {
  const { handle, terraform } = await (ref ? resolver.cluster(ref, field) : resolver.management(field));
  if (terraform) throw faultAt(field, `${handle} is no Kubernetes cluster`);
  return handle;
}

async function selectedBy(test: WrittenTest, labels: Labels, resolver: Resolver, more?: Labels): Promise<string[]> {
  return (await resolver.clusters(labels))
    .filter(({ tags, distro }) => hasLabels(tags, { ...test.tags, ...more }) && distro === (test.distro ?? distro))
    .map(({ handle }) => handle);
}

/** An integration test's own Job, then each of its cases, and then its script. `namespace` is its document's. */
function checksOfTest(
  name: string,
  written: WrittenTest,
  namespace: string,
  targets: string[],
  suite?: SuiteSource,
): Check[] {
  const test = { ...written, jobSpec: written.jobSpec ?? { namespace } };
  const { format, postrunScript } = test;
  const cases = [
    ...Object.entries(hasBuiltInCases(test) ? builtInCasesOf(test) : {}),
    ...test.cases.map((each) => [each.name, caseOf(each, test)] as const),
  ];
  const checks = cases.map(
    ([own, each]): Check => ({ name: `${name}/${own}`, type: 'TEST_CASE', targets, test: each }),
  );
  const type = 'INTEGRATION_TEST';
  if (hasJob(test)) checks.unshift({ name, type, targets, job: testJobOf(name, test), format, suite });
  if (postrunScript?.trim()) {
    const job = postrunJobOf(name, test, postrunScript);
    checks.push({ name: `${name}/postrun script`, type, targets, job, format: 'PLAINTEXT', suite });
  }
  return checks;
}

async function suiteOf(
  { git, repositoryRef }: WrittenTest,
  field: (...path: string[]) => At,
  resolver: RegistryResolver,
): Promise<SuiteSource | undefined> {
  if (!git) return undefined;
  const { url, login } = await (repositoryRef
    ? resolver.site('GitRepository', repositoryRef, field('repositoryRef'))
    : resolver.site('GitRepository', { url: git.url as string }, field('git', 'url')));
  const { ref, folder, files } = git;
  return {
    url,
    ref,
    folder: tidyPath(folder),
    files: files.map(tidyPath),
    login: login && resolver.keep(toJson(login)),
  };
}

async function checksOf(document: Filed, index: number, resolver: RegistryResolver): Promise<Check | Check[]> {
  const { metadata, spec } = parse(document);
  const { name, type, configuration } = spec.checks[index] as WrittenCheck;
  const field = (...path: string[]) => at(document, 'spec', 'checks', index, 'configuration', ...path);
  switch (type) {
    case 'KUBERNETES': {
      const { group, version, clusterRef, ...object } = configuration.kubernetes;
      const targets = [await kubernetesCluster(clusterRef, field('kubernetes', 'clusterRef'), resolver)];
      return { name, type, targets, object: { ...object, apiVersion: group ? `${group}/${version}` : version } };
    }
    case 'LOG': {
      const { namespaces, query, clusterRef, duration, facets } = configuration.log;
      const targets = [await kubernetesCluster(clusterRef, field('log', 'clusterRef'), resolver)];
      return { name, type, targets, duration, search: { namespaces, facets, texts: [query], operator: 'AND' } };
    }
    case 'INTEGRATION_TEST': {
      const test = configuration.integrationTest;
      const suite = await suiteOf(test, (...path) => field('integrationTest', ...path), resolver);
      return checksOfTest(name, test, metadata.namespace, await selectedBy(test, metadata.labels, resolver), suite);
    }
  }
}

export const SENTINEL: PluralKind = {
  schema: parse.schema,
  check: parse,
  async declare(document, resolver): Promise<SentinelSpec> {
    const { file } = document;
    const { metadata, spec } = parse(document);
    const { namespace, labels } = metadata;
    const checks = (await Promise.all(spec.checks.map((_, index) => checksOf(document, index, resolver)))).flat();
    if (toJson(checks.filter(({ name }) => name.includes('/'))).length > MAX_CASES_LENGTH)
      throw faultAt(at(document, 'spec', 'checks'), 'their cases are too large for one sentinel: split it');
    return {
      ...{ repository: resolver.owner.id, file, path: folderOf(file), namespace, labels },
      title: spec.name || undefined,
      description: spec.description,
      crontab: spec.crontab || undefined,
      checks,
    };
  },
};

export const SENTINEL_TRIGGER: PluralKind = {
  schema: parseTrigger.schema,
  check: parseTrigger,
  async declare(trigger, resolver): Promise<SentinelTrigger['spec']> {
    const { sentinelRef, overrides } = parseTrigger(trigger).spec;
    const { id, document } = await sentinelAt(sentinelRef, at(trigger, 'spec', 'sentinelRef'), resolver);
    const { metadata, spec } = parse(document);
    const targets: Record<string, string[]> = {};
    for (const { name, type, configuration } of overrides?.tags ? spec.checks : []) {
      if (type !== 'INTEGRATION_TEST') continue;
      const test = configuration.integrationTest;
      const selected = await selectedBy(test, metadata.labels, resolver, overrides?.tags);
      for (const check of checksOfTest(name, test, metadata.namespace, selected)) targets[check.name] = selected;
    }
    return { sentinel: id, targets, version: trigger.digest };
  },
};
