import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { contributorsTo } from '../../lib/features/access/contributors.ts';
import { historyOf, noteEdit } from '../../lib/features/applied/history.ts';
import { Git } from '../../lib/git/index.ts';
import { authorsSince, credited } from '../../lib/model/authors.ts';
import { newRepo, runGit } from '../support/git.ts';

const by = (name) => `${name} <${name}@example.com>`;
const namesOf = ({ authors }) => authors.filter((each) => !each.includes('@')).sort();

test('credits give every author since a round, or else say that some are unknown', () => {
  const names = fc.array(fc.nat(400).map(String), { maxLength: 150, size: 'max' });
  fc.assert(
    fc.property(fc.array(names, { minLength: 1, maxLength: 6 }), fc.nat(6), (rounds, since) => {
      const credits = rounds.reduce((before, authors) => credited(before, { authors }, 0), undefined);
      const wanted = new Set(rounds.slice(since).flat());
      const { authors, unknownAuthors } = authorsSince(credits, since);
      expect(unknownAuthors !== undefined).toBe(wanted.size > 200);
      if (!unknownAuthors) expect(new Set(authors)).toEqual(wanted);
    }),
    { numRuns: 50 },
  );
});

test('every apply since the last pass counts, and one that is no longer remembered makes the authors unknown', async () => {
  const shelves = [{ files: {} }];
  for (const [name, file] of [
    ['ann', 'a'],
    ['bo', 'a'],
    ['cy', 'b'],
    ['di', 'a'],
  ]) {
    const next = { files: { ...shelves.at(-1).files, [file]: name } };
    noteEdit(shelves.at(-1), next, `shelf-${shelves.length - 1}`, [name]);
    shelves.push(next);
  }
  const since = async (from) => contributorsTo({ paths: ['a'] }, await historyOf({}, 'shelf-4', shelves[4])(from));
  expect(await since('shelf-1')).toEqual({ authors: ['bo', 'di'] });
  expect(await since(undefined)).toEqual({ authors: ['ann', 'bo', 'di'] });
  expect((await since('older')).unknownAuthors).toContain('longer than Davit reads');
});

describe('the authors of a span of git history', () => {
  let repo;
  let git;
  let dir;
  beforeEach(async () => {
    [repo, dir] = await Promise.all([newRepo(), mkdtemp(join(tmpdir(), 'davit-authors-'))]);
    git = new Git({ cacheDir: dir, secrets: { read: async () => repo.token }, clock: Date });
  });
  afterEach(async () => {
    await git.close();
    await Promise.all([repo.stop(), rm(dir, { recursive: true, force: true })]);
  });
  const spanSince = async (from) =>
    (await git.fetch({ url: repo.url, branch: 'main', auth: { token: { env: 'TOKEN' } } })).history(from);

  test('are its authors, committers and co-authors, through merges and submodules, and not whoever only merged', async () => {
    const library = await repo.sibling('library');
    const first = await library.commit({ 'base/a': '1' }, 'Begin', by('old'));
    const modules = '[submodule "lib"]\npath = lib\nurl = ../library.git\n';
    const start = await repo.commit(
      { 'web/a': '1', '.gitmodules': modules, lib: { submodule: first } },
      '1',
      by('old'),
    );
    await library.commit({ 'base/a': '2' }, 'Change', by('fay'));
    const bumped = await library.commit({ 'unread/a': '2' }, 'Change', by('stranger'));
    const side = await repo
      .branch('side', start)
      .commit({ 'web/: é\n': '1' }, `Add\n\nco-authored-by: ${by('bo')}\nRequested-By: eve (An automation)`, by('ann'));
    const main = await repo.commit({ 'website/a': '1' }, 'Elsewhere', by('stranger'));
    const inRepo = (name, ...args) =>
      runGit(repo.path, ['-c', `user.name=${name}`, '-c', `author.name=${name}`, ...args]);
    const tree = await inRepo('merger', 'merge-tree', '--write-tree', main, side);
    const merge = await inRepo('merger', 'commit-tree', tree, '-p', main, '-p', side, '-m', 'Merge');
    const bump = await repo.branch('next', merge).commit({ lib: { submodule: bumped } }, 'Bump', by('nobody'));
    const picked = await inRepo(
      'cy',
      '-c',
      'committer.name=di',
      'commit-tree',
      `${bump}^{tree}`,
      '-p',
      merge,
      '-m',
      'Bump',
    );
    await inRepo('cy', 'update-ref', 'refs/heads/main', picked);

    const found = await contributorsTo({ paths: ['web', 'lib/base'] }, await spanSince(start));
    expect([namesOf(found), found.unknownAuthors]).toEqual([['ann', 'bo', 'cy', 'di', 'eve', 'fay'], undefined]);
    expect(found.authors).toContain('bo@example.com');
  });

  test('are unknown past a thousand commits, unless all the files are newer', async () => {
    const start = await repo.commit({ 'web/a': '1' }, 'Begin', by('ann'));
    const empty = `commit refs/heads/main\ncommitter ${by('bo')} 1 +0000\ndata 0\n`;
    await runGit(repo.path, ['fast-import', '--quiet'], `${empty}from ${start}\n\n${`${empty}\n`.repeat(1000)}`);
    const near = await runGit(repo.path, ['rev-parse', 'main~40']);
    await repo
      .branch('main', `${await runGit(repo.path, ['rev-parse', 'main'])}`)
      .commit({ 'api/a': '1' }, '2', by('cy'));

    const [sinceStart, sinceNear, ever] = [await spanSince(start), await spanSince(near), await spanSince(undefined)];
    const cy = { authors: ['cy', 'cy@example.com'] };
    expect((await contributorsTo({ paths: ['api'] }, sinceStart)).unknownAuthors).toContain('longer than Davit reads');
    expect((await contributorsTo({ paths: ['web'] }, ever)).unknownAuthors).toContain('longer than Davit reads');
    expect(await contributorsTo({ paths: ['api'] }, sinceNear)).toEqual(cy);
    expect(await contributorsTo({ paths: ['api'] }, ever)).toEqual(cy);
  });
});
