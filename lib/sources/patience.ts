import { LRUCache } from 'lru-cache';
import { type Clock, SECOND } from '../base/clock.ts';
import { InvalidInput, Unavailable } from '../base/errors.ts';

const WAIT = 10 * SECOND;
/** A failure that took longer than this is given again for a while, rather than waited for again. */
const SLOW = SECOND / 4;
const REMEMBERED = 30 * SECOND;

/** The work is still under way. */
export class Late extends Unavailable {}

/** A program that a render needs is on its way, which is no fault. */
export class Installing extends Unavailable {}

/** For a fault, such as a missing secret or branch, that is put right with no commit to the repository that meets it. */
export function asTransient(error: unknown): never {
  throw error instanceof InvalidInput ? new Unavailable(error.message) : error;
}

/** Bounds what one slow host can cost a whole repository, since its applications are examined together. */
export class Patience {
  private readonly running = new Map<string, Promise<unknown>>();
  private readonly failed = new LRUCache<string, { error: unknown; at: number }>({ max: 1000 });

  constructor(
    private readonly clock: Clock,
    private readonly waitMs = WAIT,
  ) {}

  /** Callers with one key share one attempt. Work that outlasts the wait goes on, and so fills its caches for the next. */
  run<T>(key: string, what: string, work: () => Promise<T>): Promise<T> {
    const failure = this.failed.get(key);
    if (failure && this.clock.now() - failure.at < REMEMBERED) return Promise.reject(failure.error);
    const running = this.running.get(key) as Promise<T> | undefined;
    if (running) return running;

    const started = performance.now();
    const attempt = new Promise<T>((resolve, reject) => {
      const late = () => reject(new Late(`${what} is taking more than ${this.waitMs / SECOND} s`));
      const timer = setTimeout(late, this.waitMs);
      const fail = (error: unknown): void => {
        if (error instanceof Unavailable && performance.now() - started > SLOW)
          this.failed.set(key, { error, at: this.clock.now() });
        reject(error);
      };
      work()
        .finally(() => {
          clearTimeout(timer);
          this.running.delete(key);
        })
        .then(resolve, fail);
    });
    this.running.set(key, attempt);
    return attempt;
  }
}
