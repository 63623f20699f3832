import type { Definition } from '../../model/definition.ts';
import { tidyPath } from '../../model/fetch.ts';
import { quickSyncOnly, USUAL_TRIGGERS } from '../../model/quick-sync.ts';
import {
  type Checkout,
  hasReadOnlyPlan,
  type Stack,
  type StackTool,
  stagesOf,
  type Tuning,
} from '../../model/stack.ts';
import { TerraformSettings } from '../../model/terraform.ts';
import type { Filed } from '../filed.ts';
import { TARGET_ANNOTATION } from '../object.ts';
import { parserOf } from './document.ts';
import type { Reference } from './references.ts';
import { at, faultAt, type PluralKind, type Resolver } from './resolver.ts';
import type { GitRef } from './service-schema.ts';
import { customRunsOf } from './stack-runs.ts';
import { type Configuration, DefinitionSpec, StackSpec } from './stack-schema.ts';
import { stepsOf } from './stack-steps.ts';

const parseStack = parserOf(StackSpec);
const parseDefinition = parserOf(DefinitionSpec);

/** Where Plural looks for a stack's own checks. */
const OWN_POLICIES = '.plural/policies';

/** What Kubernetes allows as the key of a Secret. */
const FILE_NAME = /^(?!\.$|\.\.)[\w.-]+$/;

const defined = <Fields extends object>(fields: Fields): Fields =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Fields;

async function defineStack(document: Filed, resolver: Resolver): Promise<Definition> {
  const { metadata, spec } = parseStack(document);
  const { type, stackDefinitionRef, cron, reconciliation } = spec;
  const placeOf = (...path: PropertyKey[]) => document.placeOf(['spec', ...path]);
  const reference = at(document, 'spec', 'stackDefinitionRef');
  const template =
    stackDefinitionRef &&
    parseDefinition(await resolver.document('StackDefinition', stackDefinitionRef, reference)).spec;
  const { steps = [], deleteSteps = [] } = template ?? {};
  if (type !== 'CUSTOM' && steps.length + deleteSteps.length > 0)
    throw faultAt(reference, `it has steps, which only a CUSTOM stack runs: give a ${type} stack hooks`);
  const configuration = { ...template?.configuration, ...defined(spec.configuration) };
  const { hooks, version } = configuration;

  const target = await targetOf(document, resolver);
  for (const [index, { observabilityProviderRef: provider }] of (spec.observableMetrics ?? []).entries()) {
    const field = at(document, 'spec', 'observableMetrics', index, 'observabilityProviderRef');
    await resolver.alertProvider(provider.name, target?.name, field);
  }

  const stack: Stack = {
    tool: toolOf(spec, configuration),
    version,
    workdir: tidyPath(spec.workdir),
    tuning: tuningOf(type, configuration),
    steps: { deploy: stepsOf(steps, hooks, 'APPLY'), destroy: stepsOf(deleteSteps, hooks, 'DESTROY') },
    variables: spec.variables,
    policy: spec.policyEngine && { maxSeverity: spec.policyEngine.maxSeverity },
    observableMetrics: spec.observableMetrics?.map(({ identifier, observabilityProviderRef: { name } }) => ({
      identifier,
      provider: name,
    })),
    ...(await inputsOf(document, spec, resolver)),
  };
  const reviewed = spec.approval || steps.some(({ requireApproval }) => requireApproval);
  const { settings, pipelines } = quickSyncOnly({}, { prune: false });
  const planned = hasReadOnlyPlan(stack.tool) && reconciliation?.driftDetection !== false;

  return {
    name: spec.name ?? metadata.name,
    labels: { ...metadata.labels, ...spec.tags },
    description: template?.description,
    terraform: { ...TerraformSettings.parse({}), stack, placeOf: () => placeOf() },
    checkout: await checkoutOf(document, spec, resolver),
    ...{ steps: [], templating: {}, settings },
    pipelines: { ...pipelines, quickSync: stagesOf(reviewed, stack.tuning.approveEmpty), autoRollback: false },
    target,
    cron: cron && {
      crontab: cron.crontab,
      autoApprove: cron.autoApprove,
      tuning: tuningOf(type, cron.overrides ?? {}),
    },
    customRuns: await customRunsOf(document, spec.approval, resolver),
    drift: { planEvery: planned ? reconciliation?.interval : 0 },
    period: spec.interval,
    removal: spec.detach ? 'forget' : 'delete',
    placeOfStage: () => placeOf(),
    ...USUAL_TRIGGERS,
  };
}

function toolOf({ type, manageState }: StackSpec, { terraform, ansible, pulumi, version }: Configuration): StackTool {
  const chosen = terraform?.tofu === undefined ? undefined : terraform.tofu ? 'tofu' : 'terraform';
  switch (type) {
    case 'TERRAFORM':
      // In Plural a version is Terraform's, unless the stack asks for OpenTofu.
      return { type: 'terraform', program: chosen ?? (version ? 'terraform' : undefined), manageState };
    case 'TERRAGRUNT':
      return { type: 'terragrunt', program: chosen, manageState };
    case 'ANSIBLE':
      return {
        type: 'ansible',
        additionalArgs: [],
        supportsCheck: false,
        ...ansible,
        playbook: ansible?.playbook ?? 'main.yaml',
      };
    case 'PULUMI':
      return { type: 'pulumi', stack: pulumi?.stack ?? 'dev', backendUrl: pulumi?.backendUrl };
    case 'CUSTOM':
      return { type: 'custom' };
  }
}

function tuningOf(
  type: StackSpec['type'],
  { terraform, terragrunt, pulumi }: Pick<Configuration, 'terraform' | 'terragrunt' | 'pulumi'>,
): Tuning {
  const sections: Partial<Record<StackSpec['type'], Tuning | undefined>> = {
    TERRAFORM: terraform,
    TERRAGRUNT: { ...terraform, ...terragrunt },
    PULUMI: { ...pulumi, parallelism: pulumi?.parallel },
  };
  const { parallelism, refresh, approveEmpty } = sections[type] ?? {};
  return defined({ parallelism, refresh, approveEmpty });
}

async function inputsOf(document: Filed, spec: StackSpec, resolver: Resolver): Promise<Pick<Stack, 'env' | 'mounts'>> {
  const env: [string, string][] = [];
  for (const [index, { name, value, secretKeyRef, configMapRef }] of spec.environment.entries()) {
    const field = (key: string) => at(document, 'spec', 'environment', index, key);
    const found =
      value ??
      (secretKeyRef && (await resolver.secretKey(secretKeyRef, field('secretKeyRef')))) ??
      (configMapRef && (await resolver.configMapKey(configMapRef, field('configMapRef'))));
    if (found?.includes('\0')) throw faultAt(field('name'), 'its value holds a NUL character');
    if (found !== undefined) env.push([name, found]);
  }
  const mounts: Stack['mounts'] = [];
  for (const [index, { mountPath, secretRef }] of spec.files.entries()) {
    const field = at(document, 'spec', 'files', index, 'secretRef');
    const files = await resolver.secret(secretRef, field);
    if (!Object.keys(files).every((name) => FILE_NAME.test(name)))
      throw faultAt(field, 'each of its keys must be the name of a file');
    mounts.push({ path: mountPath.replace(/(?<=.)\/+$/, ''), files });
  }
  return { env: Object.fromEntries(env), mounts };
}

async function checkoutOf(document: Filed, spec: StackSpec, resolver: Resolver): Promise<Checkout> {
  /** Checks that name no repository are in the stack's. */
  const folderOf = async (git: GitRef, ref: Partial<Reference> | undefined, ...path: string[]): Promise<Checkout> => {
    const repositoryOf = ({ url }: GitRef, { name, namespace }: Partial<Reference> = {}) =>
      name ? { name, namespace } : url && { url };
    const repository = repositoryOf(git, ref) || (repositoryOf(spec.git, spec.repositoryRef) as Reference);
    const { url, secret, isHead } = await resolver.gitRepository(
      repository,
      at(document, 'spec', ...path, ref?.name ? 'repositoryRef' : 'git'),
    );
    return {
      git: isHead?.(git.ref) ? undefined : { url, ref: git.ref, secret },
      folder: tidyPath(git.folder),
      files: git.files.map(tidyPath),
      place: document.placeOf(['spec', ...path, 'git']),
    };
  };
  const own = await folderOf(spec.git, spec.repositoryRef);
  const { customPolicies, git, repositoryRef } = spec.policyEngine ?? {};
  if (!customPolicies) return own;
  const place = document.placeOf(['spec', 'policyEngine', 'customPolicies']);
  const beside = { git: own.git, folder: tidyPath(`${own.folder}/${OWN_POLICIES}`), files: [], place };
  return { ...own, policies: git ? await folderOf(git, repositoryRef, 'policyEngine') : beside };
}

/** Plural runs a stack on a cluster. If that is no Terraform target, the one that is granted stands in for it. */
async function targetOf(document: Filed, resolver: Resolver): Promise<Definition['target']> {
  const { metadata, spec } = parseStack(document);
  const { cluster: handle, clusterRef: { name, namespace } = {} } = spec;
  const annotated = metadata.annotations[TARGET_ANNOTATION];
  const path = annotated ? ['metadata', 'annotations', TARGET_ANNOTATION] : ['spec', name ? 'clusterRef' : 'cluster'];
  const ref = handle ? { handle } : name && { name, namespace };
  const cluster = !annotated && ref ? await resolver.cluster(ref, at(document, ...path)) : undefined;
  return {
    name: annotated ?? (cluster?.terraform ? cluster.handle : undefined),
    advice: `Name a Terraform target with cluster, or with the annotation ${TARGET_ANNOTATION}`,
    placeOf: () => document.placeOf(path),
  };
}

export const INFRASTRUCTURE_STACK: PluralKind = {
  schema: parseStack.schema,
  check: parseStack,
  define: defineStack,
  operational: [
    ...['interval', 'reconciliation', 'cron', 'detach', 'tags'],
    ...['jobSpec', 'projectRef', 'scmConnectionRef', 'actor', 'agentId'],
  ],
};

export const STACK_DEFINITION: PluralKind = { schema: parseDefinition.schema, check: parseDefinition };
