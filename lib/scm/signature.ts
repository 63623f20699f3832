import { createHmac } from 'node:crypto';
import { isSame } from '../base/digest.ts';

export function hexSignature(secret: string, signed: Buffer | string): string {
  return createHmac('sha256', secret).update(signed).digest('hex');
}

/** Checks the `sha256=HEX` form that GitHub and both Bitbuckets use. */
export function isHubSignature(given: string | undefined, secret: string, body: Buffer): boolean {
  return isSame(given, `sha256=${hexSignature(secret, body)}`);
}
