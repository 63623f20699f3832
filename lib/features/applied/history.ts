import type { Shelf, ShelfEdit } from '../../model/applied.ts';
import { type History, TOO_LONG } from '../../model/history.ts';
import type { Blobs } from '../../store/blobs.ts';

/** A pass reads an edit within seconds, so only the newest have to be remembered. */
const MAX_FILES_REMEMBERED = 2000;

/** Adds to `after` how it came of `before`, whose blob is `parent`. */
export function noteEdit(before: Shelf, after: Shelf, parent: string | undefined, authors: string[]): void {
  const changed: ShelfEdit['changed'] = {};
  for (const file of Object.keys({ ...before.files, ...after.files })) {
    const [was, is] = [before.files[file], after.files[file]];
    if (was !== is) changed[file] = [was ?? [], is ?? []].flat();
  }
  const edits = [...(before.edits ?? []), { parent, authors, changed }];
  let files = 0;
  const lastDropped = edits.findLastIndex((edit) => {
    files += Object.keys(edit.changed).length;
    return files > MAX_FILES_REMEMBERED;
  });
  after.edits = edits.slice(lastDropped + 1);
}

/** A shelf's edits as the history of a repository, in which the start of each shelf's digest is a commit's id. */
export function historyOf(blobs: Blobs, id: string, { files, edits = [] }: Shelf): History {
  return async (from) => {
    if (from === id) return { contributions: [] };
    const first = edits.findLastIndex(({ parent }) => from && parent?.startsWith(from));
    const read = edits.slice(Math.max(first, 0));
    const fileOf = (path: string, refs: string[]) => ({
      path,
      texts: () => Promise.all(refs.map((ref) => blobs.get<string>(ref))),
    });
    const contributions = read.map(({ authors, changed }) => ({
      authors,
      files: Object.entries(changed).map(([path, refs]) => fileOf(path, refs)),
    }));
    if (from) return { contributions, gap: first < 0 ? TOO_LONG : undefined };

    // A file that none of the edits added is older than they are.
    const added = new Set(
      read.flatMap(({ changed }) => Object.keys(changed).filter((path) => changed[path]?.length === 1)),
    );
    const older = Object.entries(files).flatMap(([path, ref]) => (added.has(path) ? [] : fileOf(path, [ref])));
    return { contributions: [...contributions, { authors: [], files: older, edge: true }] };
  };
}
