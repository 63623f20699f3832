import { clip } from '../../base/text.ts';
import {
  type ChangeOutcome,
  type Event,
  type EventChange,
  type EventQueue,
  outcomeKey,
  outcomeOfChange,
  SENT_BEFORE_RESTORE,
} from '../../model/event.ts';
import type { Kind, Turn } from '../../model/kind.ts';
import { outcomeOfProposal, type Proposal } from '../../model/proposal.ts';
import { propose } from '../proposals/propose.ts';
import type { Services } from '../services.ts';
import { expire, KEPT_FOR } from './expiry.ts';

export function eventKinds(services: Services): { Event: Kind<Event>; EventQueue: Kind<EventQueue> } {
  return {
    Event: { reconcile: ({ resource }) => (resource.status.queued ? expire : enqueue)(services, resource) },
    EventQueue: { reconcile: (turn) => workOff(services, turn) },
  };
}

function rewrite({ edits }: Services, repository: string, change: (waiting: string[]) => string[]): Promise<void> {
  const queue = { kind: 'EventQueue', id: repository, name: repository, labels: {}, owner: 'api', sequence: 0 };
  return edits.amend<EventQueue>(queue, (current) => ({ waiting: change(current?.spec.waiting ?? []) }));
}

/** To join a queue twice does no harm: a change that has its outcome is passed over. */
async function enqueue(services: Services, { id, spec }: Event) {
  const changes = await services.blobs.get<EventChange[]>(spec.changes);
  for (const repository of new Set(changes.map((change) => change.repository)))
    await rewrite(services, repository, (waiting) => [...waiting, id]);
  // From now, since its sender may have given it any earlier time.
  const keptUntil = services.clock.now() + KEPT_FOR;
  return { status: { queued: true as const, keptUntil }, wakeAt: keptUntil };
}

/** Makes one repository's changes one at a time, so that none overtakes another, and none has to fight for the branch. */
async function workOff(services: Services, turn: Turn<EventQueue>) {
  const { store, blobs, edits } = services;
  const { id: repository, spec, status } = turn.resource;
  const [id] = spec.waiting;
  if (!id) return { status };
  await turn.checkpoint();
  // A backup may have the queue without an event that joined it meanwhile.
  const event = await store.get<Event>({ kind: 'Event', id });
  const changes = event ? await blobs.get<EventChange[]>(event.spec.changes) : [];
  for (const [index, change] of changes.entries()) {
    if (!event || change.repository !== repository || !('edits' in change)) continue;
    const latest = status.latest?.[change.watcher] ?? 0;
    const outcome = outcomeOfChange(event, change, index) ?? (await make(services, event, change, index, latest));
    if ('version' in outcome) return { status, watch: [outcome] };
    await edits.post(event, outcomeKey(index), (posted) => !posted && { value: outcome }, event);
    if (outcome.status === 'SUCCESS')
      status.latest = { ...status.latest, [change.watcher]: Math.max(latest, event.spec.at) };
  }
  await turn.checkpoint();
  await rewrite(services, repository, (waiting) => waiting.filter((each) => each !== id));
  return { status };
}

/** A change's outcome, or else its proposal, which is under way. */
async function make(
  services: Services,
  { id, spec }: Event,
  change: Extract<EventChange, { edits: unknown }>,
  index: number,
  latest: number,
): Promise<ChangeOutcome | Proposal> {
  if (spec.epoch !== (await services.installation.epoch())) return SENT_BEFORE_RESTORE;
  if (spec.at < latest) return { status: 'OUTDATED', reason: 'A later event has set its value' };
  const proposal = await propose(services, `Event/${id} ${index}`, {
    source: { kind: 'Repository', id: change.repository },
    ...{ actor: spec.actor, cause: `Event ${spec.name}`, change: change.edits },
  });
  const { phase, reason, commit, pull } = outcomeOfProposal(proposal);
  if (phase === 'pending') return proposal;
  return { status: phase === 'done' ? 'SUCCESS' : 'FAILURE', reason: clip(reason, 500), commit, pull };
}
