import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CreateBucketCommand, S3Client } from '@aws-sdk/client-s3';
import { urlSigner } from '../../infra/aws/runtime/sign-url.ts';
import { startLocal } from '../../infra/local/index.ts';
import { Client } from '../../lib/api/client.ts';
import { servicesOf } from '../../lib/app/services.ts';
import { s3Bucket } from '../../lib/store/s3-bucket.ts';
import { bound, project, user } from '../access/support.ts';
import { put } from '../api/support.ts';
import { startFauxqs } from '../aws/loopback.ts';
import { clientOf, refusal, run } from '../cli/support.ts';
import { drained, router, sink, startReceiver } from '../notify/support.ts';
import { plural } from '../plural/documents.ts';
import { APPROVAL, startShop } from '../promotion/shop.ts';
import { stage } from '../promotion/support.ts';
import { eventually, gate, startDavit } from '../support/davit.ts';
import { configMap, deployment, yaml } from '../support/manifests.ts';
import { REVIEWED, startTerraform, thing } from '../terraform/support.ts';
import { backUp, fileOf, reinstall, restore } from './backups.ts';

/** Waits until the repository has had a pass since the restore, and each application a turn since that. */
const recovered = (davit) =>
  eventually(async () => {
    const { store } = servicesOf(davit.host);
    const [{ status }, applications] = [
      await store.get({ kind: 'Repository', id: 'shop' }),
      await store.all('Application'),
    ];
    const idle = applications.every((each) => each.status.epoch === 0 && !each.lease && each.requests.length === 0);
    return status.epoch === 0 && !!status.cursor && idle;
  });

const typesOf = async (davit, kind) => {
  const { items } = await davit.call('GET /v1/resources/{kind}', { kind });
  const events = await davit.call('GET /v1/resources/{kind}/{name}/events', { kind, name: items[0].metadata.id });
  return events.items.map(({ type, actor }) => `${type} ${actor}`);
};

test('a new installation that has deployed the same takes over, restarts nothing, and rolls back with git down', async () => {
  const receiver = await startReceiver();
  const documents = [
    sink('hook', { webhook: { url: `${receiver.url}/hook` } }),
    router('all', { sinks: ['hook'], events: ['DEPLOYMENT_SUCCEEDED'] }),
  ];
  const davit = await startDavit({ documents });
  const first = await davit.deploy('web', [deployment('web', 'v1')]);
  const second = await davit.deploy('web', [deployment('web', 'v2')]);
  await receiver.got('/hook', ['DEPLOYMENT_SUCCEEDED', 'DEPLOYMENT_SUCCEEDED']);
  const { token } = await davit.call('POST /v1/tokens', { body: { name: 'ann' } });
  const [applied, passphrase] = [join(davit.dir, 'applied.yaml'), { DAVIT_BACKUP_PASSPHRASE: 'correct horse battery' }];
  await writeFile(
    applied,
    yaml(sink('inbox', { inApp: {} }), configMap('values', { a: 'b' }, { namespace: davit.ns })),
  );
  await clientOf(davit).json('apply', '-f', applied);
  const cli = (...args) => run(args, { env: { ...clientOf(davit).env(), ...passphrase } });
  expect(await cli('backup', fileOf(davit))).toMatchObject({ exitCode: 0, stderr: '' });
  expect(await typesOf(davit, 'Backup')).toEqual(['BACKUP_STARTED admin', 'BACKUP_FINISHED admin']);
  expect(await cli('backup', fileOf(davit))).toMatchObject(refusal('exists: replace it with --force'));

  await reinstall(davit);
  await davit.finished('web', second.commit);
  await eventually(() => expect(receiver.at('/hook')).toHaveLength(3));
  await drained(davit);
  davit.calls.length = 0;
  expect(await cli('restore', fileOf(davit))).toMatchObject({ exitCode: 0, stderr: '' });

  expect((await davit.app('web')).paused.reason).toMatch(/restored/);
  expect(await davit.deployment(first.id)).toMatchObject({ status: 'SUCCESS', commit: first.commit });
  expect(await davit.logs(second.id)).toMatch(/web/);
  expect(await clientOf(davit).json('get', 'sink', 'inbox')).toMatchObject({ metadata: { owner: 'api' } });
  expect((await davit.call('GET /v1/documents', {})).items).toMatchObject([{ kind: 'ConfigMap', name: 'values' }]);
  await expect(new Client(davit.url, token).call('GET /v1/applications', {})).rejects.toMatchObject({ status: 401 });
  expect(await typesOf(davit, 'Restore')).toEqual(['RESTORE_STARTED admin', 'RESTORE_FINISHED admin']);

  await clientOf(davit).json('resume', '--restored');
  await recovered(davit);
  await drained(davit);
  expect(await davit.app('web')).toMatchObject({ paused: null, sync: { status: 'SYNCED' } });
  expect([davit.writes(), receiver.at('/hook').length]).toEqual([[], 3]);

  await davit.repo.down();
  expect(await davit.command('rollback', 'web')).toMatchObject({ status: 'SUCCESS', commit: first.commit });
  expect(await davit.image('web')).toBe('shop:v1');
  await davit.repo.up();
});

test("a restore keeps ids, rollbacks and people's pauses, voids approvals, and can be repeated after a crash", async () => {
  const davit = await startDavit();
  await davit.deploy('web', [deployment('web', 'v1')], { folder: 'old' });
  const gone = { 'old/app.pipecd.yaml': null, 'old/objects.yaml': null };
  await davit.finished('web', await davit.push({ ...gone, ...davit.files('web', [deployment('web', 'v2')]) }));
  await davit.command('rollback', 'web');
  await davit.deploy('held', [configMap('held')]);
  await davit.call('POST /v1/applications/{app}/pause', { app: 'held', body: { reason: 'An incident' } });
  const pipeline = { stages: [{ name: 'WAIT_APPROVAL' }, { name: 'K8S_SYNC' }] };
  const waiting = await davit.awaitingApproval(
    'gated',
    await davit.push(davit.files('gated', [configMap('gated')], { pipeline })),
  );
  await eventually(async () =>
    (await servicesOf(davit.host).store.all('Application')).every(({ dueAt, name }) => name !== 'held' || !dueAt),
  );
  // The approval is in the table, and no worker has read it.
  davit.fault = (call, go) => (call.caller === 'stage' ? Promise.reject(new Error('stopped')) : go());
  await davit.approve(waiting);
  await backUp(davit);
  const { id } = await davit.app('web');

  await reinstall(davit, () => {
    davit.fault = undefined;
    return davit.start(davit.operatorFile({ mode: 'observe' }));
  });
  await davit.examined(
    await davit.repo.commit(davit.files('later', [configMap('later')])).finally(() => davit.webhook()),
  );
  await eventually(async () => expect((await davit.app('web')).id).not.toBe(id));
  davit.calls.length = 0;
  const stuck = gate(davit, ({ action, detail }) => action === 'put' && detail.sk?.startsWith('deployment/'));
  const dying = clientOf(davit).cli('restore', fileOf(davit));
  await stuck.reached;
  dying.kill('SIGKILL');
  await dying;
  stuck.open();
  await restore(davit);
  await recovered(davit);
  await eventually(async () => expect((await davit.app('web')).id).toBe(id));
  expect(await davit.finished('gated', waiting.id)).toMatchObject({ status: 'CANCELLED' });

  await davit.start();
  await clientOf(davit).json('resume', '--restored');
  await eventually(async () =>
    expect(await davit.deployments('gated')).toMatchObject([
      { stages: [{ status: 'WAITING_APPROVAL' }, {}] },
      { id: waiting.id },
    ]),
  );
  await eventually(async () => expect(await davit.live('ConfigMap', 'later')).toBeDefined());
  await recovered(davit);
  expect((await davit.app('held')).paused.reason).toBe('An incident');
  expect([await davit.image('web'), await davit.live('ConfigMap', 'gated')]).toEqual(['shop:v1', undefined]);
  expect(davit.writes().filter(({ detail }) => !JSON.stringify(detail).includes('later'))).toEqual([]);
});

test("a restore adds to the new installation's audit log, and a dry run or a deployment under way writes nothing", async () => {
  const davit = await startDavit();
  const pipeline = { stages: [{ name: 'WAIT_APPROVAL' }, { name: 'K8S_SYNC' }] };
  const commit = await davit.push(davit.files('web', [configMap('web')], { pipeline }));
  await davit.approve(await davit.awaitingApproval('web', commit));
  await davit.finished('web', commit);
  const logUpTo = (type) =>
    eventually(async () => {
      const { items } = await davit.call('GET /v1/audit', { query: { limit: 1000 } });
      return items.some((each) => each.type === type) && items;
    });
  const old = await logUpTo('DEPLOYMENT_SUCCEEDED');
  await backUp(davit);

  await reinstall(davit);
  const { id } = await davit.awaitingApproval('web', commit);
  expect(await clientOf(davit).cli('restore', fileOf(davit))).toMatchObject(refusal(`${id} under way.*mode: observe`));
  await davit.call('POST /v1/deployments/{id}/cancel', { id, body: {} });
  const own = await logUpTo('DEPLOYMENT_CANCELLED');
  davit.calls.length = 0;
  expect(await restore(davit, '--dry-run')).toMatchObject({ replaced: [] });
  expect(davit.calls.filter(({ caller, action }) => caller === 'api' && action.startsWith('put'))).toEqual([]);

  await restore(davit);
  await restore(davit);
  const both = await logUpTo('RESTORE_FINISHED');
  expect(both).toEqual(expect.arrayContaining([...old, ...own]));
  expect(new Set(both.map((each) => each.id)).size).toBe(both.length);
});

test('projects, generated secrets and what a pipeline has promoted move, and an open gate asks again', async () => {
  const shop = await startShop();
  const { davit } = shop;
  const template = { password: '{{ 24 | randAlphaNum }}' };
  const generated = plural(
    'GeneratedSecret',
    'login',
    { template, destinations: [{ name: 'login' }] },
    { namespace: davit.ns },
  );
  const documents = shop.documents(
    [stage('dev'), stage('live', 'dev')],
    [{ from: 'dev', to: 'live', gates: [APPROVAL] }],
  );
  await put(davit, project('default', { read: [user('ann')] }));
  const first = await davit.push({ ...documents, ...shop.release('1'), '.davit/login.yaml': yaml(generated) });
  await shop.approve(await shop.gate('sign-off', 'PENDING', first));
  await shop.runs('live', '1');
  const second = await davit.push(shop.release('2'));
  const gateBefore = await shop.gate('sign-off', 'PENDING', second);
  const { data } = await eventually(() => davit.live('Secret', 'login'));
  await eventually(async () =>
    (await davit.call('GET /v1/applications')).items.every(({ sync }) => sync.status === 'SYNCED'),
  );
  await backUp(davit);

  await reinstall(davit, () => davit.start(davit.operatorFile({ mode: 'observe' })));
  await davit.examined(second);
  await restore(davit);
  await recovered(davit);
  await davit.start();
  davit.calls.length = 0;
  await clientOf(davit).json('resume', '--restored');
  const gateAfter = await shop.gate('sign-off', 'PENDING', second, gateBefore.digest);
  await recovered(davit);
  expect([davit.writes(), (await shop.data('live')).round]).toEqual([[], '1']);
  expect(await (await bound(davit, 'ann')).apps()).toEqual(['dev', 'live', 'login']);

  await shop.approve(gateAfter);
  await shop.runs('live', '2');
  expect((await davit.command('sync', 'login')).status).toBe('SUCCESS');
  expect((await davit.live('Secret', 'login')).data).toEqual(data);
});

test('a Terraform state moves with its versions, its plan is then empty, and a newer one is replaced only by force', async () => {
  const { davit, tf } = await startTerraform();
  const counted = (name) => thing(name, { command: 'echo made >> $OUT/made' });
  await tf.deploy(counted('first'));
  await tf.deploy(counted('first') + counted('second'));
  const versions = () => davit.call('GET /v1/applications/{app}/state', { app: 'infra' });
  const [state, before] = [await tf.state(), await versions()];
  await backUp(davit);

  await reinstall(davit, () => davit.start([]));
  expect((await restore(davit)).unfiled.sort()).toEqual(['Repository shop', 'Target infra', 'Target prod']);
  await tf.restart();
  expect([await tf.state(), await versions()]).toEqual([state, before]);
  await clientOf(davit).json('resume', '--restored');
  const synced = await davit.command('sync', 'infra');
  expect([synced.status, await davit.logs(synced.id)]).toEqual(['SUCCESS', expect.stringMatching(/Plan: no changes/)]);
  expect(await tf.read('made')).toBe('made\nmade\n');

  await tf.pushState({ ...state, serial: state.serial + 10 });
  davit.calls.length = 0;
  expect(await clientOf(davit).cli('restore', fileOf(davit))).toMatchObject(
    refusal('nothing was restored.*the Terraform state of \\w+ has a version that the backup lacks'),
  );
  expect(davit.calls.filter(({ caller, action }) => caller === 'api' && action.startsWith('put'))).toEqual([]);
  expect((await restore(davit, '--force')).replaced).toHaveLength(1);
  expect(await tf.state()).toEqual(state);
});

test('a plan that was approved before the backup is not applied after the restore', async () => {
  const { davit, tf } = await startTerraform();
  const waiting = await tf.waiting(await tf.push(thing('first'), REVIEWED));
  const launch = gate(davit, ({ action, detail }) => action === 'put' && String(detail).startsWith('notes/jobs/'));
  await davit.approve(waiting);
  await launch.reached;
  await backUp(davit);
  launch.open();
  await tf.finished(waiting.id);

  await reinstall(davit, () => davit.start([]));
  await restore(davit);
  expect(await tf.finished(waiting.id)).toMatchObject({ status: 'CANCELLED' });
  expect((await tf.jobs()).map(({ spec, status }) => `${spec.task} ${status.phase}`).sort()).toEqual([
    'apply LOST',
    'plan ENDED',
  ]);
});

test('what is deployed while a backup is taken leaves no pointer to a missing object', async () => {
  const davit = await startDavit();
  await davit.deploy('web', [deployment('web', 'v1')]);
  const scan = gate(davit, ({ action }) => action === 'scan');
  const backup = backUp(davit);
  await scan.reached;
  await davit.deploy('web', [deployment('web', 'v2')]);
  const second = gate(davit, ({ action }) => action === 'scan');
  scan.open();
  await second.reached;
  await davit.deploy('web', [deployment('web', 'v3')]);
  second.open();
  await backup;

  await reinstall(davit, () => davit.start([]));
  await davit.repo.down();
  await restore(davit);
  expect((await davit.command('rollback', 'web')).status).toBe('SUCCESS');
  expect(await davit.image('web')).toBe('shop:v1');
  await davit.repo.up();
});

test('an installation goes to S3 and back, with more and larger things than one request takes', async () => {
  const davit = await startDavit();
  await davit.deploy('web', [deployment('web', 'v1')]);
  await davit.deploy('web', [deployment('web', 'v2')]);
  const large = randomBytes(7 * 2 ** 20);
  const numbers = Array.from({ length: 300 }, (_, number) => number);
  const itemOf = (number) => ({
    pk: 'Read/ann',
    sk: `one/${number}`,
    body: '"'.repeat(number ? 4000 : 380_000),
    more: 1,
  });
  await davit.host.bucket.put('uploads/job/large', large);
  const refs = await Promise.all(numbers.map((number) => servicesOf(davit.host).blobs.put(number)));
  await Promise.all(numbers.map((number) => servicesOf(davit.host).table.put(itemOf(number))));
  await backUp(davit);

  const s3 = await startFauxqs();
  const client = new S3Client({ endpoint: s3.url });
  await client.send(new CreateBucketCommand({ Bucket: 'davit' }));
  process.env.AWS_ENDPOINT_URL_S3 = s3.url;
  const storage = { bucket: s3Bucket(client, 'davit'), signUrl: urlSigner('davit') };
  const hostOf = (_, shared) => Object.assign(shared, storage);
  const cloud = await startLocal({ declarations: [], dataDir: join(davit.dir, 'cloud'), port: 0, hostOf });
  try {
    const there = { dir: davit.dir, url: cloud.url, token: cloud.adminToken };
    await restore(there);
    await backUp(there);
  } finally {
    await cloud.stop();
    await s3.close();
  }

  await reinstall(davit, () => davit.start([]));
  await restore(davit);
  const { blobs, table } = servicesOf(davit.host);
  expect((await davit.host.bucket.get('uploads/job/large')).equals(large)).toBe(true);
  expect(await Promise.all(refs.map((ref) => blobs.get(ref)))).toEqual(numbers);
  expect(await Promise.all(numbers.map((number) => table.get(itemOf(number))))).toMatchObject(numbers.map(itemOf));
  expect((await davit.command('rollback', 'web')).status).toBe('SUCCESS');
  expect(await davit.image('web')).toBe('shop:v1');
});
