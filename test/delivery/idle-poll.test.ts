import { servicesOf } from '../../lib/app/services.ts';
import { MINUTE } from '../../lib/base/clock.ts';
import { eventually, startDavit } from '../support/davit.ts';
import { configMap } from '../support/manifests.ts';

test('a poll of an unchanged repository only asks for its head, and still finds a commit or a fault', async () => {
  const davit = await startDavit({ repository: { previews: { enabled: false }, commitStatuses: false } });
  await davit.deploy('web', [configMap('web', { a: '1' })]);
  const repository = () => servicesOf(davit.host).store.get({ kind: 'Repository', id: 'shop' });
  const polled = (since) =>
    eventually(async () => {
      const now = await repository();
      return now.status.checkedAt >= since && !now.lease && now.dueAt > davit.clock.now() && now;
    });
  const poll = async () => {
    await polled(0);
    davit.calls.length = 0;
    const since = davit.clock.now() + MINUTE;
    await davit.advance(MINUTE);
    return (await polled(since)).status;
  };
  await eventually(async () => (await poll()).idle !== undefined);

  await poll();
  const calls = davit.calls.filter(({ caller }) => caller === 'trigger');
  expect(new Set(calls.flatMap(({ service, detail }) => (service === 'bus' ? [] : (detail.pk ?? detail))))).toEqual(
    new Set(['Repository/shop']),
  );

  await davit.repo.down();
  expect((await poll()).problem).toContain('cannot fetch');
  await davit.repo.up();
  expect((await poll()).problem).toBeUndefined();

  await eventually(async () => (await poll()).idle !== undefined);
  const commit = await davit.repo.commit(davit.files('web', [configMap('web', { a: '2' })]));
  await poll();
  expect((await davit.finished('web', commit)).status).toBe('SUCCESS');
});
