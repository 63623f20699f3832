import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { readOptions } from '../../infra/aws/options.ts';
import { FUNCTIONS } from '../../infra/topology.ts';
import { METRICS } from '../../lib/base/log.ts';
import { synthesize } from './synth.ts';

const config = resolve('test/aws/davit.yaml');
const ALL = JSON.parse(readFileSync('test/aws/all-options.json', 'utf8'));
const NAMES = Object.keys(FUNCTIONS);

const scratch = mkdtempSync(join(tmpdir(), 'davit-options-'));
afterAll(() => rmSync(scratch, { recursive: true }));

describe('with every option', () => {
  let stack;
  beforeAll(async () => {
    stack = await synthesize(scratch, { config, ...ALL, 'concurrency.drift': '2' });
  });

  test('the roles have names that a new install gives them too', () => {
    const names = NAMES.map((name) => stack.template.Resources[stack.fn(name).Role].Properties.RoleName);
    expect(names).toEqual(NAMES.map((name) => `davit-${name}`));
    expect(names).toEqual(expect.arrayContaining(['davit-api', 'davit-trigger', 'davit-stage', 'davit-drift']));
  });

  test("the dashboard shows all of Davit's own metrics, and at most fifty in all", () => {
    const { widgets } = JSON.parse(stack.all('AWS::CloudWatch::Dashboard')[0].DashboardBody);
    const shown = widgets.flatMap(({ properties }) => properties.metrics);
    const own = shown.flatMap(([namespace, name]) => (namespace === 'Davit' ? name : []));
    expect(own.sort()).toEqual(Object.keys(METRICS).sort());
    expect(shown.length).toBeLessThanOrEqual(50);
  });

  test("only the functions that call the operator's servers join the VPC", () => {
    const joined = NAMES.filter((name) => stack.fn(name).VpcConfig);
    expect(joined).toEqual(['api', 'trigger', 'stage', 'drift', 'notify']);
    expect(NAMES.filter((name) => stack.allowed(name, 'ec2:CreateNetworkInterface').length > 0)).toEqual(joined);
    expect(stack.fn('stage').VpcConfig).toEqual({
      SubnetIds: ALL.vpc.subnets,
      SecurityGroupIds: ALL.vpc.securityGroups,
    });
  });

  test('the domain is the URL that people are given, and has a record', () => {
    expect(stack.template.Outputs.Url.Value).toBe('https://davit.example.com');
    expect(stack.fn('api').Environment.Variables.DAVIT_PUBLIC_URL).toBe('https://davit.example.com');
    const [domain] = stack.all('AWS::ApiGatewayV2::DomainName');
    expect(stack.all('AWS::ApiGatewayV2::ApiMapping')).toMatchObject([{ DomainName: domain.id }]);
    expect(stack.all('AWS::Route53::RecordSet')).toMatchObject([{ AliasTarget: { DNSName: domain.id } }]);
  });

  test('the key outlives the stack, and whoever uses the data may use it', () => {
    const [key] = stack.all('AWS::KMS::Key');
    expect(key).toMatchObject({ id: 'DavitKey6E3102D9', DeletionPolicy: 'Retain', UpdateReplacePolicy: 'Retain' });
    expect(stack.all('AWS::DynamoDB::Table')[0].SSESpecification.KMSMasterKeyId).toBe(key.id);
    for (const name of [...NAMES, 'fargate']) {
      expect(stack.allowed(name, 'kms:Decrypt')).toContain(key.id);
      expect(stack.allowed(name, 'kms:GenerateDataKey').includes(key.id)).toBe(
        stack.allowed(name, 's3:PutObject').length > 0,
      );
    }
  });

  test('the limits, the retention and the address are used', () => {
    const limits = stack
      .all('AWS::Lambda::EventSourceMapping')
      .map(({ ScalingConfig }) => ScalingConfig.MaximumConcurrency);
    expect(limits).toEqual([20, 3, 2, 10]);
    expect(stack.all('AWS::ApiGatewayV2::Stage')).toMatchObject([
      { DefaultRouteSettings: { ThrottlingRateLimit: 20, ThrottlingBurstLimit: 40 } },
    ]);
    expect(new Set(stack.all('AWS::Logs::LogGroup').map(({ RetentionInDays }) => RetentionInDays))).toEqual(
      new Set([365]),
    );
    expect(stack.all('AWS::SNS::Subscription')).toMatchObject([{ Endpoint: 'ops@example.com' }]);
  });
});

test('a new install on kept data and its key makes none of them, and monitoring can be left out', async () => {
  const key = 'arn:aws:kms:us-east-1:111122223333:key/0a1b2c3d';
  const monitoring = { alarms: false, dashboard: 'false' };
  const stack = await synthesize(scratch, { config, table: 'kept', bucket: 'kept', key, monitoring });
  const absent = [
    'KMS::Key',
    'DynamoDB::Table',
    'S3::Bucket',
    'CloudWatch::Alarm',
    'CloudWatch::Dashboard',
    'SNS::Topic',
  ];
  expect(absent.flatMap((type) => stack.all(`AWS::${type}`))).toEqual([]);
  expect(stack.allowed('stage', 'kms:GenerateDataKey')).toEqual([key]);
  expect(stack.fn('tick').Environment.Variables).not.toHaveProperty('DAVIT_METRICS');
});

test.each([
  [{ rolePrefx: 'a' }, /^rolePrefx is not a setting; they are rolePrefix, /],
  [{ rolePrefix: 'davit-target' }, /not start with davit-target/],
  [{ key: 'alias/mine' }, 'key must be new, or the ARN of a KMS key'],
  [{ key: 'new', existingTable: 'kept', existingBucket: 'kept' }, /a new key cannot read existing data/],
  [{ vpc: 'vpc-1' }, 'vpc must be an object of subnets, securityGroups'],
  [{ vpc: { subnets: 'subnet-1' } }, 'vpc.securityGroups must be 1 to 5 ids that start with sg-'],
  [{ domain: { name: 'https://a.example' } }, 'domain.name must be a host name in lower case'],
  [{ concurrency: { stage: 1 } }, 'concurrency.stage must be a whole number from 2 to 1000'],
  [{ concurrency: { api: 5 } }, 'concurrency.api is not a setting; they are trigger, stage, drift, notify'],
  [{ logRetentionDays: 10 }, /^logRetentionDays must be one of 1, 3, 5, 7, 14, 30/],
  [{ monitoring: { alarms: 'false', email: 'a@example.com' } }, 'monitoring.email needs monitoring.alarms'],
])('%j is refused before anything is built', (given, message) => {
  expect(() => readOptions(given)).toThrow(message);
});
