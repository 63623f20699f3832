// `davit serve` as it would be on AWS: each function has caches of its own, and each call to AWS takes time.
import { createServer } from 'node:http';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { startLocal } from '../../infra/local/index.ts';
import { readOperatorFile } from '../../lib/dialects/davit.ts';

const text = { type: 'string' };
const { values: options } = parseArgs({
  allowPositionals: true,
  options: { config: text, data: text, port: text, delay: text, meter: text, asleep: { type: 'boolean' } },
});

/** The longest chain of calls, each begun after the one before had ended: so far, and when the cluster last changed. */
let chain = { all: 0, toWrite: 0 };

const delayed =
  (client, method) =>
  async (...args) => {
    const [current, place] = [chain, chain.all + 1];
    await sleep(Number(options.delay));
    try {
      return await client[method](...args);
    } finally {
      current.all = Math.max(current.all, place);
    }
  };

if (options.meter) {
  createServer(({ method }, response) => {
    response.end(JSON.stringify(chain));
    if (method === 'DELETE') chain = { all: 0, toWrite: 0 };
  }).listen(Number(options.meter), '127.0.0.1');
}

let starting = true;
await startLocal({
  declarations: await readOperatorFile(options.config),
  dataDir: resolve(options.data),
  port: Number(options.port),
  adminToken: process.env.DAVIT_ADMIN_TOKEN,
  hostOf: (name, shared) => ({
    ...shared,
    cacheDir: join(shared.cacheDir, name),
    dynamo: { send: delayed(shared.dynamo, 'send') },
    sqs: { send: delayed(shared.sqs, 'send') },
    bucket: Object.fromEntries(['get', 'put', 'list'].map((method) => [method, delayed(shared.bucket, method)])),
  }),
  async faults({ service, action, detail }, go) {
    // The poll and the check that follow a start would fill the caches.
    if (options.asleep && starting && service === 'bus') return;
    if (service === 'cluster' && action !== 'GET' && !detail.query?.dryRun) chain.toWrite = chain.all;
    return go();
  },
});
starting = false;
