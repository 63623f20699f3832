import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type GitRemoteOptions, startGitRemote } from '../../infra/sandbox/git-remote.ts';
import { exec, inherited } from '../../lib/base/exec.ts';

/** By path: content, a link's target, a submodule's commit, or null to delete. */
export type Files = Record<string, string | Buffer | null | { link: string } | { submodule: string }>;

/** Runs git with no configuration but an author, and returns what it printed. */
export async function runGit(cwd: string, args: string[], input?: string | Buffer) {
  const env = { ...inherited(['PATH']), GIT_CONFIG_NOSYSTEM: '1' };
  const identity = ['-c', 'user.name=Tester', '-c', 'user.email=tester@example.com'];
  const { code, stdout, stderr } = await exec('git', [...identity, ...args], { cwd, env, input, timeoutMs: 60_000 });
  if (code !== 0) throw new Error(stderr);
  return String(stdout).trim();
}

const data = (content: string | Buffer) => [`data ${Buffer.byteLength(content)}\n`, content, '\n'];

function change([path, content]: [string, Files[string]]) {
  const quoted = `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  if (content === null) return [`D ${quoted}\n`];
  if (typeof content === 'string' || Buffer.isBuffer(content)) return [`M 100644 inline ${quoted}\n`, ...data(content)];
  if ('link' in content) return [`M 120000 inline ${quoted}\n`, ...data(content.link)];
  return [`M 160000 ${content.submodule} ${quoted}\n`];
}

interface NewCommit {
  files: Files;
  message?: string;
  author?: string;
}

/** Writes a line of commits straight into a bare repository, with one process. Returns their ids. */
export async function writeCommits(path: string, branch: string, parent: string | undefined, commits: NewCommit[]) {
  const script = commits.flatMap(({ files, message = 'Change files', author = 'Tester <tester@example.com>' }, n) => [
    `commit refs/heads/${branch}\nmark :1\ncommitter ${author} now\n`,
    ...data(message),
    parent && n === 0 ? `from ${parent}\n` : '',
    ...Object.entries(files).flatMap(change),
    '\nget-mark :1\n',
  ]);
  const args = ['-c', 'core.fsync=none', 'fast-import', '--quiet', '--force', '--date-format=now'];
  return (await runGit(path, args, Buffer.concat(script.map((part) => Buffer.from(part))))).split('\n');
}

function branchOf(path: string, branch: string, from?: string) {
  let head = from;
  let parent: string | undefined;
  let lastFiles: Files = {};

  async function write(files: Files, message: string, author?: string) {
    lastFiles = files;
    [head] = await writeCommits(path, branch, parent, [{ files, message, author }]);
    return head;
  }

  return {
    commit(files: Files, message = 'Change files', author?: string) {
      parent = head;
      return write(files, message, author);
    },
    /** Replaces the last commit, as an amendment and a force-push would. */
    amend: (files: Files, message = 'Amend files') => write({ ...lastFiles, ...files }, message),
  };
}

/** An empty repository on a remote of its own, which asks for `token`. `commit` and `amend` write to `main`. */
export async function newRepo(options: GitRemoteOptions = {}) {
  const dir = await mkdtemp(join(tmpdir(), 'davit-remote-'));
  const settings = { token: `token-${randomUUID()}`, ...options };
  let remote = await startGitRemote(dir, settings);

  async function repository(name: string) {
    const url = await remote.create(name);
    const path = remote.path(name);
    return {
      url,
      path,
      ...branchOf(path, 'main'),
      branch: (branch: string, from?: string) => branchOf(path, branch, from),
    };
  }

  return {
    ...(await repository('repo')),
    token: settings.token,
    /** Another repository on the same remote. */
    sibling: repository,
    down: () => remote.stop(),
    async up() {
      remote = await startGitRemote(dir, { ...settings, port: remote.port });
    },
    async stop() {
      await remote.stop();
      await rm(dir, { recursive: true, force: true });
    },
  };
}
