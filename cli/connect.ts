import { Client } from '../lib/api/client.ts';
import { InvalidInput } from '../lib/base/errors.ts';
import { isExposedHttp } from '../lib/model/loopback.ts';
import { sendRequest } from './http.ts';
import { Logins } from './logins.ts';

/** Davit's address, with no final slash. The messages do not quote it, since it may hold a secret by mistake. */
export function addressOf(given: string | undefined, env: NodeJS.ProcessEnv = process.env): string {
  const address = given ?? (env.DAVIT_URL?.trim() || new Logins(env).latestUrl());
  if (!address)
    throw new InvalidInput(
      'set DAVIT_URL to the address that "davit serve" or "cdk deploy" printed, or run "davit login URL"',
    );
  const what = given === undefined ? 'DAVIT_URL' : 'the URL';
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new InvalidInput(`${what} must look like https://HOST or http://127.0.0.1:PORT`);
  }
  if (isExposedHttp(url)) {
    throw new InvalidInput(`${what} must be https, unless it is on this machine: http would expose the token`);
  }
  return url.href.replace(/\/+$/, '');
}

function storedToken(url: string, env: NodeJS.ProcessEnv): string {
  const login = new Logins(env).at(url);
  if (!login)
    throw new InvalidInput(
      'set DAVIT_TOKEN to the admin token or to one from "davit token create", or run "davit login"',
    );
  if (Date.parse(login.expiresAt) <= Date.now()) throw new InvalidInput('your sign-in has expired: run "davit login"');
  return login.token;
}

export function connect(env: NodeJS.ProcessEnv = process.env): Client {
  const url = addressOf(undefined, env);
  const token = env.DAVIT_TOKEN?.trim() || storedToken(url, env);
  if (!/^[!-~]+$/.test(token)) throw new InvalidInput('DAVIT_TOKEN must be printable ASCII with no spaces');
  return new Client(url, token, sendRequest);
}

export async function collect<Item>(items: AsyncIterable<Item>, limit = Number.POSITIVE_INFINITY): Promise<Item[]> {
  const all: Item[] = [];
  for await (const item of items) if (all.push(item) >= limit) break;
  return all;
}
