import { chart } from '../carvel/support.ts';
import { run, saved } from '../fetch/pushing.ts';
import { secret } from '../plural/documents.ts';
import { basic, chartRepository, packed } from '../render/chart-servers.ts';
import { eventually } from '../support/davit.ts';
import { newRepo } from '../support/git.ts';
import { startGitea } from '../support/gitea.ts';
import { configMap, yaml } from '../support/manifests.ts';
import { startRegistry } from '../support/registry.ts';
import { HOSTS } from '../support/webhooks.ts';
import { bump, plural, startProposals } from './support.ts';

const statusOf = async ({ davit }, kind, name) =>
  (await davit.call('GET /v1/resources/{kind}/{name}', { kind, name })).status;

test.each(HOSTS)(
  'a trigger opens one pull request on %s, through a connection',
  async (type) => {
    const shop = await startProposals({ type, repository: { uses: ['ScmConnection/hub'] } });
    const identifier = type === 'azure-devops' ? 'acme/retail/shop' : 'acme/shop';
    const trigger = plural('PrAutomationTrigger', 'now', {
      prAutomationRef: { name: 'bump' },
      branch: 'to/v2',
      context: { tag: 'v2' },
    });
    const documents = [trigger, bump({ scmConnectionRef: { name: 'hub' }, identifier, labels: ['bot'] })];
    await shop.declare(documents);
    const { proposal: id } = await eventually(async () => {
      const status = await statusOf(shop, 'PrAutomationTrigger', 'now');
      expect(status).toMatchObject({ phase: 'done', pull: { number: 1 } });
      return status;
    });
    const hasLabels = !type.startsWith('bitbucket');
    expect([(await shop.proposal(id)).notes.length, shop.host.details(1).labels]).toEqual(
      hasLabels ? [0, ['bot']] : [1, []],
    );
    expect(shop.host.world.pulls).toMatchObject([{ branch: 'to/v2', title: 'Bump to v2' }]);
  },
  60_000,
);

test('on a real Gitea, an automation opens a labelled pull request that can be merged', async () => {
  const gitea = await startGitea();
  try {
    const shop = await startProposals({ host: gitea });
    await shop.declare([bump({ labels: ['bot'] })]);
    const { pullRequest } = await shop.run({ tag: 'v2' });
    expect(await gitea.details(pullRequest.number)).toMatchObject({
      body: expect.stringMatching(/^Now at v2\n/),
      labels: ['bot'],
    });
    await gitea.merge(pullRequest.number);
    expect(await shop.git('show', 'main:values.yaml')).toContain('tag: v2 # pinned');
    await shop.davit.stop();
  } finally {
    await gitea.stop();
  }
}, 600_000);

test('a chart is vendored from an OCI registry, and a version that it lacks leaves no branch', async () => {
  const registry = await startRegistry();
  try {
    const url = `oci://${registry.host}/charts`;
    const archive = await saved(
      await packed({ 'Chart.yaml': 'apiVersion: v2\nname: redis\nversion: 1.4.0\n' }),
      '.tgz',
    );
    await run('helm', 'push', archive, url, '--plain-http');
    const shop = await startProposals();
    const vendor = { helm: { url, chart: 'redis', version: '{{ context.tag }}', destination: 'charts' } };
    await shop.declare([bump({ vendor, updates: undefined, configuration: [{ name: 'tag', type: 'STRING' }] })]);
    expect(await shop.run({ tag: '9.9.9' })).toMatchObject({
      status: 'FAILURE',
      reason: expect.stringContaining('9.9.9'),
    });
    expect(await shop.branches()).toEqual(['main']);
    const { branch } = await shop.run({ tag: '1.4.0' });
    expect(await shop.git('show', `${branch}:charts/redis/Chart.yaml`)).toContain('version: 1.4.0');
  } finally {
    await registry.stop();
  }
}, 120_000);

test('templates and a chart come from elsewhere with their logins, and secrets reach only the commit and the cluster', async () => {
  const shop = await startProposals({ grant: (ns) => ({ namespaces: [ns] }) });
  const { davit, git } = shop;
  const [templates, charts] = [await newRepo(), await chartRepository(basic('user', 'chart-password'))];
  try {
    await templates.commit({
      'kit/app.liquid': '{{ context.replicas | plus: 1 }} {% if context.big %}{{ context.key | b64enc }}{% endif %}',
      'kit/run': '#!/bin/sh',
      'shared/NOTICE': 'For {{ context.cluster }}',
    });
    await charts.publish('shop', '1.0.0', chart());
    const automation = (name, namespace, { version = '1.0.0', ref = 'main' } = {}) =>
      plural('PrAutomation', name, {
        title: 'Add {{ context.key }}',
        repositoryRef: { name: 'kit' },
        git: { ref, folder: 'kit', files: ['shared/NOTICE', 'kit/run'] },
        proxy: { enabled: false, url: 'http://proxy.example.com' },
        configuration: [
          { name: 'cluster', type: 'CLUSTER' },
          { name: 'replicas', type: 'INT', default: '2' },
          { name: 'big', type: 'BOOL' },
          { name: 'key', type: 'PASSWORD', condition: { field: 'big', operation: 'EQ', value: 'true' } },
        ],
        confirmation: { checklist: [{ label: 'It is tested' }] },
        creates: { templates: [{ source: '.', destination: 'app', external: true }] },
        vendor: { helm: { url: charts.url, chart: 'shop', version, destination: 'charts' } },
        secrets: {
          cluster: '{{ context.cluster }}',
          namespace,
          name: 'db',
          entries: [{ name: 'user' }, { name: 'pass', autogenerate: true }],
        },
      });
    await shop.declare([
      secret('kit', { password: templates.token }),
      secret('charts', { username: 'user', password: 'chart-password' }),
      plural('GitRepository', 'kit', { url: templates.url, credentialsRef: { name: 'kit' } }),
      plural('HelmRepository', 'charts', {
        url: charts.url,
        provider: 'BASIC',
        auth: { basic: { username: 'user', passwordSecretKeyRef: { name: 'charts', key: 'password' } } },
      }),
      automation('bump', davit.ns),
      automation('beyond', 'default'),
      automation('unpublished', davit.ns, { version: '2.0.0' }),
      automation('mistyped', davit.ns, { ref: 'mian' }),
    ]);

    const inputs = { cluster: 'prod', big: 'true', key: 'hunter2-key' };
    const body = { secrets: { user: 'db-user-name' }, confirmed: true };
    for (const [given, more, fault] of [
      [{ cluster: 'absent' }, {}, 'the input cluster must name a Target'],
      [{ key: '' }, {}, 'the input key is required'],
      [{ big: 'false' }, {}, 'the input key is not taken'],
      [{ typo: '1' }, {}, 'bump has no input typo'],
      [{}, { secrets: {} }, 'the secret user is required'],
      [{}, { confirmed: false }, 'needs a confirmation of: It is tested'],
    ])
      await expect(shop.start({ ...inputs, ...given }, { ...body, ...more })).rejects.toThrow(fault);
    expect((await shop.run(inputs, body, 'beyond')).reason).toMatch(/may not be written to prod.*grant/);

    expect((await shop.run(inputs, body, 'unpublished')).reason).toContain('no version that fits 2.0.0');
    expect((await shop.run(inputs, body, 'mistyped')).reason).toContain('there is no such branch or tag');

    const opened = await shop.run(inputs, body);
    expect(opened).toMatchObject({ status: 'SUCCESS', title: 'Add ***' });
    expect(await git('show', `${opened.branch}:app/app.liquid`)).toBe(`3 ${btoa('hunter2-key')}`);
    expect(await git('ls-tree', '-r', opened.branch)).toMatch(/100755 .*app\/run\n.*charts\/shop\/Chart.yaml/);
    expect(await git('show', `${opened.branch}:app/NOTICE`)).toBe('For prod');
    const { data } = await davit.live('Secret', 'db');
    expect([atob(data.user), atob(data.pass)]).toEqual(['db-user-name', expect.stringMatching(/^\w{48}$/)]);
    await shop.run(inputs, body);
    expect((await davit.live('Secret', 'db')).data).toEqual(data);

    const stored = davit.calls.filter(({ service }) => service === 'table' || service === 'bus');
    const shown = JSON.stringify([
      stored,
      davit.logged,
      await shop.diff(opened),
      shop.host.world.pulls,
      await git('log', opened.branch),
    ]);
    for (const value of ['hunter2-key', btoa('hunter2-key'), 'db-user-name', 'chart-password', templates.token])
      expect(shown).not.toContain(value);
  } finally {
    await templates.stop();
  }
}, 120_000);

test('a pipeline opens the pull request of a stage once that of the one before is merged and deployed', async () => {
  const shop = await startProposals();
  const { davit, host } = shop;
  const stages = ['dev', 'live'];
  const service = (name) =>
    plural('ServiceDeployment', name, {
      cluster: 'prod',
      namespace: davit.ns,
      repositoryRef: { name: 'shop' },
      git: { ref: 'main', folder: name },
    });
  const pipeline = plural('Pipeline', 'web', {
    stages: stages.map((name) => ({
      name,
      services: [{ serviceRef: { name }, criteria: { prAutomationRef: { name: 'bump' } } }],
    })),
    edges: [{ from: 'dev', to: 'live' }],
  });
  const automation = bump({
    title: '{{ context.pipeline.service.name }} on {{ context.pipeline.service.cluster.handle }} to {{ context.tag }}',
    updates: {
      yamlOverlays: [{ file: '{{ context.pipeline.stage.name }}/map.yaml', yaml: 'data: {tag: {{ context.tag }} }' }],
    },
  });
  const context = plural('PipelineContext', 'release', { pipelineRef: { name: 'web' }, context: { tag: 'v2' } });
  const maps = Object.fromEntries(stages.map((name) => [`${name}/map.yaml`, yaml(configMap(name, { tag: 'v1' }))]));
  await shop.declare([...stages.map(service), pipeline, automation, context], maps);
  const waits = (reason) =>
    eventually(async () =>
      expect(JSON.stringify(await davit.call('GET /v1/pipelines/{pipeline}', { pipeline: 'web' }))).toMatch(reason),
    );

  await waits(/Waiting for http\S+\/1 to be merged/);
  expect(host.world.pulls).toMatchObject([{ title: 'dev on prod to v2' }]);
  await host.merge(1);
  await davit.webhook();
  await waits(/Waiting for http\S+\/2 to be merged/);
  expect((await davit.live('ConfigMap', 'dev')).data.tag).toBe('v2');
  expect(host.world.pulls).toMatchObject([{}, { title: 'live on prod to v2' }]);

  await host.close(2);
  await shop.until(async () => {
    expect(JSON.stringify(await davit.call('GET /v1/pipelines/{pipeline}', { pipeline: 'web' }))).toContain(
      'was closed without a merge',
    );
  });
  expect((await davit.live('ConfigMap', 'live')).data.tag).toBe('v1');
}, 120_000);
