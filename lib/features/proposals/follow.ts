import { MINUTE, SECOND } from '../../base/clock.ts';
import { isForeseen, messageOf, NotFound } from '../../base/errors.ts';
import type { Turn } from '../../model/kind.ts';
import type { Proposal } from '../../model/proposal.ts';
import type { Repository } from '../../model/repository.ts';
import { SYSTEM } from '../../model/resource.ts';
import { RateLimited } from '../../model/scm.ts';
import { govern } from './governance/index.ts';
import { releaseSecret } from './held-secret.ts';
import type { ProposalServices } from './services.ts';
import { destinationOf } from './stages.ts';

/** A look each minute at first, and fewer as the wait grows. */
const pauseAfter = (waited: number, least: number): number => Math.min(Math.max(waited / 60, least), 15 * MINUTE);

/** Keeps up with a pull request for as long as a pipeline, a governance or a Secret waits on it. Returns when to look again. */
export async function follow(services: ProposalServices, turn: Turn<Proposal>): Promise<number | undefined> {
  const proposal = turn.resource;
  const { spec, status } = proposal;
  const { pull, governed, run } = status;
  if (!pull || !(spec.follow || governed || status.heldSecret)) return undefined;
  const now = services.clock.now();
  const later = now + pauseAfter(now - (run?.createdAt ?? now), MINUTE);
  const unfinished = (): boolean =>
    pull.state === 'open' || !!status.heldSecret || (!!governed && governed.phase !== 'closed');
  let retryAt = 0;
  try {
    if (unfinished()) {
      const host = await (await destinationOf({ services, proposal })).host();
      const found = await host.pullRequest(pull.number);
      if (found.state !== pull.state)
        turn.record({ type: `PULL_REQUEST_${found.state.toUpperCase()}`, actor: SYSTEM, message: pull.url });
      pull.state = found.state;
      if (status.heldSecret) await releaseSecret(services, turn, found);
      if (governed) await govern(services, turn, governed, found);
    }
    status.problem = undefined;
  } catch (error) {
    if (!isForeseen(error) && !(error instanceof NotFound)) throw error;
    status.problem = messageOf(error);
    if (error instanceof RateLimited) retryAt = error.retryAt;
  }
  if (spec.follow && pull.state === 'merged' && !status.landed && !(await hasLanded(services, proposal)))
    return Math.max(retryAt, now + pauseAfter(now - (status.mergedAt as number), SECOND));
  return unfinished() ? Math.max(retryAt, later) : undefined;
}

/** Whether the source has made a whole pass since the merge, so that its applications show what was merged. */
async function hasLanded({ store, edits, clock }: ProposalServices, { spec, status }: Proposal): Promise<boolean> {
  const now = clock.now();
  if (status.mergedAt === undefined) {
    await edits.wake(spec.source);
    status.mergedAt = now;
    return false;
  }
  const source = await store.getLive<Repository>(spec.source);
  const idle = !source?.lease && (source?.dueAt ?? Number.POSITIVE_INFINITY) > now;
  if (!source || (idle && (source.status.lookedAt ?? 0) >= status.mergedAt)) status.landed = true;
  return !!status.landed;
}
