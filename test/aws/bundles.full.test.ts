import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { FUNCTIONS } from '../../infra/topology.ts';
import { router, sink, startReceiver } from '../notify/support.ts';
import { kube, kubeconfigPath, newNamespace } from '../support/cluster.ts';
import { eventually } from '../support/eventually.ts';
import { newRepo } from '../support/git.ts';
import { provision } from './account.ts';
import { apiEvent } from './runners.ts';
import { synthesize, writeOperatorFile } from './synth.ts';

const ADMIN_TOKEN = 'sample-admin-token-of-some-length';
const WEBHOOKS = readdirSync('events/samples').filter((file) => file.startsWith('webhook-'));
const sample = (file) => JSON.parse(readFileSync(join('events/samples', file), 'utf8'));

const scratch = mkdtempSync(join(tmpdir(), 'davit-bundles-'));
let repo;
let namespace;
let stack;
let account;

beforeAll(async () => {
  [repo, namespace] = await Promise.all([newRepo(), newNamespace()]);
  const shop = {
    url: repo.url,
    auth: { token: { secretsManager: 'davit/git/shop' } },
    webhookSecret: { secretsManager: 'davit/webhooks/shop' },
    targets: [
      { target: 'prod', paths: ['web/**'] },
      { target: 'cloud', paths: ['network/**'] },
    ],
  };
  const config = writeOperatorFile(scratch, [
    { kind: 'Target', name: 'prod', spec: { kubernetes: { kubeconfig: { secretsManager: 'davit/targets/prod' } } } },
    {
      kind: 'Target',
      name: 'cloud',
      spec: { terraform: { env: { TF_VAR_region: { secretsManager: 'davit/terraform/region' } } } },
    },
    { kind: 'Repository', name: 'shop', spec: shop },
  ]);
  stack = await synthesize(scratch, { config });
  account = await provision(stack, scratch);
  account.secrets
    .set(stack.all('AWS::SecretsManager::Secret')[0].id, ADMIN_TOKEN)
    .set('davit/terraform/region', 'far-north')
    .set('davit/git/shop', repo.token)
    .set('davit/webhooks/shop', 'sample-secret')
    .set('davit/targets/prod', readFileSync(kubeconfigPath, 'utf8'));

  // The sample's own repository is never fetched: the stack's documents replace it before any hint is handled.
  const created = await account.invoke('configure', sample('configure.json'));
  const ResourceProperties = { documents: stack.all('Custom::DavitDocuments')[0].documents };
  const update = { ...sample('configure.json'), ...created, RequestType: 'Update', ResourceProperties };
  // Another id would make CloudFormation send a Delete.
  expect(await account.invoke('configure', update)).toEqual({ PhysicalResourceId: created.PhysicalResourceId });
  expect((await api('/v1/resources/Repository/shop')).body).toContain(repo.url);
});

afterAll(async () => {
  await Promise.all([account?.close(), repo?.stop()]);
  rmSync(scratch, { recursive: true });
});

function api(url, token = ADMIN_TOKEN, more = {}) {
  return account.invoke('api', apiEvent({ url, ...more, headers: { authorization: `Bearer ${token}` } }));
}

async function drain(queue) {
  const bodies = await account.receive(queue);
  return bodies.length > 0 ? [...bodies.map((body) => JSON.parse(body)), ...(await drain(queue))] : [];
}

/** Does what the event source mapping does, once. */
async function deliver(name, waitSeconds) {
  const { queue } = FUNCTIONS[name].source;
  const [record] = sample('stages.json').Records;
  const bodies = await account.receive(queue, waitSeconds);
  const Records = bodies.map((body, index) => ({ ...record, messageId: String(index), body }));
  if (Records.length > 0) expect(await account.invoke(name, { Records })).toEqual({ batchItemFailures: [] });
}

function push(greeting) {
  const app = { name: 'web', plugins: { kubernetes: { input: { namespace } } } };
  return repo.commit({
    'web/app.pipecd.yaml': JSON.stringify({ apiVersion: 'pipecd.dev/v1beta1', kind: 'Application', spec: app }),
    'web/config.yaml': `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: {greeting: ${greeting}}\n`,
  });
}

async function finished(application, commit, status = 'SUCCESS') {
  let newest;
  for (let round = 0; round < 40 && !(newest?.commit === commit && /SUCCESS|FAILURE/.test(newest.status)); round++) {
    await deliver('trigger', 0);
    await deliver('stage', 1);
    newest = JSON.parse((await api(`/v1/applications/${application}/deployments`)).body).items?.[0];
  }
  expect(newest).toEqual({ ...newest, commit, status });
}

async function deployed(commit) {
  await finished('web', commit);
  expect(JSON.parse((await api('/v1/applications/web')).body)).toMatchObject({ sync: { status: 'SYNCED', commit } });
  return (await kube('GET', `/api/v1/namespaces/${namespace}/configmaps/web`)).body.data.greeting;
}

test('a tick finds the work whose hints were lost, and a push with a webhook deploys the next commit', async () => {
  const first = await push('hello');
  await drain('sources');
  await account.invoke('tick', sample('tick.json'));
  expect(await deployed(first)).toBe('hello');

  const second = await push('again');
  await account.invoke('webhook', sample('webhook-github.json'));
  expect(await deployed(second)).toBe('again');
});

test('Terraform is planned and applied in tasks of their own, and the next deployment finds its state', async () => {
  const pipeline = { stages: [{ name: 'TERRAFORM_PLAN' }, { name: 'TERRAFORM_APPLY' }] };
  const spec = { name: 'network', pipeline, plugins: { terraform: {} } };
  const made = join(scratch, 'made');
  const resource = (name) => `resource "terraform_data" "${name}" {
    provisioner "local-exec" { command = "echo ${name} \${var.region} >> ${made}" }
  }`;
  for (const name of ['first', 'second']) {
    const commit = await repo.commit({
      'network/app.pipecd.yaml': JSON.stringify({ apiVersion: 'pipecd.dev/v1beta1', kind: 'Application', spec }),
      'network/variables.tf': 'variable "region" {}',
      [`network/${name}.tf`]: resource(name),
    });
    await account.invoke('webhook', sample('webhook-github.json'));
    await finished('network', commit);
  }
  expect(readFileSync(made, 'utf8')).toBe('first far-north\nsecond far-north\n');
  expect(account.tasks.size).toBe(4);
}, 120_000);

test('a sink that was applied with its URL, and a topic, are told of the next deployment', async () => {
  const receiver = await startReceiver();
  const topic = await account.topic('davit-events');
  for (const document of [
    sink('hook', { webhook: { url: `${receiver.url}/hook` } }),
    sink('topic', { sns: { topicArn: topic.arn } }),
    sink('inbox', { inApp: {} }),
    router('all', { sinks: ['hook', 'topic', 'inbox'], events: ['DEPLOYMENT_SUCCEEDED'] }),
  ]) {
    const url = `/v1/resources/${document.kind}/${document.metadata.name}`;
    expect(await api(url, ADMIN_TOKEN, { method: 'PUT', body: Buffer.from(JSON.stringify(document)) })).toMatchObject({
      statusCode: 200,
    });
  }
  await deliver('notify', 1);
  const commit = await push('told');
  await account.invoke('webhook', sample('webhook-github.json'));
  await deployed(commit);
  await deliver('notify', 1);

  const notice = { type: 'DEPLOYMENT_SUCCEEDED', deployment: { commit: { id: commit } } };
  expect(receiver.at('/hook')).toMatchObject([{ body: notice }]);
  const [published] = await topic.receive();
  expect(published).toMatchObject({
    Subject: 'Davit: web on prod: deployment succeeded',
    MessageAttributes: { type: { Value: notice.type }, application: { Value: 'web' } },
  });
  expect(JSON.parse(published.Message)).toMatchObject(notice);
  expect(JSON.parse((await api('/v1/notifications')).body).items).toMatchObject([{ type: notice.type }]);
});

test('deployments that succeed and that fail are counted for the dashboard', async () => {
  const counted = (name) => eventually(() => account.metrics.some((line) => line[name] === 1));
  await counted('DeploymentsSucceeded');
  const commit = await push('[not, text]');
  await account.invoke('webhook', sample('webhook-github.json'));
  await finished('web', commit, 'FAILURE');
  await counted('DeploymentsFailed');
});

test.each(WEBHOOKS)('%s puts a hint on the queue', async (file) => {
  await drain('sources');
  expect(await account.invoke('webhook', sample(file))).toMatchObject({ statusCode: 202 });
  expect(await drain('sources')).toContainEqual(
    expect.objectContaining(JSON.parse(sample('sources.json').Records[0].body)),
  );
});

test('a bad signature gets 401 and sends nothing', async () => {
  const before = account.calls.length;
  const changed = { ...sample('webhook-github.json'), body: '{}' };
  expect(await account.invoke('webhook', changed)).toMatchObject({ statusCode: 401 });
  expect(account.calls.slice(before).filter(({ queue }) => queue)).toEqual([]);
});

test.each([
  ['trigger', 'sources.json'],
  ['stage', 'stages.json'],
])('%s takes %s', async (name, file) => {
  expect(await account.invoke(name, sample(file))).toEqual({ batchItemFailures: [] });
});

test('the API takes only the generated token', async () => {
  expect(await api('/v1/applications')).toMatchObject({ statusCode: 200 });
  expect(await api('/v1/applications', 'another')).toMatchObject({ statusCode: 401 });
});

test('deleting the stack changes nothing in the table', async () => {
  const before = account.calls.length;
  await account.invoke('configure', { ...sample('configure.json'), RequestType: 'Delete' });
  expect(account.calls.slice(before)).toEqual([]);
});

afterEach(() => {
  const denied = account.calls.filter(({ caller, action, queue, key }) => {
    const resources = stack.allowed(caller, action);
    if (key) return !resources.some((arn) => new RegExp(`^${arn.replace(/^\w+\//, '').replace('*', '.*')}$`).test(key));
    return queue ? !resources.includes(queue) : resources.length === 0;
  });
  expect({ callsThatTheRoleForbids: denied.map(({ body, answer, ...call }) => call) }).toEqual({
    callsThatTheRoleForbids: [],
  });
});
