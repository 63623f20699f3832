import { earliest, SECOND } from '../../base/clock.ts';
import { fingerprint } from '../../base/digest.ts';
import { isForeseen } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import { scheduleAt } from '../../model/crontab.ts';
import type { Kind, Reconciled, Turn } from '../../model/kind.ts';
import type { Act, Observer, ObserverStatus } from '../../model/observer.ts';
import { SYSTEM } from '../../model/resource.ts';
import { carryOut, retried } from './acts.ts';
import { look, type ObserverServices, type Sight } from './look.ts';

/** How long after each attempt a failed act is tried again. After the last, it takes a command or a change of the spec. */
const RETRY_DELAYS = [10, 60, 300, 1800].map((seconds) => seconds * SECOND);

/** Looks at a target on a schedule, and acts once for each version that is newer than all before it. */
export class ObserverKind implements Kind<Observer> {
  constructor(private readonly services: ObserverServices) {}

  async reconcile(turn: Turn<Observer>): Promise<Reconciled<ObserverStatus>> {
    const { services } = this;
    const { spec, status, deleted } = turn.resource;
    // The status stays, so that an observer that comes back repeats nothing.
    if (deleted) return { status: { ...status, spec: undefined } };
    const [now, epoch] = [services.clock.now(), await services.installation.epoch()];
    const restored = (status.epoch ?? epoch) !== epoch;
    if (restored) status.acts = undefined;
    // A newer version takes the place of these acts, so each has to be under way first.
    let watch = await carryOut(services, turn);

    const { due, schedule } = scheduleAt(status.schedule, spec.crontab, now);
    const asked = turn.resource.requests.length > 0 || status.spec !== fingerprint(spec);
    const retry = asked || (status.retryAt ?? Infinity) <= now;
    if (due || retry) {
      const sight = await this.look(turn);
      // Nothing is awaited from here on, so the look is saved whole or not at all.
      turn.takeRequests();
      Object.assign(status, { schedule, spec: fingerprint(spec), lookedAt: now });
      if (retry) status.retryAt = undefined;
      if (sight) {
        status.epoch = epoch;
        this.heed(turn, sight, { retry, restored });
        watch = await carryOut(services, turn);
      }
    }
    status.retryAt = retryTimeOf(status, now);
    return { status, watch, wakeAt: earliest([status.schedule?.next, status.retryAt]) };
  }

  /** Undefined if the look fails. */
  private async look(turn: Turn<Observer>): Promise<Sight | undefined> {
    const { spec, status } = turn.resource;
    const target = fingerprint([spec.target, spec.ordering.order]);
    // The versions of another target cannot be compared with these.
    if (status.target !== target)
      Object.assign(status, { target, newest: undefined, acts: undefined, seen: undefined });
    try {
      const sight = await look(this.services, turn.resource);
      if (status.fault)
        turn.record({ type: 'OBSERVER_RECOVERED', actor: SYSTEM, message: 'It can list versions again' });
      status.fault = undefined;
      return sight;
    } catch (error) {
      if (!isForeseen(error)) throw error;
      const message = clip(error.message);
      if (message !== status.fault) turn.record({ type: 'OBSERVER_FAILED', actor: SYSTEM, message });
      status.fault = message;
      return undefined;
    }
  }

  private heed(turn: Turn<Observer>, sight: Sight, { retry, restored }: { retry: boolean; restored: boolean }): void {
    const { spec, status } = turn.resource;
    const { found, tags, seen, undated } = sight;
    const record = (type: string, message: string) => turn.record({ type, actor: SYSTEM, message });
    status.seen = seen;
    if (undated) record('VERSIONS_SKIPPED', `${undated} new tags are too many to date: it acts on those that follow`);
    if (found) {
      const acts = spec.actions.map((action): Act => ({ action, attempt: 1, phase: 'pending' }));
      status.newest = { ...found, foundAt: this.services.clock.now() };
      status.acts = restored ? [] : acts;
      status.retryAt = undefined;
      if (restored) record('VERSIONS_SKIPPED', `${found.tag} may have been acted on before the restore`);
      else record('VERSION_FOUND', `Found ${found.tag}`);
    } else if (status.acts && status.newest && !tags.has(status.newest.tag)) {
      status.acts = status.acts.filter(({ phase }) => phase !== 'failed');
    } else if (status.acts && retry) status.acts = retried(status.acts, spec.actions);
  }
}

function retryTimeOf({ acts = [], retryAt, fault }: ObserverStatus, now: number): number | undefined {
  const delays = acts.flatMap(({ phase, attempt }) => (phase === 'failed' && RETRY_DELAYS[attempt - 1]) || []);
  if (delays.length === 0) return undefined;
  // While looks fail, no attempt is used up.
  return retryAt ?? now + (fault ? Math.max(...RETRY_DELAYS) : Math.min(...delays));
}
