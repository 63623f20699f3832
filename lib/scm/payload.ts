import { parseIfJson } from '../base/json.ts';
import { childOf } from '../base/yaml/plain.ts';
import type { Activity, WebhookRequest } from './host.ts';
import { isReport } from './marker.ts';

const HEADS = 'refs/heads/';

/** The JSON text of a delivery: the body, or the `payload` field of a form. */
export function payloadText({ headers, body }: WebhookRequest): string {
  const isForm = /^application\/x-www-form-urlencoded/i.test(headers['content-type'] ?? '');
  const text = body.toString();
  return (isForm ? new URLSearchParams(text).get('payload') : null) ?? text;
}

/** Undefined if it is not JSON. */
export function payloadOf(request: WebhookRequest): unknown {
  return parseIfJson(payloadText(request));
}

export function field(payload: unknown, ...path: string[]): unknown {
  return path.reduce(childOf, payload);
}

export function noPush(event: 'ping' | 'other'): Activity {
  return { event, branches: [] };
}

/** A push to these full ref names. If there are none, or one is unreadable, any branch may have moved. */
export function pushTo(refs: unknown[]): Activity {
  const isReadable = (ref: unknown): ref is string => typeof ref === 'string' && ref.startsWith('refs/');
  if (refs.length === 0 || !refs.every(isReadable)) return { event: 'push', branches: undefined };
  const branches = refs.filter((ref) => ref.startsWith(HEADS)).map((ref) => ref.slice(HEADS.length));
  return { event: 'push', branches: [...new Set(branches)] };
}

/** A push to the ref of each change in a list. */
export function pushToEach(changes: unknown, refOf: (change: unknown) => unknown): Activity {
  return pushTo(Array.isArray(changes) ? changes.map(refOf) : []);
}

const numberOf = (value: unknown) => (Number.isSafeInteger(value) && Number(value) > 0 ? Number(value) : undefined);

export function changeOf(pullRequest: unknown): Activity {
  return { event: 'pull-request', branches: [], pullRequest: numberOf(pullRequest) };
}

/** Davit's own report is no news, and must not make it look and report again. */
export function commentOn(pullRequest: unknown, text: unknown): Activity {
  if (typeof text === 'string' && isReport(text)) return noPush('other');
  return { event: 'comment', branches: [], pullRequest: numberOf(pullRequest) };
}

/** The full name of a ref that a host gives as a type and a short name. */
export function fullRef(type: unknown, name: unknown): string | undefined {
  if (typeof name !== 'string') return undefined;
  if (type === 'branch') return `${HEADS}${name}`;
  return type === 'tag' || type === 'annotated_tag' ? `refs/tags/${name}` : undefined;
}
