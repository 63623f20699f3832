import { SECOND } from '../../lib/base/clock.ts';
import { answerTheDead, isWrite } from '../support/calls.ts';
import type { Point } from './campaign.ts';
import type { Worker } from './functions.ts';
import { type Fault, placeOf } from './schedule.ts';

const LEASE = 30 * SECOND;
/** A worker that waits for others to write wakes after this long if they do not. */
const LONGEST_OVERLAP = 150 * SECOND;

const REFUSALS = {
  throttle: { code: 429, name: 'ThrottlingException' },
  error: { code: 500, name: 'InternalServerError' },
  timeout: { name: 'TimeoutError' },
};

/** Stands between every worker and every service, and makes a schedule's faults happen. */
export class Saboteur {
  /** The calls since `arm`. */
  readonly points: Point[] = [];
  readonly struck: Fault[] = [];
  /** How many messages are being held back. */
  delayed = 0;
  /** When the last fault was over, or will be. */
  calmSince = 0;
  private faults: Fault[] | undefined;
  private readonly counts = new Map<string, number>();
  private readonly outages = new Map<string, { kind: string; left: number }>();
  private readonly overlaps = new Map<Worker, { from: number; left: number }>();

  constructor(private readonly timeline) {}

  arm(faults: Fault[]) {
    this.faults = faults;
    this.troubleFor(0);
  }

  disarm() {
    this.faults = undefined;
    this.outages.clear();
  }

  /** Runs something that is no part of the scenario, while all else stands still. */
  async spare(work) {
    const { faults } = this;
    this.faults = undefined;
    try {
      return await work();
    } finally {
      this.faults = faults;
    }
  }

  async intercept(worker, call, go) {
    await worker.awake();
    if (worker.dead) return answerTheDead(call);
    if (!this.faults) return go();
    const fault = this.faultAt(worker, call);
    if (isWrite(call)) await this.wakeOverlapping();
    if (fault?.kind in REFUSALS) this.outages.set(call.service, { kind: fault.kind, left: fault.amount ?? 1 });
    else if (fault) return this.strike(fault, worker, call, go);
    const outage = this.outages.get(call.service);
    if (!outage || outage.left-- <= 0) return go();
    this.troubleFor(0);
    return refuse(outage.kind, call);
  }

  private troubleFor(ms: number) {
    this.calmSince = Math.max(this.calmSince, this.timeline.now() + ms);
  }

  private faultAt(worker, call) {
    const place = placeOf(worker.name, call);
    const nth = (this.counts.get(place) ?? 0) + 1;
    this.counts.set(place, nth);
    this.points.push({ place, nth, service: call.service, write: isWrite(call) });
    const fault = this.faults.find((each) => each.place === place && each.nth === nth);
    if (fault) this.struck.push(fault);
    return fault;
  }

  private async strike({ kind, amount = 0 }: Fault, worker, call, go) {
    const { timeline } = this;
    const later = (ms: number) => {
      this.delayed++;
      this.troubleFor(ms);
      timeline.after(ms, () => go().then(() => this.delayed--));
    };
    const freeze = (ms: number) => {
      this.troubleFor(ms);
      timeline.after(ms, () => worker.thaw());
      return worker.freeze();
    };
    this.troubleFor(0);
    switch (kind) {
      case 'kill-before':
        await worker.kill();
        return answerTheDead(call);
      case 'kill-after':
        await Promise.allSettled([go()]);
        await worker.kill();
        return answerTheDead(call);
      case 'freeze':
        await freeze(amount * SECOND + 1);
        return go();
      case 'overlap':
        this.overlaps.set(worker, { from: timeline.now() + LEASE, left: amount });
        await freeze(LONGEST_OVERLAP);
        this.overlaps.delete(worker);
        return go();
      case 'lost':
        await Promise.allSettled([go()]);
        return refuse('timeout', call);
      case 'resend':
        await Promise.allSettled([go()]);
        await freeze(1);
        return go();
      case 'drop':
        return undefined;
      case 'repeat':
        return go().finally(() => go({ again: true }));
      case 'delay':
        return later(amount * SECOND);
      case 'reorder':
        return later(1);
    }
  }

  /** The worker that is about to write waits while the woken one does what it will. */
  private async wakeOverlapping() {
    for (const [worker, overlap] of this.overlaps) {
      if (this.timeline.now() < overlap.from || --overlap.left > 0) continue;
      this.overlaps.delete(worker);
      worker.thaw();
      await worker.still();
    }
  }
}

/** The cluster quotes the request, as admission webhooks do. */
function refuse(kind: string, { service, detail }) {
  const { code, name } = REFUSALS[kind];
  if (service === 'cluster' && code)
    return {
      code,
      text: JSON.stringify({ message: `${name}: ${JSON.stringify(detail.body?.stringData ?? detail.body?.data)}` }),
    };
  throw Object.assign(new Error(name), { name, status: code });
}
