import { kube, uniqueName } from '../support/cluster.ts';
import { eventually, startDavit } from '../support/davit.ts';
import { configMap, deployment, service } from '../support/manifests.ts';
import { HOSTS } from '../support/webhooks.ts';

const web = (tag) => [deployment('web', tag), service('web'), configMap('web', { mode: 'fast' })];

test('a push is deployed, and succeeds once its pods are ready', async () => {
  const davit = await startDavit();
  const commit = await davit.push(davit.files('web', web('v1')));

  expect(await davit.finished('web', commit)).toMatchObject({
    status: 'SUCCESS',
    actor: 'git:Tester',
    stages: [{ name: 'K8S_SYNC', status: 'SUCCESS' }],
  });
  expect((await davit.live('Deployment', 'web')).status.availableReplicas).toBe(1);
  expect(await davit.app('web')).toMatchObject({
    repository: 'shop',
    path: 'web',
    target: 'prod',
    sync: { status: 'SYNCED', commit },
    health: { status: 'HEALTHY' },
  });
  expect(davit.logged).toEqual([]);
});

test('a change writes only the object that differs, in about twenty AWS calls', async () => {
  const davit = await startDavit();
  await davit.deploy('web', web('v1'));
  const requests = [];
  for (const client of [davit.host.dynamo, davit.host.sqs]) {
    const send = client.send.bind(client);
    client.send = (command, ...rest) => {
      requests.push(command.constructor.name);
      return send(command, ...rest);
    };
  }
  davit.calls.length = 0;

  await davit.repo.commit(davit.files('web', [...web('v1').slice(0, 2), configMap('web', { mode: 'slow' })]));
  const started = Date.now();
  await davit.webhook();
  await eventually(() => davit.writes().length > 0);
  await eventually(() => requests.filter((name) => name === 'DeleteMessageBatchCommand').length >= 2);

  expect(davit.writes().map(({ detail }) => detail.subject)).toEqual([`ConfigMap ${davit.ns}/web`]);
  const bucket = davit.calls.filter(({ service }) => service === 'bucket');
  // On AWS, Lambda does the receiving and deleting. A slow machine adds a save each half second.
  expect(requests.filter((name) => !/Receive|Delete/.test(name)).length + bucket.length).toBeLessThanOrEqual(
    24 + Math.floor((Date.now() - started) / 500),
  );
});

test('a commit that touches one application leaves the others alone', async () => {
  const davit = await startDavit();
  const first = await davit.push({ ...davit.files('a', [configMap('a')]), ...davit.files('b', [configMap('b')]) });
  await Promise.all([davit.finished('a', first), davit.finished('b', first)]);

  await davit.deploy('a', [configMap('a', { changed: 'yes' })]);

  expect(await davit.deployments('b')).toHaveLength(1);
});

test('a bad signature gives 401 and enqueues nothing', async () => {
  const davit = await startDavit();
  await davit.push({ 'README.md': 'settled' });
  davit.calls.length = 0;

  for (const host of HOSTS) expect((await davit.webhook(host, 'wrong')).status).toBe(401);

  expect(davit.calls.filter(({ service, detail }) => service === 'bus' && detail.hint.dueAt === undefined)).toEqual([]);
  expect((await fetch(`${davit.url}/webhooks/other`, { method: 'POST', body: '{}' })).status).toBe(404);
});

test("each git host's delivery starts a deployment", async () => {
  const davit = await startDavit();
  for (const host of HOSTS) {
    const commit = await davit.repo.commit(davit.files('web', [configMap('web', { host })]));
    expect((await davit.webhook(host)).status).toBe(202);
    expect((await davit.finished('web', commit)).status).toBe('SUCCESS');
  }
});

test('a poll finds the push whose webhook never came', async () => {
  const davit = await startDavit();
  await davit.push({ 'README.md': 'settled' });
  const commit = await davit.repo.commit(davit.files('web', [configMap('web')]));

  await davit.poll();

  expect((await davit.finished('web', commit)).status).toBe('SUCCESS');
});

test('autoCreateNamespace creates the namespace, and without it nothing is applied', async () => {
  const davit = await startDavit();
  const namespace = uniqueName('auto');
  const objects = [configMap('a'), configMap('b')];

  const without = await davit.attempt('web', objects, { kubernetes: { input: { namespace } } });
  expect(without).toMatchObject({
    status: 'FAILURE',
    reason: expect.stringMatching(`^namespaces "${namespace}" not found: [^;]*autoCreateNamespace[^;]*$`),
  });

  await davit.deploy('web', objects, { kubernetes: { input: { namespace, autoCreateNamespace: true } } });
  expect((await kube('GET', `/api/v1/namespaces/${namespace}/configmaps/b`)).status).toBe(200);
});

test('addVariantLabelToSelector labels the selector and the pods', async () => {
  const davit = await startDavit();
  await davit.deploy('web', [deployment('web')], { kubernetes: { quickSync: { addVariantLabelToSelector: true } } });

  const { spec } = await davit.live('Deployment', 'web');
  expect(spec.selector.matchLabels).toEqual({ app: 'web', 'pipecd.dev/variant': 'primary' });
  expect(spec.template.metadata.labels).toEqual(spec.selector.matchLabels);
});

test('changed configuration restarts the pods that read it, with the hash that PipeCD writes', async () => {
  const davit = await startDavit();
  const reader = deployment('web', 'v1', { container: { envFrom: [{ configMapRef: { name: 'web' } }] } });
  const hash = async () =>
    (await davit.live('Deployment', 'web')).spec.template.metadata.annotations['pipecd.dev/config-hash'];

  await davit.deploy('web', [reader, configMap('web', { mode: 'fast' })]);
  expect(await hash()).toBe('d7m7c599c7');

  await davit.deploy('web', [reader, configMap('web', { mode: 'slow' })]);
  expect(await hash()).not.toBe('d7m7c599c7');
});
