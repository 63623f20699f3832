import fc from 'fast-check';
import { InvalidInput } from '../../lib/base/errors.ts';

/** Texts made of the pieces that a parser has to tell apart, which arbitrary characters would seldom form. */
export const madeOf = (...pieces) => fc.string({ unit: fc.constantFrom(...pieces), maxLength: 5 });

/** Undefined if the input is refused as invalid. Any other error fails the test. */
export function unlessRefused(read) {
  try {
    return read();
  } catch (error) {
    if (error instanceof InvalidInput) return undefined;
    throw error;
  }
}
