/** The people whose change something carries. */
export interface Authors {
  /** Names and emails. */
  authors: string[];
  /** Why there may be others. */
  unknownAuthors?: string | undefined;
}

/** Who has changed something, round by round. A later round has a greater number. */
export interface Credits {
  round: number;
  /** Each name or email with the last round in which it changed something, oldest first. */
  names: [name: string, round: number][];
  /** The last round whose authors are not all known. */
  unknown?: { round: number; why: string } | undefined;
}

/** They are kept in an item. */
const MAX_NAMES = 200;
const MAX_NAME_LENGTH = 254;

export const NO_AUTHORS: Authors = { authors: [] };

const UNREAD = 'Davit has not read their history since forbidSelf was set';

export function unknownAuthors(why: string): Authors {
  return { authors: [], unknownAuthors: why };
}

export function together(all: Authors[]): Authors {
  return {
    authors: [...new Set(all.flatMap(({ authors }) => authors))],
    unknownAuthors: all.find((each) => each.unknownAuthors)?.unknownAuthors,
  };
}

/** Adds a round, which is numbered `atLeast` if that is later than the last. What no longer fits counts as unknown. */
export function credited(before: Credits | undefined, added: Authors, atLeast: number): Credits {
  const round = Math.max(atLeast, (before?.round ?? 0) + 1);
  const fresh = new Set(added.authors.filter(Boolean).map((name) => name.slice(0, MAX_NAME_LENGTH)));
  const names: Credits['names'] = [
    ...(before?.names ?? []).filter(([name]) => !fresh.has(name)),
    ...Array.from(fresh, (name): [string, number] => [name, round]),
  ];
  const [, dropped] = names.at(-MAX_NAMES - 1) ?? [];
  let unknown = added.unknownAuthors ? { round, why: added.unknownAuthors } : before?.unknown;
  if (dropped !== undefined && dropped > (unknown?.round ?? -1))
    unknown = { round: dropped, why: `it has over ${MAX_NAMES} authors' names and emails` };
  return { round, names: names.slice(-MAX_NAMES), unknown };
}

/** Those of the rounds after one. */
export function authorsSince(credits: Credits | undefined, since = 0): Authors {
  if (!credits) return unknownAuthors(UNREAD);
  const { names, unknown } = credits;
  return {
    authors: names.flatMap(([name, round]) => (round > since ? name : [])),
    unknownAuthors: unknown && unknown.round > since ? unknown.why : undefined,
  };
}

/** For when all that came after a round has been undone. */
export function undoneTo({ round, names, unknown }: Credits, last = 0): Credits {
  return {
    round,
    names: names.map(([name, at]) => [name, Math.min(at, last)]),
    unknown: unknown && { ...unknown, round: Math.min(unknown.round, last) },
  };
}
