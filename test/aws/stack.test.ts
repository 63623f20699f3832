import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { permissionsOf } from '../../infra/aws/permissions.ts';
import { VARIABLES } from '../../infra/aws/runtime/environment.ts';
import { FUNCTIONS, MAX_RECEIVES, TABLE_KEYS } from '../../infra/topology.ts';
import { readOperatorFile } from '../../lib/dialects/davit.ts';
import { QUEUES } from '../../lib/model/hint.ts';
import { alarmMetricsOf, runApp, synthesize, writeOperatorFile } from './synth.ts';

const FILE = resolve('test/aws/davit.yaml');
const SECRET = 'arn:aws:secretsmanager:us-east-1:111122223333:secret:';
const PARAMETER = 'arn:aws:ssm:us-east-1:111122223333:parameter';
const NAMES = Object.keys(FUNCTIONS);
/** Lambda reads a function's queue with that function's role. */
const POLLING = ['ReceiveMessage', 'DeleteMessage', 'ChangeMessageVisibility', 'GetQueueAttributes', 'GetQueueUrl'];

const scratch = mkdtempSync(join(tmpdir(), 'davit-stack-'));
afterAll(() => rmSync(scratch, { recursive: true }));

const whoMay = (stack, action) =>
  Object.fromEntries(NAMES.map((name) => [name, stack.allowed(name, action)]).filter(([, on]) => on.length > 0));

describe('the stack', () => {
  let stack;
  beforeAll(async () => {
    stack = await synthesize(scratch, { config: FILE });
  });

  // CloudFormation replaces a resource whose id changes: data would be left behind, and a role would get a new name.
  test('keeps the ids of all that holds data or is trusted from outside', () => {
    const idsOf = (type) => stack.all(type).map(({ id }) => id);
    const holders = ['DynamoDB::Table', 'S3::Bucket', 'SecretsManager::Secret', 'ApiGatewayV2::Api', 'SNS::Topic'];
    expect(holders.flatMap((type) => idsOf(`AWS::${type}`))).toEqual([
      'DavitTableC5BDA99F',
      'DavitBucket5CA18402',
      'DavitAdminToken82A45D15',
      'DavitHttpApi359B96FD',
      'DavitMonitoringTopicC005177A',
    ]);
    expect(Object.fromEntries(NAMES.map((name) => [name, stack.fn(name).Role]))).toEqual({
      webhook: 'DavitwebhookRoleC6BA65BF',
      api: 'DavitapiRole85AC577B',
      trigger: 'DavittriggerRoleE2781A85',
      stage: 'DavitstageRole3F105269',
      drift: 'DavitdriftRole792C7EA0',
      notify: 'DavitnotifyRole658BAA12',
      tick: 'DavittickRole067BEA8C',
      configure: 'DavitconfigureRole09077998',
    });
    expect(stack.all('AWS::IAM::Role').filter(({ RoleName, Path }) => RoleName || Path)).toEqual([]);
    expect(idsOf('AWS::SQS::Queue')).toEqual([
      'DavitQueuesdeadFE3AF618',
      'DavitQueuessourcesAFF0EDFC',
      'DavitQueuesstages30131E24',
      'DavitQueueschecksD84F91E3',
      'DavitQueuesnoticesE6750707',
    ]);
  });

  test.each(NAMES)('gives %s on the table, the bucket and the queues exactly what the tests enforce', (name) => {
    const [[table], [bucket]] = [stack.all('AWS::DynamoDB::Table'), stack.all('AWS::S3::Bucket')];
    const queueOf = (queue) => stack.fn(name).Environment.Variables[VARIABLES.queueUrl(queue)];
    const arnOf = { table: (path) => table.id + path, bucket: (path) => bucket.id + path, queue: queueOf };
    const { grants, source } = FUNCTIONS[name];
    const enforced = permissionsOf(grants).flatMap(({ actions, on, path }) =>
      actions.map((action) => `${action} ${arnOf[on](path)}`),
    );
    const polling = source.queue ? POLLING.map((action) => `sqs:${action} ${queueOf(source.queue)}`) : [];
    const granted = stack.permissions(name).map((pair) => pair.join(' '));
    expect(granted.filter((line) => /^(dynamodb|s3|sqs):/.test(line)).sort()).toEqual([...enforced, ...polling].sort());
  });

  test('grants no other action than those, and the ones that are tested below', () => {
    const actions = NAMES.flatMap((name) => stack.permissions(name).map(([action]) => action));
    expect([...new Set(actions)].filter((action) => !/^(dynamodb|s3|sqs):/.test(action)).sort()).toEqual([
      ...['ecr:BatchGetImage', 'ecr:GetAuthorizationToken', 'ecr:GetDownloadUrlForLayer', 'ecr:ListImages'],
      ...['ecs:DescribeTasks', 'ecs:RunTask', 'ecs:StopTask', 'eks:DescribeAddonVersions'],
      ...['iam:PassRole', 'kms:Decrypt', 'kms:GenerateDataKey'],
      ...['logs:CreateLogStream', 'logs:PutLogEvents', 'secretsmanager:GetSecretValue', 'sns:Publish'],
      ...['ssm:GetParameter', 'sts:AssumeRole'],
    ]);
  });

  test('expires nothing current but launches, and keeps replaced objects as long as the table can go back', () => {
    const { Rules } = stack.all('AWS::S3::Bucket')[0].LifecycleConfiguration;
    expect(Rules.filter((rule) => rule.ExpirationInDays || rule.ExpirationDate || rule.Transitions)).toMatchObject([
      { Prefix: 'launches/' },
    ]);
    const { RecoveryPeriodInDays } = stack.all('AWS::DynamoDB::Table')[0].PointInTimeRecoverySpecification;
    expect(Rules.flatMap((rule) => rule.NoncurrentVersionExpiration?.NoncurrentDays ?? [])).toEqual([
      RecoveryPeriodInDays,
    ]);
    expect(stack.all('AWS::S3::BucketPolicy')).toMatchObject([{ DeletionPolicy: 'Retain' }]);
  });

  test('limits concurrency with no reservation, which a new account would refuse', () => {
    expect(stack.all('AWS::Lambda::Function').filter((each) => 'ReservedConcurrentExecutions' in each)).toEqual([]);
    for (const { ScalingConfig } of stack.all('AWS::Lambda::EventSourceMapping'))
      expect(ScalingConfig.MaximumConcurrency).toBeGreaterThan(1);
  });

  test('has alarms that may publish to their topic, on the metrics that the functions write', () => {
    const [topic] = stack.all('AWS::SNS::Topic');
    const alarms = stack.all('AWS::CloudWatch::Alarm');
    expect(alarms.map(({ AlarmActions }) => AlarmActions)).toEqual(Array(4).fill([topic.id]));
    expect(stack.all('AWS::SNS::TopicPolicy')[0].PolicyDocument.Statement).toContainEqual(
      expect.objectContaining({ Effect: 'Allow', Principal: { Service: 'cloudwatch.amazonaws.com' } }),
    );
    expect(alarms.find(({ MetricName }) => MetricName === 'OverdueSeconds')).toMatchObject({
      Namespace: 'Davit',
      Dimensions: [{ Name: 'Installation', Value: stack.fn('tick').Environment.Variables.DAVIT_METRICS }],
      TreatMissingData: 'breaching',
    });
    expect(alarmMetricsOf(stack)).toHaveLength(9);
  });

  test('has no dashboard unless it is asked for, since one is billed', () => {
    expect(stack.all('AWS::CloudWatch::Dashboard')).toEqual([]);
  });

  test('prints the command that redrives the dead letters of every queue, and has an alarm on them', () => {
    const targets = stack
      .all('AWS::SQS::Queue')
      .flatMap(({ RedrivePolicy }) => RedrivePolicy?.deadLetterTargetArn ?? []);
    const [dead] = targets;
    expect(targets).toEqual(Array(4).fill(dead));
    expect(stack.template.Outputs.RedriveCommand.Value).toMatch(
      RegExp(`^aws sqs start-message-move-task .* --source-arn ${dead}$`),
    );
    expect(alarmMetricsOf(stack)).toContainEqual(
      expect.objectContaining({ Dimensions: [{ Name: 'QueueName', Value: dead }] }),
    );
  });

  test('keeps a recoverable table and a private, versioned bucket when it is deleted', () => {
    const kept = { DeletionPolicy: 'Retain', UpdateReplacePolicy: 'Retain' };
    expect(stack.all('AWS::DynamoDB::Table')).toMatchObject([
      {
        ...kept,
        BillingMode: 'PAY_PER_REQUEST',
        PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
        GlobalSecondaryIndexes: TABLE_KEYS.indexes.map(({ name, partition, sort }) => ({
          IndexName: name,
          KeySchema: [{ AttributeName: partition.name }, { AttributeName: sort.name }],
        })),
      },
    ]);
    expect(stack.all('AWS::S3::Bucket')).toMatchObject([
      {
        ...kept,
        BucketEncryption: expect.anything(),
        VersioningConfiguration: { Status: 'Enabled' },
        PublicAccessBlockConfiguration: { BlockPublicPolicy: true, RestrictPublicBuckets: true },
      },
    ]);
  });

  test('feeds each queue to its function at once, fails messages singly, and dead-letters them', () => {
    const mappings = stack.all('AWS::Lambda::EventSourceMapping');
    expect(mappings).toHaveLength(QUEUES.length);
    for (const { EventSourceArn, FunctionName, FunctionResponseTypes, MaximumBatchingWindowInSeconds } of mappings) {
      const queue = stack.template.Resources[EventSourceArn].Properties;
      expect(FunctionResponseTypes).toEqual(['ReportBatchItemFailures']);
      expect(MaximumBatchingWindowInSeconds).toBeUndefined();
      expect(queue.RedrivePolicy.maxReceiveCount).toBe(MAX_RECEIVES);
      expect(queue.VisibilityTimeout).toBeGreaterThan(stack.template.Resources[FunctionName].Properties.Timeout);
    }
  });

  test('allows recursive loops only where the queues form a cycle', () => {
    expect(NAMES.filter((name) => stack.fn(name).RecursiveLoop === 'Allow')).toEqual([
      'trigger',
      'stage',
      'drift',
      'notify',
    ]);
  });

  test('routes webhooks and the API to their own functions, throttled and logged', () => {
    const routes = stack
      .all('AWS::ApiGatewayV2::Route')
      .map(({ RouteKey, Target }) => [
        RouteKey,
        stack.template.Resources[Target.split('/')[1]].Properties.IntegrationUri,
      ]);
    expect(Object.fromEntries(routes)).toEqual({
      'POST /webhooks/{repository}': stack.fn('webhook').id,
      'ANY /v1/{proxy+}': stack.fn('api').id,
      'ANY /auth/{proxy+}': stack.fn('api').id,
      $default: stack.fn('api').id,
    });
    expect(stack.all('AWS::ApiGatewayV2::Stage')).toMatchObject([
      { AccessLogSettings: expect.anything(), DefaultRouteSettings: { ThrottlingRateLimit: expect.any(Number) } },
    ]);
  });

  test('throttles each route apart, and sign-ins hardest, once the routes exist', () => {
    const [{ RouteSettings, DependsOn }] = stack.all('AWS::ApiGatewayV2::Stage');
    const full = { ThrottlingRateLimit: 200, ThrottlingBurstLimit: 500 };
    expect(RouteSettings).toEqual({
      'POST /webhooks/{repository}': full,
      'ANY /v1/{proxy+}': full,
      'ANY /auth/{proxy+}': { ThrottlingRateLimit: 20, ThrottlingBurstLimit: 50 },
      $default: full,
    });
    expect(DependsOn).toEqual(expect.arrayContaining(stack.all('AWS::ApiGatewayV2::Route').map(({ id }) => id)));
  });

  // A change from a zip to an image replaces a function, and the new one is made while the old one exists.
  test('fixes no name that would stop a replacement', () => {
    const named = { 'Lambda::Function': 'FunctionName', 'Logs::LogGroup': 'LogGroupName', 'SQS::Queue': 'QueueName' };
    for (const [type, name] of Object.entries(named))
      expect(stack.all(`AWS::${type}`).filter((each) => name in each)).toEqual([]);
  });

  test('ticks each minute', () => {
    expect(stack.all('AWS::Events::Rule')).toMatchObject([
      { ScheduleExpression: 'rate(1 minute)', Targets: [{ Arn: stack.fn('tick').id }] },
    ]);
  });

  test('gives each function a role of its own and a log that expires', () => {
    const functions = stack.all('AWS::Lambda::Function');
    expect(new Set(functions.map(({ Role }) => Role)).size).toBe(functions.length);
    for (const { LoggingConfig } of functions) {
      expect(stack.template.Resources[LoggingConfig.LogGroup].Properties.RetentionInDays).toBe(30);
    }
  });

  test('runs zips on Node.js 24, and stages a Dockerfile for the functions that run programs', () => {
    expect(stack.fn('drift').Runtime).toBe('nodejs24.x');
    for (const name of ['trigger', 'stage'])
      expect(readdirSync(stack.stagedAsset(name))).toEqual(expect.arrayContaining(['Dockerfile', 'index.mjs']));
  });

  test('lets each function read the secrets of its own purposes and no others', () => {
    const [admin] = stack.all('AWS::SecretsManager::Secret');
    const targets = [`${SECRET}davit/targets/*`, `${SECRET}ops/prod-kubeconfig-??????`, `${PARAMETER}/davit/targets/*`];
    const prefixes = (purpose) => [`${SECRET}davit/${purpose}/*`, `${PARAMETER}/davit/${purpose}/*`];
    const git = [...prefixes('git'), `${PARAMETER}/ops/git-token`, `${PARAMETER}/ops/scm-token`];
    expect(whoMay(stack, 'secretsmanager:GetSecretValue')).toEqual({
      webhook: [`${SECRET}davit/webhooks/*`, `${SECRET}ops/old-webhook-??????`, `${PARAMETER}/davit/webhooks/*`],
      trigger: [...['charts', 'decryption'].flatMap(prefixes), ...targets, ...git, `${PARAMETER}/ops/charts`].sort(),
      stage: [...prefixes('analysis'), ...targets].sort(),
      drift: targets,
      notify: [...prefixes('notifications'), ...git, `${PARAMETER}/ops/slack`].sort(),
      api: [
        admin.id,
        ...targets,
        ...['signin', 'terraform', 'modules'].flatMap(prefixes),
        `${PARAMETER}/ops/cloud-key`,
        `${PARAMETER}/ops/modules`,
      ].sort(),
    });
    expect(stack.allowed('trigger', 'ssm:GetParameter')).toContain(`${PARAMETER}/ops/git-token`);
  });

  test("lets only the functions that reach clusters assume targets' roles, and only the API Terraform's", () => {
    const roles = ['arn:aws:iam::*:role/davit-target-*', 'arn:aws:iam::444455556666:role/deploy'];
    const terraform = ['arn:aws:iam::*:role/davit-terraform-*', 'arn:aws:iam::444455556666:role/read'];
    expect(stack.template.Outputs.TerraformRolesToTrust.Value).toBe(stack.fn('api').Role);
    expect(whoMay(stack, 'sts:AssumeRole')).toEqual({
      api: [...roles, ...terraform].sort(),
      trigger: roles,
      stage: roles,
      drift: roles,
    });
    expect(stack.template.Outputs.RolesToTrust.Value).toBe(
      ['api', 'trigger', 'stage', 'drift'].map((name) => stack.fn(name).Role).join(),
    );
  });

  test('lets only the function that renders pull from ECR, and only from where the file says', () => {
    const charts = 'arn:aws:ecr:eu-west-1:444455556666:repository/charts';
    expect(whoMay(stack, 'ecr:BatchGetImage')).toEqual({ trigger: [charts, `${charts}/*`] });
  });

  test("lets only notify publish, and lets it read nothing in the bucket but the sinks' URLs", () => {
    expect(whoMay(stack, 'sns:Publish')).toEqual({
      notify: ['arn:aws:sns:*:111122223333:davit-*', 'arn:aws:sns:eu-west-1:444455556666:alerts'],
    });
    expect(stack.allowed('notify', 's3:GetObject')).toEqual([expect.stringMatching(/^\w+\/notes\/secrets\/\*$/)]);
    expect(stack.allowed('notify', 's3:PutObject')).toEqual([]);
  });

  test('lets the webhook write nothing but a hint', () => {
    for (const action of ['dynamodb:PutItem', 'dynamodb:UpdateItem', 's3:GetObject', 's3:PutObject']) {
      expect(stack.allowed('webhook', action)).toEqual([]);
    }
    expect(stack.allowed('webhook', 'sqs:SendMessage')).toEqual([expect.stringContaining('sources')]);
  });

  test('grants no wildcard action, and every resource only to actions that have none and to KMS behind another service', () => {
    const statements = [...stack.all('AWS::IAM::Policy'), ...stack.all('AWS::IAM::ManagedPolicy')].flatMap(
      ({ PolicyDocument }) => PolicyDocument.Statement,
    );
    expect(statements.flatMap(({ Action }) => Action).filter((action) => action.includes('*'))).toEqual([]);
    const everywhere = statements.filter(({ Resource }) => [Resource].flat().includes('*'));
    const resourceless = ['ecr:GetAuthorizationToken', 'eks:DescribeAddonVersions'];
    for (const open of everywhere.filter(({ Action }) => !resourceless.includes(Action))) {
      expect([`${open.Action}`, `${open.Condition.StringLike['kms:ViaService']}`]).toEqual(
        open.Action === 'kms:Decrypt'
          ? ['kms:Decrypt', 'secretsmanager.*.amazonaws.com,ssm.*.amazonaws.com']
          : ['kms:Decrypt,kms:GenerateDataKey', 'sns.*.amazonaws.com'],
      );
    }
  });

  test('lets whoever reads the bucket tell a missing key from a refusal', () => {
    expect(Object.keys(whoMay(stack, 's3:ListBucket'))).toEqual(Object.keys(whoMay(stack, 's3:GetObject')));
  });

  test('generates the admin token outside the template, and prints the command that reads it', () => {
    const [admin] = stack.all('AWS::SecretsManager::Secret');
    expect(admin.GenerateSecretString.PasswordLength).toBe(48);
    expect(stack.template.Outputs.AdminTokenCommand.Value).toContain(
      `get-secret-value --region us-east-1 --secret-id ${admin.id}`,
    );
  });

  test("hands over the operator's file unchanged, in a form that CloudFormation cannot expand", async () => {
    const [{ documents, DependsOn }] = stack.all('Custom::DavitDocuments');
    expect(JSON.parse(documents)).toEqual(await readOperatorFile(FILE));
    expect(documents).not.toMatch(/\{\{|[^ -~]/);
    expect(DependsOn).toEqual(expect.arrayContaining(NAMES.map((name) => stack.fn(name).id)));
  });
});

const targets = (count, secretOf) =>
  Array.from({ length: count }, (_, index) => ({
    kind: 'Target',
    name: `t${index}`,
    spec: { kubernetes: { kubeconfig: secretOf(index) } },
  }));

test('five hundred targets fit the quotas of IAM, on a kept table and bucket', async () => {
  const config = writeOperatorFile(
    scratch,
    targets(500, (index) => ({ secretsManager: `clusters/edge-${index}` })),
  );
  const stack = await synthesize(scratch, { config, table: 'kept-table', bucket: 'kept-bucket' });
  const largest = (type) => Math.max(...stack.all(type).map((policy) => JSON.stringify(policy.PolicyDocument).length));

  expect(stack.allowed('stage', 'secretsmanager:GetSecretValue').filter((arn) => /edge/.test(arn))).toHaveLength(500);
  expect(largest('AWS::IAM::ManagedPolicy')).toBeLessThanOrEqual(6144);
  expect(stack.all('AWS::IAM::ManagedPolicy').length).toBeLessThanOrEqual(10);

  expect([...stack.all('AWS::DynamoDB::Table'), ...stack.all('AWS::S3::Bucket')]).toEqual([]);
  expect(stack.allowed('stage', 'dynamodb:Query')).toContainEqual(
    expect.stringMatching(/table\/kept-table\/index\/list$/),
  );
  expect(stack.allowed('stage', 's3:PutObject')).toContain('arn:aws:s3:::kept-bucket/blobs/*');
});

function brokenFile() {
  writeFileSync(
    join(scratch, 'broken.yaml'),
    'apiVersion: davit.dev/v1\nkind: Target\nmetadata: {name: a}\nspec: {}\n',
  );
  return 'broken.yaml';
}

test.each([
  ['is missing', () => undefined, /davit\.yaml does not exist.*-c config=FILE/],
  ['is wrong', brokenFile, /broken\.yaml:\d+: /],
  [
    'names a local secret',
    () =>
      writeOperatorFile(
        scratch,
        targets(1, () => ({ env: 'KUBE' })),
      ),
    /Target t0: .*\{env: KUBE\} cannot be read on AWS/,
  ],
  [
    "writes out a sink's URL",
    () =>
      writeOperatorFile(scratch, [
        { kind: 'NotificationSink', name: 'chat', spec: { slack: { url: 'https://chat.example/hunter2' } } },
      ]),
    /^(?!.*hunter2).*NotificationSink chat: its URL is a secret.*davit apply -f$/,
  ],
  [
    'names too many secrets',
    () =>
      writeOperatorFile(
        scratch,
        targets(900, (index) => ({ secretsManager: `k${index}` })),
      ),
    /more secrets and roles than IAM can list/,
  ],
])('a file that %s gets an error of one line', async (_case, file, message) => {
  const { exitCode, stderr } = await runApp(scratch, { config: file() });
  expect(exitCode).toBe(1);
  expect(stderr.split('\n')).toEqual([expect.stringMatching(message)]);
});
