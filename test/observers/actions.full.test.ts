import { servicesOf } from '../../lib/app/services.ts';
import { settled as restored } from '../../lib/features/backup/settle.ts';
import { startPreviews } from '../previews/support.ts';
import { dieAtEachWrite } from '../support/crashes.ts';
import { eventually } from '../support/davit.ts';
import { runGit } from '../support/git.ts';
import { yaml } from '../support/manifests.ts';
import { gitTags, observer, pipelineAction, prAction } from './documents.ts';
import { bump, idlePipeline, observing } from './support.ts';

async function start(actions, documents = [bump()]) {
  const { davit, host } = await startPreviews({ repository: { writes: ['shop'], previews: { enabled: false } } });
  const observers = observing(davit);
  const watching = observer('web', gitTags(), { initial: '1.0.0', actions });
  const declare = (beside) =>
    davit.push({ '.davit/all.yaml': yaml(watching, ...beside), 'web/values.yaml': 'tag: 1.0.0\n' });
  await declare(documents);
  await observers.settled('web');
  const tag = (name) => runGit(host.repo.path, ['tag', name, 'main']);
  return { davit, host, declare, tag, ...observers, titles: () => host.world.pulls.map(({ title }) => title) };
}

test.each(['before', 'after'])(
  'an observer that dies %s any one write opens one pull request for each version, and its pipeline gets the context',
  async (when) => {
    const actions = [prAction('bump', { tag: '$value' }), pipelineAction('release', { tag: '$value' })];
    const { davit, tag, view, look, titles, journal } = await start(actions, [bump(), idlePipeline()]);
    const { id } = await view('web');
    // The API is in the same process, and so may die before it answers.
    const ask = () => davit.client.call('POST /v1/observers/{observer}/look', { observer: 'web' }).catch(() => {});
    const rounds = await dieAtEachWrite(davit, {
      when,
      counts: ({ caller, detail: { pk = '', version } }) =>
        caller === 'trigger' && (/^(Observer|Pipeline)\//.test(pk) || (pk.startsWith('Proposal/') && version === 1)),
      prepare: (round) => tag(`1.${round}.0`),
      begin: ask,
      async isOver(round) {
        const { newest, actions: acts } = await view('web');
        return newest?.tag === `1.${round}.0` && acts.every(({ status }) => status === 'SUCCESS');
      },
      async check(round) {
        expect(await look('web')).toMatchObject({ id, newest: { tag: `1.${round}.0` }, problem: null });
        const versions = Array.from({ length: round }, (_, index) => `1.${index + 1}.0`);
        expect(titles()).toEqual(versions.map((version) => `Update to ${version}`));
        expect(await journal('Observer', 'web', 'VERSION_FOUND')).toEqual(
          versions.map((version) => `Found ${version}`),
        );
        await eventually(async () => {
          const { status } = await davit.call('GET /v1/resources/{kind}/{name}', { kind: 'Pipeline', name: 'release' });
          expect(status.context).toBe(`web-1.${round}.0`);
        });
      },
    });
    expect(rounds).toBeGreaterThan(5);
  },
  300_000,
);

test('an action that failed is tried again by itself, and neither a comeback nor a restore repeats one', async () => {
  const action = prAction('bump', { tag: '$value' }, { branchTemplate: 'web-$value' });
  const { davit, host, declare, tag, look, view, advance, settled, titles } = await start([action], []);
  await tag('1.1.0');
  expect((await look('web')).problem).toBe('PrAutomation bump: there is no PrAutomation default/bump');
  await declare([bump()]);
  await settled('web');
  await advance('web', 3_600_000);
  await eventually(async () => expect((await view('web')).actions).toMatchObject([{ status: 'SUCCESS' }]));
  expect(host.world.pulls).toMatchObject([{ branch: 'web-1.1.0' }]);

  await davit.push({ '.davit/all.yaml': yaml(bump()) });
  await declare([bump()]);
  const { id } = await look('web');

  const { store } = servicesOf(davit.host);
  await eventually(async () => {
    const saved = await store.get({ kind: 'Observer', id });
    return !saved.lease && store.put({ ...restored(saved, 0), version: saved.version + 1 });
  });
  await tag('1.2.0');
  expect(await look('web')).toMatchObject({ newest: { tag: '1.2.0' }, actions: [] });
  await tag('1.3.0');
  await look('web');
  expect(titles()).toEqual(['Update to 1.1.0', 'Update to 1.3.0']);
}, 180_000);

test("a pull request names the action's actor, whom an untrusted repository cannot act as", async () => {
  const { host, tag, look } = await start([
    prAction('bump', { tag: '$value' }, { actor: 'ops@example.com', branchTemplate: 'web' }),
  ]);
  await tag('1.1.0');
  await look('web');
  expect(String(await runGit(host.repo.path, ['log', '-1', 'web']))).toMatch(
    /Requested-By: (?!ops)\S+ \(Observer web, for ops@example.com\)/,
  );
});
