import { Token } from 'aws-cdk-lib';
import { RetentionDays } from 'aws-cdk-lib/aws-logs';
import * as z from 'zod';
import { InvalidInput } from '../../lib/base/errors.ts';
import { RUNNER } from '../topology.ts';
import { SPECS } from './specs.ts';

const steps = (least: number, most: number, step: number) =>
  Array.from({ length: (most - least) / step + 1 }, (_, index) => (least + index * step) * 1024);

/** The memory, in MB, that Fargate offers with each number of CPUs. */
const MEMORY = new Map([
  [0.25, [512, ...steps(1, 2, 1)]],
  [0.5, steps(1, 4, 1)],
  [1, steps(2, 8, 1)],
  [2, steps(4, 16, 1)],
  [4, steps(8, 30, 1)],
  [8, steps(16, 60, 4)],
  [16, steps(32, 120, 8)],
]);

/** CloudWatch Logs takes no other numbers. The CDK writes "for ever" as 9999. */
const LOG_DAYS = Object.values(RetentionDays).filter((days) => typeof days === 'number' && days < 9999);

// Each also takes text, which is all that `cdk -c` can give.
const number = (problem: string, fits: (value: number) => boolean) => z.coerce.number(problem).refine(fits, problem);
const between = (least: number, most: number) =>
  number(
    `must be a whole number from ${least} to ${most}`,
    (value) => Number.isInteger(value) && value >= least && value <= most,
  );
const flag = z.union([z.boolean(), z.stringbool()], 'must be true or false');

/** What another construct gives is known only at deployment, and so passes. */
const text = (problem: string, pattern: RegExp) =>
  z.string(problem).refine((value) => Token.isUnresolved(value) || pattern.test(value), problem);

function ids(prefix: string, most: number) {
  const problem = `must be 1 to ${most} ids that start with ${prefix}`;
  const split = (value: unknown) => (typeof value === 'string' ? value.split(/\s*,\s*/) : value);
  return z.preprocess(
    split,
    z
      .array(text(problem, RegExp(`^${prefix}`)), problem)
      .min(1, problem)
      .max(most, problem),
  );
}

const group = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape, {
    error: ({ code }) =>
      `${code === 'unrecognized_keys' ? 'is not a setting; they are' : 'must be an object of'} ${Object.keys(shape).join(', ')}`,
  });

const NETWORK = { subnets: ids('subnet-', 16), securityGroups: ids('sg-', 5) };

const Runner = group({
  cpus: number(`must be one of ${[...MEMORY.keys()].join(', ')}`, (cpus) => MEMORY.has(cpus)).default(RUNNER.cpus),
  memoryMb: number('must be a whole number', Number.isInteger).optional(),
  diskGb: between(RUNNER.diskGb, 200).default(RUNNER.diskGb),
  subnets: NETWORK.subnets.optional(),
  securityGroups: NETWORK.securityGroups.optional(),
  publicIp: flag.optional(),
});

/** A limit on each queue's pollers. A reservation would stop the deployment in an account whose quota is ten. */
const Concurrency = group(
  Object.fromEntries(
    SPECS.flatMap(([name, { source }]) =>
      'queue' in source ? [[name, between(2, 1000).default(source.concurrency)]] : [],
    ),
  ),
);

const Settings = group({
  // Davit may assume any role whose name starts in either way.
  rolePrefix: text(
    'must be up to 50 letters, digits and dashes, and not start with davit-target or davit-terraform',
    /^(?!davit-(target|terraform)(-|$))[\w-]{1,50}$/,
  ).optional(),
  existingTable: text("must be a table's name", /^[\w.-]{3,255}$/).optional(),
  existingBucket: text("must be a bucket's name", /^[a-z0-9.-]{3,63}$/).optional(),
  key: text('must be new, or the ARN of a KMS key', /^(new|arn:[\w-]+:kms:[\w-]+:\d{12}:key\/[\w-]+)$/).optional(),
  vpc: group(NETWORK).optional(),
  domain: group({
    name: text('must be a host name in lower case', /^([a-z0-9-]+\.)+[a-z0-9-]+$/),
    certificateArn: text('must be the ARN of an ACM certificate', /^arn:[\w-]+:acm:[\w-]+:\d{12}:certificate\/.+$/),
    hostedZoneId: text('must be the id of a Route 53 hosted zone', /^Z[A-Z0-9]+$/).optional(),
  }).optional(),
  throttle: group({ rate: between(1, 10_000).default(200), burst: between(1, 5000).default(500) }).prefault({}),
  concurrency: Concurrency.prefault({}),
  logRetentionDays: number(`must be one of ${LOG_DAYS.join(', ')}`, (days) => LOG_DAYS.includes(days)).default(30),
  monitoring: group({
    alarms: flag.default(true),
    dashboard: flag.default(false),
    email: text('must be an email address', /^[^\s@]+@[^\s@]+$/).optional(),
  }).prefault({}),
  runner: Runner.prefault({}),
});

export const OPTION_NAMES = Object.keys(Settings.shape);

export type RunnerOptions = z.infer<typeof Runner> & { memoryMb: number };
export type Options = z.infer<typeof Settings> & { runner: RunnerOptions };

/** CloudFormation would find a wrong value only after the images were built and pushed. */
export function readOptions(given: unknown): Options {
  const { data, error } = Settings.safeParse(given);
  if (!data) {
    const [issue] = error.issues as [z.core.$ZodIssue];
    const path = [...issue.path, ...(issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [])];
    throw new InvalidInput(`${path.slice(0, 2).join('.')} ${issue.message}`);
  }
  if (data.monitoring.email && !data.monitoring.alarms)
    throw new InvalidInput('monitoring.email needs monitoring.alarms');
  if (data.key === 'new' && data.existingTable && data.existingBucket)
    throw new InvalidInput(
      "a new key cannot read existing data: set key to the ARN of that data's key, or leave it out",
    );
  return { ...data, runner: checkRunner(data.runner) };
}

function checkRunner(runner: z.infer<typeof Runner>): RunnerOptions {
  const { cpus, subnets, securityGroups, publicIp } = runner;
  const offered = MEMORY.get(cpus) ?? [];
  const memoryMb = runner.memoryMb ?? Math.max(RUNNER.memoryMb, ...offered.slice(0, 1));
  if (!offered.includes(memoryMb)) {
    throw new InvalidInput(`runner.memoryMb must be one of ${offered.join(', ')} when runner.cpus is ${cpus}`);
  }
  if (!subnets !== !securityGroups)
    throw new InvalidInput('give both runner.subnets and runner.securityGroups, or neither');
  if (publicIp !== undefined && !subnets) throw new InvalidInput('runner.publicIp needs runner.subnets');
  return { ...runner, memoryMb };
}
