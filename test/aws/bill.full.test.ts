// Measures what the staged bundles use for 100 applications, and prints the bill that docs/aws.md gives.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MINUTE } from '../../lib/base/clock.ts';
import { groupBy } from '../../lib/base/collections.ts';
import { table } from '../bench/report.ts';
import { kubeconfigPath, newNamespace } from '../support/cluster.ts';
import { AWS_CALL_MS, chargesOf, total } from './meter.ts';
import { PRICES } from './prices.ts';
import { alarmMetricsOf } from './synth.ts';
import { startWorkload } from './workload.ts';

const [APPLICATIONS, DEPLOYMENTS, MINUTES] = [100, 3000, 730 * 60];
const [IDLE_MINUTES, PUSHES] = [10, 3];
/** Allowed: Lambda does not say how long it keeps an instance. */
const INSTANCE_MINUTES = 120;
/** Allowed. */
const STORED_GB = { images: 2, table: 0.1, bucket: 1, logs: 0.1 };

const scratch = mkdtempSync(join(tmpdir(), 'davit-bill-'));
let workload;
let used;

beforeAll(async () => {
  const setting = { scratch, kubeconfig: kubeconfigPath, namespace: await newNamespace(), latencyMs: AWS_CALL_MS };
  workload = await startWorkload(setting);
  await workload.push(APPLICATIONS, 'first');
  await workload.pass(3 * MINUTE);
  const idle = await workload.pass(IDLE_MINUTES * MINUTE);
  const pushes = [];
  for (let push = 0; push <= PUSHES; push++) pushes.push(await workload.push(1, `v${push}`));
  await workload.pass(3 * MINUTE);
  await workload.endInstances();
  const cold = (await workload.pass(2 * MINUTE)).filter(({ importMs }) => importMs !== undefined);
  used = { idle, cold, deploying: pushes.slice(1).flat() };
}, 600_000);

afterAll(async () => {
  await workload?.close();
  rmSync(scratch, { recursive: true });
});

const chargesFor = (invocations) => invocations.flatMap((each) => chargesOf(each, workload.stack));
const dollarsFor = (invocations) => total(chargesFor(invocations).map(([, , dollars]) => dollars));

/** `[what, amount, dollars]` for one of so many rounds. */
function perRound(invocations, rounds) {
  return chargesFor(invocations).map(([what, amount, dollars]) => [what, amount / rounds, dollars / rounds]);
}

test('an idle minute has one tick, one poll and one check, and leaves every application in sync', async () => {
  const counts = [...groupBy(used.idle, ({ name }) => name)].map(([name, { length }]) => [name, length]);
  expect(counts.map(([name]) => name).sort()).toEqual(['drift', 'tick', 'trigger']);
  for (const [, count] of counts) expect(count).toBeGreaterThanOrEqual(IDLE_MINUTES - 1);
  const { items } = await workload.list();
  expect(items.map(({ sync }) => sync.status)).toEqual(Array(APPLICATIONS).fill('SYNCED'));
});

function billOf({ idle: resting, deploying, cold }) {
  const { stack } = workload;
  const idleOf = (wanted) => resting.filter(({ name }) => name === wanted);
  // A delay is rounded up to a second, so the minutes may hold one turn fewer than there are of them.
  const minute = ['tick', 'trigger', 'drift'].flatMap((name) =>
    perRound(idleOf(name), Math.min(idleOf(name).length, IDLE_MINUTES)),
  );
  const deployment = perRound(deploying, PUSHES);
  const rows = [...new Set([...minute, ...deployment].map(([what]) => what))].sort().map((what) => {
    const sum = (charges, column) => total(charges.flatMap((each) => (each[0] === what ? each[column] : [])));
    return [what, sum(minute, 1), sum(deployment, 1), sum(minute, 2) * MINUTES, sum(deployment, 2) * DEPLOYMENTS];
  });
  const fixed = {
    'cold starts': (dollarsFor(cold) * MINUTES) / INSTANCE_MINUTES,
    // They are listed each five minutes, which is taken to cost as much as a poll and a half.
    'pull requests': ((1.5 * dollarsFor(idleOf('trigger'))) / idleOf('trigger').length) * (MINUTES / 5),
    // Five long polls of twenty seconds.
    polling: stack.all('AWS::Lambda::EventSourceMapping').length * 5 * 3 * MINUTES * PRICES.queueRequest,
    alarms: alarmMetricsOf(stack).length * PRICES.alarmMetric,
    // The others are billed only for the hours in which something is deployed or goes wrong.
    metrics: PRICES.metric,
    dashboard: stack.all('AWS::CloudWatch::Dashboard').length * PRICES.dashboard,
    secrets: stack.all('AWS::SecretsManager::Secret').length * PRICES.secret,
    storage: total(Object.entries(STORED_GB).map(([what, size]) => size * PRICES.storedGb[what])),
  };
  const idle = total([...rows.map((row) => row[3]), ...Object.values(fixed)]);
  // Successes and failures, as if each hour had both.
  const busy = idle + total(rows.map((row) => row[4])) + 2 * PRICES.metric;

  const sums = Object.entries({ ...fixed, idle, 'with deployments': busy });
  const cells = [...rows, ...sums.map(([what, dollars]) => [what, '', '', dollars])].map((row) =>
    row.map((cell, column) => (typeof cell === 'number' ? cell.toFixed(column < 3 ? 1 : 2) : cell)),
  );
  return { idle, busy, lines: table(['', 'A minute', 'A deployment', '$ idle', '$ deployments'], cells) };
}

// CPU time depends on the machine, so it is printed, and the test leaves 25 cents for it.
test('a hundred applications that are checked each minute cost under $5 a month while idle', () => {
  process.stdout.write(`${billOf(used).lines.join('\n')}\n`);
  const counted = Object.entries(used).map(([part, all]) => [part, all.map((each) => ({ ...each, cpuMs: 0 }))]);
  const { idle, busy } = billOf(Object.fromEntries(counted));
  expect(idle).toBeLessThan(4.75);
  expect(busy).toBeLessThan(6.75);
});
