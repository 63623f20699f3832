import { randomUUID } from 'node:crypto';
import type { Clock } from '../../../base/clock.ts';
import { Unavailable } from '../../../base/errors.ts';
import { webhookHeaders } from '../../../base/standard-webhooks.ts';
import { joinUrl } from '../../../scm/api/site.ts';
import { type Authority, type Case, callJson } from './authority.ts';

/** Plural's protocol: a POST to `/v1/open`, `/v1/confirm` and `/v1/close`. Only a 2xx from `confirm` approves. */
export function webhookAuthority(url: string, secret: string | undefined, clock: Clock): Authority {
  const signatureOf = (body: object): [string, string][] =>
    secret ? webhookHeaders([secret], randomUUID(), clock.now(), JSON.stringify(body)) : [];
  const call = async (action: string, { branch, state: status, ...pull }: Case, state: unknown = null) => {
    const body = { pr: { ...pull, ref: branch, status }, state };
    const response = await callJson('POST', joinUrl(url, 'v1', action), body, signatureOf(body));
    const ok = response.status >= 200 && response.status < 300;
    if (!ok && action !== 'confirm')
      throw new Unavailable(`the governance webhook answered ${action} with ${response.status}`);
    return { ...response, ok };
  };
  return {
    open: async (pull) => (await call('open', pull)).json,
    async confirm(pull, state) {
      const { ok, status, json } = await call('confirm', pull, state);
      return ok
        ? { approved: true, summary: 'Approved', state: json }
        : { approved: false, summary: `Not approved yet (${status})` };
    },
    close: async (pull, state) => void (await call('close', pull, state)),
  };
}
