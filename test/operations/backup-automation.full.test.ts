import { servicesOf } from '../../lib/app/services.ts';
import { clientOf } from '../cli/support.ts';
import { startFlow, webFiles } from '../flows/support.ts';
import { watcher } from '../observers/documents.ts';
import { bump, startProposals } from '../proposals/support.ts';
import { eventually, gate, startDavit } from '../support/davit.ts';
import { runGit } from '../support/git.ts';
import { configMap } from '../support/manifests.ts';
import { backUp, reinstall, restore } from './backups.ts';

const writesTo = (kind, { service, action, detail }) =>
  service === 'table' && action === 'putIf' && JSON.stringify(detail).includes(`"pk":"${kind}/`);

test('environments are taken over as they are, and one that has been closed since goes once it is resumed', async () => {
  const { davit, host, previews, environments } = await startFlow();
  const [kept, closed] = [await previews.open(webFiles('one')), await previews.open(webFiles('two'))];
  const { application } = await environments.reach(kept, { status: 'READY' });
  await environments.says(closed, /Ready/);
  await backUp(davit);

  await reinstall(davit, async () => {
    await host.close(closed);
    await davit.start([]);
  });
  davit.calls.length = 0;
  await restore(davit);
  await davit.start();
  await previews.changed(closed);
  await environments.reach(closed, { status: 'REMOVING', reason: expect.stringContaining('once it is resumed') });
  expect([davit.writes(), (await environments.data(closed)).value]).toEqual([[], 'two']);

  await clientOf(davit).json('resume', '--restored');
  await environments.gone(closed);
  await environments.says(closed, /Removed/);
  await previews.push(kept, webFiles('next'));
  await eventually(async () => expect((await environments.data(kept)).value).toBe('next'));
  await environments.reach(kept, { status: 'READY', application });
  await environments.says(kept, /Ready/);
}, 120_000);

test('an environment that is newer than the backup is kept, and still goes with its pull request', async () => {
  const { davit, previews, environments } = await startFlow();
  await backUp(davit);
  const number = await previews.open(webFiles('one'));
  const { application } = await environments.reach(number, { status: 'READY' });
  await environments.rested();

  await restore(davit, '--force');
  await clientOf(davit).json('resume', '--restored');
  await environments.reach(number, { status: 'READY', application });
  await environments.close(number);
  await environments.gone(number);
}, 120_000);

test('a proposal that was under way stops and says so, and a retry finds the pull request that it went on to open', async () => {
  const shop = await startProposals();
  const { davit, host } = shop;
  await shop.declare([bump()]);
  const held = gate(
    davit,
    (call) => writesTo('Proposal', call) && /"OPEN\\*"[^}]*}[^}]*RUNNING/.test(JSON.stringify(call.detail)),
  );
  const started = await shop.start({ tag: 'v2' });
  await held.reached;
  await backUp(davit);
  held.open();
  const { branch, commit } = await shop.ended(started);

  await reinstall(davit, shop.restart);
  await restore(davit);
  await shop.until(async () =>
    expect((await shop.proposal(started.id)).reason).toContain('may have left a branch or a pull request'),
  );
  await davit.call('POST /v1/proposals/{id}/retry', { id: started.id });
  expect(await shop.ended(started)).toMatchObject({ status: 'SUCCESS', commit, pullRequest: { number: 1 } });
  expect([await shop.branches(), host.world.pulls.length]).toEqual([[branch, 'main'], 1]);
}, 120_000);

test('a Secret is not written again for a merge that is older than the restore, and is for a later one', async () => {
  const shop = await startProposals();
  const { davit, host } = shop;
  const secrets = { cluster: 'prod', namespace: davit.ns, name: 'db', entries: [{ name: 'pass' }] };
  const creates = { templates: [{ source: 'values.yaml', destination: '{{ context.tag }}' }] };
  await shop.declare([bump({ secrets, creates, updates: undefined })]);
  const run = (tag) => shop.run({ tag }, { secrets: { pass: `of ${tag}` } });
  const pass = async () => atob((await davit.live('Secret', 'db')).data.pass);
  const [, older, later] = [await run('v2'), await run('v3'), await run('v4')];
  await backUp(davit);
  await run('v5');
  for (const [number, value] of [
    [2, 'of v3'],
    [4, 'of v5'],
  ]) {
    await host.merge(number);
    await shop.until(async () => expect(await pass()).toBe(value));
  }

  await reinstall(davit, shop.restart);
  await restore(davit);
  await shop.until(async () => {
    expect((await shop.proposal(older.id)).notes).toEqual([expect.stringContaining('older than the restore')]);
    const { status } = await servicesOf(davit.host).store.get({ kind: 'Proposal', id: later.id });
    expect(status.heldSecret).toBe('waiting');
  });
  expect(await pass()).toBe('of v5');
  await host.merge(3);
  await shop.until(async () => expect(await pass()).toBe('of v4'));
}, 120_000);

test('an event that was pending fails and says why, commits nothing again, and holds up no later one', async () => {
  const davit = await startDavit({ repository: { writes: ['shop'] } });
  const eventWatcher = [watcher('built', { file: 'objects.yaml', yamlField: '$.data.value' })];
  await davit.push(davit.files('web', [configMap('web', { value: 'first' })], { eventWatcher }));
  const post = (value) => davit.call('POST /v1/events', { body: { name: 'built', value } });
  const ended = ({ id }) =>
    eventually(async () => {
      const event = await davit.call('GET /v1/events/{id}', { id });
      return event.status !== 'PENDING' && event;
    });
  const held = gate(davit, (call) => writesTo('Proposal', call) && JSON.stringify(call.detail).includes('PREPARE'));
  const pending = await post('second');
  await held.reached;
  await backUp(davit);
  held.open();
  await ended(pending);
  await ended(await post('third'));

  await reinstall(davit);
  await restore(davit, '--force');
  expect((await ended(pending)).changes).toMatchObject([
    { status: 'FAILURE', reason: expect.stringContaining('sent before a restore') },
  ]);
  expect(await ended(await post('fourth'))).toMatchObject({ status: 'SUCCESS' });
  expect((await runGit(davit.repo.path, ['log', '--format=%s', 'main'])).match(/second|third|fourth/g)).toEqual([
    'fourth',
    'third',
    'second',
  ]);
}, 120_000);
