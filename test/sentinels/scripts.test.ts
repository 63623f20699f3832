import { randomBytes } from 'node:crypto';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { postrunJobOf, testJobOf } from '../../lib/dialects/plural/sentinel-job.ts';
import { archiveOf } from '../../lib/features/sentinels/suite-kind.ts';
import { memoryTree } from '../../lib/git/memory-tree.ts';

const treeOf = (files) =>
  memoryTree(
    Object.entries(files).map(([path, file]) => [path, typeof file === 'string' ? Buffer.from(file) : file]) as never,
  );
const written = (more = {}) =>
  ({ jobSpec: { namespace: 'shop' }, default: {}, gotestsum: {}, git: {}, ...more }) as never;

/** Runs a Job's container among a suite's files, with a stand-in for gotestsum that exits with 3. */
async function runAmong(files, job) {
  const dir = await mkdtemp(join(tmpdir(), 'davit-suite-'));
  const [{ command, env = [] }] = job.spec.template.spec.containers;
  try {
    await mkdir(join(dir, 'bin'));
    const standIn = '#!/bin/sh\necho "$GOFLAGS $*" $(ls); echo "<testsuites/>" >"$4"; exit 3';
    await writeFile(join(dir, 'bin/gotestsum'), standIn, { mode: 0o755 });
    await writeFile(join(dir, 'suite.tgz'), await archiveOf(treeOf(files), { folder: 'e2e', files: ['lib/go.mod'] }));
    // Kubernetes makes each `$$` one `$`.
    const [shell, ...args] = command.map((word) => word.replaceAll('$$', () => '$').replace('/davit/suite', dir));
    const given = Object.fromEntries(env.map(({ name, value }) => [name, value]));
    return await execa(shell, args, {
      cwd: dir,
      env: { ...given, PATH: `${dir}/bin:${process.env.PATH}` },
      reject: false,
    });
  } finally {
    await rm(dir, { recursive: true });
  }
}

const FILES = { 'e2e/a_test.go': 'a', 'e2e/tell': { link: '../lib/tell' }, 'lib/tell': 'echo told', 'lib/go.mod': 'm' };

test('a suite is run with its flags, and its report and exit code come out though it fails', async () => {
  const { exitCode, stdout } = await runAmong(FILES, testJobOf('t', written({ gotestsum: { p: '2', parallel: '4' } })));
  expect([exitCode, stdout]).toEqual([
    3,
    expect.stringMatching(/^-p=2 -parallel=4 .* -- -count=1 .* a_test.go go.mod tell\n<testsuites\/>$/),
  ]);
});

test("a postrun script is run as it was written, among the suite's files", async () => {
  const job = postrunJobOf('t', written(), `./tell; echo '$$ $(HOME) $$('`);
  expect(await runAmong(FILES, job)).toMatchObject({ exitCode: 0, stdout: 'told\n$$ $(HOME) $$(' });
});

test('the flags of gotestsum join the GOFLAGS of a container that brings its own tests', () => {
  const containers = [{ image: 'tests', args: ['run'], env: [{ name: 'GOFLAGS', value: '-tags=e2e' }] }];
  const job = testJobOf(
    't',
    written({ git: undefined, gotestsum: { p: '1' }, jobSpec: { namespace: 'shop', containers } }),
  );
  expect(job.spec.template.spec.containers).toMatchObject([{ args: ['run'], env: [{ value: '-tags=e2e -p=1' }] }]);
});

test.each([
  ['there is no folder e2e', { 'other/a': 'a' }],
  ['e2e/gone is no file', { 'e2e/gone': { link: 'nowhere' } }],
  ['at most 1 MiB when it is compressed', { 'e2e/big': randomBytes(2 ** 20) }],
  ['at most 2000 files', Object.fromEntries(Array.from({ length: 2001 }, (_, index) => [`e2e/${index}`, '']))],
])('a suite is refused: %s', async (problem, files) => {
  await expect(archiveOf(treeOf(files), { folder: 'e2e', files: [] })).rejects.toThrow(problem);
});
