import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { createGzip } from 'node:zlib';
import { pack } from 'tar-stream';
import { DAY, MINUTE, SECOND } from '../../base/clock.ts';
import { InvalidInput, isForeseen, Unavailable, Unpublished } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import type { Kind } from '../../model/kind.ts';
import type { FetchedSuite, SuiteSource, TestSuite } from '../../model/test-suite.ts';
import type { Tree } from '../../model/tree.ts';
import { type FetchingServices, remoteOf } from '../observers/fetching.ts';

/** The archive goes into one Secret. */
const MAX_ARCHIVE_BYTES = 2 ** 20;
const MAX_BYTES = 16 * 2 ** 20;
const MAX_FILES = 2000;
/** How long it waits for a git host that does not answer. */
const PATIENCE = 5 * MINUTE;
const RETRY_AFTER = 10 * SECOND;

/** Fetches a suite once, and keeps the answer for longer than a check waits. */
export function suiteKind(services: FetchingServices): Kind<TestSuite> {
  return {
    async reconcile(turn) {
      const { spec, status } = turn.resource;
      const now = services.clock.now();
      status.askedAt ??= now;
      const keptUntil = status.askedAt + DAY;
      if (now >= keptUntil) return { status, erased: true };
      if (status.fetched || status.fault) return { status, wakeAt: keptUntil };
      await turn.checkpoint();
      try {
        status.fetched = await fetchSuite(services, turn.resource);
      } catch (error) {
        if (!isForeseen(error)) throw error;
        const mayPass = error instanceof Unavailable && !(error instanceof Unpublished);
        if (mayPass && now < status.askedAt + PATIENCE) return { status, wakeAt: now + RETRY_AFTER };
        status.fault = clip(error.message);
      }
      // The sentinel must find the answer when it wakes.
      await turn.checkpoint();
      return { status, wake: [spec.sentinel], wakeAt: keptUntil };
    },
  };
}

async function fetchSuite(services: FetchingServices, { owner, spec: { source } }: TestSuite): Promise<FetchedSuite> {
  const { blobs, references } = services;
  const sources = services.sourcesFor(await remoteOf(services, owner));
  const { url, ref, login } = source;
  const values: Record<string, string> = login ? JSON.parse(await references.secrets.read(login)) : {};
  const data = new Map(Object.entries(values).map(([key, value]) => [key, Buffer.from(value)]));
  const git = { url, ref, secret: login && 'of this login' };
  const { id, content } = await sources.tree({ git }, async () => ({ data }));
  return { commit: id, archive: await blobs.put((await archiveOf(content, source)).toString('base64')) };
}

/** A tree does not say which files are programs, so all may be run. */
export async function archiveOf(tree: Tree, source: Pick<SuiteSource, 'folder' | 'files'>): Promise<Buffer> {
  const tooLarge = (limit: string) => new InvalidInput(`its folder may have at most ${limit}`);
  const paths = await pathsIn(tree, source);
  if (paths.size > MAX_FILES) throw tooLarge(`${MAX_FILES} files`);
  const tar = pack();
  let bytes = 0;
  for (const [name, path] of paths) {
    const { entry } = await tree.resolve(path);
    if (entry?.type !== 'file') throw new InvalidInput(`${path} is no file, nor a link to one`);
    const content = await tree.read(entry, MAX_BYTES);
    bytes += content.length;
    if (bytes > MAX_BYTES) throw tooLarge(`${MAX_BYTES / 2 ** 20} MiB`);
    tar.entry({ name, mode: 0o755, mtime: new Date(0) }, content);
  }
  tar.finalize();
  const archive = await buffer(tar.pipe(createGzip()));
  if (archive.length > MAX_ARCHIVE_BYTES) throw tooLarge(`${MAX_ARCHIVE_BYTES / 2 ** 20} MiB when it is compressed`);
  return archive;
}

/** By their names in the archive. One of `files` from outside the folder is put at its top. */
async function pathsIn(tree: Tree, { folder, files }: Pick<SuiteSource, 'folder' | 'files'>) {
  const { entry: root } = await tree.resolve(folder);
  if (root?.type !== 'directory') throw new InvalidInput(`there is no folder ${folder}`);
  const entries = await tree.walk(root);
  const submodules = await Promise.all(entries.flatMap((each) => (each.type === 'directory' ? tree.walk(each) : [])));
  const within = [...entries, ...submodules.flat()].flatMap(({ type, path }) => (type === 'directory' ? [] : path));
  const nameOf = (path: string): string => {
    const relative = posix.relative(`/${root.path}`, `/${path}`);
    return relative.startsWith('../') ? posix.basename(path) : relative;
  };
  return new Map([...within, ...files].map((path) => [nameOf(path), path]));
}
