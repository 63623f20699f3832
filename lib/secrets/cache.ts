import type { Clock } from '../base/clock.ts';
import { oncePer } from '../base/once.ts';

/** Remembers each answer of `load` for `ms`. Callers that overlap share one load, and a failure is not remembered. */
export function cached<Key, Value>(
  clock: Clock,
  ms: number,
  load: (key: Key) => Promise<Value>,
): (key: Key) => Promise<Value> {
  const values = new Map<string, Promise<Value>>();
  const expiries = new Map<string, number>();
  return (key) => {
    const id = JSON.stringify(key);
    if (clock.now() >= (expiries.get(id) ?? 0)) values.delete(id);
    return oncePer(values, id, () => {
      expiries.set(id, clock.now() + ms);
      return load(key);
    });
  };
}
