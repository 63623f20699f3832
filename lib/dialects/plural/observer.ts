import * as z from 'zod';
import { HttpUrl } from '../../base/http.ts';
import { toJson } from '../../base/json.ts';
import { compileRegex, isRegex } from '../../base/regex.ts';
import { validate } from '../../base/validate.ts';
import { nextTimeOf } from '../../model/crontab.ts';
import { parseImage } from '../../model/image.ts';
import { Name } from '../../model/names.ts';
import { filled, minorOf, type ObserverAction, type ObserverSpec } from '../../model/observer.ts';
import { GitBranch } from '../../model/remote.ts';
import { type Ordering, VersionOrder } from '../../model/version-order.ts';
import type { Filed } from '../filed.ts';
import { Reconciliation, refused } from './common.ts';
import { parserOf } from './document.ts';
import { ChartUrl, checkLogin, LOGIN_FIELDS, type Login, siteOf } from './helm-repository.ts';
import { Reference } from './references.ts';
import { at, faultAt, type PluralKind, type RegistryResolver, type Site } from './resolver.ts';

/** The spec and the status each hold them, in one item. */
const MAX_ACTIONS_BYTES = 32 * 2 ** 10;
const NO_AI = 'Davit has no AI agents';
const TABLES_ANNOTATION = ['metadata', 'annotations', 'davit.dev/address'];
/** The folder that has a compatibility table for each add-on. By default it is the one that Plural's console reads. */
const Tables = HttpUrl.refine((url) => !/[?#]/.test(url), 'must be the URL of a folder, with no query').default(
  'https://raw.githubusercontent.com/pluralsh/console/master/static/compatibilities',
);

const Pattern = z
  .string()
  .min(1)
  .max(500)
  .refine(isRegex, 'must be a regular expression, with no lookaround or backreference');

const ImageUrl = z
  .string()
  .transform((url) => url.replace(/^oci:\/\/|\/$/g, ''))
  .refine((reference) => {
    const image = parseImage(reference);
    return image && !image.tag && !image.digest;
  }, 'must be like oci://ghcr.io/acme/shop, with no tag');

const KubernetesVersion = z
  .string()
  .regex(/^v?\d+\.\d+(\.\d+)?$/, 'must be a version, such as "1.34"')
  .transform(minorOf);

const Addon = z
  .strictObject({
    name: z.string().regex(/^[\w.-]{1,100}$/, 'must be the name of an add-on, such as vpc-cni'),
    kubernetesVersion: KubernetesVersion.optional(),
    kubernetesVersions: z.array(KubernetesVersion).max(20).default([]),
  })
  .transform(({ name, kubernetesVersion, kubernetesVersions }) => ({
    name,
    kubernetesVersions: [...kubernetesVersions, kubernetesVersion ?? []].flat(),
  }));

const Target = z.strictObject({
  type: z.enum(['OCI', 'HELM', 'GIT', 'ADDON', 'EKS_ADDON']),
  format: Pattern.optional(),
  order: z.enum(['SEMVER', 'LATEST', 'RENOVATE']),
  renovate: z.strictObject({ ignoreUnstable: z.boolean().optional() }).optional(),
  helm: z.strictObject({ url: ChartUrl, chart: z.string().min(1).max(200), ...LOGIN_FIELDS }).optional(),
  oci: z.strictObject({ url: ImageUrl, ...LOGIN_FIELDS }).optional(),
  git: z
    .strictObject({
      gitRepositoryRef: Reference,
      type: z.literal('TAGS'),
      filter: z.strictObject({ regex: Pattern.optional() }).optional(),
    })
    .optional(),
  addon: Addon.optional(),
  eksAddon: Addon.optional(),
});

const Context = z.record(z.string(), z.json()).default({});

const Action = z.strictObject({
  type: z
    .string()
    .refine((type) => type !== 'AGENT', `AGENT is not supported: ${NO_AI}`)
    .pipe(z.enum(['PR', 'PIPELINE'])),
  configuration: z.strictObject({
    pr: z
      .strictObject({
        prAutomationRef: Reference,
        ai: refused(NO_AI),
        repository: z.string().min(1).optional(),
        branchTemplate: z
          .string()
          .refine(
            (template) => GitBranch.safeParse(filled(template, { tag: '1', value: '1' })).success,
            'must give the name of a git branch',
          )
          .optional(),
        context: Context,
        actor: z.string().max(254).optional(),
      })
      .optional(),
    pipeline: z.strictObject({ pipelineRef: Reference, context: Context }).optional(),
    agent: refused(NO_AI),
  }),
});

const parse = parserOf(
  z.strictObject({
    name: Name.optional(),
    crontab: z
      .string()
      .refine((text) => nextTimeOf(text, 0), 'must be a crontab of five fields, such as "*/5 * * * *"'),
    initial: z.string().min(1).max(250).optional(),
    target: Target,
    actions: z
      .array(Action)
      .max(20)
      .refine((actions) => toJson(actions).length <= MAX_ACTIONS_BYTES, `may have at most ${MAX_ACTIONS_BYTES} bytes`)
      .default([]),
    projectRef: Reference.optional(),
    reconciliation: Reconciliation,
  }),
);

const TARGET_FIELDS = { HELM: 'helm', OCI: 'oci', GIT: 'git', ADDON: 'addon', EKS_ADDON: 'eksAddon' } as const;
const ACTION_FIELDS = { PR: 'pr', PIPELINE: 'pipeline' } as const;

/** Of the fields that belong to the types, exactly the one of this type must be given. */
function checkChoice(
  document: Filed,
  path: PropertyKey[],
  given: object,
  fields: Record<string, string>,
  type: string,
) {
  for (const [each, field] of Object.entries(fields)) {
    if (each === type && !(field in given))
      throw faultAt(at(document, ...path), `needs ${field}, for the type ${type}`);
    if (each !== type && field in given)
      throw faultAt(at(document, ...path, field), `does not go with the type ${type}`);
  }
}

function orderingOf(document: Filed): Ordering {
  const { order, format, git, renovate } = parse(document).spec.target;
  const fault = (field: string, problem: string) => faultAt(at(document, 'spec', 'target', field), problem);
  const pattern = format && compileRegex(format);
  if (order === 'RENOVATE') {
    if (pattern && !['major', 'minor', 'patch'].some((name) => name in pattern.namedGroups()))
      throw fault('format', 'needs a group named major, minor or patch, such as (?<major>\\d+)');
  } else if (renovate) throw fault('renovate', 'goes with the order RENOVATE');
  else if (pattern && pattern.groupCount() === 0) throw fault('format', 'needs a group around the version');
  return { order, format, filter: git?.filter?.regex, ignoreUnstable: renovate?.ignoreUnstable };
}

/** The login that is written in the target. Plural's own templates name the provider BASIC for a public registry. */
function loginOf(document: Filed): Login | undefined {
  const { helm, oci } = parse(document).spec.target;
  const written = helm ?? (oci && { ...oci, url: `oci://${oci.url}` });
  const anonymous =
    (written?.provider ?? 'BASIC') === 'BASIC' && Object.keys(written?.auth ?? {}).every((key) => key === 'proxy');
  return written && !anonymous ? { ...written, at: at(document, 'spec', 'target', helm ? 'helm' : 'oci') } : undefined;
}

function check(document: Filed): void {
  const { target, actions, initial } = parse(document).spec;
  checkChoice(document, ['spec', 'target'], target, TARGET_FIELDS, target.type);
  for (const [index, { type, configuration }] of actions.entries())
    checkChoice(document, ['spec', 'actions', index, 'configuration'], configuration, ACTION_FIELDS, type);
  const order = new VersionOrder(orderingOf(document));
  if (initial && !order.read(initial))
    throw faultAt(at(document, 'spec', 'initial'), `is no version, by the format and the order ${target.order}`);
  const login = loginOf(document);
  if (login) checkLogin(login);
}

async function targetOf(
  document: Filed,
  resolver: RegistryResolver,
): Promise<{ target: ObserverSpec['target']; site?: Site }> {
  const { helm, oci, git, addon, eksAddon } = parse(document).spec.target;
  const field = (...path: string[]) => at(document, 'spec', 'target', ...path);
  if (eksAddon) return { target: { eksAddon } };
  if (addon) {
    const tables = validate(Tables, document, { at: TABLES_ANNOTATION });
    return { target: { addon: { ...addon, table: `${tables.replace(/\/$/, '')}/${addon.name}.yaml` } } };
  }
  if (git) {
    const site = await resolver.site('GitRepository', git.gitRepositoryRef, field('git', 'gitRepositoryRef'));
    return { target: { git: { url: site.url } }, site };
  }
  const login = loginOf(document);
  const url = helm?.url ?? `oci://${oci?.url}`;
  return {
    target: helm ? { chart: { repository: url, name: helm.chart } } : { image: { reference: oci?.url as string } },
    site: await (login ? siteOf(login, resolver) : resolver.site('HelmRepository', { url }, field())),
  };
}

function actionOf({ pr, pipeline }: z.infer<typeof Action>['configuration'], home: string): ObserverAction[] {
  const nameOf = ({ name, namespace }: Reference) => ({ name, namespace: namespace || home });
  if (pipeline) return [{ pipeline: nameOf(pipeline.pipelineRef), context: pipeline.context }];
  if (!pr) return [];
  const { prAutomationRef, repository: identifier, branchTemplate: branch, context, actor } = pr;
  return [{ automation: nameOf(prAutomationRef), identifier, branch, context, actor: actor || undefined }];
}

export const OBSERVER: PluralKind = {
  schema: parse.schema,
  check,
  async declare(document, resolver): Promise<ObserverSpec> {
    const { metadata, spec } = parse(document);
    const { name: title = metadata.name, crontab, initial } = spec;
    const { target, site } = await targetOf(document, resolver);
    const { login, ecr } = site ?? {};
    return {
      ...{ title, admin: resolver.admin, crontab, initial, target, ordering: orderingOf(document) },
      credentials: login || ecr ? resolver.keep(toJson({ login, ecr })) : undefined,
      actions: spec.actions.flatMap(({ configuration }) => actionOf(configuration, metadata.namespace)),
    };
  },
};
