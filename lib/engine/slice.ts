import { setTimeout as sleep } from 'node:timers/promises';
import { type Clock, SECOND } from '../base/clock.ts';
import { sha256 } from '../base/digest.ts';
import { toJson } from '../base/json.ts';
import { clip } from '../base/text.ts';
import type { RunTurn } from '../model/kind.ts';
import { type JournalEvent, SYSTEM } from '../model/resource.ts';
import type { ApprovalRequest, Delay, Run, StageRun, StageSpec } from '../model/run.ts';
import type { Sample } from '../model/sample.ts';
import type { Slice, Stage } from '../model/stage.ts';

export interface RunContext {
  turn: RunTurn;
  clock: Clock;
  /** How long a stage may watch something outside before it hands over. */
  watchMs: number;
  hurried: boolean;
  /** Stalls a run that has changed nothing yet. */
  hold?: Delay | undefined;
  mask(text: string): string;
  /** Called when the run is about to change something outside. */
  onCommit(): void;
}

/** For a run that watches nothing within a slice, and has no secret to mask. */
export function plainContext(turn: RunTurn, clock: Clock): RunContext {
  return { turn, clock, watchMs: 0, hurried: false, mask: (text) => text, onCommit: () => {} };
}

const HAND_OVER_BEFORE = 45 * SECOND;
const MAX_LINES = 60;

export class StageSlice implements Slice {
  readonly state: object;
  readonly startedAt: number;
  readonly timeout: number | undefined;
  readonly hurried: boolean;
  private lines = 0;
  private committed = false;
  private pause = 20;
  private watching: { since: number; lookedAt: number } | undefined;

  constructor(
    private readonly context: RunContext,
    private readonly run: Run,
    private readonly stage: StageRun,
    private readonly kind: Pick<Stage<unknown>, 'undo' | 'tidy'>,
    readonly interruption: string | undefined,
  ) {
    stage.state ??= {};
    this.state = stage.state;
    this.startedAt = stage.startedAt as number;
    this.timeout = stage.timeout;
    this.hurried = context.hurried;
  }

  now(): number {
    return this.context.clock.now();
  }

  log(message: string, sample?: Sample): void {
    if (++this.lines <= MAX_LINES) this.record('LOG', message, { sample });
  }

  approved({ subject, givenBy, ...request }: ApprovalRequest): boolean {
    const digest = sha256(`${this.run.id} ${this.run.stages.indexOf(this.stage)} ${subject}`);
    if (this.stage.approval?.digest !== digest) {
      this.stage.approval = { ...request, digest, approvedBy: givenBy ? [givenBy] : [] };
      if (givenBy) this.record('DEPLOYMENT_APPROVED', `Approved: ${request.summary}`, { digest, actor: givenBy });
      else this.record('DEPLOYMENT_WAIT_APPROVAL', request.summary, { digest });
    }
    const granted = this.stage.approval.approvedBy.length >= (request.minimum ?? 1);
    if (granted) this.stage.status = 'RUNNING';
    return granted;
  }

  owe(other?: StageSpec): void {
    const { run, kind } = this;
    const undo = other ?? kind.undo;
    if (undo && !run.owed.some((owed) => toJson(owed) === toJson(undo))) run.owed.push(undo);
    if (other) return;
    run.tidy ??= kind.tidy;
    run.touched = true;
    this.committed = true;
    this.context.onCommit();
  }

  save(): Promise<void> {
    return this.context.turn.checkpoint();
  }

  commit(): Promise<void> {
    this.owe();
    return this.save();
  }

  guard(): Promise<void> {
    return this.context.turn.guard();
  }

  async verify(): Promise<void> {
    await this.context.turn.interrupted();
  }

  outOfTime(): boolean {
    return Date.now() > this.context.turn.deadline - HAND_OVER_BEFORE;
  }

  // Watching is spent in real time, whatever the injected clock says.
  async linger(): Promise<boolean> {
    const now = Date.now();
    this.watching ??= { since: now, lookedAt: now };
    if (!this.committed || now - this.watching.since >= this.context.watchMs || this.outOfTime()) return false;
    if (now - this.watching.lookedAt >= SECOND / 2) {
      this.watching.lookedAt = now;
      if (await this.context.turn.interrupted()) return false;
    }
    await sleep(this.pause);
    this.pause = Math.min(this.pause * 2, SECOND / 2);
    return true;
  }

  record(
    type: string,
    message: string,
    details: Partial<Pick<JournalEvent, 'digest' | 'sample' | 'actor'>> = {},
  ): void {
    const { turn, mask } = this.context;
    turn.record({
      type,
      actor: SYSTEM,
      message: clip(mask(message)),
      run: this.run.id,
      stage: this.stage.name,
      ...details,
    });
  }
}
