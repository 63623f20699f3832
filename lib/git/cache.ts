import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { Unavailable } from '../base/errors.ts';
import { runGit } from './environment.ts';
import { Unexplained } from './failure.ts';
import type { GitObject, ObjectReader } from './object-reader.ts';
import type { Source, Transport } from './transport.ts';

/** What the caches of one `Git` share. */
export interface CacheHost {
  transport: Transport;
  reader(dir: string): ObjectReader;
  closeReader(dir: string): Promise<void>;
  /** Runs the jobs of one folder in turn, and of all folders a few at a time. */
  exclusively<T>(dir: string, job: () => Promise<T>): Promise<T>;
}

/** Puts objects into a repository. */
type Bring = (dir: string) => Promise<unknown>;

const HEAD = 'refs/davit/head';
const PINNED = 'refs/davit/pinned';
/** Each fetch that brings something adds a pack. */
const MAX_PACKS = 50;
const MAX_GROWTH = 32 * 2 ** 20;

export function remove(dir: string): Promise<void> {
  return rm(dir, { recursive: true, force: true });
}

function packFiles(dir: string): string[] {
  const packs = join(dir, 'objects/pack');
  return existsSync(packs) ? readdirSync(packs).map((name) => join(packs, name)) : [];
}

/** With those that a killed fetch left half written. */
function isPack(file: string): boolean {
  return file.endsWith('.pack') || basename(file).startsWith('tmp_');
}

export function packSizes(dir: string): number[] {
  return packFiles(dir)
    .filter(isPack)
    .map((file) => statSync(file, { throwIfNoEntry: false })?.size ?? 0);
}

/** The commits whose parents were not fetched. */
export function edgesOf(dir: string): Set<string> {
  const shallow = join(dir, 'shallow');
  return new Set(existsSync(shallow) ? readFileSync(shallow, 'latin1').match(/.+/g) : []);
}

/** A bare, shallow repository that holds some commits of one source. Whatever is lost from it is fetched again. */
export class Cache {
  private restoring: Promise<GitObject> | undefined;

  constructor(
    readonly dir: string,
    readonly source: Source,
    protected readonly host: CacheHost,
  ) {}

  /** Returns the id of the branch's head, which is fetched unless it is the one that was fetched last. */
  fetchHead(): Promise<string> {
    return this.host.exclusively(this.dir, async () => {
      const branch = `refs/heads/${this.source.branch}`;
      const [id, held] = await Promise.all([
        this.host.transport.lookUp(this.source, branch),
        existsSync(this.dir) ? this.peek(HEAD, 0) : undefined,
      ]);
      if (id && id === held?.id) return id;
      await this.compact();
      const bring: Bring = (dir) => this.host.transport.fetch(dir, this.source, id ?? branch, HEAD);
      return (await this.fetch(bring, HEAD, 0)).id;
    });
  }

  /** Undefined if the object is not here. */
  peek(name: string, maxBytes: number): Promise<GitObject | undefined> {
    return this.host.reader(this.dir).read(name, maxBytes);
  }

  /** An object that belongs to a commit. If it is not here, that commit is fetched. */
  async read(id: string, maxBytes: number, commitId: string): Promise<GitObject> {
    for (;;) {
      const object = await this.peek(id, maxBytes);
      if (object) return object;
      // Reads that miss together share one fetch, and its failure.
      if (!this.restoring) break;
      await this.restoring;
    }
    const restore = async () => {
      await this.compact();
      return (await this.peek(id, maxBytes)) ?? this.fetch((dir) => this.restore(dir, commitId), id, maxBytes);
    };
    this.restoring = this.host.exclusively(this.dir, restore).finally(() => {
      this.restoring = undefined;
    });
    return this.restoring;
  }

  protected restore(dir: string, commitId: string): Promise<unknown> {
    return this.host.transport.fetch(dir, this.source, commitId, PINNED);
  }

  /** Fetches and reads `wanted`, from a new repository if the present one stands in the way. */
  protected async fetch(bring: Bring, wanted: string, maxBytes: number): Promise<GitObject> {
    if (existsSync(this.dir)) {
      try {
        await bring(this.dir);
        const object = await this.peek(wanted, maxBytes);
        if (object) return object;
      } catch (error) {
        if (!(error instanceof Unexplained)) throw error;
      }
    }
    await this.rebuild(bring);
    const object = await this.peek(wanted, maxBytes);
    if (!object) throw new Unavailable(`${this.source.url} sent a commit that lacks ${wanted}`);
    return object;
  }

  /** The old repository stays until the new one is whole, in case the fault was the remote's after all. */
  private async rebuild(bring: Bring): Promise<void> {
    const fresh = `${this.dir}.new`;
    try {
      await remove(fresh);
      await mkdir(join(fresh, 'objects'), { recursive: true, mode: 0o700 });
      await mkdir(join(fresh, 'refs'));
      await writeFile(join(fresh, 'HEAD'), `ref: ${HEAD}\n`);
      await writeFile(join(fresh, 'config'), '[core]\nrepositoryformatversion = 0\nbare = true\n');
      await bring(fresh);
      await remove(this.dir);
      await rename(fresh, this.dir);
      await this.host.closeReader(this.dir);
    } finally {
      await remove(fresh);
    }
  }

  /** Drops all but the last commits fetched. It comes before a fetch, so the commit to compare with survives. */
  protected async compact(): Promise<void> {
    const sizes = packSizes(this.dir);
    const total = sizes.reduce((sum, size) => sum + size, 0);
    if (sizes.length < MAX_PACKS && total < 2 * Math.max(0, ...sizes) + MAX_GROWTH) return;
    // git keeps every object of a pack that has this mark, which a fetch gives it (see transport.ts).
    for (const mark of packFiles(this.dir).filter((file) => file.endsWith('.promisor'))) await rm(mark);
    // Only merges make loose objects.
    for (const name of readdirSync(join(this.dir, 'objects')))
      if (name.length === 2) await remove(join(this.dir, 'objects', name));
    const { code } = await runGit(this.dir, ['repack', '-adnq', '--no-write-bitmap-index', '--window=0']);
    const [pack, ...others] = packFiles(this.dir).filter(isPack);
    if (code === 0 && pack && others.length === 0) await writeFile(pack.replace(/\.pack$/, '.promisor'), '');
    else await remove(this.dir);
    await this.host.closeReader(this.dir);
  }
}
