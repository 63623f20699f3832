import pMap from 'p-map';
import { MINUTE } from '../../base/clock.ts';
import { some } from '../../base/collections.ts';
import { fingerprint } from '../../base/digest.ts';
import { Conflict } from '../../base/errors.ts';
import { isJournalKey } from '../../engine/journal.ts';
import type { Page } from '../../model/backup.ts';
import type { Emitter } from '../../model/repository.ts';
import type { Ref, Resource } from '../../model/resource.ts';
import { itemOf } from '../../store/resources.ts';
import type { Item } from '../../store/table.ts';
import { rosterOf } from '../delivery/roster.ts';
import type { JobServices } from '../jobs/services.ts';
import { newerThan } from './newer.ts';
import { isKept, resourceIn, settled } from './settle.ts';

const CONCURRENCY = { concurrency: 25 };

/**
 * Journal entries, deployments and claims are numbered by resources' versions, and are copied after those. Skipping
 * more versions than a resource gains during a backup keeps all that is to come after all that was copied.
 */
const VERSION_GAP = 100_000;

/** Restored resources wait to be woken together. If the restore dies first, they wake by themselves. */
const SLEEP = 15 * MINUTE;

const EMITTERS = ['Repository', 'Documents'];

/** A backup may have one of these waiting for a proposal, and that proposal with no note of it. */
const PROPOSING = ['Pipeline', 'EventQueue', 'PrAutomationTrigger'];

/** These have to look at their new surroundings, whether or not they were due. */
const LOOKING = [...EMITTERS, ...PROPOSING, 'Application', 'Target', 'NotificationRouter', 'ScmConnection'];

/** It can be repeated. Returns what came from the old operator's file and is not in the new one. */
export async function restorePage(services: JobServices, page: Page, force: boolean): Promise<string[]> {
  const newer = force ? [] : await newerThan(services, page);
  if (newer.length > 0) throw new Conflict(`the installation has changed during the restore: ${some(newer, 5, '; ')}`);
  await pMap(page.notes, ({ key, content }) => services.bucket.put(key, Buffer.from(content)), CONCURRENCY);
  await Promise.all(page.records.map((item) => keepAudited(services, item)));
  await Promise.all(page.records.map((item) => services.table.put(item)));
  const resources = page.resources.map(resourceIn);
  return (await pMap(resources, (saved) => restoreResource(services, saved), CONCURRENCY)).flat();
}

export async function wakeRestored({ store, edits }: JobServices, refs: Ref[]): Promise<void> {
  const wake = async (ref: Ref): Promise<void> => {
    const resource = await store.get(ref);
    if (resource?.dueAt !== undefined) await edits.wake(ref, resource);
  };
  await pMap(refs, wake, CONCURRENCY);
}

async function restoreResource(services: JobServices, saved: Resource): Promise<string[]> {
  const { store, clock } = services;
  const current = await store.get(saved);
  if (current && isKept(current)) return [];
  const filed = current?.owner === 'file';
  const emits = EMITTERS.includes(saved.kind);
  const restored = settled(saved, clock.now());
  const due = saved.dueAt !== undefined || (!saved.deleted && LOOKING.includes(saved.kind));
  const next: Resource = {
    // The operator's file is the installation's own, since it says where the secrets are.
    ...(filed ? { ...settled(current, clock.now()), status: restored.status } : restored),
    // An emitter's posts are what pipelines have promoted. Any other's may count revocations, which must not go back.
    posts: emits ? { ...current?.posts, ...restored.posts } : { ...restored.posts, ...current?.posts },
    deliveredAt: current?.deliveredAt,
    // A write that outruns the generation takes the lease from a turn that is under way.
    version: Math.max(saved.version, current?.version ?? 0) + VERSION_GAP,
    generation: (current?.generation ?? 0) + 1,
    dueAt: due || filed ? clock.now() + SLEEP : undefined,
  };
  if (current && emits) await keepDiscoveries(services, next as Emitter, current as Emitter);
  // Copied here, the events are in the journal and no follower is told of them.
  if (current) await store.copyOut(current, current.outbox);
  await Promise.all(saved.outbox.map((entry) => keepAudited(services, itemOf(saved, entry))));
  await store.copyOut(saved, saved.outbox);
  if (!(await store.put(next, current?.version ?? 0))) return restoreResource(services, saved);
  const declared = filed && !current.deleted;
  return saved.owner === 'file' && !saved.deleted && !declared ? [`${saved.kind} ${saved.name}`] : [];
}

/** Two installations number a resource's events alike. The audit log finds them by an index, and so under any key. */
async function keepAudited({ table }: JobServices, { pk, sk, body }: Item): Promise<void> {
  const own = isJournalKey(sk) ? await table.get({ pk, sk }) : undefined;
  if (own?.list && own.body !== body) await table.put({ ...own, sk: `replaced/${sk}/${fingerprint(own.body)}` });
}

/**
 * Lists as gone the applications that only the new installation has found. The next pass brings back each that is new
 * since the backup, and orphans each that the backup knows under another id, which deletes nothing.
 */
async function keepDiscoveries({ blobs }: JobServices, restored: Emitter, current: Emitter): Promise<void> {
  const [saved, found] = await Promise.all([rosterOf(blobs, restored), rosterOf(blobs, current)]);
  const known = new Set(saved.map(({ id }) => id));
  const others = found
    .filter(({ id }) => !known.has(id))
    .map(({ document, ...entry }) => ({
      ...entry,
      gone: true,
      document: document && { ...document, removal: undefined },
    }));
  if (others.length > 0) restored.status.index = await blobs.put([...saved, ...others]);
}
