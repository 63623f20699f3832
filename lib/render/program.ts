import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { readdir, rm, stat } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { MINUTE, SECOND } from '../base/clock.ts';
import { codeOf, InvalidInput, Unavailable } from '../base/errors.ts';
import { exec } from '../base/exec.ts';
import type { Renderer, Surroundings } from '../model/surroundings.ts';
import { findTool, resolveTool } from '../tools/index.ts';
import { NeedsNetwork } from './faults.ts';
import { Budget, MAX_RENDER_BYTES } from './limits.ts';

export type Files = Map<string, Buffer | string>;

export interface Run {
  program: string;
  args: string[];
  /** All that the scratch folder holds. There are no links in it. */
  files: Files;
  /** Where in it the program starts. */
  cwd?: string;
  env?: Record<string, string>;
  /** The application's folder, for errors. */
  folder: string;
  /** The files may hold a secret, so they are gone before the run ends. */
  confidential: boolean;
}

/** The files that were written to `OUTPUT`, with what was printed; or else what the program said was wrong. */
export type Result = { output: Buffer[] } | { complaint: string };

export const OUTPUT = 'output';

const SCRATCH = 'davit-renderer-';
const ABANDONED_AFTER = 5 * MINUTE;
const TIMEOUT = 30 * SECOND;
const MAX_MEMORY_KIB = 2 ** 20;
const MAX_COMPLAINT_BYTES = 2 ** 18;
/** All that it prints goes to files, which can grow only just past the limit of a render. */
const SCRIPT = [
  `ulimit -c 0; ulimit -d ${MAX_MEMORY_KIB}; ulimit -f ${MAX_RENDER_BYTES / 512 + 1}`,
  `exec "$@" >"$TMPDIR/${OUTPUT}/printed" 2>"$TMPDIR/complaint"`,
].join('; ');
const OUT_OF_MEMORY = /^(fatal error: .*(out of|allocate) memory|.*std::bad_alloc|FATAL ERROR: a memory allocation)/m;

const slots = pLimit(Math.min(Math.max(availableParallelism(), 2), 8));
/** Finding a program on PATH runs it, for its version. */
const installed = new Map<string, Promise<string | undefined>>();
let swept: Promise<void> | undefined;

/** Offline, the usual version stands in for a pinned one that is not installed. */
export async function programFor(
  name: Renderer,
  version: string | undefined,
  { offline, tool = resolveTool }: Surroundings,
): Promise<string> {
  if (!offline) return tool(name, version);
  const key = `${name} ${version}`;
  if (!installed.has(key))
    installed.set(
      key,
      findTool(name, version).then((pinned) => pinned ?? findTool(name)),
    );
  const found = await installed.get(key);
  if (!found) throw new NeedsNetwork(`${name} is not installed`);
  return found;
}

/** Runs a renderer in a folder of its own, with no environment to speak of and no other program to find. */
export function run(what: Run): Promise<Result> {
  return slots(async () => {
    swept ??= sweep();
    const scratch = mkdtempSync(join(realpathSync(tmpdir()), SCRATCH));
    try {
      write(scratch, what);
      return await runIn(scratch, what);
    } finally {
      const removing = remove(scratch);
      if (what.confidential) await Promise.all([removing, swept]);
    }
  });
}

async function runIn(scratch: string, { program, args, cwd = '', env: own, folder }: Run): Promise<Result> {
  const nowhere = join(scratch, 'home');
  // A short run is a third quicker if Go collects garbage only once there is much of it.
  const env = { HOME: nowhere, PATH: nowhere, TMPDIR: scratch, TZ: 'UTC', GOGC: 'off', GOMEMLIMIT: '256MiB', ...own };
  const options = { cwd: join(scratch, cwd), env, timeoutMs: TIMEOUT };
  const { code } = await exec('/bin/sh', ['-c', SCRIPT, 'sh', program, ...args], options).catch((error) => {
    throw new Unavailable(`${folder || '.'}: ${error.message.replace('/bin/sh', basename(program))}`);
  });
  if (statSync(join(scratch, OUTPUT, 'printed')).size > MAX_RENDER_BYTES)
    return { complaint: `it prints more than ${MAX_RENDER_BYTES / 2 ** 20} MiB` };
  if (code === 0) return { output: read(join(scratch, OUTPUT), new Budget(folder)) };
  const complaint = String(readFileSync(join(scratch, 'complaint')).subarray(-MAX_COMPLAINT_BYTES));
  if (OUT_OF_MEMORY.test(complaint)) return { complaint: 'rendering takes more than 1 GiB of memory' };
  if (code === null) throw new Unavailable(`${folder || '.'}: ${basename(program)} was killed`);
  return { complaint: complaint.replaceAll(`${scratch}/`, '') };
}

function write(scratch: string, { files, cwd = '', folder }: Run): void {
  try {
    for (const each of new Set([OUTPUT, cwd, ...[...files.keys()].map(dirname)]))
      mkdirSync(join(scratch, each), { recursive: true });
    for (const [path, content] of files) writeFileSync(join(scratch, path), content);
  } catch (error) {
    const problem = `the files cannot be laid out for rendering (${codeOf(error)})`;
    throw codeOf(error) === 'ENOSPC' ? new Unavailable(problem) : new InvalidInput(problem, { file: folder || '.' });
  }
}

function read(output: string, budget: Budget): Buffer[] {
  return (readdirSync(output, { recursive: true }) as string[]).sort().flatMap((name) => {
    const stats = statSync(join(output, name));
    if (!stats.isFile()) return [];
    budget.spendBytes(stats.size);
    return [readFileSync(join(output, name))];
  });
}

/** Removes what a process that was killed in mid-render has left. */
async function sweep(): Promise<void> {
  for (const name of await readdir(tmpdir()).catch(() => [])) {
    const stats = name.startsWith(SCRATCH) && (await stat(join(tmpdir(), name)).catch(() => undefined));
    if (stats && Date.now() - stats.mtimeMs > ABANDONED_AFTER) await remove(join(tmpdir(), name));
  }
}

/** What cannot be removed now is left to a later sweep. */
function remove(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true }).catch(() => {});
}
