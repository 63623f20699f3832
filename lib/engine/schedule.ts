import pMap from 'p-map';
import { MINUTE, SECOND } from '../base/clock.ts';
import { messageOf } from '../base/errors.ts';
import type { Queue } from '../model/hint.ts';
import type { Resource } from '../model/resource.ts';
import type { EngineServices } from './services.ts';

/** How often `tick` runs, and so how far it looks ahead. */
const TICK = MINUTE;

/** `tick` may be this late for what is left to it. So a turn that recurs each minute gets one hint, rather than two. */
const LEEWAY = 2 * SECOND;

/** Sends the hint for a resource that is due before `tick` would see it. If that fails, `tick` still will. */
export async function announce(
  { bus, clock, log }: EngineServices,
  { kind, id, queue, dueAt }: Resource,
): Promise<void> {
  if (dueAt === undefined || dueAt - clock.now() > TICK - LEEWAY) return;
  await bus
    .send(queue as Queue, { kind, id, dueAt }, dueAt - clock.now())
    .catch((error) => log('warn', 'could not send a hint', { kind, id, error: messageOf(error) }));
}

/**
 * Enqueues all that is due before the next tick, each for its own time. With `atOnce` nothing is delayed, for a host
 * that has just started: what it had leased or had hints for is looked at immediately.
 */
export async function tick(
  { store, bus, clock }: EngineServices,
  { atOnce = false } = {},
): Promise<{ enqueued: number; overdueMs: number }> {
  const now = clock.now();
  let enqueued = 0;
  let oldest = now;
  await pMap(
    store.due(now + TICK),
    async (shard) => {
      for await (const page of shard) {
        await pMap(page, ({ queue, ...hint }) => bus.send(queue, hint, atOnce ? 0 : hint.dueAt - now), {
          concurrency: 100,
        });
        enqueued += page.length;
        oldest = Math.min(oldest, page.at(-1)?.dueAt ?? now);
      }
    },
    { stopOnError: false },
  );
  return { enqueued, overdueMs: now - oldest };
}
