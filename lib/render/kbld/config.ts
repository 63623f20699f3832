import * as z from 'zod';
import { validate } from '../../base/validate.ts';
import type { YamlDocument } from '../../base/yaml/index.ts';
import { childOf } from '../../base/yaml/plain.ts';
import { IMGPKG_API, imagesLockOf } from '../../model/images-lock.ts';
import { Selection } from '../../model/selection.ts';

export const KBLD_API = 'kbld.k14s.io/v1alpha1';

const refused = z.array(z.never({ error: 'is refused: a render builds and pushes no image' })).optional();

const Override = z.strictObject({
  image: z.string().optional(),
  imageRepo: z.string().optional(),
  newImage: z.string().min(1),
  preresolved: z.boolean().optional(),
  tagSelection: Selection.optional(),
  platformSelection: z.never({ error: "is not supported: give the platform's digest in newImage" }).optional(),
  origins: z.unknown().optional(),
  metas: z.unknown().optional(),
});
export type Override = z.infer<typeof Override>;

/** Strict, because kbld would also take a field in another case. */
const Config = z.strictObject({
  apiVersion: z.string(),
  kind: z.enum(['Config', 'ImageOverrides', 'ImageKeys', 'Sources', 'ImageDestinations']),
  metadata: z.unknown().optional(),
  minimumRequiredVersion: z.string().optional(),
  sources: refused,
  destinations: refused,
  overrides: z.array(Override).default([]),
  keys: z.unknown().optional(),
  searchRules: z.unknown().optional(),
});

const ImagesLock = imagesLockOf(z.string());

/** The overrides that a document gives kbld, in its order. A configuration that builds or pushes is refused. */
export function overridesIn(document: YamlDocument, at: PropertyKey[] = []): Override[] {
  const value = at.reduce(childOf, document.value);
  const [apiVersion, kind, items] = ['apiVersion', 'kind', 'items'].map((key) => childOf(value, key));
  if (Array.isArray(items)) return items.flatMap((_, index) => overridesIn(document, [...at, 'items', index]));
  if (apiVersion === KBLD_API) return validate(Config, document, { at }).overrides;
  if (apiVersion !== IMGPKG_API || kind !== 'ImagesLock') return [];
  return validate(ImagesLock, document, { at }).images.map(({ image, annotations }) => ({
    image: annotations?.['kbld.carvel.dev/id'],
    newImage: image,
    preresolved: true,
  }));
}

/** The one that kbld applies: the first for exactly this reference, or for its repository as it is written. */
export function overrideFor(reference: string, overrides: Override[]): Override | undefined {
  const repository = /^(.+?)(:[\w.-]+)?(@.+:.+)?$/.exec(reference)?.[1];
  return overrides.find(({ image, imageRepo }) => (image ? image === reference : imageRepo === repository));
}
