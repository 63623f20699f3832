import { sha256 } from '../../lib/base/digest.ts';
import { draw } from './apps.ts';

/** The same choices for the same seed. */
export function seeded(seed) {
  let drawn = 0;
  const below = (limit) => draw(limit, seed, drawn++);
  return { below, pick: (items) => items[below(items.length)], hex: () => sha256(`${seed}/${drawn++}`) };
}
