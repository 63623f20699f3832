import { MASK } from '../../base/mask.ts';
import { mapScalars } from '../../base/yaml/plain.ts';
import { ignoredIn } from '../../drivers/kubernetes/ignored.ts';
import { type Path, pathsIn, withValueAt } from '../../model/field-patterns.ts';
import { groupKindOf, isCustom, LAST_APPLIED, type Manifest, refOf } from '../../model/manifest.ts';
import { maskerOf, type Render, type RenderedObject } from '../../model/render.ts';
import { clusterScopedKinds } from '../../model/scope.ts';
import { isSecret } from '../../model/secret-values.ts';
import type { CanaryOptions, VariantOptions } from '../../model/stage-options.ts';
import { baselineOf, canaryOf, withPrimaryServices } from '../../model/variants/copies.ts';
import { routed, type Split } from '../../model/variants/traffic.ts';

/** Where Kubernetes' own kinds take any text, and so may hold a secret. */
const FREE_TEXT = ['data', 'binaryData', 'annotations', 'value', 'args', 'command', 'options', 'volumeAttributes'];
const IDENTITY = ['apiVersion', 'kind', 'metadata.name', 'metadata.namespace'];

/** Every object that any strategy could write for a render, as a policy sees it. */
export function objectsToJudge(render: Render): Manifest[] {
  const objects = [...withPrimaryServices(render).objects, ...variantsOf(render)];
  const clusterScoped = clusterScopedKinds(objects.map(({ manifest }) => manifest));
  const [mask, ignoredOf] = [maskerOf(render), ignoredIn(render)];
  return objects.flatMap((object) => {
    const { metadata } = object.manifest;
    const { namespace = clusterScoped.has(groupKindOf(object.manifest)) ? undefined : 'default' } = metadata;
    const manifest = { ...object.manifest, metadata: { ...metadata, ...(namespace && { namespace }) } };
    const { rebase = [] } = object.policy;
    const unsent = [
      ...rebase.flatMap(({ path, sources }) => (sources.length === 0 ? pathsIn(manifest, path) : [])),
      ...ignoredOf(refOf(manifest), object).flatMap((dotted) => pathsNamed(manifest, dotted)),
    ];
    // An update leaves out what kapp's rules remove, and what is ignored and not live, so no policy may count on those.
    const forms = unsent.length > 0 ? [manifest, without(manifest, unsent)] : [manifest];
    return forms.map((form) => masked(form, mask));
  });
}

/** A baseline is made from the new render here, so that what is running never holds up its own fix. */
function variantsOf(render: Render): RenderedObject[] {
  return render.pipelines.pipeline.flatMap(({ name, options }) => {
    if (name === 'K8S_CANARY_ROLLOUT') return canaryOf(render, options as CanaryOptions);
    if (name === 'K8S_BASELINE_ROLLOUT') return baselineOf(render, options as VariantOptions);
    return name === 'K8S_TRAFFIC_ROUTING' ? [routed(render, options as Split)] : [];
  });
}

/** A key may itself hold dots, so the path is split by the keys that are there. */
function pathsNamed(value: unknown, dotted: string): Path[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([name, child]): Path[] => {
    if (dotted === name) return Array.isArray(value) ? [] : [[name]];
    if (!dotted.startsWith(`${name}.`)) return [];
    const key = Array.isArray(value) ? Number(name) : name;
    return pathsNamed(child, dotted.slice(name.length + 1)).map((rest) => [key, ...rest]);
  });
}

function without(manifest: Manifest, paths: Path[]): Manifest {
  const left = paths.reduce((rest, path) => withValueAt(rest, path, undefined), manifest);
  const { apiVersion, kind, metadata } = manifest;
  const { name, namespace } = metadata;
  return { ...left, apiVersion, kind, metadata: { ...left.metadata, name, ...(namespace && { namespace }) } };
}

/**
 * A repository chooses its own secrets. If they were masked in every field, it could hide an image or a role from a
 * policy by putting the same word in a Secret.
 */
function masked(manifest: Manifest, mask: (text: string) => string): Manifest {
  return mapScalars(manifest, (value, path) => {
    const [first, , third] = path;
    if (isSecret(manifest) && (first === 'data' || first === 'stringData' || third === LAST_APPLIED)) return MASK;
    const mayHoldSecret = isCustom(manifest)
      ? !IDENTITY.includes(path.join('.'))
      : path.some((key) => FREE_TEXT.includes(key));
    return typeof value === 'string' && mayHoldSecret ? mask(value) : value;
  });
}
