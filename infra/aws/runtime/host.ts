import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { SQSClient } from '@aws-sdk/client-sqs';
import type { Host } from '../../../lib/app/host.ts';
import { type Clock, HOUR, MINUTE, systemClock } from '../../../lib/base/clock.ts';
import { once } from '../../../lib/base/once.ts';
import { QUEUES } from '../../../lib/model/hint.ts';
import type { EcrRegistry, Eks } from '../../../lib/model/target.ts';
import { awsSecrets } from '../../../lib/secrets/aws.ts';
import { cached } from '../../../lib/secrets/cache.ts';
import type { Bucket } from '../../../lib/store/bucket.ts';
import { CLIENT_OPTIONS } from './clients.ts';
import { VARIABLES } from './environment.ts';
import { observers } from './metrics.ts';

/** A token lasts fifteen minutes, and each caller is promised ten. */
const EKS_REUSE_MS = 4 * MINUTE;

/** The host of a Lambda function. Only the table's and the queues' clients are loaded before their first use. */
export function awsHost(env: NodeJS.ProcessEnv, clock: Clock = systemClock): Host {
  const variable = (name: string) => {
    const value = env[name];
    if (!value) throw new Error(`${name} is not set; the Davit construct sets it on each function that needs it`);
    return value;
  };
  const queueUrls = QUEUES.map((queue) => [queue, variable(VARIABLES.queueUrl(queue))]);
  // Lambda keeps /tmp when it restarts a process that timed out, so a new name for each start would fill the disk.
  const cacheDir = join(env.TMPDIR ?? '/tmp', 'davit');
  mkdirSync(cacheDir, { recursive: true, mode: 0o700 });
  const bucketName = variable(VARIABLES.bucket);
  const s3 = once(async () => (await import('./bucket.ts')).openBucket(bucketName));
  const bucket: Bucket = {
    get: async (key) => (await s3()).get(key),
    put: async (key, value) => (await s3()).put(key, value),
    list: async (folder, after, limit) => (await s3()).list(folder, after, limit),
  };
  const signer = once(async () => (await import('./sign-url.ts')).urlSigner(bucketName));
  const fargate = once(async () =>
    (await import('./fargate.ts')).fargateLauncher(JSON.parse(variable(VARIABLES.runner)), bucket, clock),
  );
  return {
    url: variable(VARIABLES.url),
    dynamo: new DynamoDBClient(CLIENT_OPTIONS),
    table: variable(VARIABLES.table),
    sqs: new SQSClient({ ...CLIENT_OPTIONS, useQueueUrlAsEndpoint: false }),
    queueUrls: Object.fromEntries(queueUrls),
    bucket,
    signUrl: async (method, key) => (await signer())(method, key),
    launcher: {
      start: async (job) => (await fargate()).start(job),
      stopped: async (handle) => (await fargate()).stopped(handle),
      kill: async (handle) => (await fargate()).kill(handle),
    },
    assumeRole: async (roleArn, session) => (await import('./roles.ts')).runnerCredentials(roleArn, session),
    secrets: awsSecrets(clock, CLIENT_OPTIONS),
    adminToken: { secretsManager: variable(VARIABLES.adminSecret) },
    eks: cached(clock, EKS_REUSE_MS, async (cluster: Eks) => (await import('./eks.ts')).reachEks(cluster, clock)),
    addonVersions: async (name) => (await import('./addons.ts')).addonVersions(name, CLIENT_OPTIONS),
    ecr: cached(clock, HOUR, async ({ region }: EcrRegistry) =>
      (await import('../../../lib/secrets/ecr.ts')).ecrLogin({ region }, CLIENT_OPTIONS),
    ),
    publish: async (message) => (await import('./sns.ts')).publish(message),
    kms: CLIENT_OPTIONS,
    cacheDir,
    clock,
    ...observers(env[VARIABLES.metrics], clock),
  };
}
