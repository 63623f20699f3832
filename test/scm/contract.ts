import { InvalidInput, NotFound } from '../../lib/base/errors.ts';
import { Scm } from '../../lib/scm/api/index.ts';
import { runGit } from '../support/git.ts';

export const NOW = Date.UTC(2027, 0, 1);

/** A client in a process that has just started, for a repository with no `scm` settings. */
export function connect(host, token = host.repo.token) {
  const scm = new Scm({ secrets: { read: async () => token }, clock: { now: () => NOW } });
  return scm.clientFor({ url: host.repo.url, auth: { token: { env: 'TOKEN' } } }, { delivered: host.type });
}

export const saying = (text: string) => ({ blocks: [{ type: 'text', text }] });

/** The host's words for pending, running, success, failure and cancelled. */
const WORDS = {
  github: ['pending', 'pending', 'success', 'failure', 'error'],
  gitea: ['pending', 'pending', 'success', 'failure', 'error'],
  gitlab: ['pending', 'running', 'success', 'failed', 'canceled'],
  'bitbucket-cloud': ['INPROGRESS', 'INPROGRESS', 'SUCCESSFUL', 'FAILED', 'STOPPED'],
  'bitbucket-data-center': ['INPROGRESS', 'INPROGRESS', 'SUCCESSFUL', 'FAILED', 'FAILED'],
  'azure-devops': ['pending', 'pending', 'succeeded', 'failed', 'error'],
};

/** What holds on every host, real or imitated. `started` gives one whose `main` has a commit. */
export function contract(started) {
  let host;
  let client;
  beforeEach(() => {
    host = started();
    client = connect(host);
  });

  async function fetched({ source }) {
    const login = `http.extraHeader=Authorization: Basic ${btoa(`davit:${host.repo.token}`)}`;
    return (await runGit('.', ['-c', login, 'ls-remote', source.url, source.ref])).split('\t')[0];
  }

  test('a pull request is followed through a push, a new base, closing, reopening and merging', async () => {
    await host.repo.branch('release/1').commit({});
    const number = await host.open({ branch: 'feature/a', files: { 'a.txt': '1' } });
    const opened = await client.pullRequest(number);
    expect(opened).toMatchObject({
      number,
      state: 'open',
      title: 'Change feature/a',
      url: expect.stringMatching(new RegExp(`^http://127.0.0.1:.*/${number}$`)),
      author: { name: 'writer' },
      head: await fetched(opened),
      branch: 'feature/a',
      base: 'main',
      fork: false,
    });

    const head = await host.push(number, { 'a.txt': '2' });
    await host.retarget(number, 'release/1');
    const changed = await client.pullRequest(number);
    expect(changed).toMatchObject({ head, base: 'release/1' });
    expect(await fetched(changed)).toBe(head);
    const listed = async () => (await client.openPullRequests()).find((pull) => pull.number === number);
    expect(await listed()).toEqual({ number, base: 'release/1', head: expect.stringMatching(`^${head.slice(0, 12)}`) });

    await host.close(number);
    expect((await client.pullRequest(number)).state).toBe('closed');
    expect(await listed()).toBeUndefined();
    await host.reopen(number);
    await host.merge(number);
    expect((await client.pullRequest(number)).state).toBe('merged');
  });

  test("a fork's head can be fetched and given a status, and it is still a fork's when the fork is deleted", async () => {
    const number = await host.open({ branch: 'patch', files: { 'b.txt': '1' }, fork: true });
    const head = await host.push(number, { 'b.txt': '2' });
    const pull = await client.pullRequest(number);
    expect(pull).toMatchObject({ fork: true, head, branch: 'patch', author: { name: 'stranger' } });
    expect(await fetched(pull)).toBe(head);
    await client.setStatus(head, { name: 'davit/preview', state: 'pending', description: 'Waits', pullRequest: pull });
    expect(await host.statuses(head)).toMatchObject([{ name: 'davit/preview' }]);

    await host.deleteFork(number);
    expect((await client.pullRequest(number)).fork).toBe(true);
  });

  test('comments come in order with their authors and edits, and only who may push is trusted', async () => {
    const number = await host.open({ branch: 'talk' });
    await host.comment(number, 'writer', 'one');
    await client.putComment(number, 'preview', saying('A report'));
    await host.edit(number, await host.comment(number, 'reader', 'too'), 'two');
    await host.comment(number, 'stranger', 'three');
    const comments = await client.comments(number);
    expect(comments.map(({ author, body, edited }) => [author.name, body, edited])).toEqual([
      ['writer', 'one', false],
      ['reader', 'two', true],
      ['stranger', 'three', false],
    ]);
    expect(await Promise.all(comments.map(({ author }) => client.isTrusted(author)))).toEqual([true, false, false]);
    expect(await client.isTrusted({ id: comments[2].author.id, name: 'writer' })).toBe(false);
    expect(await client.isTrusted({ id: '999', name: 'nobody' })).toBe(false);
  });

  test('there is one comment for each key, updated in place, and a copy by someone else is never taken for it', async () => {
    const [first, number] = [await host.open({ branch: 'first' }), await host.open({ branch: 'second' })];
    await client.putComment(first, 'preview', saying('Planted'));
    const [{ body: planted }] = await host.comments(first);
    await host.comment(number, 'stranger', planted);

    await client.putComment(number, 'preview', saying('Before'));
    await client.putComment(number, 'other', saying('Apart'));
    await connect(host).putComment(number, 'preview', saying('Between'));
    await client.putComment(number, 'preview', saying('After'));
    expect(await host.comments(number)).toEqual([
      { author: 'stranger', body: planted },
      { author: 'davit', body: expect.stringMatching(/\n\nAfter$/) },
      { author: 'davit', body: expect.stringMatching(/\n\nApart$/) },
    ]);
  });

  test('a branch gets one pull request however often that is asked, even once it is closed', async () => {
    await host.open({ branch: 'made/bump', fork: true, author: 'reader' });
    const commit = await host.repo.branch('made/bump').commit({ 'f.txt': '1' });
    expect(await client.findPullRequest('made/bump', commit)).toBeUndefined();
    const wanted = {
      title: `Bump\n${'t'.repeat(500)}`,
      body: `Why\n/merge\n${'b'.repeat(9000)}`,
      branch: 'made/bump',
      base: 'main',
    };
    const opened = await client.openPullRequest(wanted, commit);
    expect(opened).toMatchObject({ state: 'open', head: commit, base: 'main', fork: false, author: { name: 'davit' } });
    expect([opened.title, (await host.details(opened.number)).body]).toEqual([
      expect.stringMatching(/^Bump t+…$/),
      expect.stringMatching(/^Why\n/),
    ]);
    expect((await client.openPullRequest(wanted, commit)).number).toBe(opened.number);

    await host.close(opened.number);
    expect(await client.openPullRequest(wanted, commit)).toMatchObject({ number: opened.number, state: 'closed' });
    const later = await host.repo.branch('made/bump').commit({ 'f.txt': '2' });
    expect((await client.openPullRequest(wanted, later)).number).toBeGreaterThan(opened.number);
  });

  test("labels are added, or refused where the host has none, and another's pull request is approved, twice too", async () => {
    const number = await host.open({ branch: 'labelled', files: { 'g.txt': '1' } });
    const label = () => client.addLabels(number, ['automated', 'needs review']);
    if (host.type.startsWith('bitbucket')) await expect(label()).rejects.toThrow('has no labels');
    else {
      await label();
      await label();
      expect((await host.details(number)).labels).toEqual(['automated', 'needs review']);
    }
    const { head } = await client.pullRequest(number);
    await client.approve(number, head);
    await client.approve(number, head);
    expect((await host.details(number)).approved).toBe(head);
  });

  test('a report of any size is taken', async () => {
    const number = await host.open({ branch: 'large' });
    const blocks = [{ type: 'code', text: '/merge é😀\n'.repeat(100_000) }];
    await client.putComment(number, 'preview', { blocks, url: 'https://davit.example.com/whole' });
    const [{ body }] = await host.comments(number);
    expect(Buffer.byteLength(body)).toBeGreaterThan(32_000);
    expect(body.slice(-200)).toContain('(https://davit.example.com/whole)');
  });

  test('each state can be set, and set again', async () => {
    const commit = await host.repo.commit({ 'c.txt': '1' });
    const status = { name: 'davit/deploy', description: 'Two\nlines', url: 'https://davit.example.com/1' };
    for (const [index, state] of ['pending', 'running', 'success', 'failure', 'cancelled'].entries()) {
      await client.setStatus(commit, { ...status, state });
      await client.setStatus(commit, { ...status, state });
      expect(await host.statuses(commit)).toEqual([
        { ...status, description: 'Two lines', state: WORDS[host.type][index] },
      ]);
    }
  });

  test('a status with no URL or with long texts is taken, and long names stay apart', async () => {
    const commit = await host.repo.commit({ 'c.txt': '2' });
    const [name, long] = [`davit/${'n'.repeat(300)}`, { state: 'success', description: '😀 d'.repeat(500) }];
    await client.setStatus(commit, { ...long, name: `${name}1` });
    await client.setStatus(commit, { ...long, name: `${name}2`, url: `https://davit.example.com/${'u'.repeat(3000)}` });
    expect(await host.statuses(commit)).toHaveLength(2);
  });

  test('an unknown pull request is not found, and a wrong token is refused without being quoted', async () => {
    await expect(client.pullRequest(9999)).rejects.toThrow(NotFound);
    const error = await connect(host, 'a-wrong-token')
      .openPullRequests()
      .catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InvalidInput);
    expect(error.message).toMatch(/check the token/);
    expect(error.message).not.toContain('a-wrong-token');
  });
}
