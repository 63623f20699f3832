import { randomUUID } from 'node:crypto';
import { mkdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { codeOf } from '../base/errors.ts';
import { namesIn, readIfPresent } from '../base/files.ts';
import type { Bucket, Stored } from './bucket.ts';

const SEGMENT = /^(?!\.\.?$)[\w.-]+$/;

/**
 * A bucket in a folder that only its owner can read. A put survives the death of the process at any point; like
 * the embedded table beside it, it does not wait for the disk, unless told to `flush`.
 */
export function fileBucket(dir: string, { flush = false } = {}): Bucket {
  return {
    get: async (key) => readIfPresent(pathOf(dir, key)),

    async put(key, value) {
      const path = pathOf(dir, key);
      // Not write-file-atomic, which adds a realpath, a stat and a chmod to every put, and does not retry a short write.
      const draft = `${path}${randomUUID()}`;
      try {
        await writePrivate(draft, value, flush);
        await rename(draft, path);
      } catch (error) {
        await rm(draft, { force: true });
        throw error;
      }
    },

    async list(folder, after, limit) {
      const found: Stored[] = [];
      for await (const key of keysUnder(dir, `${folder}/`, after ?? '')) {
        if (found.push({ key, size: (await stat(pathOf(dir, key))).size }) === limit) break;
      }
      return found;
    },
  };
}

/** In order, and without opening the folders that lie wholly before `after`. */
async function* keysUnder(dir: string, prefix: string, after: string): AsyncGenerator<string> {
  const names = await namesIn(join(dir, escaped(prefix)));
  // A name with `@` before its end is the draft of a put.
  const keys = names
    .filter((name) => !/@./.test(name))
    .map((name) => prefix + (name.endsWith('@') ? unescaped(name) : `${unescaped(name)}/`));
  for (const key of keys.sort()) {
    if (key.endsWith('/') && (key > after || after.startsWith(key))) yield* keysUnder(dir, key, after);
    else if (key > after) yield key;
  }
}

export async function keysIn(dir: string): Promise<string[]> {
  const keys: string[] = [];
  for await (const key of keysUnder(dir, '', '')) keys.push(key);
  return keys;
}

const escaped = (key: string): string => key.replace(/[A-Z]/g, '+$&');
const unescaped = (path: string): string => path.replace(/\+|@$/g, '');

/** The `@` lets `a` and `a/b` both be keys, and the `+` keeps `A` and `a` apart on a disk that ignores case. */
function pathOf(dir: string, key: string): string {
  if (!key.split('/').every((segment) => SEGMENT.test(segment))) {
    throw new Error(`${JSON.stringify(key)} is not a bucket key`);
  }
  return join(dir, `${escaped(key)}@`);
}

async function writePrivate(path: string, value: Buffer, flush: boolean): Promise<void> {
  const write = () => writeFile(path, value, { mode: 0o600, flush });
  try {
    await write();
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await write();
  }
}
