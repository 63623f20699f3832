import pMap from 'p-map';
import { SECOND } from '../../base/clock.ts';
import { groupBy } from '../../base/collections.ts';
import type { Placement } from '../../model/driver.ts';
import type { Manifest, Metadata } from '../../model/manifest.ts';
import { failed, type Outcome, type Slice, wait } from '../../model/stage.ts';
import type { Blobs } from '../../store/blobs.ts';
import type { Census } from './census.ts';
import { type Address, type Cluster, CONCURRENCY } from './cluster.ts';
import { hasCode, KubeError } from './errors.ts';
import type { Inventory } from './inventory.ts';
import { ownerOf } from './ownership.ts';

/** One application's dealings with its cluster, for the length of one call to the driver. */
export interface Session {
  cluster: Cluster;
  placement: Placement;
  inventory: Inventory;
  blobs: Blobs;
  /** Given only to work that writes nothing, and so can do with one look at each object. */
  census?: Census;
}

/** The metadata of the objects that exist, by key. Those that are `ours` already are the cheapest to find. */
export function metadataOf(
  { cluster, census, placement }: Session,
  addresses: Address[],
  ours = true,
): Promise<Map<string, Manifest>> {
  return census?.find(addresses) ?? cluster.getMany(addresses, 'metadata', ours ? placement.application : undefined);
}

/** What was decided no longer holds, or there is no time to act on it. The next slice looks again. */
export class LookAgain extends Error {}

export interface Waiting {
  /** When the last object was written or deleted. */
  waitingSince: number;
}

/** Waits for something that should pass by itself. Undefined if it is time to look again. */
export async function bide(slice: Slice<Waiting>, reason: string, grace: number): Promise<Outcome | undefined> {
  if (slice.now() - (slice.state.waitingSince ?? slice.startedAt) > grace) return failed(reason);
  return (await slice.linger()) ? undefined : wait(slice.now() + 2 * SECOND, reason);
}

const CONFLICT_ATTEMPTS = 5;

/**
 * Makes a write that is conditional on the object as it was seen. A conflict may mean that this worker has been
 * replaced, so the lease is checked first; the write is repeated only on the same object with the same owner.
 */
export async function fenced<T>(
  { cluster }: Session,
  slice: Slice | undefined,
  address: Address,
  seen: Metadata | undefined,
  write: (live: Metadata | undefined) => Promise<T>,
): Promise<T> {
  for (let live = seen, attempt = 1; ; attempt++) {
    if (slice?.outOfTime()) throw new LookAgain('Handing over before the deadline');
    try {
      return await write(live);
    } catch (error) {
      if (!hasCode(error, 409)) throw error;
    }
    await slice?.verify();
    live = (await cluster.get(address, 'metadata'))?.metadata;
    if (live?.uid !== seen?.uid || ownerOf(live) !== ownerOf(seen) || attempt === CONFLICT_ATTEMPTS) {
      throw new LookAgain(`Someone else is changing ${address.key}`);
    }
  }
}

/** Deletes the very object that was seen. */
export function deleteSeen(
  session: Session,
  slice: Slice,
  address: Address,
  seen: Metadata | undefined,
): Promise<void> {
  return fenced(session, slice, address, seen, (live) =>
    underLease(session, slice, address, () => session.cluster.delete(address, live as Metadata)),
  );
}

/**
 * Changes an object as the lease holder. A write that is held up may land after another worker has taken over, and the
 * cluster refuses it only if that one has changed the same object. So the lease is checked on both sides.
 */
export async function underLease<T>(
  { inventory, placement }: Session,
  slice: Slice,
  address: Address,
  write: () => Promise<T>,
): Promise<T> {
  const confirm = (): Promise<void> =>
    slice.guard().catch(async (error) => {
      const entry = inventory.get(address.key);
      if (entry) await placement.reportLateWrite?.(entry);
      throw error;
    });
  await slice.guard();
  const result = await write().catch(async (error) => {
    if (!(error instanceof KubeError)) await confirm();
    throw error;
  });
  await confirm();
  return result;
}

/** Works through items rank by rank, those of one rank together. After a fault it lets the calls under way finish. */
export async function byRank<T>(
  items: T[],
  rankOf: (item: T) => number,
  act: (item: T) => Promise<void>,
): Promise<void> {
  const faults: unknown[] = [];
  const attempt = (item: T): Promise<unknown> | undefined =>
    faults.length === 0 ? act(item).catch((error) => faults.push(error)) : undefined;
  for (const [, group] of [...groupBy(items, rankOf)].sort(([a], [b]) => a - b)) {
    await pMap(group, attempt, { concurrency: CONCURRENCY });
    if (faults.length > 0) throw faults[0];
  }
}
