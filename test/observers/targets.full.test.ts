import { readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { addonVersions } from '../../infra/aws/runtime/addons.ts';
import { clientOf } from '../cli/support.ts';
import { run, saved } from '../fetch/pushing.ts';
import { plural, secret } from '../plural/documents.ts';
import { startPlural } from '../plural/support.ts';
import { packed, serve } from '../render/chart-servers.ts';
import { runGit } from '../support/git.ts';
import { yaml } from '../support/manifests.ts';
import { startRegistry } from '../support/registry.ts';
import { gitTags, observer, pipelineAction } from './documents.ts';
import { idlePipeline, observing } from './support.ts';

let registry;
beforeAll(async () => {
  registry = await startRegistry();
});
afterAll(() => registry.stop());

const image = (name, fields = {}) => ({ type: 'OCI', oci: { url: `oci://${registry.host}/${name}` }, ...fields });
const day = (number) => `2026-01-0${number}T00:00:00Z`;

async function start() {
  const davit = await startPlural();
  const observers = observing(davit);
  return { davit, ...observers, found: (name) => observers.journal('Observer', name, 'VERSION_FOUND') };
}

test('a registry: a withdrawn version lets no older one act, and a missing image is a fault', async () => {
  const { davit, settled, look, found } = await start();
  await registry.pushTag('acme/web', 'web-v1.0.0');
  const withdraw = await registry.pushTag('acme/web', 'web-v1.2.0');
  const actions = [pipelineAction('release', { tag: '$tag' })];
  await davit.declare([
    observer('web', image('acme/web', { format: '^web-v(.*)' }), { actions }),
    observer('typo', image('acme/wbe')),
  ]);
  expect(await settled('web')).toMatchObject({
    newest: { tag: 'web-v1.2.0', value: '1.2.0' },
    problem: 'Pipeline release: there is no Pipeline default/release',
  });
  await davit.ready('Observer', 'typo', /the tags of acme\/wbe .* it is not there/);

  await withdraw();
  await registry.pushTag('acme/web', 'web-v1.1.0');
  expect(await look('web')).toMatchObject({ newest: { value: '1.2.0' }, actions: [], problem: null });
  await registry.pushTag('acme/web', 'web-v1.2.0');
  expect((await look('web')).actions).toEqual([]);
  expect(await found('web')).toEqual(['Found web-v1.2.0']);
});

test('LATEST goes by when an image was built, and passes over latest and signatures', async () => {
  const { davit, settled, look, found } = await start();
  const push = (tag, number) => registry.pushTag('acme/nightly', tag, day(number));
  await Promise.all([push('sha-f', 1), push('sha-0', 3), push('latest', 4), push(`sha256-${'a'.repeat(64)}.sig`, 4)]);
  const target = image('acme/nightly', { order: 'LATEST' });
  await davit.declare([observer('all', target), observer('later', target, { initial: 'sha-0' })]);
  await Promise.all([settled('all'), settled('later')]);
  await push('sha-old', 2);
  await Promise.all([look('all'), look('later')]);
  await push('sha-1', 5);
  await Promise.all([look('all'), look('later')]);
  expect([await found('all'), await found('later')]).toEqual([['Found sha-0', 'Found sha-1'], ['Found sha-1']]);
});

test("Helm's own index and its own push to a registry are read", async () => {
  const { davit, settled } = await start();
  const chart = await saved(await packed({ 'Chart.yaml': 'apiVersion: v2\nname: redis\nversion: 1.4.0+7\n' }), '.tgz');
  await run('helm', 'push', chart, `oci://${registry.host}/charts`, '--plain-http');
  await run('helm', 'repo', 'index', dirname(chart));
  const index = await readFile(join(dirname(chart), 'index.yaml'));
  const server = await serve((_, response) => response.end(index));
  const helm = (url, name = 'redis') => ({ type: 'HELM', order: 'LATEST', helm: { url, chart: name } });
  await davit.declare([
    observer('index', helm(server.url)),
    observer('oci', helm(`oci://${registry.host}/charts`)),
    observer('typo', helm(server.url, 'rdeis')),
  ]);
  for (const name of ['index', 'oci']) expect(await settled(name)).toMatchObject({ newest: { value: '1.4.0+7' } });
  await davit.ready('Observer', 'typo', /lists no chart rdeis/);
});

test("a git remote's thousands of tags take one listing, and `davit observe` says what it found", async () => {
  const { davit, settled, look, journal } = await start();
  const app = await davit.repo.sibling('app');
  const commit = await app.commit({ 'README.md': 'app' });
  const packedRefs = Array.from({ length: 5000 }, (_, index) => `${commit} refs/tags/prod-1.${index}.0\n`);
  await writeFile(join(app.path, 'packed-refs'), packedRefs.join(''));
  await runGit(app.path, ['tag', 'dev-9.0.0', commit]);
  await davit.declare([
    idlePipeline(),
    secret('app', { password: davit.repo.token }),
    plural('GitRepository', 'app', { url: app.url, credentialsRef: { name: 'app' } }),
    observer(
      'app',
      { ...gitTags('app', { filter: { regex: '^prod-' } }), format: '-(.*)' },
      { actions: [pipelineAction('release', {})] },
    ),
    observer('latest', { ...gitTags('app'), order: 'LATEST' }),
  ]);
  expect((await settled('app')).newest.value).toBe('1.4999.0');
  expect((await settled('latest')).newest).toBe(null);
  expect(await journal('Observer', 'latest', 'VERSIONS_SKIPPED')).toEqual([expect.stringContaining('5001 new tags')]);

  await runGit(app.path, ['tag', '-m', 'Release', 'prod-2.0.0', commit]);
  expect((await look('latest')).newest.tag).toBe('prod-2.0.0');
  const { cli } = clientOf(davit);
  expect(await cli('observe', 'app')).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/newest version is prod-2.0.0.*\nPipeline release +SUCCESS/),
  });
  await davit.repo.down();
  expect(await cli('observe', 'app')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('app failed: cannot fetch'),
  });
  await davit.repo.up();
});

test('an EKS add-on has the versions that run on each of the Kubernetes versions', async () => {
  const { davit, settled } = await start();
  const version = (addonVersion, ...clusters) => ({
    addonVersion,
    compatibilities: clusters.map((clusterVersion) => ({ clusterVersion })),
  });
  const eks = await serve(({ url }, response) => {
    const { searchParams: query } = new URL(url, 'http://eks');
    const [versions, nextToken] = query.has('nextToken')
      ? [[version('v1.19.0-eksbuild.10', '1.33', '1.34')]]
      : [[version('v1.20.0-eksbuild.1', '1.34'), version('v1.19.0-eksbuild.2', '1.33', '1.34')], 'more'];
    const known = query.get('addonName') === 'vpc-cni';
    response.end(JSON.stringify(known ? { addons: [{ addonVersions: versions }], nextToken } : { addons: [] }));
  });
  const config = { endpoint: eks.url, region: 'eu-west-1', credentials: { accessKeyId: 'a', secretAccessKey: 'b' } };
  davit.host.addonVersions = (name) => addonVersions(name, config);
  const addon = (eksAddon) => ({ type: 'EKS_ADDON', eksAddon });
  await davit.declare([
    observer('cni', addon({ name: 'vpc-cni', kubernetesVersion: '1.33.2', kubernetesVersions: ['1.34'] })),
    observer('typo', addon({ name: 'vcp-cni' })),
  ]);
  expect((await settled('cni')).newest.value).toBe('v1.19.0-eksbuild.10');
  await davit.ready('Observer', 'typo', /EKS lists no add-on vcp-cni/);
});

test('an add-on has the chart versions that its table gives for each of the Kubernetes versions', async () => {
  const { davit, settled, look } = await start();
  const row = (chart, ...kube) => ({ version: '9.9.9', chart_version: chart, kube, requirements: [] });
  const versions = [row('3.0.0', '1.34'), row(undefined, '1.33', '1.34'), row('2.0.0', '1.33', '1.34')];
  const tables = await serve(({ url }, response) => {
    const table = { '/tables/certs.yaml': yaml({ icon: 'a', versions }), '/tables/page.yaml': '<html>' }[url];
    response.writeHead(table ? 200 : 404).end(table);
  });
  const annotations = { 'davit.dev/address': `${tables.url}/tables/` };
  const addon = (name) => ({
    ...observer(name, { type: 'ADDON', addon: { name, kubernetesVersion: 'v1.33.2', kubernetesVersions: ['1.34'] } }),
    metadata: { name, annotations },
  });
  await davit.declare(['certs', 'typo', 'page'].map(addon));
  expect((await settled('certs')).newest.value).toBe('2.0.0');
  versions[0].kube.push('1.33');
  expect((await look('certs')).newest.value).toBe('3.0.0');
  await davit.ready('Observer', 'typo', /typo.yaml .* it is not there/);
  await davit.ready('Observer', 'page', /page.yaml:1: the document must be/);
});
