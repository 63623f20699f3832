import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { rawClient } from '../../infra/sandbox/client.ts';
import { startCluster } from '../../infra/sandbox/cluster.ts';
import { FUNCTIONS } from '../../infra/topology.ts';
import { MINUTE } from '../../lib/base/clock.ts';
import { startWorkload } from '../aws/workload.ts';
import '../support/environment.ts';
import { namespace } from '../support/manifests.ts';
import { table, time } from './report.ts';

const SIZES = [1, 100];
const SAMPLES = 5;
const NOTIFYING = [
  { kind: 'NotificationSink', name: 'inbox', spec: { inApp: {} } },
  { kind: 'NotificationRouter', name: 'all', spec: { sinks: ['inbox'], events: ['DEPLOYMENT_SUCCEEDED'] } },
];

/** A function, the step of `measure` in which it is timed, and what it does there. */
const JOBS = [
  ['webhook', 'push', 'A delivery'],
  ['trigger', 'push', 'A commit that changes all'],
  ['stage', 'push', 'Its deployments'],
  ['notify', 'push', 'A notice of each'],
  ['trigger', 'idle', 'A poll'],
  ['drift', 'idle', 'A check'],
  ['tick', 'idle', 'A tick'],
  ['api', 'list', 'The list of applications'],
  ['configure', 'configure', 'The first, cold'],
];

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const sum = (values) => values.reduce((total, each) => total + each, 0);
const of = (name, invocations) => invocations.filter((each) => each.name === name);

/** Prints each staged bundle's size and import time, and each function's peak memory and run time. */
export async function main() {
  const scratch = mkdtempSync(join(tmpdir(), 'davit-bench-'));
  const cluster = await startCluster(join(scratch, 'cluster'), { controllers: false });
  const client = rawClient(cluster);
  const runs = [];
  try {
    for (const size of SIZES) {
      await client.send('POST', '/api/v1/namespaces', namespace(`of-${size}`));
      runs.push(await measure(size, { scratch, kubeconfig: cluster.kubeconfig, namespace: `of-${size}` }));
    }
    console.log([bundleTable(runs), timeTable(runs)].map((lines) => lines.join('\n')).join('\n\n'));
  } finally {
    client.close();
    await cluster.stop();
    rmSync(scratch, { recursive: true, force: true });
  }
  return 0;
}

/** Each step is a list of samples, and each sample a list of invocations. */
async function measure(size, setting) {
  const workload = await startWorkload({ ...setting, documents: NOTIFYING });
  const repeat = async (times, step) => {
    const samples = [];
    while (samples.length < times) samples.push(await step(samples.length));
    return samples;
  };
  try {
    const steps = {
      configure: [[workload.configured]],
      first: [await workload.pass(0), await workload.push(size, 'first')],
      push: await repeat(3, (index) => workload.push(size, `v${index}`)),
      settle: [await workload.pass(2 * MINUTE)],
      idle: await repeat(SAMPLES, () => workload.pass(MINUTE)),
      list: await repeat(SAMPLES, async () => [(await workload.list()).invocation]),
    };
    const imports = size === SIZES[0] ? await repeat(SAMPLES, workload.importTimes) : [];
    return { steps, imports, stack: workload.stack };
  } finally {
    await workload.close();
  }
}

function bundleTable(runs) {
  const [{ stack, imports }] = runs;
  const rows = Object.entries(FUNCTIONS).map(([name, { memoryMb }]) => {
    const dir = stack.stagedAsset(name);
    const bytes = sum(readdirSync(dir, { recursive: true }).map((file) => statSync(join(dir, file)).size));
    const peaks = runs.map(({ steps }) =>
      Math.max(...of(name, Object.values(steps).flat(2)).map(({ peakMb }) => peakMb)),
    );
    const memory = [...peaks, memoryMb].map((megabytes) => `${Math.round(megabytes)} MB`);
    return [name, `${(bytes / 2 ** 20).toFixed(1)} MB`, time(median(imports.map((each) => each[name]))), ...memory];
  });
  return table(['Function', 'Bundle', 'Import', ...SIZES.map((size) => `Peak with ${size}`), 'Has'], rows);
}

function timeTable(runs) {
  const rows = JOBS.map(([name, step, title]) => {
    const medians = (key) =>
      runs.map(({ steps }) =>
        time(median(steps[step].map((sample) => sum(of(name, sample).map((each) => each[key]))))),
      );
    return [name, title, ...medians('runMs'), ...medians('cpuMs')];
  });
  const headings = ['Run time', 'CPU'].flatMap((what) => SIZES.map((size) => `${what} with ${size}`));
  return table(['Function', 'Does', ...headings], rows);
}
