import { servicesOf } from '../../lib/app/services.ts';
import { HOUR, MINUTE, SECOND, timestamp } from '../../lib/base/clock.ts';
import { announce, tick } from '../../lib/engine/schedule.ts';
import { thawed } from '../../lib/features/promotion/freeze.ts';
import { NO_CLAIMS } from '../../lib/model/claims.ts';
import { startDavit } from '../support/davit.ts';

/** Services on a real table, whose clock stands still and whose hints are only noted. */
async function startServices() {
  const davit = await startDavit();
  const now = davit.clock.now() + HOUR;
  const sent = [];
  const bus = { send: async (_queue, { id }, delayMs) => void sent.push({ id, delayMs }) };
  return { davit, now, sent, services: { ...servicesOf(davit.host), bus, clock: { now: () => now } } };
}

const resource = (id, dueAt) => ({ kind: 'Group', id, name: id, version: 1, queue: 'sources', dueAt });

test('a turn that recurs each minute is announced by tick alone, ahead of any backlog', async () => {
  const { now, sent, services } = await startServices();
  const [recurring, sooner] = [resource('recurring', now + MINUTE - SECOND), resource('sooner', now + MINUTE / 2)];
  for (const each of [recurring, sooner]) await announce(services, each);
  expect(sent.splice(0)).toEqual([{ id: 'sooner', delayMs: MINUTE / 2 }]);

  const backlog = Array.from({ length: 100 }, (_, index) => resource(`late-${index}`, now - 2 * SECOND - index));
  await Promise.all([recurring, ...backlog].map((each) => services.store.put(each)));
  const firsts = await Promise.all(
    services.store.due(now + MINUTE).map(async (shard) => (await shard.next()).value[0]),
  );
  expect(firsts.map((first) => first?.id)).toContain('recurring');

  await tick(services);
  expect(sent.filter(({ id }) => id === 'recurring')).toEqual([{ id: 'recurring', delayMs: MINUTE - SECOND }]);
  expect(sent.filter(({ id }) => id.startsWith('late-'))).toHaveLength(backlog.length);
});

test("a change to one target's freezes finds its applications by one query, and reads no other target's", async () => {
  const { davit, now, services } = await startServices();
  for (const target of ['east', 'west'])
    await services.claims.put(target, 1, { application: `on-${target}`, name: target, claims: NO_CLAIMS });
  davit.calls.length = 0;

  const spec = { freezes: [{ start: timestamp(now), end: timestamp(now + HOUR) }] };
  const { wake } = await thawed(services, { id: 'east', spec, status: { freezes: 'others' } });

  expect(wake).toEqual([{ kind: 'Application', id: 'on-east' }]);
  expect(davit.calls.filter(({ caller }) => !caller).map(({ detail }) => detail)).toEqual([
    { partition: 'Claims/east' },
  ]);
});
