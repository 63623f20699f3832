import { DAY } from '../../base/clock.ts';
import { type Event, type EventChange, outcomeOfChange } from '../../model/event.ts';
import type { Reconciled } from '../../model/kind.ts';
import { listKeyOf } from '../../store/resources.ts';
import type { Services } from '../services.ts';

export const KEPT_FOR = 90 * DAY;
const NEIGHBOURS = 3;

/** Erases an event that is old and has all its outcomes. Its journal stays, and so its line in the audit log. */
export async function expire(services: Services, event: Event): Promise<Reconciled<Event['status']>> {
  const { spec, status } = event;
  const now = services.clock.now();
  const keptUntil = status.keptUntil ?? spec.at + KEPT_FOR;
  if (now < keptUntil) return { status, wakeAt: keptUntil };
  const changes = await services.blobs.get<EventChange[]>(spec.changes);
  if (!changes.every((change, index) => outcomeOfChange(event, change, index))) return { status, wakeAt: now + DAY };
  const sleepers = await Promise.all([false, true].map((descending) => sleepersBeside(services, event, descending)));
  return { status, erased: true, wake: sleepers.flat() };
}

/** An event that an earlier version stored is never due. Its neighbour in the list wakes it, and it wakes the next. */
async function sleepersBeside({ store }: Services, event: Event, descending: boolean): Promise<Event[]> {
  const beside: Event[] = [];
  for await (const each of store.list<Event>('Event', {
    after: listKeyOf(event),
    descending,
    pageSize: NEIGHBOURS + 1,
  }))
    if (beside.push(each) === NEIGHBOURS) break;
  return beside.filter(({ dueAt }) => dueAt === undefined);
}
