import * as z from 'zod';
import { Unavailable } from '../../../base/errors.ts';
import { basicAuth } from '../../../base/http.ts';
import type { ServiceNow } from '../../../model/automation.ts';
import { joinUrl } from '../../../scm/api/site.ts';
import { type Authority, callJson } from './authority.ts';

const STATES = { New: -5, Assess: -4, Authorize: -3, Scheduled: -2, Implement: -1, Review: 0, Closed: 3, Canceled: 4 };

/** The states of a change that has been authorized, in the order in which it must pass them. */
const AUTHORIZED = [STATES.Scheduled, STATES.Implement, STATES.Review, STATES.Closed];

const field = <T>(value: z.ZodType<T>) => z.object({ value }).transform((each) => each.value as T);

const Change = z.object({
  sys_id: field(z.string().regex(/^\w+$/)),
  number: field(z.string()),
  state: field(z.union([z.number(), z.string().regex(/^-?\d/).transform(Number)])),
  correlation_id: field(z.string()).optional(),
});
type Change = z.infer<typeof Change>;

/** One change request for each case, through the Change Management API. Davit never authorizes a change itself. */
export function serviceNowAuthority(
  { url, username, changeModel, attributes }: ServiceNow,
  password: string,
): Authority {
  async function call<T>(method: string, path: string, schema: z.ZodType<T>, body?: object): Promise<T> {
    const login: [string, string] = ['authorization', basicAuth({ username, password })];
    const { status, json } = await callJson(method, joinUrl(url, 'api/sn_chg_rest/change') + path, body, [login]);
    if (status >= 300) throw new Unavailable(`ServiceNow answered a ${method} of a change request with ${status}`);
    const { data } = z.object({ result: schema }).safeParse(json);
    if (!data) throw new Unavailable('ServiceNow gave an answer that is not a change request');
    return data.result as T;
  }
  const read = (state: unknown) => call('GET', `/${(state as { id: string }).id}`, Change);
  const update = ({ sys_id }: Change, fields: object) => call('PATCH', `/${sys_id}`, Change, fields);

  async function advance(change: Change, goal: number): Promise<void> {
    for (const state of AUTHORIZED.filter((each) => each > change.state && each <= goal))
      await update(change, {
        state,
        ...(state === STATES.Closed && { close_code: 'successful', close_notes: 'The pull request was merged' }),
      });
  }

  return {
    async open({ id, title, body, head, url: page }) {
      const found = await call('GET', `?sysparm_query=correlation_id%3D${id}&sysparm_limit=1`, z.array(Change));
      const fields = {
        short_description: title.slice(0, 160),
        description: `${page} at the commit ${head}\n\n${body}`,
        implementation_plan: `Merge ${page} at the commit ${head}`,
        backout_plan: `Revert ${page}`,
        test_plan: `See the checks of ${page}`,
        ...attributes,
        correlation_id: id,
      };
      const change =
        found.find(({ correlation_id }) => correlation_id === id) ??
        (await call('POST', `?chg_model=${encodeURIComponent(changeModel)}`, Change, fields));
      return { id: change.sys_id, number: change.number };
    },

    async confirm(_pull, state) {
      const change = await read(state);
      const approved = AUTHORIZED.includes(change.state);
      if (approved) await advance(change, STATES.Implement);
      const name = Object.entries(STATES).find(([, value]) => value === change.state)?.[0] ?? change.state;
      return { approved, summary: `${change.number} is ${approved ? 'authorized' : `in the state ${name}`}` };
    },

    async close(pull, state) {
      const change = await read(state);
      if (change.state === STATES.Closed || change.state === STATES.Canceled) return;
      if (pull.state !== 'merged') await update(change, { state: STATES.Canceled });
      else if (AUTHORIZED.includes(change.state)) await advance(change, STATES.Closed);
      else await update(change, { work_notes: `${pull.url} was merged before this change was authorized` });
    },
  };
}
