import { isSame } from '../base/digest.ts';
import type { WebhookHost } from './host.ts';
import { changeOf, commentOn, field, noPush, payloadOf, pushToEach } from './payload.ts';

const BASIC = /^Basic +/i;
const CHANGE = /^git\.pullrequest\.(created|updated|merged)$/;

/** Azure DevOps signs nothing and need send no header of its own. The secret is the password, under any user name. */
export const azureDevOps: WebhookHost = {
  recognizes: (headers) => BASIC.test(headers.authorization ?? ''),
  isUnmistakable: (request) => field(payloadOf(request), 'eventType') !== undefined,
  isAuthentic({ headers }, secret) {
    const credentials = Buffer.from((headers.authorization ?? '').replace(BASIC, ''), 'base64').toString();
    return isSame(/:(.*)/s.exec(credentials)?.[1], secret);
  },
  read(_headers, payload) {
    const event = field(payload, 'eventType');
    const resource = field(payload, 'resource');
    if (typeof event === 'string' && CHANGE.test(event)) return changeOf(field(resource, 'pullRequestId'));
    if (event === 'ms.vss-code.git-pullrequest-comment-event') {
      return commentOn(field(resource, 'pullRequest', 'pullRequestId'), field(resource, 'comment', 'content'));
    }
    if (typeof event === 'string' && event !== 'git.push') return noPush('other');
    return pushToEach(field(resource, 'refUpdates'), (update) => field(update, 'name'));
  },
};
