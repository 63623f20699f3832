import * as z from 'zod';
import { MINUTE } from '../../base/clock.ts';
import type { Definition } from '../../model/definition.ts';
import type { Manifest } from '../../model/manifest.ts';
import { Labels, NamespaceName } from '../../model/names.ts';
import { quickSyncOnly, USUAL_TRIGGERS } from '../../model/quick-sync.ts';
import type { Step } from '../../model/steps.ts';
import type { Filed } from '../filed.ts';
import { ObjectName } from '../object.ts';
import { parserOf } from './document.ts';
import { asMember, CLUSTER_TARGET, FLEET_FIELDS, fleetSpecOf, removalOf, selects } from './fleet.ts';
import { at, faultAt, type PluralKind, type Resolver } from './resolver.ts';
import { serviceDefinition } from './service.ts';
import { ServiceTemplate } from './service-schema.ts';

const PLACEMENT = { ...FLEET_FIELDS, target: z.strictObject(CLUSTER_TARGET).optional() };

const parse = parserOf(
  z
    .strictObject({
      ...PLACEMENT,
      name: NamespaceName.optional(),
      description: z.string().max(1000).optional(),
      labels: Labels.default({}),
      annotations: z.record(z.string(), z.string()).default({}),
      pullSecrets: z.array(ObjectName).max(20).default([]),
      service: ServiceTemplate.optional(),
    })
    .prefault({}),
);

/** The type of a pull secret, by the key that it has. */
const PULL_SECRET_TYPES = {
  '.dockerconfigjson': 'kubernetes.io/dockerconfigjson',
  '.dockercfg': 'kubernetes.io/dockercfg',
};

function labelsOf(document: Filed): Labels {
  const { name, labels } = parse(document).metadata;
  return { ...labels, 'davit.dev/managed-namespace': name };
}

function namespaceOf(document: Filed): string {
  const { metadata, spec } = parse(document);
  const name = spec.name ?? metadata.name;
  if (NamespaceName.safeParse(name).success) return name;
  throw faultAt(at(document, 'metadata', 'name'), 'cannot be the name of a namespace: give one as spec.name');
}

/** The namespace, a copy of each pull secret, and the service account that gives those to its pods. */
async function objectsOf(document: Filed, resolver: Resolver): Promise<Manifest[]> {
  const { labels, annotations, pullSecrets } = parse(document).spec;
  const namespace = namespaceOf(document);
  const inside = (kind: string, name: string) => ({ apiVersion: 'v1', kind, metadata: { name, namespace } });
  const objects: Manifest[] = [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace, labels, annotations } },
  ];
  for (const [index, name] of pullSecrets.entries()) {
    const field = at(document, 'spec', 'pullSecrets', index);
    const data = await resolver.secret({ name }, field);
    const [key, type] = Object.entries(PULL_SECRET_TYPES).find(([each]) => data[each]) ?? [];
    if (!key) throw faultAt(field, `the Secret ${name} has no key .dockerconfigjson`);
    objects.push({
      ...inside('Secret', name),
      type,
      data: { [key]: Buffer.from(data[key] as string).toString('base64') },
    });
  }
  if (pullSecrets.length > 0)
    objects.push({ ...inside('ServiceAccount', 'default'), imagePullSecrets: pullSecrets.map((name) => ({ name })) });
  return objects;
}

async function define(document: Filed, resolver: Resolver, target: string | undefined): Promise<Definition> {
  const { metadata, spec } = parse(document);
  const { service, reconciliation, description } = spec;
  const cluster = await resolver.cluster({ handle: target as string }, at(document, 'spec'));
  const namespace = namespaceOf(document);
  const labels = labelsOf(document);
  const placeOf = () => document.placeOf(['spec']);
  const given: Step<'given'> = { use: 'given', objects: await objectsOf(document, resolver), placeOf };

  const placing = { at: at(document, 'spec', 'service'), cluster, name: `${metadata.name}-core`, namespace, labels };
  const base: Definition = service
    ? await serviceDefinition({ ...service, ...(reconciliation && { reconciliation }) }, placing, resolver)
    : {
        ...{ name: metadata.name, labels, steps: [], templating: {}, ...quickSyncOnly({}, { prune: true }) },
        target: { name: cluster.handle, advice: 'Choose others with target', placeOf },
        drift:
          reconciliation?.driftDetection === false
            ? undefined
            : { interval: reconciliation?.interval, heal: { minWindow: MINUTE } },
        placeOfStage: placeOf,
        ...USUAL_TRIGGERS,
      };
  const removal = removalOf(spec, service);
  return asMember({ ...base, description, steps: [...base.steps, given], removal }, document, spec);
}

export const MANAGED_NAMESPACE: PluralKind = {
  schema: parse.schema,
  check: namespaceOf,
  async members(document, resolver) {
    const { target, projectRef } = parse(document).spec;
    const clusters = (await resolver.clusters(labelsOf(document))).filter((cluster) =>
      selects({ ...target, projectRef }, cluster),
    );
    return clusters.map(({ handle }) => ({ target: handle }));
  },
  removal: async (document) => removalOf(parse(document).spec, parse(document).spec.service),
  define,
  operational: [...Object.keys(PLACEMENT), 'description'],
  declare: (document, resolver, applicationsOf) =>
    fleetSpecOf(document, parse(document).spec, resolver, applicationsOf(document)),
};
