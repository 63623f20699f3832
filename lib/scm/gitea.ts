import { isSame } from '../base/digest.ts';
import { readHubEvent } from './github.ts';
import type { Headers, WebhookHost } from './host.ts';
import { payloadText } from './payload.ts';
import { hexSignature } from './signature.ts';

const header = (headers: Headers, name: string) => headers[`x-forgejo-${name}`] ?? headers[`x-gitea-${name}`];

/** Gitea and Forgejo. Of a form they sign the JSON inside, where GitHub signs the whole body. */
export const gitea: WebhookHost = {
  recognizes: (headers) => header(headers, 'event') !== undefined,
  isAuthentic: (request, secret) =>
    isSame(header(request.headers, 'signature'), hexSignature(secret, payloadText(request))),
  read: (headers, payload) => readHubEvent(header(headers, 'event'), payload),
};
