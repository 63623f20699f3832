// To add an export for a release: DAVIT_EXPORT=test/upgrade/exports/VERSION.json DAVIT_TEST_FULL=1 npm test -- test/upgrade
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { servicesOf } from '../../lib/app/services.ts';
import { MINUTE } from '../../lib/base/clock.ts';
import { kubectl } from '../support/cluster.ts';
import { eventually, FINISHED } from '../support/davit.ts';
import { configMap, deployment, service } from '../support/manifests.ts';
import { REVIEWED, startTerraform, thing } from '../terraform/support.ts';
import { exportOf, load } from './exports.ts';

const FOLDER = 'test/upgrade/exports';
const CANARY = [
  { name: 'K8S_CANARY_ROLLOUT' },
  { name: 'WAIT', with: { duration: '10m' } },
  { name: 'K8S_PRIMARY_ROLLOUT' },
  { name: 'K8S_CANARY_CLEAN' },
];
const APPROVED = [{ name: 'WAIT_APPROVAL' }, { name: 'K8S_PRIMARY_ROLLOUT' }];

/** Deploys three applications, and leaves a second version of each in the middle of its pipeline. */
async function exportInFlight() {
  const { davit, tf } = await startTerraform();
  const pipelines = (stages) => ({ pipeline: { stages } });
  const first = {
    ...davit.files('web', [service('web'), deployment('web', 'v1')], pipelines(CANARY)),
    ...davit.files('settings', [configMap('settings', { value: 'v1' })]),
    ...tf.files(thing('first')),
  };
  const earlier = await davit.push(first);
  for (const app of ['web', 'settings', 'infra']) expect((await davit.finished(app, earlier)).status).toBe('SUCCESS');

  const files = {
    ...davit.files('web', [service('web'), deployment('web', 'v2')], pipelines(CANARY)),
    ...davit.files('settings', [configMap('settings', { value: 'v2' })], pipelines(APPROVED)),
    ...tf.files(thing('first') + thing('second', { command: 'echo made >> $OUT/second' }), REVIEWED),
  };
  const commit = await davit.push(files);
  await davit.reach('web', commit, ({ stages }) => stages[1]?.status === 'RUNNING');
  await davit.awaitingApproval('settings', commit);
  await tf.waiting(commit);
  const { store } = servicesOf(davit.host);
  await eventually(async () => (await store.all('Application')).every(({ lease }) => !lease));
  return exportOf(davit, files);
}

async function expectToFinish(exported) {
  const { davit, tf } = await startTerraform();
  await load(davit, exported);
  await tf.restart();
  const live = (kind, path) => kubectl(['get', kind, '--namespace', exported.namespace, `--output=jsonpath=${path}`]);
  const images = () => live('deployments', '{.items[*].spec.template.spec.containers[0].image}');
  const value = () => live('configmap/settings', '{.data.value}');
  const [[web], [settings], [infra]] = await Promise.all(['web', 'settings', 'infra'].map(davit.deployments));
  expect([await images(), await value(), await tf.resources()]).toEqual(['shop:v1 shop:v2', 'v1', ['first']]);

  await davit.approve(await davit.awaitingApproval('settings', settings.id));
  expect((await davit.finished('settings', settings.id)).status).toBe('SUCCESS');

  // Another version of OpenTofu than the export's cannot read its plan, and makes one that is approved in turn.
  const approved = new Set();
  const isNew = ({ status, digest }) => status === 'WAITING_APPROVAL' && !approved.has(digest);
  for (;;) {
    const { stages } = await davit.reach(
      'infra',
      infra.id,
      (each) => FINISHED.includes(each.status) || each.stages.some(isNew),
    );
    const stage = stages.find(isNew);
    if (!stage) break;
    approved.add(stage.digest);
    await davit.approve({ id: infra.id, stage });
  }

  await davit.advance(10 * MINUTE);
  for (const [app, { id }] of Object.entries({ web, settings, infra })) {
    await davit.finished(app, id);
    const history = (await davit.deployments(app)).map(({ status }) => status);
    expect([app, history]).toEqual([app, ['SUCCESS', 'SUCCESS']]);
    expect(await davit.logs(id)).toContain('Stages: ');
  }
  expect([await images(), await value(), await tf.resources()]).toEqual(['shop:v2', 'v2', ['first', 'second']]);
  expect(await tf.read('second')).toBe('made\n');

  expect((await davit.command('rollback', 'settings')).status).toBe('SUCCESS');
  expect(await value()).toBe('v1');
}

test.each(readdirSync(FOLDER))(
  'the canary, the approval and the Terraform plan that %s has in flight are finished, and nothing is deployed again',
  (name) => expectToFinish(JSON.parse(readFileSync(join(FOLDER, name), 'utf8'))),
  120_000,
);

test('so are those of an export of this version', async () => {
  const exported = await exportInFlight();
  await expectToFinish(exported);
  if (process.env.DAVIT_EXPORT) writeFileSync(process.env.DAVIT_EXPORT, `${JSON.stringify(exported, undefined, 2)}\n`);
}, 180_000);

test('a plan that the tool can no longer read after an upgrade is made and approved again', async () => {
  const { davit, tf } = await startTerraform();
  const commit = await tf.push(thing('first'), REVIEWED);
  const before = await tf.waiting(commit);
  await tf.restart({ tool: 'terraform' });
  await davit.approve(before);
  await davit.reach(
    'infra',
    commit,
    ({ status, stages }) => status !== 'RUNNING' || ![null, before.stage.digest].includes(stages[1].digest),
  );
  await davit.approve(await tf.waiting(commit));
  expect((await tf.finished(commit)).status).toBe('SUCCESS');
  expect(await tf.resources()).toEqual(['first']);
}, 120_000);
