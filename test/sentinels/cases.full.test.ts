import { servicesOf } from '../../lib/app/services.ts';
import { HOUR, MINUTE } from '../../lib/base/clock.ts';
import { SENTINELS_SHOWN } from '../../lib/features/sentinels/shown.ts';
import { clientOf } from '../cli/support.ts';
import { bound, restart } from '../policies/support.ts';
import { kube } from '../support/cluster.ts';
import { dieAtEachWrite } from '../support/crashes.ts';
import { eventually, startDavit } from '../support/davit.ts';
import { configMap, yaml } from '../support/manifests.ts';
import { dnsCase, listOf, rawCase, sentinel, smokeOf, testCheck, verdictsOf } from './support.ts';

const pvcCase = { type: 'PVC', name: 'disk', pvc: { namePrefix: 'disk', size: '1Gi', storageClass: 'fast' } };
const balancerCase = (more = {}) => ({ type: 'LOADBALANCER', name: 'lb', loadbalancer: { namePrefix: 'lb', ...more } });

async function startCases(options = {}) {
  const davit = await startDavit({ grant: (ns) => ({ namespaces: [ns] }), ...options });
  const declare = (cases, more = {}) => {
    const check = testCheck('t', davit.ns, 'ok', { jobSpec: { namespace: davit.ns }, cases, ...more });
    return davit.push({ '.davit/sentinel.yaml': yaml(sentinel([check])) });
  };
  const list = async (plural) => {
    const { body } = await kube(
      'GET',
      `/${plural === 'jobs' ? 'apis/batch' : 'api'}/v1/namespaces/${davit.ns}/${plural}`,
    );
    return body.items.filter(({ metadata }) => !metadata.deletionTimestamp && metadata.name !== 'kube-root-ca.crt');
  };
  const left = async () =>
    (await Promise.all(['jobs', 'services', 'configmaps', 'persistentvolumeclaims'].map(list))).flat();
  const applied = (kind) => davit.writes().flatMap(({ detail: { body } }) => (body?.kind === kind ? [body] : []));
  return { davit, smoke: smokeOf(davit), declare, list, left, applied };
}

test("a RAW case passes on the result that it expects, and only the API server's refusal is FAILED", async () => {
  const { davit, smoke, declare, left } = await startCases();
  await restart(davit, bound('picky', 'MANIFESTS', 'deny contains "no" if input.object.metadata.name == "denied"'));
  const { body: theirs } = await kube('POST', davit.pathOf('ConfigMap'), configMap('theirs'));
  const invalid = { ...configMap('invalid'), data: { 'not a key': 'a' } };
  await declare([
    rawCase('accepted', listOf(configMap('a'), configMap('b'))),
    rawCase('refused', invalid, 'FAILED'),
    rawCase('invalid', invalid),
    rawCase('lax', configMap('lax'), 'FAILED'),
    rawCase('ungranted', { ...invalid, metadata: { name: 'a', namespace: 'default' } }, 'FAILED'),
    rawCase('denied', { ...invalid, metadata: { name: 'denied' } }, 'FAILED'),
    rawCase('taken', configMap('theirs'), 'FAILED'),
  ]);
  expect(verdictsOf(await smoke.finished(await smoke.start()))).toEqual({
    't/accepted': 'SUCCESS: Its objects were accepted, and are healthy',
    't/refused': expect.stringMatching(/^SUCCESS: Refused, as expected: .*not a key/),
    't/invalid': expect.stringMatching(/^FAILURE: .*not a key/),
    't/lax': 'FAILURE: the API server accepted what it should have refused',
    't/ungranted': expect.stringMatching(/^FAILURE: .*outside the namespaces granted/),
    't/denied': expect.stringMatching(/^FAILURE: The policy picky denies/),
    't/taken': expect.stringMatching(/^FAILURE: .*exists, and the check t\/taken of smoke did not create it/),
  });
  expect(await left()).toMatchObject([{ metadata: theirs.metadata }]);
}, 120_000);

test.each([
  ['missing rights', 403, 'configmaps "a" is forbidden: User "davit" cannot patch resource "configmaps"'],
  ['an outage', 503, 'the server is shutting down'],
])(
  'a RAW case that expects a refusal does not pass on %s',
  async (_, code, message) => {
    const { davit, smoke, declare } = await startCases();
    await declare([rawCase('a', configMap('a'), 'FAILED')]);
    davit.fault = async (call, go) =>
      call.service === 'cluster' && call.action === 'PATCH' ? { code, text: JSON.stringify({ message }) } : go();
    const run = await smoke.start();
    await smoke.reach(run, ({ reason }) => reason.includes(message));
    await davit.advance(7 * HOUR);
    expect((await smoke.finished(run)).status).toBe('FAILURE');
  },
  120_000,
);

test('PVC and COREDNS cases run Jobs with the defaults, and leave nothing behind with no approval', async () => {
  const { smoke, declare, left, applied } = await startCases();
  const defaults = { registry: 'mirror.example.com/hub', resourceLabels: { team: 'ops' } };
  await declare([pvcCase, dnsCase('dns', ['web.shop'], { delay: '10s', retries: 30 })], { default: defaults });
  expect(verdictsOf(await smoke.finished(await smoke.start()))).toEqual({
    't/disk': 'SUCCESS: A pod wrote to the volume, and read it back',
    't/dns': 'SUCCESS: Each name resolves',
  });
  const [claim] = applied('PersistentVolumeClaim');
  expect(claim).toMatchObject({
    metadata: { labels: { team: 'ops' } },
    spec: { storageClassName: 'fast', resources: { requests: { storage: '1Gi' } } },
  });
  const image = expect.stringMatching(/^mirror.example.com\/hub\/alpine:.*@sha256:/);
  expect(applied('Job').map(({ spec }) => spec.template)).toMatchObject([
    { spec: { volumes: [{ persistentVolumeClaim: { claimName: claim.metadata.name } }] } },
    { metadata: { labels: { team: 'ops' } }, spec: { containers: [{ image, args: ['10', '30', 'web.shop'] }] } },
  ]);
  expect(await left()).toEqual([]);
}, 120_000);

test('a LOADBALANCER case needs one approval, and probes for the address that its Service gets', async () => {
  const { davit, smoke, declare, list, left, applied } = await startCases({
    target: { approvals: { required: true } },
  });
  await declare([balancerCase({ dnsProbe: { fqdn: 'lb.example.com' } })]);
  const run = await smoke.start();
  const { approval } = await smoke.reach(run, (seen) => seen.approval);
  expect([approval.summary, await left()]).toEqual([expect.stringMatching(/^create Service .*, Job/), []]);
  await clientOf(davit).cli('sentinel', 'approve', 'smoke');
  await smoke.reach(run, ({ reason }) => reason.includes('no address yet'));
  expect(await list('jobs')).toEqual([]);

  const [service] = await list('services');
  const status = { loadBalancer: { ingress: [{ ip: '192.0.2.1' }, { hostname: 'a.example.com' }] } };
  await kube('PUT', `/api/v1/namespaces/${davit.ns}/services/${service.metadata.name}/status`, { ...service, status });
  expect((await smoke.finished(run)).status).toBe('SUCCESS');
  expect(applied('Job')[0].spec.template.spec.containers).toMatchObject([
    { args: ['5', '24', 'lb.example.com'], env: [{ value: '192.0.2.1 a.example.com' }] },
  ]);
  expect(await left()).toEqual([]);
}, 120_000);

test('a case that is cancelled or out of time deletes its objects', async () => {
  const { davit, smoke, declare, left } = await startCases();
  await declare([balancerCase()]);
  const [first, second] = [await smoke.start(), await smoke.start()];
  const waiting = (run) => smoke.reach(run, ({ reason }) => reason.includes('no address yet'));
  await waiting(first);
  await davit.advance(20 * MINUTE);
  expect((await smoke.finished(first)).reason).toContain('Not healthy after 15m');
  await waiting(second);
  expect(davit.writes().filter(({ action }) => action === 'DELETE')).toHaveLength(1);
  await davit.call('POST /v1/sentinels/{sentinel}/runs/{run}/cancel', { sentinel: 'smoke', run: second.id });
  expect([(await smoke.finished(second)).status, await left()]).toEqual(['CANCELLED', []]);
}, 120_000);

test('a crash after any change to the cluster leaves a verdict, and no object', async () => {
  const { davit, smoke, declare, left } = await startCases();
  await declare([rawCase('a', configMap('a'))]);
  await dieAtEachWrite(davit, {
    when: 'after',
    counts: ({ service }) => service === 'cluster',
    prepare: () => ({}),
    begin: async (_, round) => Object.assign(round, await smoke.start()),
    isOver: async () => !(await smoke.view()).running,
    async check(_, run) {
      await davit.advance(MINUTE);
      expect([(await smoke.finished(run)).status, await left()]).toEqual(['SUCCESS', []]);
    },
  });
}, 120_000);

const RESTRICTED = { 'pod-security.kubernetes.io/enforce': 'restricted' };

test('built-in cases run in namespaces of their own, which are labelled, and go with no approval', async () => {
  const { davit, smoke, declare, applied } = await startCases({ grant: (ns) => ({ namespaces: [`${ns}-test-*`] }) });
  await declare([], { default: { namespaceLabels: RESTRICTED, namespaceAnnotations: { team: 'ops' } } });
  expect(verdictsOf(await smoke.finished(await smoke.start()))).toEqual({
    't/built-in workload': 'SUCCESS: A Job reached a Deployment through its Service',
    't/built-in volume': 'SUCCESS: A pod wrote to the volume, and read it back',
  });
  const namespaces = applied('Namespace');
  const metadata = {
    name: expect.stringContaining(`${davit.ns}-test-`),
    labels: RESTRICTED,
    annotations: { team: 'ops' },
  };
  expect(namespaces).toMatchObject([{ metadata }, { metadata }]);
  for (const { metadata } of namespaces) {
    const { status, body } = await kube('GET', `/api/v1/namespaces/${metadata.name}`);
    expect(status === 404 || body.status.phase === 'Terminating').toBe(true);
  }
}, 120_000);

test("a case's namespace needs the grant, and goes when the case is cancelled", async () => {
  const more = { default: { namespaceLabels: RESTRICTED } };
  const narrow = await startCases();
  await narrow.declare([balancerCase()], more);
  expect((await narrow.smoke.finished(await narrow.smoke.start())).reason).toContain('outside the namespaces granted');

  const { davit, smoke, declare, applied } = await startCases({ grant: () => ({}) });
  await declare([balancerCase({ namespace: 'default', dnsProbe: { fqdn: 'lb.example.com' } })], more);
  const run = await smoke.start();
  await smoke.reach(run, ({ reason }) => reason.includes('no address yet'));
  await davit.call('POST /v1/sentinels/{sentinel}/runs/{run}/cancel', { sentinel: 'smoke', run: run.id });
  expect((await smoke.finished(run)).reason).toMatch(/^Cancelled by \S+$/);
  const { name } = applied('Namespace')[0].metadata;
  expect(applied('Service')[0].metadata.namespace).toBe(name);
  const { status, body } = await kube('GET', `/api/v1/namespaces/${name}`);
  expect(status === 404 || body.status.phase === 'Terminating').toBe(true);
}, 120_000);

test.each([
  [
    'its run is cancelled',
    503,
    (davit, run) => davit.call('POST /v1/sentinels/{sentinel}/runs/{run}/cancel', { sentinel: 'smoke', run }),
  ],
  ['its sentinel is removed', 503, (davit) => davit.push({ '.davit/sentinel.yaml': '' })],
  ['it is out of time', 403, (davit) => davit.advance(20 * MINUTE)],
])(
  'a load balancer that cannot be deleted when %s (HTTP %i) goes once it can, with no further run',
  async (_, code, end) => {
    const { davit, smoke, declare, left } = await startCases();
    await declare([balancerCase()]);
    const run = await smoke.start();
    await smoke.reach(run, ({ reason }) => reason.includes('no address yet'));
    const ref = { kind: 'Sentinel', id: (await smoke.view()).id };
    davit.fault = async (call, go) =>
      call.service === 'cluster' && call.action === 'DELETE' ? { code, text: '{"message":"not now"}' } : go();
    await end(davit, run.id);
    await eventually(async () => {
      const stored = await servicesOf(davit.host).store.get(ref);
      expect([stored.lease, SENTINELS_SHOWN.Sentinel(stored).status.problem]).toEqual([
        undefined,
        expect.stringMatching(/^What the check t\/lb of smoke left on prod cannot be deleted yet: .*not now/),
      ]);
    });
    expect(await left()).toHaveLength(1);
    davit.fault = (_, go) => go();
    await davit.advance(HOUR);
    await eventually(async () => expect(await left()).toEqual([]));
  },
  120_000,
);

test('a case that fails leaves nothing, nor does one whose second object is refused', async () => {
  const { smoke, declare, left } = await startCases();
  const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'smoke:crash' }] } };
  const job = { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'a' }, spec: { backoffLimit: 0, template } };
  const invalid = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'b' }, spec: { ports: [{ port: 70000 }] } };
  await declare([
    rawCase('crashes', listOf(configMap('a'), job)),
    rawCase('half', listOf(configMap('b'), invalid)),
    rawCase('unknown', { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'c' } }, 'FAILED'),
    rawCase('misspelt', { ...configMap('d'), dtaa: {} }, 'FAILED'),
  ]);
  const { checks } = await smoke.finished(await smoke.start());
  expect([checks.map(({ status }) => status), await left()]).toEqual([Array(4).fill('FAILURE'), []]);
}, 120_000);
