import { groupBy } from '../../base/collections.ts';
import { InvalidInput } from '../../base/errors.ts';
import { type Filed, filedIn } from '../../dialects/filed.ts';
import { DOCUMENT_FILE } from '../../dialects/resource-files.ts';
import { type Authors, NO_AUTHORS, together, unknownAuthors } from '../../model/authors.ts';
import { type ChangedFile, type Contribution, type Span, TOO_LONG } from '../../model/history.ts';
import { ancestryOf } from '../../model/patterns.ts';

/** The part of a source that something is made of. */
export interface Reach {
  /** Files and folders. */
  paths: string[];
  /** Where there are files that it shares with others, and which of their documents count. */
  documents?: { paths: string[]; counts(document: Filed): boolean } | undefined;
}

interface Edit {
  contribution: Contribution;
  file: ChangedFile;
}

/** All the applications of one push ask about the same span. */
const editsBySpan = new WeakMap<Span, Map<string, Edit[]>>();
const documentsByFile = new WeakMap<ChangedFile, Promise<Filed[] | undefined>>();

/** Who has changed, in a span of history, what lies within reach. */
export async function contributorsTo({ paths, documents }: Reach, span: Span): Promise<Authors> {
  const found: Authors[] = span.gap ? [unknownAuthors(span.gap)] : [];
  for (const { contribution, file } of editsAt(span, paths)) {
    found.push(makersOf(contribution));
    if (!contribution.edge) found.push(await withinSubmodule(paths, file));
  }
  for (const { contribution, file } of editsAt(span, documents?.paths ?? [])) {
    if (!DOCUMENT_FILE.test(file.path)) continue;
    const changed = await documentsChangedIn(file);
    if (!changed || changed.some((each) => documents?.counts(each))) found.push(makersOf(contribution));
  }
  return together(found);
}

function makersOf({ authors, edge }: Contribution): Authors {
  return edge ? unknownAuthors(TOO_LONG) : { authors };
}

/** Those in the paths, and those that replace a folder above one, as a link or a submodule does. */
function editsAt(span: Span, paths: string[]): Edit[] {
  const byFolder = editsBySpan.get(span) ?? indexOf(span);
  editsBySpan.set(span, byFolder);
  const within = paths.flatMap((path) => byFolder.get(`${path}/`) ?? []);
  const above = paths.flatMap(ancestryOf).flatMap((path) => byFolder.get(path) ?? []);
  return [...new Set([...within, ...above])];
}

/** Each edit is under its own path, and under each folder above it with a final slash. */
function indexOf({ contributions }: Span): Map<string, Edit[]> {
  const places = contributions.flatMap((contribution) =>
    contribution.files.flatMap((file) => {
      const edit = { contribution, file };
      const folders = ancestryOf(file.path).slice(0, -1);
      return [file.path, ...folders.map((folder) => `${folder}/`)].map((place) => ({ place, edit }));
    }),
  );
  const grouped = groupBy(places, ({ place }) => place);
  return new Map(Array.from(grouped, ([place, all]) => [place, all.map(({ edit }) => edit)]));
}

async function withinSubmodule(paths: string[], { path, inside }: ChangedFile): Promise<Authors> {
  if (!inside) return NO_AUTHORS;
  const below = paths.flatMap((each) => (each.startsWith(`${path}/`) ? each.slice(path.length + 1) : []));
  return contributorsTo({ paths: below.length > 0 ? below : [''] }, await inside());
}

/** Undefined if a side cannot be parsed, and so may hold anything. */
function documentsChangedIn(file: ChangedFile): Promise<Filed[] | undefined> {
  const compare = async (): Promise<Filed[] | undefined> => {
    try {
      const [one = [], other = []] = (await file.texts()).map((text) => filedIn(text, file.path));
      return [...missingFrom(one, other), ...missingFrom(other, one)];
    } catch (error) {
      if (error instanceof InvalidInput) return undefined;
      throw error;
    }
  };
  const changed = documentsByFile.get(file) ?? compare();
  documentsByFile.set(file, changed);
  return changed;
}

function missingFrom(side: Filed[], documents: Filed[]): Filed[] {
  const digests = new Set(side.map(({ digest }) => digest));
  return documents.filter(({ digest }) => !digests.has(digest));
}
