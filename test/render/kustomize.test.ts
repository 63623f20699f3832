import { execa } from 'execa';
import { readYaml } from '../../lib/base/yaml/index.ts';
import { remoteAddressOf } from '../../lib/render/kustomize/address.ts';
import { resolveTool } from '../../lib/tools/index.ts';
import { configMap, deployment, secret, yaml } from '../support/manifests.ts';
import { app, folderOf, refusalOf, renderOf } from './fixture.ts';

const UNRESTRICTED = { kustomizeOptions: { 'load-restrictor': 'LoadRestrictionsNone' } };
const overlay = (kustomization, files = {}, input = {}) => ({
  ...app(input),
  'web/kustomization.yaml': yaml(kustomization),
  ...files,
});
const builtin = (kind, fields) =>
  yaml({ apiVersion: 'builtin', kind, metadata: { name: kind.toLowerCase() }, ...fields });
const patch = (spec) => yaml({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'web' }, spec });

test('the result is what Kustomize itself builds, and depends on just the files that are referred to', async () => {
  const files = overlay(
    {
      Resources: ['../linked', '../shared/extra.yaml'],
      components: ['../component'],
      patches: [{ path: 'patches/replicas.yaml' }, { patch: patch({ paused: false }) }],
      patchesStrategicMerge: ['../shared/patch.yaml', patch({ minReadySeconds: 2 })],
      configMapGenerator: [
        { name: 'files', files: ['../shared/a.conf', 'other=link.conf'], envs: ['../shared/a.env'] },
      ],
      transformers: [
        '../plugins',
        builtin('SuffixTransformer', { suffix: '-b', fieldSpecs: [{ path: 'metadata/name' }] }),
      ],
      generators: ['generator.yaml'],
    },
    {
      linked: { link: 'bases/web' },
      'bases/web/Kustomization': yaml({ resources: ['web.yaml', '../common'] }),
      'bases/web/web.yaml': yaml(deployment('web')),
      'bases/web/README.md': 'unused',
      'bases/common/kustomization.yml': yaml({ configMapGenerator: [{ name: 'common', literals: ['on=yes'] }] }),
      'component/kustomization.yaml': yaml({
        apiVersion: 'kustomize.config.k8s.io/v1alpha1',
        kind: 'Component',
        namePrefix: 'a-',
      }),
      'plugins/kustomization.yaml': yaml({ resources: ['patch.yaml'] }),
      'plugins/patch.yaml': builtin('PatchTransformer', { path: 'patches/history.yaml' }),
      'shared/extra.yaml': yaml(configMap('extra', { a: '1' })),
      'shared/patch.yaml': patch({ progressDeadlineSeconds: 99 }),
      'shared/a.conf': 'a',
      'shared/a.env': 'A=1\n',
      'web/link.conf': { link: '../shared/a.conf' },
      'web/generator.yaml': builtin('SecretGenerator', { files: ['../shared/a.conf'] }),
      'web/patches/replicas.yaml': patch({ replicas: 3 }),
      'web/patches/history.yaml': patch({ revisionHistoryLimit: 1 }),
    },
    UNRESTRICTED,
  );
  const args = ['build', 'web', '--load-restrictor=LoadRestrictionsNone'];
  const { stdout } = await execa(await resolveTool('kustomize'), args, { cwd: await folderOf(files) });
  const { objects, workspace } = await renderOf(files);

  expect(objects.map(({ manifest }) => manifest)).toEqual(readYaml(stdout, 'built').map(({ value }) => value));
  expect(objects).toHaveLength(5);
  expect(workspace.inputs()).toEqual(expect.arrayContaining(['bases/common', 'bases/web', 'linked', 'shared/a.env']));
  expect(workspace.inputs()).not.toContain('shared');
});

test('kustomizeVersion chooses the release that builds', async () => {
  const builder = async (input) => {
    const kustomization = { resources: ['a.yaml'], buildMetadata: ['managedByLabel'] };
    const { objects } = await renderOf(overlay(kustomization, { 'web/a.yaml': yaml(configMap('web')) }, input));
    return objects[0].manifest.metadata.labels['app.kubernetes.io/managed-by'];
  };
  expect([await builder({ kustomizeVersion: '5.4.3' }), await builder({ kustomizeVersion: '5.8.1' })]).toEqual([
    expect.stringMatching(/5\.4\.3$/),
    expect.stringMatching(/5\.8\.1$/),
  ]);
});

test('reorder decides the order of the objects', async () => {
  const kinds = async (reorder) => {
    const files = { 'web/a.yaml': yaml(deployment('web'), configMap('web')) };
    const { objects } = await renderOf(overlay({ resources: ['a.yaml'] }, files, { kustomizeOptions: { reorder } }));
    return objects.map(({ manifest }) => manifest.kind);
  };
  expect([await kinds('none'), await kinds('legacy')]).toEqual([
    ['Deployment', 'ConfigMap'],
    ['ConfigMap', 'Deployment'],
  ]);
});

test.each([
  [{ resources: ['../../a.yaml'] }],
  [{ resources: ['/a.yaml'] }],
  [{ baſes: ['out'] }],
  [{ crds: ['/a.json'] }],
  [{ configurations: ['/a.yaml'] }],
  [{ openapi: { path: '/a.json' } }],
  [{ replacements: [{ PATH: '/a.yaml' }] }],
  [{ patchesJson6902: [{ path: 'out/a.yaml' }] }],
  [{ patchesStrategicMerge: ['/a.yaml'] }],
  [{ configMapGenerator: [{ name: 'a', files: ['a=/a.txt'] }] }],
  [{ secretGenerator: [{ name: 'a', env: '/a.env' }] }],
  [{ generators: [builtin('ConfigMapGenerator', { files: ['/a.txt'] })] }],
  [{ transformers: [builtin('ValueAddTransformer', { targetFilePath: '/a.yaml' })] }],
])('%j cannot read outside the commit, even with the load restrictor off', async (kustomization) => {
  expect(await refusalOf(overlay(kustomization, { 'web/out': { link: '../..' } }, UNRESTRICTED))).toMatch(
    /^InvalidInput web\/kustomization.yaml:\d+: .* leads outside the repository$/,
  );
});

const exec = yaml({ apiVersion: 'example.com/v1', kind: 'Run', metadata: { name: 'run' } });

test.each([
  ['a file outside the root', overlay({ resources: ['../a.yaml'] }, { 'a.yaml': '' }), /:2: .*set load-restrictor/],
  [
    'a missing file',
    overlay({ namePrefix: 'a', resources: ['a.yaml'] }),
    /kustomization.yaml:3: a.yaml does not exist/,
  ],
  [
    'a base with no kustomization',
    overlay({ resources: ['../base'] }, { 'base/a.yaml': '' }),
    /base must hold exactly one of/,
  ],
  ['a cycle', overlay({ resources: ['../base'] }, { 'base/kustomization.yaml': 'resources: [../web]' }), /cycle/],
  ['a mistyped field', overlay({ resource: [] }), /unknown field "resource"/],
  ['a file that is not YAML', overlay({ resources: ['a.yaml'] }, { 'web/a.yaml': '\na: b: c' }), / web\/a.yaml:2: /],
  [
    'a repeated key',
    overlay({ resources: ['a.yaml'] }, { 'web/a.yaml': `${exec}spec:\n  a: 1\n  a: 2\n` }),
    / web\/a.yaml:7: this key is repeated/,
  ],
  ['a patch for nothing', overlay({ patches: [{ patch: exec }] }), /no resource matches .*Run.v1.example.com\/run/],
  ['a plugin', overlay({ generators: [exec] }), /only Kustomize's built-in/],
  [
    'the Helm plugin',
    overlay({ generators: [builtin('HelmChartInflationGenerator', {})] }),
    /only Kustomize's built-in/,
  ],
  [
    'a patched plugin',
    overlay({ transformers: ['p'] }, { 'web/p/kustomization.yaml': 'patches: []' }),
    /may only list resources/,
  ],
  ['a chart', overlay({ helmCharts: [{ name: 'a' }] }), /deploy it with helmChart/],
  ['enable-exec', overlay({}, {}, { kustomizeOptions: { 'enable-exec': '' } }), /enable-exec is refused/],
  ['an unknown option', overlay({}, {}, { kustomizeOptions: { output: 'a' } }), /output/],
])('%s is refused by name', async (_, files, expected) => {
  const refusal = await refusalOf(files);
  expect(refusal).toMatch(/^InvalidInput /);
  expect(refusal).toMatch(expected);
});

const nameless = yaml({ apiVersion: 'v1', kind: 'Secret', stringData: { a: 'marker-1' } });

test.each([
  [{ secretGenerator: [{ name: 'a', literals: ['a=marker-1', 'marker-2'] }] }],
  [{ secretGenerator: [{ name: 'a', envs: ['a.env'] }] }],
  [{ resources: ['nameless.yaml'] }],
  [{ resources: ['secret.yaml', 'secret.yaml'] }],
  [{ patches: [{ patch: nameless }] }],
  [{ patches: [{ path: 'secret.yaml' }] }],
  [
    {
      resources: ['secret.yaml'],
      patches: [{ target: { kind: 'Secret' }, patch: '- {op: put, path: /a, value: marker-3}\n' }],
    },
  ],
  [
    {
      resources: ['secret.yaml'],
      patches: [{ target: { kind: 'Secret' }, patch: '- {path: a, value: marker-3}\n- a\n' }],
    },
  ],
])('the fault in %j is reported with no secret value', async (kustomization) => {
  const files = {
    'web/a.env': 'A=marker-1\nA=marker-2\n',
    'web/nameless.yaml': nameless,
    'web/secret.yaml': yaml(secret('a', { a: 'marker-1' })),
  };
  const refusal = await refusalOf(overlay(kustomization, files));
  expect(refusal).toMatch(/^InvalidInput web\/kustomization.yaml: kustomize: /);
  expect(refusal).not.toMatch(/marker|davit-|tree-/);
});

test.each([
  ['git@github.com:acme/bases.git/web?ref=v1.0-2', 'git@github.com:acme/bases.git', 'v1.0-2', 'web'],
  ['github.com/acme/bases/apps/web?version=v1', 'https://github.com/acme/bases', 'v1', 'apps/web'],
  ['https://git.example.com/a/b/c//web?timeout=9&ref=fix/a', 'https://git.example.com/a/b/c', 'fix/a', 'web'],
  ['git::ssh://git@git.example.com:22/a/b.git', 'ssh://git@git.example.com:22/a/b.git', 'HEAD', ''],
  ['https://dev.azure.com/a/b/_git/c/web', 'https://dev.azure.com/a/b/_git/c', 'HEAD', 'web'],
])('%s names a folder of another repository', (text, url, ref, path) => {
  expect(remoteAddressOf(text)).toEqual({ git: { url, ref }, path });
});

test('offline, a remote base is no fault, and does not hide one', async () => {
  const remote = 'https://git.invalid/a/b//web';
  expect(await refusalOf(overlay({ resources: [remote] }), { offline: true })).toMatch(/^NeedsNetwork /);
  expect(await refusalOf(overlay({ resources: [remote, 'a.yaml'] }), { offline: true })).toMatch(
    /a.yaml does not exist/,
  );
});
