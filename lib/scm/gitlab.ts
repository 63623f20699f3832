import { MINUTE, SECOND } from '../base/clock.ts';
import { isSame } from '../base/digest.ts';
import { signingKeyIn, webhookSignature } from '../base/standard-webhooks.ts';
import type { WebhookHost, WebhookRequest } from './host.ts';
import { changeOf, commentOn, field, noPush, pushTo } from './payload.ts';

const CLOCK_TOLERANCE = 5 * MINUTE;

/** A signing token follows the Standard Webhooks specification. */
function isSigned({ headers, body }: WebhookRequest, secret: string, now: number): boolean {
  const { 'webhook-id': id, 'webhook-timestamp': seconds, 'webhook-signature': signatures } = headers;
  const key = signingKeyIn(secret);
  const isRecent = Math.abs(Number(seconds) * SECOND - now) <= CLOCK_TOLERANCE;
  if (!id || !signatures || !key || !isRecent) return false;
  const expected = webhookSignature(key, id, seconds, body);
  return signatures.split(' ').some((signature) => isSame(signature, expected));
}

export const gitlab: WebhookHost = {
  recognizes: (headers) => headers['x-gitlab-event'] !== undefined,
  isAuthentic: (request, secret, now) =>
    isSame(request.headers['x-gitlab-token'], secret) || isSigned(request, secret, now),
  read(headers, payload) {
    const event = headers['x-gitlab-event'];
    if (event === 'Push Hook' || event === 'Tag Push Hook') return pushTo([field(payload, 'ref')]);
    if (event === 'Merge Request Hook') return changeOf(field(payload, 'object_attributes', 'iid'));
    return event === 'Note Hook' && field(payload, 'merge_request')
      ? commentOn(field(payload, 'merge_request', 'iid'), field(payload, 'object_attributes', 'note'))
      : noPush('other');
  },
};
