import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gateway } from '../../infra/local/gateway.ts';
import { BUCKET_PATH, signedUrls } from '../../infra/local/signed-urls.ts';
import { ensureTable } from '../../infra/local/table.ts';
import { FUNCTIONS } from '../../infra/topology.ts';
import { MINUTE } from '../../lib/base/clock.ts';
import { localSecrets } from '../../lib/secrets/local.ts';
import { Functions, Worker } from './functions.ts';
import { simulatedQueues } from './queues.ts';
import { Runners } from './runners.ts';
import { Saboteur } from './saboteur.ts';
import { failWith, gitProxy, listen } from './servers.ts';
import { Timeline } from './timeline.ts';
import { Witness } from './witness.ts';

/** Davit as it runs on AWS, with a table and a bucket of its own, and one thing happening at a time. */
export async function openAccount({ dynamo, runnerProgram }, dir: string, gitUrl: string) {
  const timeline = new Timeline();
  const saboteur = new Saboteur(timeline);
  const witness = new Witness(timeline);
  const table = randomUUID();
  await ensureTable(dynamo, table);
  const stored = new Map<string, Buffer>();
  const bucket = { get: async (key) => stored.get(key), put: async (key, value) => void stored.set(key, value) };
  const adminToken = `admin-${randomUUID()}`;
  const signed = signedUrls(bucket, randomUUID(), () => front.url);
  const runners = new Runners(runnerProgram, join(dir, 'jobs'), () => front.url);
  const hookFor = (current: () => Worker) => (call, go) => {
    const worker = current();
    return saboteur.intercept(worker, call, (how) => witness.watch(worker, call, () => go(how)));
  };

  const functions = new Functions((current) => ({
    ...{ dynamo, table, ...queues, bucket, adminToken, url: front.url, signUrl: signed.signUrl },
    clock: timeline,
    secrets: localSecrets(timeline),
    cacheDir: join(dir, randomUUID()),
    faults: hookFor(current),
    launcher: runners.launcher(hookFor(current)),
    log: (level, message, fields) => witness.read('a log', { level, message, ...fields }),
    // Watching is spent in real time, so a stage hands over at once.
    watchMs: 0,
  }));
  const queues = simulatedQueues(timeline, functions);

  /** API Gateway gives up on a worker that is frozen or dead. */
  async function answer(name: string, event) {
    const { worker, answer: pending } = functions.invoke(name, event);
    await worker.still();
    const result = (worker.ended && (await pending)) || { statusCode: 504 };
    if (!event.rawPath.startsWith('/v1/job/')) witness.read(`the answer to ${event.rawPath}`, result.body);
    return result;
  }
  const asRunner = hookFor(() => runners.worker());
  const serve = gateway([
    { key: FUNCTIONS.webhook.source.routes[0], invoke: (event) => answer('webhook', event) },
    {
      key: 'POST /v1/job/{action}',
      invoke: (event) =>
        asRunner({ service: 'api', action: 'POST', detail: event.pathParameters.action }, () => answer('api', event)),
    },
    { key: '$default', invoke: (event) => answer('api', event) },
  ]);
  const front = await listen((request, response) => {
    if (!request.url.startsWith(BUCKET_PATH)) return serve(request, response);
    const call = { service: 'bucket', action: request.method, detail: request.url.slice(BUCKET_PATH.length) };
    asRunner(call, () => signed.serve(request, response)).catch(
      (error) => response.headersSent || failWith(response, error),
    );
  });
  const git = await listen(
    gitProxy(
      gitUrl,
      hookFor(() => new Worker('trigger')),
    ),
  );

  const tick = () => {
    timeline.after(MINUTE, tick);
    functions.invoke('tick', {});
  };
  timeline.after(MINUTE, tick);

  return {
    ...{ timeline, saboteur, witness, functions, adminToken },
    url: front.url,
    gitUrl: git.url + new URL(gitUrl).pathname,

    /** Lets all happen that needs no time to pass. A runner takes none. */
    async drain() {
      await functions.still();
      while (timeline.hasDue() || runners.busy) {
        await (timeline.hasDue() ? timeline.next() : sleep(20));
        await functions.still();
      }
    },

    async stop() {
      saboteur.disarm();
      await runners.killAll();
      await functions.stop();
      front.stop();
      git.stop();
    },
  };
}
