import { dieAtEachWrite } from '../support/crashes.ts';
import { FINISHED } from '../support/davit.ts';
import { configMap } from '../support/manifests.ts';
import { startApps } from './app.ts';
import { after, inGroup, marked, ruled } from './objects.ts';

const objectsOf = (round) => [
  inGroup(marked(configMap('settings', { round: `${round}` }), { versioned: '', 'num-versions': '2' }), 'settings'),
  after(
    marked(configMap('reader'), { 'versioned-explicit-ref': '{apiVersion: v1, kind: ConfigMap, name: settings}' }),
    'settings',
  ),
  ruled(inGroup(configMap(`sole-${round}`), 'sole'), 'upsert after deleting sole'),
];

test('a process that dies just after any change of an ordered deployment skips no version and leaves nothing behind', async () => {
  const davit = await startApps();
  for (const round of [1, 2]) await davit.deploy('shop', objectsOf(round));

  const rounds = await dieAtEachWrite(davit, {
    when: 'after',
    counts: ({ service }) => service === 'cluster',
    prepare: async (death) => ({
      round: death + 2,
      commit: await davit.repo.commit(davit.files('shop', objectsOf(death + 2))),
    }),
    isOver: async (_, { commit }) =>
      (await davit.deployments('shop')).some((each) => each.commit === commit && FINISHED.includes(each.status)),
    async check(_, { round, commit }) {
      expect(await davit.finished('shop', commit)).toMatchObject({ status: 'SUCCESS' });
      expect((await davit.names('ConfigMap')).sort()).toEqual(
        ['reader', `settings-ver-${round - 1}`, `settings-ver-${round}`, `sole-${round}`].sort(),
      );
      const { annotations } = (await davit.live('ConfigMap', 'reader')).metadata;
      expect(annotations['kapp.k14s.io/versioned-explicit-ref']).toContain(`settings-ver-${round}`);
    },
  });
  expect(rounds).toBeGreaterThan(5);
}, 300_000);
