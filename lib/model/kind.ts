import type { Queue } from './hint.ts';
import type { Declared, JournalEvent, Listing, Ref, Request, Resource } from './resource.ts';

/** An event's place in its resource's journal: the version that carried it, and its index in that write. */
export type Position = [version: number, index: number];

export interface JournalLine {
  event: JournalEvent;
  position: Position;
}

/** It gets lines in order, and may get the same ones again. */
export type Tell = (lines: JournalLine[]) => Promise<void>;

/**
 * One worker's turn with one resource. `resource.status` is the worker's to change. It may be saved at any `await`,
 * together with the events recorded so far, so it must make sense at each one.
 */
export interface Turn<R extends Resource = Resource> {
  readonly resource: R;
  /** When the function that runs this turn will be stopped. */
  readonly deadline: number;
  /** Hands over the waiting requests. They leave the item with the next save. */
  takeRequests(): Request<R['requests'][number]['command']>[];
  record(event: Omit<JournalEvent, 'at'>): void;
  /** Names who is told of the events of each write, from this turn or an earlier one, before they leave the outbox. */
  follow(tell: Tell): void;
  /** Keeps a finished record beside the resource. */
  archive(key: string, value: unknown, listing?: Listing): void;
  /** Saves now, and takes or renews the lease. Call it before acting on anything outside. Throws `LeaseLost`. */
  checkpoint(): Promise<void>;
  /** Cheap enough to call before each outside write. Throws `LeaseLost` if the lease has run out and is taken. */
  guard(): Promise<void>;
  /** Rereads the item, and says whether new work has arrived. Throws `LeaseLost`. */
  interrupted(): Promise<boolean>;
}

/** As much of a turn as a run needs. */
export type RunTurn = Pick<Turn, 'deadline' | 'record' | 'checkpoint' | 'guard' | 'interrupted'>;

export interface Child extends Declared {
  /** The child as the owner last read it, which saves a read. */
  known: Resource | undefined;
}

export interface Reconciled<Status> {
  /** Saved only after every child is written. */
  status: Status;
  children?: Child[];
  /** Resources that depend on this one and should look again. */
  wake?: Ref[];
  /** Resources as this turn read them. It gets another turn once one of them has news. See `newsOf`. */
  watch?: Resource[];
  wakeAt?: number | undefined;
  deleted?: boolean;
  /** Leaves its journal, and no tombstone. Only for a resource whose id is never used again. */
  erased?: boolean;
}

export interface Kind<R extends Resource = Resource> {
  reconcile(turn: Turn<R>): Promise<Reconciled<R['status']>>;
}

/** What is needed to store a resource of a kind, as opposed to running it. */
export interface KindTraits {
  queue: Queue;
  /** When turn after turn is overtaken by new work, it rests between them, so that a burst folds into few. */
  rests?: true;
  newStatus(): unknown;
}
