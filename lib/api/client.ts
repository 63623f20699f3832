import type * as z from 'zod';
import { MINUTE } from '../base/clock.ts';
import { codeOf, InvalidInput, messageOf, Unavailable } from '../base/errors.ts';
import type { Problem } from './problem.ts';
import type { ParamsOf } from './route.ts';
import type { ROUTES } from './routes/index.ts';
import type { JOB_ROUTES } from './routes/job.ts';

type AnyRoute = (typeof ROUTES | typeof JOB_ROUTES)[number];
export type RouteKey = AnyRoute['key'];
type RouteOf<Key> = Extract<AnyRoute, { key: Key }>;

export type Answer<Key extends RouteKey> = z.output<RouteOf<Key>['response']>;
export type Arguments<Key extends RouteKey> = Record<ParamsOf<Key>, string> & {
  query?: Partial<z.output<NonNullable<RouteOf<Key>['query']>>>;
  body?: z.input<NonNullable<RouteOf<Key>['body']>>;
};
export type ListKey = { [Key in RouteKey]: Answer<Key> extends { items: unknown[] } ? Key : never }[RouteKey];
export type ItemOf<Key extends RouteKey> = Answer<Key> extends { items: (infer Item)[] } ? Item : never;

export class ApiError extends Error {
  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(detail);
  }
}

/** Whether the same request may succeed later. */
export function isPassing(error: unknown): boolean {
  return error instanceof Unavailable || (error instanceof ApiError && (error.status >= 500 || error.status === 429));
}

/** API Gateway decodes a path before it is routed, so a value that needs escapes goes into `query` instead. */
function segment(name: string, value: string, query: Record<string, unknown>): string {
  // As a segment, these three would lead to another route.
  if (['', '.', '..'].includes(value)) throw new InvalidInput(`"${value}" is not a valid ${name}`);
  if (encodeURIComponent(value) === value) return value;
  query[`path.${name}`] = value;
  return '-';
}

/** As much of `fetch` as the client needs. It must follow no redirect. */
export type Send = (
  url: URL,
  request: { method: string; headers: Record<string, string>; body: string | null; signal: AbortSignal },
) => Promise<{ status: number; json(): Promise<unknown> }>;

/** A client whose types come from the route table. It imports none of the server's code. */
export class Client {
  constructor(
    private readonly url: string,
    /** Signing in needs none. */
    private readonly token?: string,
    private readonly send: Send = (url, request) => fetch(url, { ...request, redirect: 'manual' }),
  ) {}

  async call<Key extends RouteKey>(key: Key, args: Arguments<Key>): Promise<Answer<Key>> {
    const [method, template] = key.split(' ') as [string, string];
    const query = { ...args.query };
    const path = template.replace(/\{(\w+)\}/g, (_, name: ParamsOf<Key>) => segment(name, args[name], query));
    const url = new URL(this.url.replace(/\/+$/, '') + path);
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const response = await this.send(url, {
      method,
      headers: { ...(this.token && { authorization: `Bearer ${this.token}` }), 'content-type': 'application/json' },
      body: args.body === undefined ? null : JSON.stringify(args.body),
      signal: AbortSignal.timeout(MINUTE),
    }).catch((error) => {
      const cause = error.cause ?? error;
      const code = codeOf(cause);
      throw new Unavailable(
        `there is no answer from ${url.origin} (${typeof code === 'string' ? code : messageOf(cause)})`,
      );
    });
    const answer = await response.json().catch(() => undefined);
    if (response.status < 300 && answer) return answer as Answer<Key>;
    throw new ApiError(
      response.status,
      (answer as Problem | undefined)?.detail ?? `${url.origin} answered ${response.status}, and not as Davit does`,
    );
  }

  /** Every item of a list, page by page. */
  async *all<Key extends ListKey>(key: Key, args: Arguments<Key>): AsyncGenerator<ItemOf<Key>> {
    let query: object = { limit: 1000, ...args.query };
    for (;;) {
      const page = (await this.call(key, { ...args, query })) as { items: ItemOf<Key>[]; next: string | null };
      yield* page.items;
      if (!page.next) return;
      query = { ...query, cursor: page.next };
    }
  }
}
