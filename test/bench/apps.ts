import { sha256 } from '../../lib/base/digest.ts';
import { configMap, deployment, service, yaml } from '../support/manifests.ts';

// An application's `at(version)` gives the files to commit, and the objects that the cluster must then show.

const NAMESPACE = 'shop';

/** A number below `limit` that depends only on the keys. */
export const draw = (limit, ...keys) => Number.parseInt(sha256(keys.join()).slice(0, 8), 16) % limit;

/** Up to `most` settings, of up to 64 characters. */
const settingsOf = (most, ...keys) =>
  Array.from({ length: draw(most + 1, ...keys) }, (_, index) => [
    `SETTING_${index}`,
    `x${sha256([...keys, index].join()).slice(0, draw(64, ...keys, index))}`,
  ]);

function objectsOf(name, tag, seed) {
  const port = 1024 + draw(8000, seed, name, 'port');
  const env = settingsOf(8, seed, name, 'env').map(([key, value]) => ({ name: key, value }));
  const container = { ports: [{ containerPort: port }], env, envFrom: [{ configMapRef: { name } }] };
  return [
    configMap(name, { value: name, ...Object.fromEntries(settingsOf(12, seed, name)) }),
    service(name, { ports: [{ port }] }),
    deployment(name, tag, { container, replicas: 1 + draw(5, seed, name, 'replicas') }),
  ];
}

/** A Deployment, a Service and a ConfigMap. A new version changes the image. */
function small(name, seed, { fixed, changing, input = {} }) {
  return {
    name,
    namespace: NAMESPACE,
    input,
    at(version) {
      const tag = `v${version}`;
      const objects = objectsOf(name, tag, seed);
      const files = { ...(version === 0 && fixed), ...changing(tag) };
      return { files, objects: version === 0 ? objects : objects.slice(-1) };
    },
  };
}

function manifests(name, tag, seed) {
  const [config, endpoint, workload] = objectsOf(name, tag, seed).map((object) => yaml(object));
  return { 'configmap.yaml': config, 'service.yaml': endpoint, 'deployment.yaml': workload };
}

export function plainApp(name, seed = 0) {
  return small(name, seed, {
    fixed: manifests(name, 'v0', seed),
    changing: (tag) => ({ 'deployment.yaml': manifests(name, tag, seed)['deployment.yaml'] }),
  });
}

export function helmApp(name, seed = 0) {
  const templates = Object.entries(manifests(name, 'TAG', seed)).map(([file, text]) => [
    `templates/${file}`,
    text.replace('TAG', '{{ .Values.tag }}'),
  ]);
  return small(name, seed, {
    fixed: { 'Chart.yaml': yaml({ apiVersion: 'v2', name, version: '1.0.0' }), ...Object.fromEntries(templates) },
    changing: (tag) => ({ 'values.yaml': yaml({ tag }) }),
    input: { helmChart: { path: '.' } },
  });
}

export function kustomizeApp(name, seed = 0) {
  const fixed = manifests(name, 'latest', seed);
  return small(name, seed, {
    fixed,
    changing: (newTag) => ({
      'kustomization.yaml': yaml({ resources: Object.keys(fixed), images: [{ name: 'shop', newTag }] }),
    }),
  });
}

/** 500 ConfigMaps and 500 Services, a file each. A new version changes one ConfigMap. */
export function largeApp(name, seed = 0) {
  const pairs = Array.from({ length: 500 }, (_, index) => `item-${index}`);
  return {
    name,
    namespace: name,
    input: {},
    at(version) {
      const configOf = (item) =>
        configMap(item, { value: `v${version}`, ...Object.fromEntries(settingsOf(4, seed, name, item)) });
      const objects =
        version === 0
          ? pairs.flatMap((item) => [configOf(item), service(item)])
          : [configOf(pairs[draw(pairs.length, seed, version)])];
      const files = objects.map((object) => [`${object.metadata.name}-${object.kind}.yaml`, yaml(object)]);
      return { files: Object.fromEntries(files), objects };
    },
  };
}
