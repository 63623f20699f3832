import { kube, kubectl, uniqueName } from '../support/cluster.ts';
import { startDavit } from '../support/davit.ts';
import {
  claim,
  configMap,
  deployment,
  namespace,
  secret,
  service,
  widget,
  widgetDefinition,
  yaml,
} from '../support/manifests.ts';

const annotated = (annotations) => ({ annotations });
const FORCE = annotated({ 'pipecd.dev/force-sync-by-replace': 'enabled' });
const written = (davit) => davit.writes().map(({ detail }) => detail.subject.split('/').at(-1));

test('one bad manifest among several changes nothing, and an unknown field is bad', async () => {
  const davit = await startDavit();
  await davit.deploy('web', [configMap('web', { v: '1' }), deployment('web')]);
  davit.calls.length = 0;

  const result = await davit.attempt('web', [configMap('web', { v: '2' }), deployment('web', 'v1', { replica: 2 })]);

  expect(result.reason).toMatch(/Deployment\.apps \S+\/web: .*spec\.replica.*not declared/);
  expect(result.stages).toHaveLength(1);
  expect(davit.writes()).toEqual([]);

  const costly = deployment('web');
  costly.spec.template.spec.containers[0].resources = { requests: { cpu: '500 m' } };
  expect((await davit.attempt('web', [costly])).reason).toMatch(/^Deployment\.apps \S+\/web: quantities must match/);
});

test('a kind that the cluster lacks is named before anything changes', async () => {
  const davit = await startDavit();
  const result = await davit.attempt('web', [configMap('web'), widget('absent.test', 'w')]);

  expect(result.reason).toContain('does not serve the kind Widget in absent.test/v1. Install its');
  expect(davit.writes()).toEqual([]);
});

test('a namespace and a definition go first, whatever the order in the file', async () => {
  const davit = await startDavit();
  const [group, name] = [`${uniqueName('g')}.test`, uniqueName('made')];
  const objects = [widget(group, 'w'), configMap('c'), widgetDefinition(group), namespace(name)];

  await davit.deploy('web', objects, { kubernetes: { input: { namespace: name } } });

  expect((await kube('GET', `/apis/${group}/v1/namespaces/${name}/widgets/w`)).body.spec).toEqual({ size: 1 });
});

test('a pod may need a service account from the same commit', async () => {
  const davit = await startDavit();
  const pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'p' },
    spec: { serviceAccountName: 'runner', containers: [{ name: 'c', image: 'shop:v1' }] },
  };

  await davit.deploy('web', [pod, { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'runner' } }]);

  expect(written(davit)).toEqual(['runner', 'p']);
});

test("PipeCD's order comes before the order of kinds", async () => {
  const davit = await startDavit();
  const order = (value) => annotated({ 'pipecd.dev/order': value });

  await davit.deploy('web', [
    configMap('last', {}, order('1')),
    configMap('middle'),
    deployment('first', 'v1', { metadata: order('-1') }),
  ]);

  expect(written(davit)).toEqual(['first', 'middle', 'last']);
});

test("Argo CD's next wave waits until the one before is healthy", async () => {
  const davit = await startDavit();
  const later = configMap('later', {}, annotated({ 'argocd.argoproj.io/sync-wave': '1' }));
  const commit = await davit.push(davit.files('web', [later, deployment('web', 'slow')]));
  await davit.reach('web', commit, ({ reason }) => reason.startsWith('Waiting for Deployment'));
  expect(await davit.live('ConfigMap', 'later')).toBeUndefined();

  await davit.deploy('web', [later, deployment('web', 'v1')]);

  expect(await davit.live('ConfigMap', 'later')).toBeDefined();
});

test.each([
  ['argocd.argoproj.io/hook', 'PreSync'],
  ['argocd.argoproj.io/sync-options', 'Validate=false'],
])('the annotation %s: %s is refused by name', async (name, value) => {
  const davit = await startDavit();
  await davit.push(davit.files('web', [configMap('web', {}, annotated({ [name]: value }))]));

  expect((await davit.app('web')).sync).toMatchObject({
    status: 'INVALID_CONFIG',
    reason: expect.stringContaining(name),
  });
});

test('manifests reach the server exactly, selectors and empty rules included', async () => {
  const davit = await startDavit();
  const spec = {
    podSelector: {},
    policyTypes: ['Ingress'],
    ingress: [{ from: [{ podSelector: { matchLabels: { app: 'a' } } }] }],
  };
  const policy = { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', metadata: { name: 'p' }, spec };

  await davit.deploy('web', [policy, service('db', { selector: { operator: 'made' } })], {
    kubernetes: { quickSync: { addVariantLabelToSelector: true } },
  });

  expect((await kube('GET', `/apis/networking.k8s.io/v1/namespaces/${davit.ns}/networkpolicies/p`)).body.spec).toEqual(
    spec,
  );
  expect((await davit.live('Service', 'db')).spec.selector).toEqual({ operator: 'made' });
});

test('a sync mends what was edited or deleted by hand, and touches nothing else', async () => {
  const davit = await startDavit();
  await davit.deploy('web', [
    deployment('web'),
    deployment('steady'),
    configMap('edited', { v: '1' }),
    configMap('deleted'),
    configMap('same'),
  ]);
  await kubectl(['-n', davit.ns, 'set', 'image', 'deployment/web', 'main=shop:other']);
  await kube('PATCH', davit.pathOf('ConfigMap', 'edited'), { data: { v: '2' } }, 'application/merge-patch+json');
  await kube('DELETE', davit.pathOf('ConfigMap', 'deleted'));
  davit.calls.length = 0;

  await davit.command('sync', 'web');

  expect(new Set(written(davit))).toEqual(new Set(['web', 'edited', 'deleted']));
  expect([await davit.image('web'), (await davit.live('ConfigMap', 'edited')).data]).toEqual(['shop:v1', { v: '1' }]);
});

test('more objects than one page holds are all found again', async () => {
  const davit = await startDavit();
  const many = Array.from({ length: 520 }, (_, index) => configMap(`c${index}`));
  await davit.deploy('web', many);
  davit.calls.length = 0;

  await davit.deploy('web', [...many.slice(0, -1), configMap('c519', { v: '2' })]);

  expect(written(davit)).toEqual(['c519']);
  expect(davit.calls.filter(({ service }) => service === 'cluster').length).toBeLessThan(6);
});

test('a broken API group troubles only the application that uses it, and nothing in it counts as absent', async () => {
  const davit = await startDavit();
  const kubernetes = { quickSync: { prune: true } };
  await davit.deploy('web', [deployment('web'), configMap('web')], { kubernetes });
  davit.fault = (call, go) =>
    call.service === 'cluster' && call.detail.path.startsWith('/apis/apps')
      ? Promise.resolve({ code: 503, text: '{}' })
      : go();

  const commit = await davit.push({
    ...davit.files('web', [configMap('web')], { kubernetes }),
    ...davit.files('other', [configMap('other')]),
  });
  expect((await davit.finished('other', commit)).status).toBe('SUCCESS');
  await davit.reach('web', commit, ({ reason }) => reason.startsWith('Trying again'));
  davit.fault = undefined;

  await davit.finished('web', commit);
  expect(await davit.live('Deployment', 'web')).toBeUndefined();
});

test('dropping replicas hands them to an autoscaler at the live count', async () => {
  const davit = await startDavit();
  await davit.deploy('web', [deployment('web', 'v1', { replicas: 5 })]);

  await davit.deploy('web', [deployment('web', 'v1')]);
  expect((await davit.live('Deployment', 'web')).spec.replicas).toBe(5);

  await kubectl(['-n', davit.ns, 'scale', 'deployment/web', '--replicas=3']);
  await davit.deploy('web', [deployment('web', 'v2')]);
  expect((await davit.live('Deployment', 'web')).spec.replicas).toBe(3);
});

describe('immutable fields', () => {
  const frozen = (value, metadata = {}) => ({ ...configMap('web', { value }, metadata), immutable: true });

  test('fail with the way out, and are recreated only with the annotation', async () => {
    const davit = await startDavit();
    await davit.deploy('web', [frozen('a')]);

    expect((await davit.attempt('web', [frozen('b')])).reason).toMatch(/immutable.*force-sync-by-replace/);
    expect((await davit.live('ConfigMap', 'web')).data.value).toBe('a');

    await davit.deploy('web', [frozen('b', FORCE)]);
    expect((await davit.live('ConfigMap', 'web')).data.value).toBe('b');
  });

  test('an invalid replacement leaves the live object alone', async () => {
    const davit = await startDavit();
    await davit.deploy('web', [service('web', {}, FORCE), frozen('a', FORCE)]);
    davit.calls.length = 0;

    const invalid = await davit.attempt('web', [service('web', { ports: [] }, FORCE), frozen('a', FORCE)]);
    const both = await davit.attempt('web', [
      service('web', {}, FORCE),
      { ...frozen('b', FORCE), data: { 'bad key': 'b' } },
    ]);

    expect([invalid.reason, both.reason]).toEqual([
      expect.stringContaining('spec.ports'),
      expect.stringContaining('bad key'),
    ]);
    expect(davit.writes()).toEqual([]);
  });

  test('a claim is never recreated for nothing, or without an approval', async () => {
    const davit = await startDavit();
    await davit.deploy('web', [claim('data', '1Gi', FORCE)]);
    await kube(
      'PATCH',
      davit.pathOf('PersistentVolumeClaim', 'data?fieldManager=kube-controller-manager'),
      { spec: { volumeName: 'pv' } },
      'application/merge-patch+json',
    );
    const { uid } = (await davit.live('PersistentVolumeClaim', 'data')).metadata;
    await davit.command('sync', 'web');

    const changed = claim('data', '1Gi', FORCE);
    changed.spec.accessModes = ['ReadWriteMany'];
    const { stage } = await davit.awaitingApproval('web', await davit.push(davit.files('web', [changed])));

    expect(stage.approval.items).toEqual([expect.stringContaining('PersistentVolumeClaim')]);
    expect(await davit.live('PersistentVolumeClaim', 'data')).toMatchObject({
      metadata: { uid },
      spec: { volumeName: 'pv' },
    });
  });

  test('sync-by-replace drops what others added', async () => {
    const davit = await startDavit();
    await davit.deploy('web', [configMap('web', { a: '1' }, annotated({ 'pipecd.dev/sync-by-replace': 'enabled' }))]);
    await kubectl(['-n', davit.ns, 'patch', 'configmap', 'web', '-p', '{"data":{"b":"2"}}']);

    await davit.command('sync', 'web');

    expect((await davit.live('ConfigMap', 'web')).data).toEqual({ a: '1' });
  });
});

describe('secrets', () => {
  const MARKER = 'marker-5f1c9e';
  const FORMS = new RegExp(`${MARKER}|${Buffer.from(MARKER).toString('base64').replace(/=+$/, '')}`);

  /** All that was stored in the table, sent, logged or answered. */
  async function everything(davit) {
    const deployments = await davit.deployments('web');
    const diff = await davit.call('GET /v1/applications/{app}/diff', { app: 'web' }).catch((error) => error.message);
    const stored = davit.calls.filter(({ service }) => service === 'table' || service === 'bus');
    return JSON.stringify([
      await davit.app('web'),
      deployments,
      await Promise.all(deployments.map(({ id }) => davit.logs(id))),
      diff,
      stored,
      davit.logged,
    ]);
  }

  test.each([
    ['a number among its values', secret('s', { a: MARKER, b: 12345 }), 'stringData.b'],
    ['a bad key', secret('s', { 'a b': MARKER }), 'data[a b]'],
    [
      'a value that its type forbids',
      secret('s', { '.dockerconfigjson': MARKER }, { type: 'kubernetes.io/dockerconfigjson' }),
      '.dockerconfigjson',
    ],
    ['data that is not base64', { ...secret('s', {}), data: { a: `${MARKER}!` } }, 'Secret'],
    ['a misspelt field', { ...secret('s', {}), stringdata: { a: MARKER } }, '.stringdata'],
    ['a value in the place of a flag', secret('s', {}, { immutable: MARKER }), '.immutable'],
  ])('a Secret with %s is refused without its values', async (_, object, named) => {
    const davit = await startDavit();
    const commit = await davit.push(davit.files('web', [object]));
    if ((await davit.app('web')).sync.status !== 'INVALID_CONFIG') await davit.finished('web', commit);

    expect((await davit.app('web')).sync.reason).toContain(named);
    expect(await everything(davit)).not.toMatch(FORMS);
  });

  test("a diff masks the last release's Secret values in other objects too", async () => {
    const davit = await startDavit();
    await davit.deploy('web', [secret('s', { a: MARKER }), configMap('copy', { a: MARKER })]);

    await davit.push(
      davit.files('web', [secret('s', { a: 'another' }), configMap('copy', {})], {
        trigger: { onCommit: { disabled: true } },
      }),
    );

    expect(await everything(davit)).not.toMatch(FORMS);
  });

  test('a deployed Secret is in no annotation, item or diff, and a key removed from git goes', async () => {
    const davit = await startDavit();
    await kubectl(['-n', davit.ns, 'apply', '-f', '-'], yaml(secret('s', { a: MARKER, b: 'other' })));
    await davit.deploy('web', [secret('s', { a: MARKER, b: 'other' })]);
    await davit.deploy('web', [secret('s', { a: MARKER })]);
    const { data, metadata } = await davit.live('Secret', 's');
    expect([Object.keys(data), JSON.stringify(metadata)]).toEqual([['a'], expect.not.stringMatching(FORMS)]);

    await davit.push(
      davit.files('web', [secret('s', { c: `${MARKER}-new` })], { trigger: { onCommit: { disabled: true } } }),
    );

    expect((await davit.call('GET /v1/applications/{app}/diff', { app: 'web' })).items[0].fields).toEqual([
      { path: 'data.a', before: '***' },
      { path: 'data.c', after: '***' },
    ]);
    expect(await everything(davit)).not.toMatch(FORMS);
  });
});
