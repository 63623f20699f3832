import type { Application } from '../../model/application.ts';
import type { Candidate } from './examine.ts';
import { rhythmOf } from './rhythm.ts';
import type { DocumentEntry, RosterEntry, Sighting } from './roster.ts';

/** A candidate that has its id, and has been rendered if it could be. */
export interface Examined {
  entry: RosterEntry;
  before: RosterEntry | undefined;
  candidate: Candidate;
  known: Application | undefined;
}

export function sightingOf({ file, definition, grant, document, reading }: Candidate): Sighting {
  const listed = document?.listed;
  const plural = listed?.plural && {
    document: listed.plural.document,
    instance: listed.plural.instance,
    reads: reading?.reads() ?? [],
  };
  return {
    file,
    name: definition?.name ?? listed?.name,
    target: grant?.target ?? listed?.plural?.target,
    succeeds: listed?.plural?.succeeds,
    document: listed && { key: listed.key, namespace: listed.namespace, likeness: listed.likeness, plural },
  };
}

/** What the roster is to remember of a candidate. */
export async function entryOf(
  id: string,
  candidate: Candidate,
  before: RosterEntry | undefined,
  now: number,
): Promise<RosterEntry> {
  const { file, name = before?.name, target = before?.target, document: seen } = sightingOf(candidate);
  // A fault must not give an application its document's name, which may be another's.
  const keepsName = !candidate.definition && before && before.document?.key === seen?.key;
  const document = documentEntryOf(candidate, target, before?.document);
  return {
    id,
    file,
    name: (keepsName && before.name) || name,
    target,
    access: candidate.document?.listed.plural?.access ?? (candidate.problem ? before?.access : undefined),
    watchers: candidate.definition ? candidate.definition.watchers : before?.watchers,
    summary: candidate.definition && {
      labels: candidate.definition.labels,
      depends: !!candidate.desired?.waits?.dependencies?.length,
    },
    revision:
      candidate.definition?.waved && !candidate.problem && !candidate.awaiting
        ? candidate.desired?.revision.digest
        : undefined,
    inputs: candidate.inputs(),
    pins: candidate.reused ? before?.pins : await candidate.pins(),
    waiting: candidate.transient || undefined,
    rhythm: rhythmOf(candidate.definition?.period, before?.rhythm, now),
    document: document && { ...document, plural: seen?.plural ?? before?.document?.plural },
  };
}

function documentEntryOf(
  { document, definition, problem }: Candidate,
  target: string | undefined,
  before: DocumentEntry | undefined,
): DocumentEntry | undefined {
  if (!document) return undefined;
  const { listed, discovery } = document;
  // A document that cannot be read may have been meant to say that its objects stay, so its removal deletes nothing.
  const unread =
    before?.removal === 'forget' || (listed.plural && before?.digest === listed.digest) ? before?.removal : undefined;
  return {
    key: listed.key,
    namespace: listed.namespace,
    digest: listed.digest,
    likeness: listed.likeness ?? before?.likeness,
    stamp: discovery.stampOf(listed, target, !!problem),
    origin: discovery.origin,
    removal: definition ? definition.removal : unread,
    faulty: problem ? true : undefined,
  };
}
