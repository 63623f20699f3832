import { createHmac } from 'node:crypto';
import { SECOND } from './clock.ts';

const PREFIX = 'whsec_';

/** The key in a secret of the form `whsec_BASE64`. */
export function signingKeyIn(secret: string): Buffer | undefined {
  const key = Buffer.from(secret.slice(PREFIX.length), 'base64');
  return secret.startsWith(PREFIX) && key.length > 0 ? key : undefined;
}

/** One value of the `webhook-signature` header, as the Standard Webhooks specification defines it. */
export function webhookSignature(key: Buffer | string, id: string, seconds: unknown, body: Buffer | string): string {
  return `v1,${createHmac('sha256', key).update(`${id}.${seconds}.`).update(body).digest('base64')}`;
}

/** The headers of a message that is sent at `now`. With no secret it has no signature. */
export function webhookHeaders(secrets: string[], id: string, now: number, body: string): [string, string][] {
  const seconds = String(Math.floor(now / SECOND));
  const signatures = secrets.map((secret) => webhookSignature(signingKeyIn(secret) ?? secret, id, seconds, body));
  const headers: [string, string][] = [
    ['webhook-id', id],
    ['webhook-timestamp', seconds],
  ];
  if (signatures.length > 0) headers.push(['webhook-signature', signatures.join(' ')]);
  return headers;
}
