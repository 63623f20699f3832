import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { MINUTE } from '../base/clock.ts';
import { fingerprint } from '../base/digest.ts';
import { exec, inherited } from '../base/exec.ts';
import type { Tree } from '../model/tree.ts';
import { byName, type Child, type Directory, FileTree } from './file-tree.ts';

/**
 * A working folder, less `.git` and what git ignores. Each directory is listed once, so later edits may go unseen.
 * It is for the CLI, and so may block: a small file is read in less time than handing it to another thread takes.
 */
export function folderTree(root: string): Tree {
  const id = randomUUID();
  return new FileTree(new Folder(root, id), id);
}

class Folder implements Directory {
  private listing: Promise<Map<string, Child>> | undefined;
  private readonly folders = new Map<string, Folder>();

  /** `ignored` is undefined at the root and in a nested work tree, where git has yet to be asked. */
  constructor(
    private readonly path: string,
    private readonly id: string,
    private ignored?: Set<string> | undefined,
  ) {}

  children(): Promise<Map<string, Child>> {
    this.listing ??= this.list();
    return this.listing;
  }

  async open({ name, type, id }: Child): Promise<Folder> {
    const ignored = type === 'submodule' ? undefined : this.ignored;
    const folder = this.folders.get(name) ?? new Folder(join(this.path, name), id, ignored);
    this.folders.set(name, folder);
    return folder;
  }

  async read({ name, type }: Child, maxBytes: number): Promise<Buffer | undefined> {
    const path = join(this.path, name);
    if (type === 'link') return readlinkSync(path, 'buffer');
    return statSync(path).size > maxBytes ? undefined : readFileSync(path);
  }

  private async list(): Promise<Map<string, Child>> {
    const entries = readdirSync(this.path, { withFileTypes: true });
    this.ignored ??= await ignoredBelow(this.path);
    const children: Child[] = [];
    for (const entry of entries) {
      const { name } = entry;
      const path = join(this.path, name);
      if (name === '.git' || this.ignored.has(path)) continue;
      // An id stands for one path in one snapshot, which keeps the contract without reading every file.
      const id = fingerprint([this.id, name]);
      if (entry.isSymbolicLink()) children.push({ name, id, type: 'link' });
      if (entry.isFile()) children.push({ name, id, type: 'file' });
      if (entry.isDirectory())
        children.push({ name, id, type: existsSync(join(path, '.git')) ? 'submodule' : 'directory' });
    }
    return byName(children);
  }
}

/** Empty outside a work tree, where git fails and prints nothing. */
async function ignoredBelow(folder: string): Promise<Set<string>> {
  const args = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
  const env = inherited(['PATH', 'HOME', 'XDG_CONFIG_HOME']);
  // The folder's own configuration could name any program as the file monitor.
  const { stdout } = await exec('git', ['-c', 'core.fsmonitor=', ...args], { cwd: folder, env, timeoutMs: MINUTE });
  return new Set(
    String(stdout)
      .split('\0')
      .map((path) => join(folder, path.replace(/\/$/, ''))),
  );
}
