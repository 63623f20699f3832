import { servicesOf } from '../../lib/app/services.ts';
import { DAY } from '../../lib/base/clock.ts';
import { bound, project, user } from '../access/support.ts';
import { clientOf, folderWith, refusal, run } from '../cli/support.ts';
import { startPreviews } from '../previews/support.ts';
import { dieAtEachWrite } from '../support/crashes.ts';
import { eventually, startDavit } from '../support/davit.ts';
import { runGit } from '../support/git.ts';
import { configMap } from '../support/manifests.ts';
import { sharedWatcher, watcher } from './documents.ts';

const WRITES = { repository: { writes: ['shop'] } };
const VALUE = { file: 'objects.yaml', yamlField: '$.data.value' };

function sending(davit, repo = davit.repo) {
  const post = (body, caller = davit) => caller.call('POST /v1/events', { body });
  const ended = ({ id }) =>
    eventually(async () => {
      const event = await davit.call('GET /v1/events/{id}', { id });
      return event.status !== 'PENDING' && event;
    }, 120_000);
  return {
    post,
    ended,
    send: async (body, caller = davit) => ended(await post(body, caller)),
    app: (name, ...eventWatcher) => davit.files(name, [configMap(name, { value: 'first' })], { eventWatcher }),
    git: (...args) => runGit(repo.path, args),
    valueOf: async (name) => /value: (.*)/.exec(await runGit(repo.path, ['show', `main:${name}/objects.yaml`]))[1],
  };
}

test('`davit event --wait` commits a value as text, which is then deployed, and fails if a change does', async () => {
  const davit = await startDavit(WRITES);
  const { app, git } = sending(davit);
  const commitMessage = 'Set {{ .Value }} for {{ .EventName }}';
  await davit.push({
    ...app('web', watcher('built', VALUE, { labels: { app: 'web' }, commitMessage })),
    ...app('db', watcher('built', { file: 'objects.yaml', regex: 'image: (.*)' })),
  });
  const { cli, json } = clientOf(davit);
  const value = '{a: "b"} # *c';
  const event = await json('event', 'built', value, '-l', 'app=web', '--trailer', 'Built-From=abc', '--wait');
  expect(event.changes).toMatchObject([{ watcher: 'web/app.pipecd.yaml', commit: await git('rev-parse', 'main') }]);
  expect(await git('log', '-1', '--format=%s%n%(trailers:key=Built-From)', 'main')).toBe(
    `Set ${value} for built\nBuilt-From: abc`,
  );
  await davit.webhook();
  await eventually(async () => expect((await davit.live('ConfigMap', 'web')).data).toEqual({ value }));

  expect(await cli('event', 'built', '2', '--wait')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('matches nothing in db/objects.yaml'),
  });
  expect(await cli('event', 'built', '2', '-l', 'app=cart')).toMatchObject(
    refusal('no eventWatcher has exactly these labels'),
  );
  const { items } = await davit.call('GET /v1/audit');
  expect(items).toContainEqual(
    expect.objectContaining({ message: expect.stringContaining('sent the event built with 2') }),
  );
});

test('events that arrive together are all committed, and one that arrives late undoes no later one', async () => {
  const davit = await startDavit(WRITES);
  const { app, send, valueOf: written } = sending(davit);
  const names = ['a', 'b', 'c', 'd', 'e'];
  await davit.push(Object.assign({}, ...names.map((name) => app(name, watcher(name, VALUE)))));
  const at = (minute) => `2026-01-01T00:0${minute}:00Z`;
  const bodies = [
    ...names.slice(1).map((name) => ({ name, value: `for-${name}` })),
    ...[2, 4, 1, 3].map((minute) => ({ name: 'a', value: `at-${minute}`, time: at(minute) })),
  ];
  const events = await Promise.all(bodies.map((body) => send(body)));
  expect(events.filter(({ status }) => status !== 'SUCCESS')).toEqual([]);
  expect(await Promise.all(names.map(written))).toEqual(['at-4', 'for-b', 'for-c', 'for-d', 'for-e']);
  expect((await send({ name: 'a', value: 'late', time: at(3) })).changes).toMatchObject([{ status: 'OUTDATED' }]);
}, 180_000);

test('an event changes only the applications that its sender may write, in a repository that may be written', async () => {
  const grant = (name) => ({ target: 'prod', project: name, paths: [`${name}/**`] });
  const repository = { targets: [grant('web'), grant('db')], writes: ['shop'] };
  const documents = [project('web', { write: [user('ci')] }), project('db', { read: [user('ci')] })];
  const davit = await startDavit({ repository, documents });
  const { app, send, post, valueOf: written } = sending(davit);
  await davit.push({
    ...app('web', watcher('both', VALUE), watcher('across', { ...VALUE, file: '../db/objects.yaml' })),
    ...app('db', watcher('both', VALUE)),
    ...sharedWatcher('older', 'web/objects.yaml'),
    ...sharedWatcher('loose', 'README.md', '.pipe/loose.yaml'),
  });
  const ci = await bound(davit, 'ci');
  const { changes } = await send({ name: 'both', value: 'second' }, ci);
  expect(changes.map(({ watcher: file, status }) => `${file} ${status}`).sort()).toEqual([
    'db/app.pipecd.yaml SKIPPED',
    'web/app.pipecd.yaml SUCCESS',
  ]);
  for (const name of ['across', 'loose'])
    await expect(post({ name, value: 'x' }, ci)).rejects.toThrow('lacks the write permission');
  await send({ name: 'older', value: 'third' }, ci);
  expect([await written('web'), await written('db')]).toEqual(['third', 'first']);

  repository.writes = [];
  await davit.start();
  expect((await send({ name: 'older', value: 'x' })).changes[0].reason).toContain('list that Repository in its writes');
});

test('makePullRequest opens one, and leaves the branch alone', async () => {
  const { davit, host } = await startPreviews(WRITES);
  const { app, send, valueOf: written } = sending(davit, host.repo);
  await davit.push(app('web', watcher('built', VALUE, { makePullRequest: true })));
  const { changes } = await send({ name: 'built', value: '1.2' });
  expect(changes).toMatchObject([{ status: 'SUCCESS', pullRequest: expect.stringMatching(/\/1$/) }]);
  expect(host.world.pulls).toMatchObject([{ title: 'Replace values with "1.2" set by Event "built"' }]);
  expect(await written('web')).toBe('first');
});

test('a worker that dies after any one write of an event or its queue makes one commit', async () => {
  const davit = await startDavit({ ...WRITES, grant: { mode: 'observe' } });
  const { app, post, ended, git } = sending(davit);
  await davit.push(app('web', watcher('built', VALUE, { commitMessage: '{{ .Value }}' })));
  const commits = async () => Number(await git('rev-list', '--count', '--grep=^v', 'main'));
  const all = async (kind) => (await davit.call('GET /v1/resources/{kind}', { kind })).items;
  const stored = async (value) => (await all('Event')).find(({ spec }) => spec.value === value)?.metadata;
  const rounds = await dieAtEachWrite(davit, {
    when: 'after',
    counts: ({ caller, detail }) => caller === 'trigger' && /^Event(Queue)?\//.test(detail.pk),
    prepare: (round) => `v${round}`,
    // The API is in the same process, and so may die before it has stored the event, or answered.
    begin: (_, value) => post({ name: 'built', value }).catch(() => {}),
    isOver: async (round) => (await commits()) === round && (await all('EventQueue'))[0].spec.waiting.length === 0,
    async check(round, value) {
      const event = (await stored(value)) ?? (await post({ name: 'built', value }));
      expect([(await ended(event)).status, await commits()]).toEqual(['SUCCESS', round]);
    },
  });
  expect(rounds).toBeGreaterThan(4);
}, 300_000);

test('`davit validate` checks the files under .pipe/', async () => {
  const cwd = await folderWith(sharedWatcher('built', '../a.yaml'));
  expect(await run(['validate', '.'], { cwd })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/\.pipe\/events.yaml:\d+: \.\.\/a.yaml is outside the repository/),
  });
});

test("an event is erased 90 days after it arrives, with an earlier version's, and stays in the audit log", async () => {
  const davit = await startDavit(WRITES);
  const { app, send } = sending(davit);
  const { store } = servicesOf(davit.host);
  await davit.push(app('web', watcher('built', VALUE)));
  const { id } = await send({ name: 'built', value: 'second', time: '2020-01-01T00:00:00Z' });
  const sent = await eventually(async () => {
    const event = await store.get({ kind: 'Event', id });
    return event.status.keptUntil && !event.lease && event;
  });
  expect(sent.dueAt).toBeGreaterThan(davit.clock.now() + 89 * DAY);
  for (const name of 'aaaaaaazzzzzzz')
    await store.put({ ...sent, id: crypto.randomUUID(), name, status: { queued: true }, dueAt: undefined, outbox: [] });

  await davit.advance(90 * DAY);
  await eventually(async () => expect(await store.all('Event')).toEqual([]));
  await eventually(async () => expect(await store.get(sent)).toBeUndefined());
  const { items } = await davit.call('GET /v1/audit', { query: { type: 'EVENT_SENT' } });
  expect(items).toMatchObject([{ message: 'admin sent the event built with second' }]);
});
