import { HOUR, MINUTE, SECOND } from '../../base/clock.ts';
import type { Application, Deployment } from '../../model/application.ts';
import type { Observation } from '../../model/drift.ts';
import type { Health } from '../../model/health.ts';

/** Drift that comes back within this time of a self-heal doubles the wait for the next one. */
const RELAPSE = 15 * MINUTE;
const LEAST_BACKOFF = 2 * SECOND;
const MOST_BACKOFF = HOUR;

export const NOT_COMPARED: Observation = {
  status: 'UNKNOWN',
  reason: 'Only observing. The head has not been compared with the target yet',
  at: 0,
};

/** Changes with the desired render and with each deployment, either of which outdates a comparison. */
export function basisOf({ spec, status }: Application): string {
  return `${spec.desired?.render.slice(0, 16)} ${status.last?.id}`;
}

/** The deployment under way. A plan that only looks for drift is none. */
export function deployingOf({ status: { active } }: Application): Deployment | undefined {
  return active?.cause === 'drift' ? undefined : active;
}

/** It has something to be compared with, and is not being deployed. */
export function isCheckable(application: Application, observing: boolean): boolean {
  const { spec, status } = application;
  const present = observing || !!status.holdings.inventory || status.holdings.releases.length > 0;
  return present && !spec.problem && !spec.orphaned && !!spec.desired && !deployingOf(application);
}

/** What the checks have found that still holds, counting what the worker has yet to read. */
export function findingsOf(application: Application): { observed: Observation | undefined; health: Health } {
  const basis = basisOf(application);
  let { observed, health } = application.status;
  for (const { command } of deployingOf(application) ? [] : application.requests) {
    if (command.type !== 'observed' || command.observed.basis !== basis) continue;
    observed = command.observed;
    health = command.health ?? health;
  }
  if (observed && observed.basis !== basis) observed = observed.writable ? undefined : NOT_COMPARED;
  return { observed, health };
}

/** How many self-heals in a row this drift has outlasted or followed. */
export function relapsesOf({ status: { last, observed } }: Application): number {
  return last?.heals && (observed?.at ?? 0) - last.finishedAt < RELAPSE ? last.heals : 0;
}

/** What a failed run left in place is a person's to settle first. */
export function isFreeToHeal({ spec, status }: Application): boolean {
  const held = status.paused || status.blocked || status.active || status.queued || status.holdings.unsettled;
  return !held && !spec.problem;
}

/** When to restore the last success, if that is called for. */
export function healAt(application: Application): number | undefined {
  const { spec, status } = application;
  const heal = spec.desired?.drift?.heal;
  if (!heal || !isFreeToHeal(application) || !status.last || !findingsOf(application).observed?.healable)
    return undefined;
  const relapses = relapsesOf(application);
  const backoff = relapses && Math.min(Math.max(heal.minWindow, LEAST_BACKOFF) * 2 ** (relapses - 1), MOST_BACKOFF);
  return status.last.finishedAt + Math.max(heal.minWindow, backoff);
}
