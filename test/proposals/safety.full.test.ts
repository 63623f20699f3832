import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { servicesOf } from '../../lib/app/services.ts';
import { settled } from '../../lib/features/backup/settle.ts';
import { propose } from '../../lib/features/proposals/propose.ts';
import { bound, user } from '../access/support.ts';
import { bound as boundPolicy, inForce } from '../policies/support.ts';
import { dieAtEachWrite } from '../support/crashes.ts';
import { gate } from '../support/davit.ts';
import { Reply } from '../support/hosts/api.ts';
import { bump, plural, startProposals } from './support.ts';

const SHOP = { kind: 'Repository', id: 'shop' };
const failure = (reason) => ({ status: 'FAILURE', reason: expect.stringContaining(reason) });
const isProposals = ({ service, action, detail }) =>
  service === 'table' && action === 'putIf' && JSON.stringify(detail).includes('Proposal/');

/** The write that comes just before the push. */
const beforePush = (call) => isProposals(call) && /"PUSH\\*"[^}]*}[^}]*RUNNING/.test(JSON.stringify(call.detail));

test('a crash at any write, or a lost answer, gives one branch and one pull request', async () => {
  const shop = await startProposals();
  const { davit, host } = shop;
  await shop.declare([bump()]);
  const start = (round) => shop.start({ tag: `v${round + 1}` }, { key: `round ${round}` });
  let id: string | undefined;
  const rounds = await dieAtEachWrite(davit, {
    counts: isProposals,
    restart: shop.restart,
    prepare: () => (id = undefined),
    begin: async (round) => (id = (await start(round).catch(() => undefined))?.id),
    isOver: async () => (await shop.proposal(id)).status !== 'RUNNING',
    async check(round) {
      expect(await shop.ended(await start(round))).toMatchObject({ status: 'SUCCESS', pullRequest: { number: round } });
      expect([(await shop.branches()).length, host.world.pulls.length]).toEqual([round + 1, round]);
    },
  });
  expect(rounds).toBeGreaterThan(4);

  host.override((answer) => answer().then(() => new Reply(502)), 'POST');
  expect(await shop.run({ tag: 'v99' })).toMatchObject({ status: 'SUCCESS', pullRequest: { number: rounds + 1 } });
  expect(host.world.pulls).toHaveLength(rounds + 1);
}, 300_000);

test("nobody's commit is pushed over or deleted, and a direct edit follows a branch that has moved", async () => {
  const shop = await startProposals();
  const { davit, host, git } = shop;
  await shop.declare([bump()]);

  const theirs = await host.repo.branch('taken').commit({ 'a.txt': '1' });
  expect(await shop.run({ tag: 'v2' }, { branch: 'taken' })).toMatchObject(failure('holds other work'));
  expect(await shop.run({ tag: 'v2' }, { branch: 'main' })).toMatchObject(
    failure('is the one that the pull request is to change'),
  );

  const racing = gate(davit, beforePush);
  const raced = await shop.start({ tag: 'v2' }, { branch: 'raced' });
  await racing.reached;
  const late = await host.repo.branch('raced').commit({ 'b.txt': '1' });
  racing.open();
  expect(await shop.ended(raced)).toMatchObject(failure('holds other work'));

  let added: string;
  host.override(async () => {
    added = await host.repo.branch('joined').commit({ 'c.txt': '1' });
    return new Reply(422, { message: 'No' });
  }, 'POST');
  expect(await shop.run({ tag: 'v2' }, { branch: 'joined' })).toMatchObject(failure('422'));
  expect((await git('rev-parse', 'taken', 'raced', 'joined')).split('\n')).toEqual([theirs, late, added]);

  const moving = gate(davit, beforePush);
  const edits = [{ type: 'field', file: 'values.yaml', path: ['image', 'tag'], value: 'v3' }];
  const change = { repository: 'shop', edits, message: 'Set the tag', direct: true };
  const direct = await propose(servicesOf(davit.host), 'direct', { source: SHOP, actor: 'ci', cause: 'Event', change });
  await moving.reached;
  const moved = await host.repo.commit({ 'd.txt': '1' });
  moving.open();
  const { commit } = await shop.ended(direct);
  expect((await git('rev-parse', 'main', 'main^')).split('\n')).toEqual([commit, moved]);
  expect(await git('show', 'main:values.yaml')).toContain('tag: v3 # pinned');
  expect(await shop.run({ tag: 'v3' })).toMatchObject({ status: 'SUCCESS', reason: 'There is nothing to change' });
}, 120_000);

test('a push that a hook refuses, a file in the place of a folder, or a restore ends a proposal with no branch', async () => {
  const shop = await startProposals();
  const creates = { templates: [{ source: 'values.yaml', destination: 'values.yaml/{{ context.tag }}' }] };
  await shop.declare([bump(), bump({ creates }, 'clash')]);
  expect(await shop.run({ tag: 'v2' }, {}, 'clash')).toMatchObject(
    failure('values.yaml cannot be a file or a submodule, and also hold'),
  );

  const hooks = join(shop.host.repo.path, 'hooks');
  await mkdir(hooks, { recursive: true });
  await writeFile(join(hooks, 'pre-receive'), '#!/bin/sh\necho "Commits must be signed"\nexit 1\n', { mode: 0o755 });
  expect(await shop.run({ tag: 'v2' })).toMatchObject(failure('pre-receive hook declined: Commits must be signed'));
  await rm(hooks, { recursive: true });

  const { store, edits } = servicesOf(shop.davit.host);
  const [ended] = await store.all('Proposal');
  const restored = settled({ ...ended, id: 'restored', version: 1, status: {} }, 0);
  await store.put(restored);
  await edits.wake(restored);
  expect(await shop.ended(restored)).toMatchObject(failure('It was restored from a backup'));
  expect(await shop.branches()).toEqual(['main']);
}, 60_000);

test('a repository writes only where it is granted to, and only those who are bound run an automation', async () => {
  const shop = await startProposals({ repository: { writes: [] } });
  const { davit } = shop;
  const through = bump({ scmConnectionRef: { name: 'hub' }, identifier: 'acme/shop' }, 'through');
  await shop.declare([bump(), through]);
  expect(await shop.run({ tag: 'v2' })).toMatchObject(
    failure('may not change shop: list that Repository in its writes'),
  );
  expect(await shop.run({ tag: 'v2' }, {}, 'through')).toMatchObject(failure('list ScmConnection/hub in its uses'));
  await shop.restart({ uses: ['ScmConnection/hub'] });
  expect(await shop.run({ tag: 'v2' }, { dryRun: true }, 'through')).toMatchObject(failure('may not change acme/shop'));

  await shop.restart({ admin: true });
  const catalog = plural('Catalog', 'tools', {
    author: 'Platform',
    bindings: { read: [user('reader')], create: [user('maker')] },
  });
  await shop.declare([catalog, bump({ catalogRef: { name: 'tools' } }), through]);
  const [reader, maker] = [await bound(davit, 'reader'), await bound(davit, 'maker')];
  const run = (who, automation = 'bump') =>
    who.call('POST /v1/automations/{automation}/run', { automation, body: { inputs: { tag: 'v2' } } });
  expect((await reader.call('GET /v1/automations')).items).toMatchObject([
    { name: 'bump', mayRun: false, catalog: { author: 'Platform' } },
  ]);
  await expect(run(reader)).rejects.toThrow('lacks the write permission');
  await expect(run(maker, 'through')).rejects.toThrow('there is no automation');
  const { id } = await shop.ended(await run(maker));
  const listed = async (query) => (await maker.call('GET /v1/proposals', { query })).items;
  expect((await listed({}))[0]).toMatchObject({ id, status: 'SUCCESS', actor: 'serviceaccount:maker' });

  const { items, next } = await davit.call('GET /v1/proposals', { query: { limit: 1 } });
  const rest = await davit.call('GET /v1/proposals', { query: { cursor: next } });
  expect([...items, ...rest.items].map(({ cause }) => cause.split(' ')[1])).toEqual(['bump', 'through', 'bump']);
}, 120_000);

test("a Policy judges an automation's Secret, and a caller's branch keeps to the prefix", async () => {
  const shop = await startProposals();
  const { davit } = shop;
  await shop.restart(
    {},
    boundPolicy('names', 'MANIFESTS', 'deny contains "not that" if input.object.metadata.name == "v2"'),
  );
  await inForce(davit, 'names');
  const entries = [{ name: 'pass', autogenerate: true }];
  const secrets = { cluster: 'prod', namespace: davit.ns, name: '{{ context.tag }}', entries };
  await shop.declare([bump({ secrets, branchPrefix: 'bump/' })]);

  await expect(shop.start({ tag: 'v3' }, { branch: 'release/3' })).rejects.toThrow('must start with bump/');
  expect(await shop.run({ tag: 'v2' })).toMatchObject(
    failure(`The policy names denies Secret ${davit.ns}/v2: not that`),
  );
  expect(await shop.branches()).toEqual(['main']);
  expect(await shop.run({ tag: 'v3' }, { branch: 'bump/3' })).toMatchObject({ status: 'SUCCESS' });
  expect(Object.keys((await davit.live('Secret', 'v3')).data)).toEqual(['pass']);
}, 120_000);

test('a run may make a Secret, and only the merge of its pull request changes one', async () => {
  const shop = await startProposals();
  const { davit, host } = shop;
  const secrets = { cluster: 'prod', namespace: davit.ns, name: 'db', entries: [{ name: 'pass' }] };
  await shop.declare([
    bump({ secrets }),
    bump({ secrets: { ...secrets, name: 'own' }, branch: '{{ "mine" }}' }, 'any'),
  ]);
  const run = (tag, pass, automation = 'bump') => shop.run({ tag }, { secrets: { pass } }, automation);
  const pass = async () => atob((await davit.live('Secret', 'db')).data.pass);
  const noted = ({ id }, note) =>
    shop.until(async () => expect((await shop.proposal(id)).notes).toEqual([expect.stringContaining(note)]));

  await run('v2', 'first');
  const [closed, turned, merged] = [await run('v3', 'second'), await run('v4', 'third'), await run('v5', 'fourth')];
  expect(merged).toMatchObject({ status: 'SUCCESS', reason: expect.stringContaining('changes after the merge') });
  expect(host.world.pull(4).description).toContain(`Merging this changes the Secret ${davit.ns}/db on prod`);

  await host.repo.branch('mine').commit({ 'values.yaml': 'image:\n  tag: v1\n' });
  await host.close(2);
  Object.assign(host.world.pull(3), { base: 'mine', state: 'merged' });
  await noted(closed, 'the pull request was closed');
  await noted(turned, 'merged into another branch than main');
  expect(await pass()).toBe('first');

  await host.merge(4);
  await noted(merged, 'Changed the Secret');
  expect(await pass()).toBe('fourth');

  await run('v6', 'first', 'any');
  expect(await run('v7', 'second', 'any')).toMatchObject(failure('a merge into mine, which an input chose'));
}, 120_000);
