import { fingerprint } from '../base/digest.ts';
import { isAudited } from '../model/audit.ts';
import type { JournalLine, Position } from '../model/kind.ts';
import { type JournalEvent, type Listing, type OutboxEntry, type Resource, sortable } from '../model/resource.ts';
import type { ResourceStore } from '../store/resources.ts';

export type { Position };

const PREFIX = 'journal/';

/** With the audited events, these tell a list of applications which of its rows to read again. */
const CHANGE_OF_STATE = /^(APPLICATION_.*|DEPLOYMENT_(HELD|WAIT_APPROVAL))$/;

/** They go into a key of the index, which may have 1,024 bytes. */
const MAX_TAGS = 100;

export function isJournalKey(key: string): boolean {
  return key.startsWith(PREFIX);
}

/** The outbox entry for the events of one write, if it has any. */
export function journalEntries(version: number, events: JournalEvent[]): OutboxEntry[] {
  return events.length > 0 ? [{ key: PREFIX + sortable(version), value: events, listing: listingOf(events) }] : [];
}

function listingOf(events: JournalEvent[]): Listing | undefined {
  const audited = events.filter(isAudited);
  const last = audited.at(-1) ?? events.findLast(({ type }) => CHANGE_OF_STATE.test(type));
  if (!last) return undefined;
  if (audited.length === 0) return { timeline: 'Changes', at: last.at };
  const mentioned = audited.flatMap(({ type, actor, person, tokenId }) => [type, actor, person ?? [], tokenId ?? []]);
  const tags = [...new Set(mentioned.flat().map(tagOf))];
  return { timeline: 'Audit', at: last.at, facts: tags.length > MAX_TAGS ? '' : tags.join(' ') };
}

function tagOf(mention: string): string {
  return fingerprint(mention.toLowerCase(), 6);
}

/** Tells by its facts whether a write in the audit log may have all of some types and actors. One with no facts may. */
export function mayMention(mentions: string[]): (facts: string) => boolean {
  const tags = mentions.map(tagOf);
  return (facts) => !facts || tags.every((tag) => facts.includes(tag));
}

/** The events in an outbox entry, which has none if it is another kind of record. */
export function linesOf({ key, value }: OutboxEntry): JournalLine[] {
  if (!isJournalKey(key)) return [];
  const version = Number(key.slice(PREFIX.length));
  return (value as JournalEvent[]).map((event, index) => ({ event, position: [version, index] }));
}

export function isAfter([version, index]: Position, other: Position): boolean {
  return version > other[0] || (version === other[0] && index > other[1]);
}

/** A resource's events after a position, oldest first, up to a version that the resource has reached. */
export async function* readJournal(
  store: ResourceStore,
  resource: Resource,
  [version, index]: Position,
  lastVersion = resource.version,
): AsyncGenerator<JournalLine> {
  if (version > lastVersion) return;
  const between: [string, string] = [PREFIX + sortable(version), PREFIX + sortable(lastVersion)];
  for await (const entry of store.records(resource, between)) {
    yield* linesOf(entry).filter(({ position }) => isAfter(position, [version, index]));
  }
}
