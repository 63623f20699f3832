import { gzipSync } from 'node:zlib';
import { configMap, widgetDefinition, yaml } from '../support/manifests.ts';
import { packed } from './chart-servers.ts';
import { app, chart, HELMS, refusalOf, renderOf, shows, under } from './fixture.ts';

const local = (files, helmOptions = {}, more = {}) => ({
  ...app({ helmChart: { path: '../charts/web' }, helmOptions, ...more }),
  ...under('charts/web', files),
});
const hook = (events) => ({ 'helm.sh/hook': events });

describe.each(HELMS)('Helm %s', (helmVersion) => {
  test('every option reaches the chart', async () => {
    const fields = {
      helm: '.Capabilities.HelmVersion.Version | trunc 2',
      release: 'print .Release.Name " " .Release.Namespace',
      values: 'toJson .Values',
      version: '.Capabilities.KubeVersion.Version',
      api: '.Capabilities.APIVersions.Has "example.com/v1/Widget"',
    };
    const options = {
      releaseName: 'shop',
      valueFiles: ['a,b.yaml', '../shared.yaml'],
      setValues: { 'image.tag': 'v2 $(id)', replicas: 3 },
      setFiles: { banner: 'banner.txt' },
      kubeVersion: '1.29.1',
      apiVersions: ['example.com/v1/Widget'],
    };
    const { byName } = await renderOf({
      ...local(chart('web', { 'a.yaml': shows('a', fields) }), options, { helmVersion, namespace: 'prod' }),
      'web/a,b.yaml': 'one: 1\ntwo: 1\nreplicas: 1',
      'shared.yaml': 'two: 2',
      'web/banner.txt': 'hello\n',
    });
    const { values, ...data } = byName.a.data;
    expect(data).toEqual({ helm: `v${helmVersion}`, release: 'shop prod', version: 'v1.29.1', api: 'true' });
    expect(JSON.parse(values)).toEqual({ one: 1, two: 2, replicas: 3, image: { tag: 'v2 $(id)' }, banner: 'hello\n' });
  });

  test('dependencies come from charts/, from archives there, from links and from file:// paths, at any depth', async () => {
    const simple = (name, metadata = {}) => chart(name, { 'a.yaml': shows('{{ .Chart.Name }}', { a: '1' }) }, metadata);
    const on = (name, repository = '', more = {}) => ({ name, version: '1.x', repository, ...more });
    const dependencies = [
      ...['plain', 'packed', 'linked'].map((name) => on(name, 'https://charts.invalid')),
      on('sibling', 'file://../sibling'),
      on('sibling', 'file://../sibling', { alias: 'again' }),
    ];
    const { byName, workspace } = await renderOf({
      ...local(simple('web', { dependencies }), {}, { helmVersion }),
      ...under('charts/web/charts/plain', simple('plain')),
      'charts/web/charts/packed-1.0.0.tgz': await packed(simple('packed')),
      'charts/web/charts/linked': { link: '../../linked' },
      ...under('charts/linked', simple('linked')),
      ...under('charts/sibling', simple('sibling', { dependencies: [on('deep', 'file://../deep')] })),
      ...under('charts/deep', chart('deep', { '_a.tpl': '' }, { type: 'library' })),
      ...under('charts/unused', simple('unused')),
    });
    expect(Object.keys(byName).sort()).toEqual(['again', 'linked', 'packed', 'plain', 'sibling', 'web']);
    expect(workspace.inputs()).toEqual(['charts/deep', 'charts/linked', 'charts/sibling', 'charts/web', 'web']);
  });

  test('crds/ and hooks are rendered, tests are not, and ignoreHooks leaves the hooks out', async () => {
    const files = chart(
      'web',
      {
        'a.yaml': shows('a', { a: '1' }),
        'hook.yaml': shows('hook', { a: '1' }, hook('pre-upgrade')),
        'test.yaml': shows('test', { a: '1' }, hook('test')),
      },
      {},
      { 'crds/widget.yaml': `---\n${yaml(widgetDefinition('example.com'))}` },
    );
    const summary = async (options) =>
      (await renderOf(local(files, options, { helmVersion }))).objects.map(({ file, policy }) => [file, policy]);
    const expected = [
      ['charts/web/crds/widget.yaml', { prune: 'never', cascade: 'never' }],
      ['charts/web/templates/a.yaml', {}],
      ['charts/web/templates/hook.yaml', { hook: ['pre-upgrade'] }],
    ];
    expect(await summary({})).toEqual(expected);
    expect(await summary({ ignoreHooks: true })).toEqual(expected.slice(0, 2));
  });

  test.each([
    [
      '\n{{ required "give a host" .Values.host }}',
      /^InvalidInput charts\/web\/templates\/a.yaml:2: helm: .*give a host$/,
    ],
    ['\n\n{{ .Values.a.b }}', /^InvalidInput charts\/web\/templates\/a.yaml:3: helm: .*nil pointer/],
    ['{{ env "HOME" }}', /^InvalidInput charts\/web\/templates\/a.yaml:1: helm: .*"env" not defined/],
    ['a: b: c', /^InvalidInput charts\/web\/templates\/a.yaml: helm: .*mapping values/],
    ['kind: ConfigMap', /^InvalidInput charts\/web\/templates\/a.yaml: once rendered, apiVersion is missing/],
    ['{{ fail "`service.port` is now `service.number`" }}', /helm: 'service.port' is now 'service.number'$/],
    ['{{ fail (print "!!str `" (trunc 7 .Values.password) "...`") }}', /helm: !!str \*{3}$/],
    ['{{ fail (print "bad " .Values.password .Values.pin) }}', /helm: bad \*{6}$/],
  ])('the fault in %j is reported with its file, and with no value', async (text, expected) => {
    const options = { valueFiles: ['values.yaml'], setValues: { pin: 'marker-2' } };
    const files = local(chart('web', { 'a.yaml': text }), options, { helmVersion });
    expect(await refusalOf({ ...files, 'web/values.yaml': 'password: marker-1' })).toMatch(expected);
  });

  test('a schema is enforced, unless it would be fetched', async () => {
    const withSchema = (schema) =>
      refusalOf(local(chart('web', {}, {}, { 'values.schema.json': JSON.stringify(schema) }), {}, { helmVersion }));
    const required = { $schema: 'http://json-schema.org/draft-07/schema#', required: ['host'] };
    expect(await withSchema(required)).toMatch(/host/);
    expect(await withSchema({ ...required, allOf: [{ $ref: 'https://schemas.invalid/a.json' }] })).toBe('not refused');
    expect(await withSchema({ $ref: 'file:///a.json' })).toMatch(
      /values.schema.json: a schema may not refer to a file/,
    );
  });
});

const empty = chart('web', {});
const looking = chart('web', { 'a.yaml': '{{ lookup "v1" "Secret" "a" "b" }}' });
const dependingOn = (repository) => chart('web', {}, { dependencies: [{ name: 'db', version: '1.0.0', repository }] });

test.each([
  ['a chart path above the root', app({ helmChart: { path: '../../chart' } }), /app.pipecd.yaml:\d+: .* leads outside/],
  ['an absolute chart path', app({ helmChart: { path: '/chart' } }), /leads outside/],
  ['a value file above the root', local(empty, { valueFiles: ['../../a.yaml'] }), /leads outside/],
  ['an absolute file to set', local(empty, { setFiles: { a: '/a.txt' } }), /leads outside/],
  [
    'a second file in a key',
    local(empty, { setFiles: { 'a=/a.txt,b': 'app.pipecd.yaml' } }),
    /no key with = or a comma/,
  ],
  ['a value file at a URL', local(empty, { valueFiles: ['https://values.invalid/a.yaml'] }), /not a URL/],
  ['a link out of the repository', local({ ...empty, a: { link: '../../../a' } }), /link charts\/web\/a leads outside/],
  ['a link that loops', local({ ...empty, a: { link: '.' } }), /charts\/web\/a: this link makes a loop/],
  ['a dependency above the root', local(dependingOn('file://../../../db')), /Chart.yaml:\d+: .* leads outside/],
  ['an absolute dependency', local(dependingOn('file:///db')), /leads outside/],
  ['a dependency on itself', local(dependingOn('file://.')), /depends on itself/],
  [
    'a dependency of another version',
    { ...local(dependingOn('file://../db')), ...under('charts/db', chart('db', {}, { version: '2.0.0' })) },
    /is db 2.0.0, not db 1.0.0/,
  ],
  ['a dependency from nowhere', local(dependingOn('')), /db is not in charts\//],
  ['an archive that climbs', local({ ...empty, 'charts/a.tgz': await packed({ '../../a': '' }) }), /leads outside it/],
  ['an archive that is none', local({ ...empty, 'charts/a.tgz': gzipSync('a'.repeat(600)) }), /not a packaged chart/],
  ['a folder that is no chart', app({ helmChart: { path: '.' } }), /has no Chart.yaml/],
  ['a release name like a flag', local(empty, { releaseName: '--debug' }), /yaml:11: the release's name must be/],
  [
    'values that are not YAML',
    { ...local(empty, { valueFiles: ['v.yaml'] }), 'web/v.yaml': '\na: [' },
    /web\/v.yaml:\d/,
  ],
  ['a chart that is not named', { ...app(), ...under('web', empty) }, /web\/Chart.yaml: .*helmChart.path/],
  ['options without a chart', app({ helmOptions: { releaseName: 'a' } }), /helmOptions needs a helmChart/],
  [
    'manifests beside a chart',
    local(empty, {}, { manifests: ['a.yaml'] }),
    /manifests cannot be used with a helmChart/,
  ],
  ['a path and a repository', app({ helmChart: { path: '.', repository: 'a', name: 'b' } }), /needs either/],
  ['lookup with an old Helm', local(looking, {}, { helmVersion: '3.8.2' }), /needs Helm 3.14.1/],
  [
    'a kubeVersion that Helm 4 would ignore',
    local(looking, { kubeVersion: '1.30' }, { helmVersion: '4' }),
    /remove kubeVersion/,
  ],
  ['Helm 2', local(empty, {}, { helmVersion: '2.17.0' }), /must be of Helm 3 or 4/],
  ['a chart that eats memory', local(chart('web', { 'a.yaml': '{{ repeat 2000000000 "a" }}' })), /1 GiB of memory/],
])('%s is refused', async (_, files, expected) => {
  const refusal = await refusalOf(files);
  expect(refusal).toMatch(/^InvalidInput /);
  expect(refusal).toMatch(expected);
});

test('two objects share a name only if they are hooks that never run together', async () => {
  const pair = (one, other) =>
    refusalOf(
      local(
        chart('web', {
          'a.yaml': yaml(configMap('a', {}, { annotations: one })),
          'b.yaml': yaml(configMap('a', {}, { annotations: other })),
        }),
      ),
    );
  expect(await pair(hook('pre-install'), hook('pre-upgrade'))).toBe('not refused');
  expect(await pair(hook('pre-install'), hook('pre-install,pre-upgrade'))).toMatch(/already defined at .*a.yaml$/);
  expect(await pair({}, hook('pre-install'))).toMatch(/already defined/);
});

test('offline, a local chart is checked with the Helm at hand, and a remote one is left unchecked', async () => {
  const offline = { offline: true };
  const files = chart(
    'web',
    { 'a.yaml': shows('a', { found: 'lookup "v1" "Secret" "a" "b" | len' }) },
    { kubeVersion: '>=1.30.0' },
  );
  expect((await renderOf(local(files, {}, { helmVersion: '3.99.1' }), offline)).byName.a.data).toEqual({ found: '0' });
  expect(await refusalOf(local(dependingOn('https://charts.invalid')), offline)).toMatch(
    /^NeedsNetwork .*the chart db/,
  );
  const remote = app({ helmChart: { repository: 'a', name: 'b' }, helmOptions: { valueFiles: ['missing.yaml'] } });
  expect(await refusalOf(remote, offline)).toMatch(/^InvalidInput .*missing.yaml does not exist/);
});

test("a chart's path starts at the repository's root if the application's folder has nothing there", async () => {
  const at = (folder, name) => under(folder, chart('web', { 'a.yaml': shows(name, { a: '1' }) }));
  const files = { ...app({ helmChart: { path: 'charts/web' } }), ...at('charts/web', 'shared') };

  const [fromRoot, own] = [await renderOf(files), await renderOf({ ...files, ...at('web/charts/web', 'own') })];

  expect([Object.keys(fromRoot.byName), fromRoot.workspace.inputs()]).toEqual([['shared'], ['charts/web', 'web']]);
  expect([Object.keys(own.byName), own.workspace.inputs()]).toEqual([['own'], ['web']]);
});
