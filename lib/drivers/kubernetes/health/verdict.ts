import { clip } from '../../../base/text.ts';
import type { Health } from '../../../model/health.ts';
import type { Manifest } from '../../../model/manifest.ts';

/** `final` marks an `UNHEALTHY` that will not mend by itself. One that `unblocks` holds up no other object. */
export type Verdict = Health & { final?: boolean; unblocks?: boolean };

export type Rule = (live: Manifest) => Verdict;

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  observedGeneration?: unknown;
  lastUpdateTime?: string;
}

/** With the value `ignore`, the object always counts as healthy. */
export const HEALTH_ANNOTATION = 'davit.dev/health';

/** Ends the reason for a wait that, on some clusters, never ends. */
export const IF_NEVER = `if none ever comes, annotate it with "${HEALTH_ANNOTATION}: ignore"`;

/** Controllers put whole stack traces in messages, and reasons are stored in items of limited size. */
const LONGEST_MESSAGE = 300;

export const healthy: Verdict = { status: 'HEALTHY' };
export const suspended = (reason: string): Verdict => ({ status: 'SUSPENDED', reason });
export const unknown = (reason: string): Verdict => ({ status: 'UNKNOWN', reason });
export const progressing = (reason: string): Verdict => ({ status: 'PROGRESSING', reason });
export const unhealthy = (reason: string, final = false): Verdict => ({ status: 'UNHEALTHY', reason, final });

export const unobserved = progressing('its controller has not yet seen the latest change');

export function conditionOf(live: Manifest, type: string, status: 'True' | 'False'): Condition | undefined {
  return live.status?.conditions?.find(
    (condition: Condition) => condition.type === type && condition.status === status,
  );
}

export function describe({ type, status, reason, message }: Condition): string {
  return withMessage(`${type} is ${status}${reason ? ` (${reason})` : ''}`, message);
}

export function withMessage(summary: string, message: string | undefined): string {
  const text = message ? `${summary}: ${message.trim().replace(/\s+/g, ' ')}` : summary;
  return clip(text, LONGEST_MESSAGE);
}

/** Whether a status that names the generation it describes is behind `generation`. Some controllers write a string. */
export function isBehind(observed: unknown, generation: number | undefined): boolean {
  return (typeof observed === 'number' || typeof observed === 'string') && Number(observed) < (generation ?? 0);
}
