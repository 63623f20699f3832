import * as z from 'zod';
import { SECOND } from '../../base/clock.ts';
import { Duration } from '../../base/duration.ts';
import { InvalidInput } from '../../base/errors.ts';
import { validate } from '../../base/validate.ts';
import type { YamlDocument } from '../../base/yaml/index.ts';
import type { Definition } from '../../model/definition.ts';
import { ConfigLink, Fetches } from '../../model/fetch.ts';
import { deployedAsKapp, KappDeploy } from '../../model/kapp.ts';
import { NamespaceName } from '../../model/names.ts';
import { USUAL_TRIGGERS } from '../../model/quick-sync.ts';
import { type ApplicationReader, ObjectMeta, ObjectName, TARGET_ANNOTATION } from '../object.ts';
import { stepsOf, Template } from './template.ts';

export const CARVEL_VERSION = 'kappctrl.k14s.io/v1alpha1';

/** The least, and the default. */
const SYNC_PERIOD = 30 * SECOND;

const NAME_A_TARGET = `name its target with the annotation ${TARGET_ANNOTATION}`;
const NO_KUBECONFIG = `Davit reads no kubeconfig of an App's: give a Target the name of that Secret, or ${NAME_A_TARGET}`;

/** Go leaves an empty string where a field is absent. */
const blankable = (schema: z.ZodString) => z.union([z.literal(''), schema]).optional();

const Spec = z
  .strictObject({
    serviceAccountName: blankable(ObjectName),
    cluster: z
      .strictObject({
        namespace: blankable(NamespaceName),
        kubeconfigSecretRef: ConfigLink.extend({ key: z.string().optional() }),
      })
      .optional(),
    defaultNamespace: blankable(NamespaceName),
    fetch: Fetches,
    template: Template,
    deploy: z.array(z.strictObject({ kapp: KappDeploy })).refine(({ length }) => length === 1, 'must list kapp once'),
    syncPeriod: Duration.default(SYNC_PERIOD),
    paused: z.boolean().default(false),
    canceled: z.boolean().default(false),
    noopDelete: z.boolean().default(false),
  })
  .refine(
    ({ serviceAccountName, cluster }) => serviceAccountName || cluster,
    "needs a serviceAccountName to deploy as, or else a cluster, which deploys with its Target's own credentials",
  )
  .refine(({ serviceAccountName, cluster }) => !(serviceAccountName && cluster), {
    path: ['cluster'],
    error: `is ignored by kapp-controller beside a serviceAccountName: remove one, or ${NAME_A_TARGET}`,
  });

export const App = z.strictObject({
  apiVersion: z.literal(CARVEL_VERSION),
  kind: z.literal('App'),
  metadata: ObjectMeta,
  spec: Spec,
  status: z.unknown().optional(),
  /** SOPS marks each document of a file in which it has encrypted a Secret. */
  sops: z.unknown().optional(),
});

function readApp(document: YamlDocument): Definition {
  const { metadata, spec } = validate(App, document);
  const { name, namespace, labels, annotations } = metadata;
  const { serviceAccountName, cluster } = spec;
  const below = (field: string) => (path: PropertyKey[]) => document.placeOf(['spec', field, ...path]);
  if (metadata.deletionTimestamp)
    throw new InvalidInput(
      'this App was being deleted when it was saved: remove metadata.deletionTimestamp to deploy it',
      document.placeOf(['metadata', 'deletionTimestamp']),
    );
  const annotated = annotations[TARGET_ANNOTATION];
  const period = Math.max(spec.syncPeriod, SYNC_PERIOD);

  return {
    name,
    labels,
    fetch: { from: spec.fetch, placeOf: below('fetch') },
    steps: stepsOf(spec.template, metadata, below('template')),
    templating: {},
    ...deployedAsKapp(spec.deploy[0]?.kapp as KappDeploy, {
      defaultNamespace: spec.defaultNamespace || cluster?.namespace || namespace,
      serviceAccount: serviceAccountName ? { namespace, name: serviceAccountName } : undefined,
    }),
    target: {
      name: annotated ?? cluster?.kubeconfigSecretRef.name,
      advice: cluster && !annotated ? NO_KUBECONFIG : `Choose one with the annotation ${TARGET_ANNOTATION}`,
      placeOf: () =>
        cluster && !annotated
          ? below('cluster')(['kubeconfigSecretRef', 'name'])
          : document.placeOf(['metadata', 'annotations', TARGET_ANNOTATION]),
    },
    drift: { interval: period, heal: { minWindow: period } },
    period,
    hold: spec.canceled ? 'canceled' : spec.paused ? 'paused' : undefined,
    removal: spec.noopDelete ? 'forget' : 'delete',
    placeOfStage: () => below('deploy')([]),
    placeOfAccount: () => below('serviceAccountName')([]),
    ...USUAL_TRIGGERS,
  };
}

export const APP_READER: ApplicationReader = {
  read: readApp,
  operational: ['syncPeriod', 'paused', 'canceled', 'noopDelete'],
};
