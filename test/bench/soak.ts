import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { MINUTE, SECOND } from '../../lib/base/clock.ts';
import { startDavit } from './davit.ts';
import { footprint } from './footprint.ts';
import { seeded } from './random.ts';
import { table } from './report.ts';
import { mixedApps, Traffic } from './traffic.ts';
import { withArena } from './with-arena.ts';

const PERIODS = 6;
const megabytes = (bytes) => (bytes / 2 ** 20).toFixed(1);
const kilobytes = (bytes) => String(Math.round(bytes / 2 ** 10));

const COLUMNS = {
  Minute: ({ minute }) => minute,
  Deployments: ({ deployments }) => String(deployments),
  'RSS, MB': ({ rss }) => megabytes(rss),
  'Heap, MB': ({ heap }) => megabytes(heap),
  'Open files': ({ openFiles }) => String(openFiles),
  Children: ({ children }) => String(children),
  'CPU, s': ({ cpuSeconds }) => cpuSeconds.toFixed(0),
  'Table files, KB': ({ tableFiles }) => kilobytes(tableFiles),
  'Table content, KB': ({ tableContent }) => kilobytes(tableContent),
  'Bucket, KB': ({ bucket }) => kilobytes(bucket),
  'Caches, KB': ({ cache }) => kilobytes(cache),
  'Temporary, KB': ({ temporary }) => kilobytes(temporary),
};
const rowOf = (sample) => Object.values(COLUMNS).map((cell) => cell(sample));

/** Keeps one `davit serve` at work and then idle, and prints what it takes as time goes by. Returns the exit code. */
export async function main(root, bundles) {
  const options = new Command('npm run soak --')
    .option('--minutes <number>', 'of traffic', Number, 60)
    .option('--idle-minutes <number>', 'after the traffic', Number, 5)
    .option('--per-minute <number>', 'pushes, rollbacks, edits, checks and reads', Number, 30)
    .option('--seed <text>', 'of the applications and the traffic', '1')
    .parse()
    .opts();
  const samples = await withArena(root, bundles, (arena, plan) => {
    const nodeOptions = ['--expose-gc', '--import', join(bundles, 'probe.mjs')];
    return soak(arena, { ...plan, nodeOptions }, options);
  });

  const [first, last] = [samples[0], samples[PERIODS]];
  const each = (part) => ((last[part] - first[part]) / (last.deployments - first.deployments) / 2 ** 10).toFixed(1);
  console.log(['', ...table(Object.keys(COLUMNS), samples.map(rowOf)), ''].join('\n'));
  console.log(`A deployment added ${each('tableContent')} KB to the table and ${each('bucket')} KB to the bucket.`);
  console.log(`${last.failures} deployments failed.`);
  return last.failures > 0 ? 1 : 0;
}

async function soak(arena, plan, { minutes, idleMinutes, perMinute, seed }) {
  const traffic = new Traffic(arena, await startDavit(arena, plan), mixedApps(seed));
  const random = seeded(seed);
  await traffic.setUp();
  const samples = [];
  const sample = async (minute) => {
    // Lets the last action's work end.
    await sleep(2 * SECOND);
    samples.push({ minute, ...(await traffic.deployments()), ...(await footprint(arena)) });
    console.error(rowOf(samples.at(-1)).join('\t'));
  };

  console.error(Object.keys(COLUMNS).join('\t'));
  await sample('0');
  const start = Date.now();
  for (let period = 1; period <= PERIODS; period++) {
    const minute = (minutes * period) / PERIODS;
    while (Date.now() < start + minute * MINUTE) await Promise.all([traffic.act(random), sleep(MINUTE / perMinute)]);
    await sample(String(Number(minute.toFixed(1))));
  }
  await sleep(idleMinutes * MINUTE);
  await sample(`${minutes + idleMinutes}, idle`);
  return samples;
}
