import * as z from 'zod';
import { InvalidInput } from '../../base/errors.ts';
import { liquid } from '../../base/liquid/index.ts';
import { configOf } from '../../model/config.ts';
import type { Definition } from '../../model/definition.ts';
import { NamespaceName } from '../../model/names.ts';
import { quickSyncOnly, USUAL_TRIGGERS } from '../../model/quick-sync.ts';
import type { Filed } from '../filed.ts';
import { ObjectName, TARGET_ANNOTATION } from '../object.ts';
import { Reconciliation } from './common.ts';
import { parserOf } from './document.ts';
import { SecretReference } from './references.ts';
import { at, faultAt, type PluralKind, type RegistryResolver } from './resolver.ts';

const parse = parserOf(
  z.strictObject({
    template: z
      .record(z.string().regex(/^[\w.-]{1,253}$/, "must be a Secret's key"), z.string())
      .refine((template) => Object.keys(template).length > 0, 'must have a key'),
    destinations: z
      .array(z.strictObject({ name: ObjectName, namespace: NamespaceName.optional() }))
      .min(1)
      .max(100),
    configurationRef: SecretReference.optional(),
    reconciliation: Reconciliation,
  }),
);

function destinationsOf(document: Filed): { name: string; namespace: string }[] {
  const { metadata, spec } = parse(document);
  return spec.destinations.map(({ name, namespace = metadata.namespace }) => ({ name, namespace }));
}

/** Whether it makes a Secret. One that cannot be read makes none. */
export function generates(document: Filed, namespace: string, name: string): boolean {
  try {
    return destinationsOf(document).some((each) => each.namespace === namespace && each.name === name);
  } catch (error) {
    if (error instanceof InvalidInput) return false;
    throw error;
  }
}

/** Each of a ring of them would wait for the Secret of the next. */
function checkCycle(document: Filed, all: Filed[]): void {
  const makerFor = (reader: Filed): Filed | undefined => {
    const { metadata, spec } = parse(reader);
    const ref = spec.configurationRef;
    return ref && 'name' in ref
      ? all.find((each) => generates(each, ref.namespace || metadata.namespace, ref.name))
      : undefined;
  };
  const trail = [document];
  let next = makerFor(document);
  for (; next && !trail.includes(next); next = makerFor(next)) trail.push(next);
  if (next !== document) return;
  const path = [...trail, document].map(({ name }) => name).join(' -> ');
  throw faultAt(at(document, 'spec', 'configurationRef'), `the GeneratedSecrets form a cycle: ${path}`);
}

/** What was made before: by the last render, or else by whoever left a Secret at a destination. */
async function madeBefore(
  document: Filed,
  resolver: RegistryResolver,
  target: string,
  destinations: { name: string; namespace: string }[],
): Promise<Map<string, string>> {
  const last = (await resolver.previous())?.objects[0]?.manifest;
  if (last) return new Map(Array.from(configOf(last, false).data, ([key, value]) => [key, String(value)]));
  const live = await Promise.all(
    destinations.map(({ namespace, name }, index) =>
      resolver.liveSecret(target, namespace, name, at(document, 'spec', 'destinations', index)),
    ),
  );
  return new Map(Object.entries(live.find(Boolean) ?? {}));
}

async function define(document: Filed, resolver: RegistryResolver): Promise<Definition> {
  const { metadata, spec } = parse(document);
  const { name, labels, annotations } = metadata;
  const annotated = annotations[TARGET_ANNOTATION];
  const field = at(document, 'metadata', 'annotations', TARGET_ANNOTATION);
  const { handle } = await (annotated ? resolver.cluster({ handle: annotated }, field) : resolver.management(field));
  const destinations = destinationsOf(document);
  if (spec.configurationRef) checkCycle(document, await resolver.documents('GeneratedSecret'));
  const configuration =
    spec.configurationRef && (await resolver.secret(spec.configurationRef, at(document, 'spec', 'configurationRef')));
  const before = await madeBefore(document, resolver, handle, destinations);

  const values = Object.entries(spec.template).map(([key, template]): [string, string] => {
    const place = document.placeOf(['spec', 'template', key]);
    return [key, before.get(key) ?? liquid(template, { configuration }, place, { chance: true })];
  });
  const data = Object.fromEntries(values.map(([key, value]) => [key, Buffer.from(value).toString('base64')]));
  const objects = destinations.map((each) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: each,
    type: 'Opaque',
    data,
  }));
  const placeOf = () => document.placeOf(['spec', 'destinations']);
  return {
    name,
    labels,
    steps: [{ use: 'given', objects, placeOf }],
    secrets: values.map(([, value]) => value),
    templating: {},
    ...quickSyncOnly(
      { autoCreateNamespace: true, homeNamespace: destinations[0]?.namespace as string },
      { prune: true },
    ),
    target: { name: handle, advice: `Choose one with the annotation ${TARGET_ANNOTATION}`, placeOf },
    removal: 'delete',
    placeOfStage: placeOf,
    ...USUAL_TRIGGERS,
  };
}

/** Each key is made once, and then kept whatever its template and its configuration say. */
export const GENERATED_SECRET: PluralKind = {
  schema: parse.schema,
  check: parse,
  define,
  operational: ['reconciliation'],
};
