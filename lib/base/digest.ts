import { hash, timingSafeEqual } from 'node:crypto';
import { toJson } from './json.ts';

export function sha256(data: string | Buffer): string {
  return hash('sha256', data, 'hex');
}

/** A short hex digest of a JSON value. It depends on key order, so equal digests prove equality and no more. */
export function fingerprint(value: unknown, length = 20): string {
  return sha256(toJson(value)).slice(0, length);
}

/** Compares digests, so that the time taken gives away neither the expected text nor its length. */
export function isSame(given: string | undefined, expected: string): boolean {
  return given !== undefined && timingSafeEqual(hash('sha256', given, 'buffer'), hash('sha256', expected, 'buffer'));
}
