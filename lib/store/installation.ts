import type { Clock } from '../base/clock.ts';
import { once } from '../base/once.ts';
import type { Blobs } from './blobs.ts';
import { bodyOf } from './resources.ts';
import type { Table } from './table.ts';

interface Pulse {
  beats: number;
  /** When the table was last found to be older than the bucket, or 0. */
  epoch: number;
  /** When `tick` last ran. */
  tickedAt?: number | undefined;
}

export const PULSE_KEY = { pk: 'Installation', sk: 'pulse' };
const NOTE = 'installation';

/**
 * Notices an empty or restored table beside a used bucket. A counter is advanced in the table first and the bucket
 * second, so the bucket is ahead only if the table has gone back in time.
 */
export class Installation {
  /** Read once for each process: another table means another process. */
  readonly epoch = once(async (): Promise<number> => {
    const { pulse, behind } = await this.read();
    return behind ? this.beat() : pulse.epoch;
  });

  constructor(
    private readonly table: Table,
    private readonly blobs: Blobs,
    private readonly clock: Clock,
  ) {}

  async tick(): Promise<void> {
    await this.beat(this.clock.now());
  }

  async tickedAt(): Promise<number | undefined> {
    return (await this.read()).pulse.tickedAt;
  }

  /** Advances the counter, and returns the epoch. */
  async beat(tickedAt?: number): Promise<number> {
    const { pulse, noted, behind } = await this.read();
    const next: Pulse = {
      beats: Math.max(pulse.beats, noted) + 1,
      epoch: behind ? this.clock.now() : pulse.epoch,
      tickedAt: tickedAt ?? pulse.tickedAt,
    };
    const item = { ...PULSE_KEY, beats: next.beats, body: JSON.stringify(next) };
    if (!(await this.table.putIf(item, ['beats', '=', pulse.beats]))) return this.beat(tickedAt);
    await this.blobs.putNote(NOTE, next);
    return next.epoch;
  }

  private async read(): Promise<{ pulse: Pulse; noted: number; behind: boolean }> {
    // The bucket first: a beat between the two reads must not look like a table that is behind.
    const noted = (await this.blobs.getNote<Pulse>(NOTE))?.beats ?? 0;
    const item = await this.table.get(PULSE_KEY);
    const pulse = item ? bodyOf<Pulse>(item) : { beats: 0, epoch: 0 };
    return { pulse, noted, behind: noted > pulse.beats };
  }
}
