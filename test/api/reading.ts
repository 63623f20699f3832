import { createServer } from 'node:http';
import { createHandler } from '../../functions/api.ts';
import { gateway } from '../../infra/local/gateway.ts';
import { Client } from '../../lib/api/client.ts';
import { listen } from '../aws/loopback.ts';

/** Calls a route on an API of its own, and so gives, beside the answer, the calls to the table that it alone made. */
export async function reading(davit, key, args = {}, token = davit.token) {
  const calls = [];
  const faults = (call, go) => calls.push(call) && go();
  const handler = createHandler({ ...davit.host, faults });
  const invoke = (event) => handler(event, { getRemainingTimeInMillis: () => 29_000 });
  const server = await listen(createServer(gateway([{ key: '$default', invoke }])));
  const answer = await new Client(server.url, token).call(key, args).finally(server.close);
  const details = (wanted) =>
    calls.filter(({ service, action }) => service === 'table' && action === wanted).map(({ detail }) => detail);
  return {
    ...answer,
    /** The ids of the applications whose items with such a sort key were read. */
    read: (prefix = 'resource') =>
      details('get')
        .filter(({ pk, sk }) => pk.startsWith('Application/') && sk.startsWith(prefix))
        .map(({ pk }) => pk.split('/')[1]),
    queried: (prefix) => details('query').filter(({ partition }) => partition.startsWith(prefix)).length,
  };
}
