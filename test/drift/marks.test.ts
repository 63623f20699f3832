import { servicesOf } from '../../lib/app/services.ts';
import { HOUR, MINUTE } from '../../lib/base/clock.ts';
import { groupOf } from '../../lib/store/marks.ts';
import { eventually, gate } from '../support/davit.ts';
import { configMap } from '../support/manifests.ts';
import { startDrift } from './support.ts';

const NAMES = ['a', 'b', 'c', 'd'];
const filesOf = (davit, name, value) => davit.files(name, [configMap(name, { value })]);

async function startAtRest() {
  const davit = await startDrift();
  const store = () => servicesOf(davit.host).store;
  const commit = await davit.push(Object.assign({}, ...NAMES.map((name) => filesOf(davit, name, '1'))));
  const ids = {};
  for (const name of NAMES) ids[name] = (await davit.finished(name, commit)).application;
  const drift = () => store().get({ kind: 'Drift', id: 'prod' });

  /** Lets all turns end and the next check come, and gives the partitions that it read. */
  async function scheduled(ms = MINUTE) {
    await eventually(async () => (await store().all('Application')).every(({ dueAt }) => dueAt === undefined));
    await eventually(async () => (await drift()).dueAt > davit.clock.now() && !(await drift()).lease);
    davit.calls.length = 0;
    const since = davit.clock.now() + ms;
    await davit.advance(ms);
    await eventually(async () => (await drift()).status.checkedAt >= since);
    const reads = davit.calls.filter(({ caller, action }) => caller === 'drift' && ['get', 'query'].includes(action));
    return [...new Set(reads.flatMap(({ detail }) => detail.pk ?? detail.partition ?? []))].sort();
  }
  await scheduled();
  const partitionsOf = (names) => names.map((name) => `Application/${ids[name]}`).sort();
  return { davit, ids, scheduled, partitionsOf };
}

const OWN = ['Drift/prod', 'Marks/prod', 'Repository/shop', 'Target/prod'];

test('a check reads only the applications that may have changed, and all once an hour', async () => {
  const { davit, ids, scheduled, partitionsOf } = await startAtRest();
  expect(await scheduled()).toEqual(OWN);

  await davit.call('POST /v1/applications/{app}/pause', { app: 'a', body: { reason: 'sale' } });
  await davit.push(filesOf(davit, 'a', '2'));
  const sharing = NAMES.filter((name) => groupOf(ids[name]) === groupOf(ids.a));
  expect(await scheduled()).toEqual([...partitionsOf(sharing), 'Claims/prod', ...OWN]);
  expect((await davit.app('a')).sync.reason).toContain('Git differs in 1 object');

  await scheduled();
  await davit.control(davit.pathOf('ConfigMap', 'b'), { data: { value: 'edited' } }, 'someone');
  expect(await scheduled()).toEqual([...partitionsOf(['b']), ...OWN]);
  expect((await davit.app('b')).sync.status).toBe('OUT_OF_SYNC');

  expect(await scheduled(HOUR)).toEqual([...partitionsOf(NAMES), 'Claims/prod', ...OWN]);
});

test("a refresh compares with a new commit, though the application's own turn has yet to come", async () => {
  const { davit, ids, scheduled } = await startAtRest();
  await davit.call('POST /v1/applications/{app}/pause', { app: 'a', body: { reason: 'sale' } });
  await scheduled();
  const turn = gate(davit, ({ caller, detail }) => caller === 'stage' && detail.pk === `Application/${ids.a}`);
  await davit.push(filesOf(davit, 'a', '2'));
  await turn.reached;

  expect((await davit.check('a')).reason).toContain('Git differs in 1 object');
  turn.open();
});
