import { readFileSync } from 'node:fs';
import { FUNCTIONS } from '../../infra/topology.ts';
import { MINUTE, SECOND } from '../../lib/base/clock.ts';
import { footprintOf } from '../bench/processes.ts';
import { newRepo } from '../support/git.ts';
import { application, configMap, service, yaml } from '../support/manifests.ts';
import { provision } from './account.ts';
import { apiEvent } from './runners.ts';
import { synthesize, writeOperatorFile } from './synth.ts';

const ADMIN_TOKEN = 'sample-admin-token-of-some-length';
const READERS = Object.keys(FUNCTIONS).filter((name) => FUNCTIONS[name].source.queue);
const sample = (file) => JSON.parse(readFileSync(`events/samples/${file}`, 'utf8'));

function filesOf(name, namespace, version) {
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name } };
  return [
    [`${name}/app.pipecd.yaml`, application(name, { kubernetes: { input: { namespace } } })],
    [`${name}/objects.yaml`, yaml(configMap(name, { version }), service(name, { clusterIP: 'None' }), account)],
  ];
}

/**
 * The staged bundles with one repository and one cluster, each function in a process of its own. It plays the parts of
 * the schedule and of the queues' pollers, one invocation at a time, and moves the clock rather than waits. Each step
 * gives its invocations: `{name, runMs, cpuMs, peakMb, calls}`, and `importMs` for an instance's first.
 */
export async function startWorkload({ scratch, kubeconfig, namespace, documents = [], latencyMs = 0 }) {
  const repo = await newRepo();
  await repo.commit({ 'README.md': 'shop' });
  const shop = {
    url: repo.url,
    auth: { token: { ssm: '/davit/git/shop' } },
    webhookSecret: { ssm: '/davit/webhooks/shop' },
    previews: { enabled: false },
    commitStatuses: false,
    targets: [{ target: 'prod' }],
  };
  const config = writeOperatorFile(scratch, [
    { kind: 'Target', name: 'prod', spec: { kubernetes: { kubeconfig: { ssm: '/davit/targets/prod' } } } },
    { kind: 'Repository', name: 'shop', spec: shop },
    ...documents,
  ]);
  const stack = await synthesize(scratch, { config });
  const account = await provision(stack, scratch, { latencyMs });
  account.secrets
    .set(stack.all('AWS::SecretsManager::Secret')[0].id, ADMIN_TOKEN)
    .set('/davit/git/shop', repo.token)
    .set('/davit/webhooks/shop', 'sample-secret')
    .set('/davit/targets/prod', readFileSync(kubeconfig, 'utf8'));
  const readerOf = (queue) =>
    READERS.find((name) =>
      stack
        .all('AWS::Lambda::EventSourceMapping')
        .some(({ FunctionName, EventSourceArn }) => FunctionName === stack.fn(name).id && EventSourceArn === queue),
    );

  // The clock stands still between invocations, so a slow machine makes no more of them.
  let now = Date.now();
  let nextTick = now + MINUTE / 2;
  let messages = [];
  const cpuSeconds = new Map();

  async function invoke(name, event) {
    const { result, pid, ...times } = await account.run(name, event, now - Date.now());
    if (result?.batchItemFailures?.length || result?.statusCode >= 300)
      throw new Error(`${name} failed: ${JSON.stringify(result)}`);
    const calls = account.calls.splice(0);
    for (const { queue, body } of calls.filter((call) => call.queue)) {
      for (const { MessageBody, DelaySeconds } of JSON.parse(body).Entries)
        messages.push({ reader: readerOf(queue), body: MessageBody, at: now + DelaySeconds * SECOND });
    }
    const { seconds, peakMb } = footprintOf(pid);
    const cpuMs = (seconds - (cpuSeconds.get(pid) ?? 0)) * SECOND;
    cpuSeconds.set(pid, seconds);
    return { name, result, ...times, cpuMs, peakMb, calls };
  }

  /** Does all that falls due within some time. */
  async function pass(ms) {
    const until = now + ms;
    const invocations = [];
    for (;;) {
      const [first] = messages.sort((a, b) => a.at - b.at);
      now = Math.min(first?.at ?? until, nextTick, until);
      if (first?.at === now) {
        const { reader } = first;
        const batch = messages
          .filter((each) => each.reader === reader && each.at === now)
          .slice(0, FUNCTIONS[reader].source.batchSize);
        messages = messages.filter((each) => !batch.includes(each));
        const Records = batch.map(({ body }, index) => ({ messageId: String(index), body }));
        invocations.push(await invoke(reader, { Records }));
      } else if (now === nextTick) {
        nextTick += MINUTE;
        invocations.push(await invoke('tick', sample('tick.json')));
      } else return invocations;
    }
  }

  const { documents: declared } = stack.all('Custom::DavitDocuments')[0];
  const configured = await invoke('configure', {
    ...sample('configure.json'),
    ResourceProperties: { documents: declared },
  });
  return {
    stack,
    configured,
    pass,
    endInstances: account.endInstances,

    /** By function, in a new process each. */
    async importTimes() {
      await account.endInstances();
      const times = {};
      for (const name of Object.keys(FUNCTIONS)) times[name] = await account.start(name);
      return times;
    },

    /** Commits a version of the first so many applications, and deploys it. */
    async push(count, version) {
      const files = Array.from({ length: count }, (_, index) => filesOf(`app-${index}`, namespace, version));
      await repo.commit(Object.fromEntries(files.flat()));
      return [await invoke('webhook', sample('webhook-github.json')), ...(await pass(0))];
    },

    async list() {
      const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
      const invocation = await invoke('api', apiEvent({ url: '/v1/applications?limit=1000', headers }));
      return { invocation, items: JSON.parse(invocation.result.body).items };
    },

    close: () => Promise.all([account.close(), repo.stop()]),
  };
}
