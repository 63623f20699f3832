import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import type { Send } from '../lib/api/client.ts';

/** Loading Node's `fetch` takes longer than all the rest of a client command. */
export const sendRequest: Send = async (url, { body, headers, ...options }) => {
  const { request } = await (url.protocol === 'https:' ? import('node:https') : import('node:http'));
  const own = { 'user-agent': 'davit', ...(body && { 'content-length': Buffer.byteLength(body) }) };
  const outgoing = request(url, { ...options, headers: { ...headers, ...own } });
  // A failure in the middle of the answer is reported here too, and reaches the caller through `json`.
  outgoing.on('error', () => {}).end(body);
  const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
  return { status: response.statusCode as number, json: () => json(response) };
};
