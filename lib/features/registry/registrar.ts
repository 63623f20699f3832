import pMap from 'p-map';
import { some } from '../../base/collections.ts';
import { fingerprint } from '../../base/digest.ts';
import { Conflict } from '../../base/errors.ts';
import { toJson } from '../../base/json.ts';
import { DECLARED_KINDS } from '../../dialects/declaration.ts';
import type { Filed } from '../../dialects/filed.ts';
import { isKnownKind } from '../../dialects/plural/known.ts';
import type { Library } from '../../dialects/plural/library.ts';
import type { Turn } from '../../model/kind.ts';
import { ancestryOf } from '../../model/patterns.ts';
import {
  type DocumentRecord,
  type Notice,
  offersOf,
  ownerOf,
  placeOfUrl,
  REGISTRY,
  type Registry,
  type Shared,
} from '../../model/registry.ts';
import { type Emitter, isImplied } from '../../model/repository.ts';
import type { Attribution } from '../access/attribution.ts';
import { type RosterEntry, recordsOf } from '../delivery/roster.ts';
import type { Services } from '../services.ts';
import { declare, undeclare } from './declare.ts';
import { postNotice } from './notices.ts';
import { type Outcome, outcomesOf, recordKey } from './records.ts';
import type { ServerWorld } from './world.ts';

/** What a pass has learnt of a source's documents. */
export interface Shelved {
  /** Absent if it has none of Plural's, and no declaration. */
  library?: Library<ServerWorld> | undefined;
  /** Absent unless the source has a target with `forbidSelf`. */
  attribution?: Attribution | undefined;
  /** The paths that cannot be read. What they had stands. */
  unreadable: string[];
  roster: RosterEntry[];
  /** The applications that were left for the next pass. */
  deferred: Set<string>;
  /** The pass has a commit to deliver, and so asks the outside only about what has changed. */
  hurried: boolean;
  /** The source is gone, or is not the operator's, and so offers nothing. */
  retired: boolean;
}

/** Writes what a source's documents declare and share beside its applications, and the records that `davit get` shows. */
export class Registrar {
  private readonly owner: string;

  constructor(
    private readonly services: Services,
    private readonly turn: Turn<Emitter>,
  ) {
    this.owner = ownerOf(turn.resource);
  }

  /** Returns the faults of the documents that are no application. It makes no call for a source that has no documents. */
  async publish(shelved: Shelved): Promise<string | undefined> {
    const { blobs } = this.services;
    const { status } = this.turn.resource;
    const { library, roster, deferred, hurried, unreadable } = shelved;
    if (!library && !status.documents) return undefined;
    const before = await recordsOf(blobs, this.turn.resource);
    const earlier = new Map(before.map((record) => [recordKey(record), record]));
    const isStale = (record: DocumentRecord): boolean => {
      const last = earlier.get(recordKey(record));
      if (last?.digest !== record.digest) return false;
      return (hurried && !!last.outside) || !!last.applications?.some((id) => deferred.has(id));
    };
    const creditsOf = (document: Filed, record: DocumentRecord) =>
      shelved.attribution?.creditsOf(document, earlier.get(recordKey(record)));
    const outcomes = library ? await outcomesOf(library, roster, isStale, creditsOf) : [];
    for (const outcome of outcomes) {
      const last = earlier.get(recordKey(outcome.record));
      if (outcome.stale) outcome.record = last as DocumentRecord;
      else if (outcome.record.problem && !(shelved.retired && grantsAccess(last)))
        outcome.record.resource = last?.resource;
    }
    // A document that cannot be read may be one that seems to be gone, with a slip in its kind or its name.
    const unclear = new Set([
      ...unreadable,
      ...outcomes.flatMap(({ record }) => (record.problem && isUnclear(record) ? record.file : [])),
    ]);
    const present = new Set(outcomes.map(({ record }) => recordKey(record)));
    const obscured = before.filter(
      (record) =>
        !present.has(recordKey(record)) &&
        !isUnclear(record) &&
        ancestryOf(record.file).some((path) => unclear.has(path)),
    );
    outcomes.push(
      ...obscured
        .filter((record) => !(shelved.retired && grantsAccess(record)))
        .map((record) => ({ record: { ...record, obscured: true as const }, stale: true as const })),
    );

    await this.declareAll(outcomes, before);
    await this.announce(shelved, outcomes);
    const records = outcomes.map(({ record }) => record);
    status.documents = records.length > 0 ? await this.keep(records, status.documents) : undefined;
    const faults = records.flatMap(({ problem, applications }) =>
      problem && !applications ? problem.slice(0, 300) : [],
    );
    return faults.length > 0 ? `Refused: ${some(faults)}` : undefined;
  }

  private async declareAll(outcomes: Outcome[], before: DocumentRecord[]): Promise<void> {
    const { services, turn, owner } = this;
    const written = new Map(
      before.flatMap(({ resource }) => (resource ? [[ownerOf(resource), resource] as const] : [])),
    );
    const taken = new Set<string>();
    const rank = ({ wanted }: Outcome): number => Number(!!wanted && isImplied(wanted));
    const impliedLast = outcomes.toSorted((a, b) => rank(a) - rank(b));
    const due = impliedLast.filter(({ record, wanted }) => {
      if (!wanted) return false;
      const { kind, id } = wanted;
      if (taken.has(ownerOf(wanted))) {
        if (!isImplied(wanted)) record.problem = `${record.file}: ${kind} ${wanted.name} is declared twice`;
        return false;
      }
      taken.add(ownerOf(wanted));
      record.resource = { kind, id, written: written.get(ownerOf(wanted))?.written };
      return record.resource.written !== fingerprint(wanted);
    });
    for (const { record } of outcomes) if (record.resource) written.delete(ownerOf(record.resource));
    if (due.length + written.size === 0) return;

    // Noted first, so that a crash cannot leave a resource that no record leads to.
    const unsure = [...before, ...due.map(({ record }) => record)].map(({ resource, ...record }) => ({
      ...record,
      resource: resource && { ...resource, written: undefined },
    }));
    turn.resource.status.documents = await services.blobs.put(unsure);
    await turn.checkpoint();
    const write = async ({ record, wanted }: Outcome): Promise<void> => {
      if (!wanted || !record.resource) return;
      try {
        await declare(services, wanted, owner, owner);
        record.resource.written = fingerprint(wanted);
      } catch (error) {
        if (!(error instanceof Conflict)) throw error;
        // What is implied has been declared in full, so no later pass needs to try again.
        if (isImplied(wanted)) record.resource.written = fingerprint(wanted);
        else Object.assign(record, { problem: `${record.file}: ${error.message}`, resource: undefined });
      }
    };
    // A repository starts work at once, and needs the others in place.
    for (const last of [false, true])
      await pMap(
        due.filter(({ wanted }) => (wanted?.kind === 'Repository') === last),
        write,
        { concurrency: 25 },
      );
    const ignoreOthers = (error: unknown) => (error instanceof Conflict ? undefined : Promise.reject(error));
    await pMap(written.values(), (ref) => undeclare(services, ref, owner, owner).catch(ignoreOthers), {
      concurrency: 25,
    });
  }

  private async announce({ library, roster, retired }: Shelved, outcomes: Outcome[]): Promise<void> {
    const { services, owner } = this;
    const { blobs, store, edits } = services;
    const { resource } = this.turn;
    const registry = library ? library.world.registry : await store.get<Registry>(REGISTRY);
    const last = registry?.posts?.[owner] as Notice | undefined;
    const offered = last?.shared ? await blobs.get<Shared[]>(last.shared) : [];

    const lastOf = ({ kind, namespace, name }: DocumentRecord) =>
      offered.find((each) => each.kind === kind && each.namespace === namespace && each.name === name);
    const current = outcomes.flatMap(
      ({ record, shared, stale }) => shared ?? (stale || record.problem ? (lastOf(record) ?? []) : []),
    );
    const entries = retired ? offered.filter(({ kind }) => kind === 'Cluster') : current;
    const urls = roster.flatMap(({ gone, pins = [] }) =>
      gone ? [] : pins.flatMap(({ source }) => ('git' in source ? placeOfUrl(source.git.url) : [])),
    );
    const shared = entries.length > 0 ? await this.keep(entries, last?.shared) : undefined;
    const notice: Notice | undefined =
      outcomes.length > 0 || shared
        ? {
            sequence: resource.version,
            shared,
            sources: [...new Set(urls)].sort(),
            retired: (retired && !!shared) || undefined,
          }
        : undefined;
    if (toJson([notice && { ...notice, sequence: 0 }]) === toJson([last && { ...last, sequence: 0 }])) return;

    const others = (seen: Registry | undefined) => offersOf(seen && { ...seen, posts: { ...seen.posts, [owner]: {} } });
    const now = await postNotice(
      services,
      owner,
      (posted) => (posted?.sequence ?? 0) <= resource.version && { value: notice },
    );
    // Until its first notice is up, nobody would tell it of a change.
    if (!last && others(now) !== others(registry)) await edits.wake(resource);
  }

  /** Stores a value, unless it is the one that is known to be stored. */
  private async keep(value: unknown, known: string | undefined): Promise<string> {
    const { ref, store } = this.services.blobs.pack(value);
    if (ref !== known) await store();
    return ref;
  }
}

function grantsAccess(record: DocumentRecord | undefined): boolean {
  return DECLARED_KINDS.some((kind) => kind === record?.resource?.kind);
}

function isUnclear({ kind, name }: DocumentRecord): boolean {
  return !name || !(isKnownKind(kind) || DECLARED_KINDS.some((each) => each === kind));
}
