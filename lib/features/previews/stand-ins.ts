import { fingerprint } from '../../base/digest.ts';
import { InvalidInput } from '../../base/errors.ts';
import { toJson } from '../../base/json.ts';
import { readYaml } from '../../base/yaml/index.ts';
import { isMap, mapScalars } from '../../base/yaml/plain.ts';
import { keyOf, type Manifest, refOf } from '../../model/manifest.ts';
import { maskerOf, type Render } from '../../model/render.ts';
import { isSecret, withDataOnly } from '../../model/secret-values.ts';
import type { ClusterReader } from '../../model/surroundings.ts';
import { parseSealed, readPrivateKey, unseal } from '../../secrets/sealed.ts';
import type { Targets } from '../delivery/granted.ts';

type Path = string[];

const base64 = (text: string): string => Buffer.from(text).toString('base64');

/** Nine bytes, and a whole of 27, so that each keeps its form through two rounds of base64. */
const PREFIX = 'stand-in-';
const DIGITS = 18;

/** A stand-in as it is, decoded, or encoded once more. */
export const STAND_IN = new RegExp(
  `${PREFIX}[\\da-f]{${DIGITS}}|${base64(PREFIX)}[\\w+/]{24}|${base64(base64(PREFIX))}[\\w+/]{32}`,
  'g',
);

/** It depends on where a value comes from, and never on the value. It is base64, which templates may expect. */
function standInFor(origin: unknown): string {
  return base64(PREFIX + fingerprint(origin, DIGITS));
}

/**
 * What a branch that nobody has reviewed is rendered with. A template can disguise a value in any way, and no mask would
 * know it again, so the render is given none. The members are listed, so that a new way to a secret starts closed.
 * `check` may refuse a ciphertext.
 */
export function withStandIns(targets: Targets, check: (ciphertext: string) => void = () => {}): Targets {
  const standIn = (ciphertext: string): string => {
    check(ciphertext);
    return standInFor(ciphertext);
  };
  return new Map(
    [...targets].map(([name, { terraform, about, sources, tool, cluster }]) => [
      name,
      {
        ...{ terraform, about, sources, standIn, decryptionKey: 'placeholders' as const },
        ...(tool && { tool }),
        ...(cluster && { cluster: blindReader(cluster) }),
      },
    ]),
  );
}

/** The render gets no key, but a secret that the repository's key would not open should not pass. */
export async function ciphertextCheck(targets: Targets): Promise<(ciphertext: string) => void> {
  const read = [...targets.values()][0]?.decryptionKey;
  const [key] = await Promise.allSettled([typeof read === 'function' ? read() : undefined]);
  return (ciphertext) => {
    // One value of a SOPS file cannot be checked alone.
    if (ciphertext.startsWith('ENC[')) return;
    if (key.status === 'rejected') throw key.reason;
    if (key.value === undefined) throw new InvalidInput('its Repository has no decryptionKey');
    unseal(parseSealed(ciphertext), readPrivateKey(key.value));
  };
}

function blindReader(reader: ClusterReader): ClusterReader {
  return {
    capabilities: () => reader.capabilities(),
    hasRelease: (namespace, name) => reader.hasRelease(namespace, name),
    object: async (ref) => {
      const found = await reader.object(ref);
      return found && blindObject(found);
    },
    get: async (path) => {
      const found = await reader.get(path);
      if (!found?.items) return found?.metadata ? blindObject(found) : found;
      // A list's items need not say what they are.
      const type = { apiVersion: found.apiVersion, kind: found.kind.replace(/List$/, '') };
      return { ...found, items: found.items.map((item: Manifest) => blindObject({ ...type, ...item })) };
    },
  };
}

/** Keeps an object's name, labels and shape. Any other text may hold a secret, whatever the object's kind. */
function blindObject(object: Manifest): Manifest {
  const blind = (value: unknown, path: Path): unknown => {
    if (typeof value !== 'string' || isIdentity(path)) return value;
    const origin = [keyOf(refOf(object)), path];
    if (path.length !== 2 || path[0] !== 'data') return standInFor(origin);
    const text = isSecret(object) ? Buffer.from(value, 'base64').toString() : value;
    const blinded = blindDocument(path[1] as string, text, origin) ?? standInFor(origin);
    return isSecret(object) ? base64(blinded) : blinded;
  };
  return mapScalars(withDataOnly(object), blind);
}

function isIdentity([first, second = '']: Path): boolean {
  return first === 'metadata'
    ? ['name', 'namespace', 'labels'].includes(second)
    : first === 'apiVersion' || first === 'kind';
}

/** A file of values keeps its keys and switches, or nothing that reads it would render. */
function blindDocument(name: string, text: string, origin: unknown): string | undefined {
  if (!/\.(ya?ml|json)$/.test(name)) return undefined;
  try {
    const value = readYaml(text, name)[0]?.value;
    if (!isMap(value)) return undefined;
    const blind = (scalar: unknown, path: Path): unknown => {
      if (typeof scalar === 'string') return standInFor([origin, path]);
      return typeof scalar === 'boolean' ? scalar : 1;
    };
    return toJson(mapScalars(value, blind));
  } catch (error) {
    if (error instanceof InvalidInput) return undefined;
    throw error;
  }
}

/** A chart is given back the passwords that it once made up, so an earlier render must not hold them. */
export function blindRender(render: Render): Render {
  const mask = maskerOf(render);
  const blind = (manifest: Manifest): Manifest =>
    isSecret(manifest)
      ? blindObject(manifest)
      : mapScalars(manifest, (value, path) =>
          typeof value === 'string' && !isIdentity(path) && mask(value) !== value
            ? standInFor([keyOf(refOf(manifest)), path])
            : value,
        );
  return {
    ...render,
    secrets: [],
    objects: render.objects.map((object) => ({ ...object, manifest: blind(object.manifest) })),
  };
}
