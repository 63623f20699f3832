import * as z from 'zod';
import type { Application } from '../../model/application.ts';
import { COMMIT_LABEL, type Environment, type FlowTemplate } from '../../model/flow.ts';
import { waitingApproval } from '../../model/run.ts';
import { standingOf } from '../../model/standing.ts';

export const EnvironmentStatus = z.enum(['QUEUED', 'DEPLOYING', 'READY', 'FAILED', 'REMOVING', 'REMOVED']);

export interface Progress {
  status: z.infer<typeof EnvironmentStatus>;
  /** It may quote the pull request's files, or what a cluster said of them. */
  reason: string;
}

const ENDINGS = {
  closed: 'The pull request is closed',
  expired: 'Its previewTtl has run out. A push brings it back',
  unwanted: 'The pull request or the flow no longer asks for it',
};

function delayOf(application: Application | undefined): string {
  const { active, paused, removing } = application?.status ?? {};
  if (active && waitingApproval(active)) return '. Its deletion waits for an approval';
  return paused && !removing ? '. Its application is paused, and goes once it is resumed' : '';
}

export function progressOf(
  { state, ending, booking }: Environment,
  template: FlowTemplate | undefined,
  application: Application | undefined,
): Progress {
  const fault = template?.problem && (application?.spec.problem ?? template.problem);
  if (fault && !ending) return { status: 'FAILED', reason: fault };
  if (state === 'queued') return { status: 'QUEUED', reason: "Waiting for a place among the flow's maxPreviews" };
  if (ending) {
    return { status: state === 'removed' ? 'REMOVED' : 'REMOVING', reason: ENDINGS[ending] + delayOf(application) };
  }
  const deploying: Progress = { status: 'DEPLOYING', reason: 'It is being deployed' };
  if (!application || application.spec.orphaned) return deploying;
  const { labels, spec } = application;
  if (spec.problem) return { status: 'FAILED', reason: spec.problem };
  if (labels[COMMIT_LABEL] !== booking.commit) return deploying;
  const { phase, health, reason } = standingOf(application);
  if (phase === 'deploying' || phase === 'held') return { status: 'DEPLOYING', reason: `It ${reason}` };
  return { status: phase === 'deployed' && health !== 'UNHEALTHY' ? 'READY' : 'FAILED', reason: `It ${reason}` };
}
