import { mkdtempSync } from 'node:fs';
import { createServer, request as forward } from 'node:http';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { CreateTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { CreateBucketCommand, S3Client } from '@aws-sdk/client-s3';
import { CreateTopicCommand, SNSClient, SubscribeCommand } from '@aws-sdk/client-sns';
import { CreateQueueCommand, DeleteMessageCommand, ReceiveMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import dynalite from 'dynalite';
import { execaNode } from 'execa';
import pLimit from 'p-limit';
import { VARIABLES } from '../../infra/aws/runtime/environment.ts';
import { listen, startFauxqs, startSecretStore } from './loopback.ts';
import { startRunners } from './runners.ts';

/** The IAM action that a request needs. */
function actionOf(service, { method, headers }, body) {
  if (service === 'sns') return `sns:${new URLSearchParams(String(body)).get('Action')}`;
  if (service === 's3') return { GET: 's3:GetObject', PUT: 's3:PutObject' }[method] ?? `s3:${method}`;
  return `${service}:${headers['x-amz-target'].split('.')[1].replace('MessageBatch', 'Message')}`;
}

/** Stands before the emulators, which check no permission, and notes who calls what. The access key names the caller. */
function gateway(urls, calls, latencyMs) {
  return createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://aws');
    const credential =
      searchParams.get('X-Amz-Credential') ?? /Credential=([^,]+)/.exec(request.headers.authorization)[1];
    const [caller, , , service] = credential.split('/');
    const body = await buffer(request);
    const queue = service === 'sqs' ? JSON.parse(body).QueueUrl.split('/').at(-1) : undefined;
    const key = service === 's3' ? pathname.replace('/davit/', '') : undefined;
    const call = { caller, action: actionOf(service, request, body), queue, key, body, start: performance.now() };
    calls.push(call);
    if (latencyMs) await sleep(latencyMs);
    const { method, headers } = request;
    forward(urls[service] + request.url, { method, headers }, async (answer) => {
      Object.assign(call, { answer: await buffer(answer), end: performance.now() });
      response.writeHead(answer.statusCode, answer.headers).end(call.answer);
    }).end(body);
  });
}

/** Creates on loopback the table, bucket and queues of a synthesized stack, and runs its staged bundles on them. */
export async function provision(stack, scratch, { latencyMs = 0 } = {}) {
  const tables = await listen(dynalite({ createTableMs: 0 }));
  const fauxqs = await startFauxqs();
  const secrets = await startSecretStore();
  const calls = [];
  const s3 = () =>
    new S3Client({ endpoint: aws.url, credentials: { accessKeyId: 'fargate', secretAccessKey: 'test' } });
  const runners = await startRunners({ stack, scratch, s3, invoke });
  const urls = {
    dynamodb: tables.url,
    sqs: fauxqs.url,
    s3: fauxqs.url,
    sns: fauxqs.url,
    secretsmanager: secrets.url,
    ssm: secrets.url,
    ecs: runners.ecs.url,
  };
  const aws = await listen(gateway(urls, calls, latencyMs));
  const sqs = new SQSClient({ endpoint: fauxqs.url, useQueueUrlAsEndpoint: false });

  // What a Ref to each resource gives. For the table and the admin token, the logical id will do.
  const refs = {};
  const [table] = stack.all('AWS::DynamoDB::Table');
  await new DynamoDBClient({ endpoint: tables.url }).send(new CreateTableCommand({ ...table, TableName: table.id }));
  await new S3Client({ endpoint: fauxqs.url }).send(new CreateBucketCommand({ Bucket: 'davit' }));
  refs[stack.all('AWS::S3::Bucket')[0].id] = 'davit';
  for (const { id } of stack.all('AWS::SQS::Queue')) {
    refs[id] = (await sqs.send(new CreateQueueCommand({ QueueName: id }))).QueueUrl;
  }
  const environment = (name) =>
    Object.fromEntries(
      Object.entries(stack.fn(name).Environment.Variables).map(([key, id]) => [
        key,
        id.replace(/\w+/g, (word) => refs[word] ?? word),
      ]),
    );

  const children = new Map();
  const metrics = [];
  async function start(name) {
    const env = {
      ...environment(name),
      // Only an image has programs besides Node.
      PATH: stack.fn(name).PackageType === 'Image' ? process.env.PATH : scratch,
      TMPDIR: mkdtempSync(join(scratch, 'tmp-')),
      AWS_ENDPOINT_URL: aws.url,
      AWS_REGION: 'us-east-1',
      AWS_ACCESS_KEY_ID: name,
      AWS_SECRET_ACCESS_KEY: 'test',
      AWS_EC2_METADATA_DISABLED: 'true',
    };
    const options = { env, extendEnv: false, nodeOptions: [], serialization: 'json', reject: false };
    const child = execaNode('test/aws/lambda.mjs', [join(stack.stagedAsset(name), 'index.mjs')], options);
    children.set(name, child);
    createInterface(child.stdout).on('line', (line) => line.startsWith('{"_aws"') && metrics.push(JSON.parse(line)));
    return (await answerOf(child)).importMs;
  }
  const answerOf = (child) =>
    child.getOneMessage().catch(async () => {
      throw new Error((await child).stderr);
    });

  /** As in Lambda, one instance handles one event at a time. */
  const turns = new Map();
  function run(name, event, skewMs = 0) {
    if (!turns.has(name)) turns.set(name, pLimit(1));
    return turns.get(name)(async () => {
      const importMs = children.has(name) ? undefined : await start(name);
      const child = children.get(name);
      const [answer] = await Promise.all([
        answerOf(child),
        child.sendMessage({ event, timeoutSeconds: stack.fn(name).Timeout, skewMs }),
      ]);
      return { ...answer, importMs, pid: child.pid };
    });
  }
  async function invoke(name, event) {
    return (await run(name, event)).result;
  }

  async function endInstances() {
    for (const child of children.values()) child.kill();
    await Promise.all(children.values());
    children.clear();
  }

  /** Takes the bodies of up to ten messages off a queue. */
  async function receive(QueueUrl, WaitTimeSeconds = 0) {
    const command = new ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: 10, WaitTimeSeconds });
    const { Messages = [] } = await sqs.send(command);
    for (const { ReceiptHandle } of Messages) await sqs.send(new DeleteMessageCommand({ QueueUrl, ReceiptHandle }));
    return Messages.map(({ Body }) => Body);
  }

  return {
    calls,
    /** The lines from which CloudWatch would take metrics. */
    metrics,
    tasks: runners.ecs.tasks,
    secrets: secrets.values,
    invoke,
    /** Invokes with the function's clock set ahead, and gives its process and its times too. */
    run,
    /** Starts an instance, and gives the time that its bundle took to import. */
    start,
    endInstances,

    receive: (queue, waitSeconds) => receive(environment('tick')[VARIABLES.queueUrl(queue)], waitSeconds),

    /** A new topic, with a queue that takes what is published to it. */
    async topic(name) {
      const sns = new SNSClient({ endpoint: fauxqs.url });
      const { TopicArn } = await sns.send(new CreateTopicCommand({ Name: name }));
      const { QueueUrl } = await sqs.send(new CreateQueueCommand({ QueueName: name }));
      await sns.send(new SubscribeCommand({ TopicArn, Protocol: 'sqs', Endpoint: TopicArn.replace(':sns:', ':sqs:') }));
      return { arn: TopicArn, receive: async () => (await receive(QueueUrl, 1)).map((body) => JSON.parse(body)) };
    },

    async close() {
      await runners.close();
      await endInstances();
      await Promise.all([aws, tables, fauxqs, secrets].map((server) => server.close()));
    },
  };
}
