import pMap from 'p-map';
import { earliest, MINUTE, SECOND } from '../base/clock.ts';
import { LeaseLost } from '../base/errors.ts';
import type { Hint } from '../model/hint.ts';
import type { Child, Kind } from '../model/kind.ts';
import type { Ref, Resource } from '../model/resource.ts';
import { Edits } from './edits.ts';
import { announce } from './schedule.ts';
import type { EngineServices } from './services.ts';
import { isLeased, isResting, LeasedTurn } from './turn.ts';
import { outdatedWatchers, watch } from './watch.ts';

const FAN_OUT = 50;

/** The one loop: it gives a resource a turn with its kind, and owns the lease, the children and the next wake. */
export class Worker {
  private readonly edits: Edits;

  constructor(
    private readonly services: EngineServices,
    // biome-ignore lint/suspicious/noExplicitAny: each kind has its own resource type
    private readonly kinds: Record<string, Kind<any>>,
  ) {
    this.edits = new Edits(services);
  }

  async handle(hint: Hint, deadline: number): Promise<void> {
    const kind = this.kinds[hint.kind];
    if (!kind) throw new Error(`this function does not handle the kind ${hint.kind}`);
    const resource = await this.services.store.get(hint);
    if (!resource) return;
    if (hint.delivered) resource.deliveredAt = this.services.clock.now();
    if (hint.post) {
      const { key, value } = hint.post;
      await this.edits.post(resource, key, (posted) => posted !== value && { value }, resource);
      return this.edits.wake(resource);
    }

    if (isLeased(resource, this.services)) {
      // Work that is in the item reaches the holder by itself. News from outside has to be put there.
      if (hint.dueAt === undefined) await this.edits.wake(resource, resource);
      return;
    }
    const due = resource.dueAt !== undefined && resource.dueAt <= Math.max(this.services.clock.now(), hint.dueAt ?? 0);
    if (!due && (hint.dueAt !== undefined || isResting(resource, this.services))) return;

    try {
      await this.takeTurn(kind, resource, deadline);
    } catch (error) {
      if (!(error instanceof LeaseLost)) throw error;
      if (hint.dueAt === undefined) await this.edits.wake(resource);
    }
  }

  private async takeTurn(kind: Kind, resource: Resource, deadline: number): Promise<void> {
    const turn = new LeasedTurn(this.services, resource, deadline);
    try {
      const {
        status,
        children = [],
        wake = [],
        watch: seen = [],
        wakeAt,
        deleted = false,
        erased = false,
      } = await kind.reconcile(turn);
      await pMap(children, (child) => this.emit(child), { concurrency: FAN_OUT });
      await this.wake(wake);
      turn.resource.status = status;
      const watchers = outdatedWatchers(turn.resource);
      // They must find the news when they look.
      if (watchers.size > 0) await turn.checkpoint();
      await this.wake([...watchers.values()]);
      const delays = await pMap(seen, (each) => watch(this.edits, resource, each), { concurrency: FAN_OUT });
      const now = this.services.clock.now();
      const times = [wakeAt ?? [], ...delays.map((delay) => (delay === undefined ? [] : now + delay))].flat();
      const next = earliest(times);
      const left = await turn.finish(status, next, deleted || erased, [...watchers.keys()]);
      if (erased && left.dueAt === undefined) await this.services.store.erase(left);
      await announce(this.services, left);
    } catch (error) {
      const backoff = Math.min(SECOND * 2 ** (resource.failures ?? 0), 5 * MINUTE);
      // If this fails too, the lease runs out and `tick` takes it from there.
      const left = await turn.abandon(this.services.clock.now() + backoff).catch(() => undefined);
      if (left) await announce(this.services, left);
      throw error;
    }
  }

  private async wake(refs: Ref[]): Promise<void> {
    await pMap(refs, (ref) => this.edits.wake(ref), { concurrency: FAN_OUT });
  }

  private async emit({ known, ...child }: Child): Promise<void> {
    await this.edits.declare(child, (current) => !current || current.sequence <= child.sequence, { resource: known });
  }
}
