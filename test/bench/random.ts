import { sha256 } from '../../lib/base/digest.ts';

/** The same choices for the same seed. */
export function seeded(seed) {
  let drawn = 0;
  const hex = () => sha256(`${seed}/${drawn++}`);
  const below = (limit) => Number.parseInt(hex().slice(0, 12), 16) % limit;
  return { hex, below, pick: (items) => items[below(items.length)] };
}
