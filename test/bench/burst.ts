import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../lib/base/clock.ts';
import { writeCommits } from '../support/git.ts';
import { plainApp } from './apps.ts';
import { startDavit } from './davit.ts';
import { table, time } from './report.ts';
import { Traffic } from './traffic.ts';
import { withArena } from './with-arena.ts';

const WEBHOOKS = 1000;
const SPAN = 10 * SECOND;
const HEADINGS = ['Commits', 'Accepted', 'Sent in', 'Slowest answer', 'Deployments', 'Last commit live after'];

/** Sends one application's repository bursts of webhooks, and prints what came of each. Returns the exit code. */
export async function main(root, bundles) {
  const results = await withArena(root, bundles, async (arena, plan) => {
    const davit = await startDavit(arena, plan);
    const traffic = new Traffic(arena, davit, [plainApp('web')]);
    const all = [{ head: await traffic.setUp() }];
    for (const commits of [1, 10, WEBHOOKS]) all.push(await burst(arena, davit, traffic, all.at(-1).head, commits));
    return all.slice(1);
  });
  const rows = results.map(({ commits, accepted, sent, slowest, deployments, live }) =>
    [commits, `${accepted} of ${WEBHOOKS}`, time(sent), time(slowest), deployments, time(live)].map(String),
  );
  console.log(table(HEADINGS, rows).join('\n'));
  return results.every(({ accepted }) => accepted === WEBHOOKS) ? 0 : 1;
}

/** The commits are written beforehand, so that moving the branch to the next takes no time. */
async function burst({ gitDir, url, processes }, davit, traffic, parent, commits) {
  const changes = Array.from({ length: commits }, () => ({ files: traffic.nextFiles(traffic.apps) }));
  const ids = await writeCommits(gitDir, 'prepared', parent, changes);
  const before = await traffic.deployments();

  const start = performance.now();
  const answers = [];
  for (let sent = 0; sent < WEBHOOKS; sent++) {
    const early = start + (sent * SPAN) / WEBHOOKS - performance.now();
    if (early > 0) await sleep(early);
    const after = ids[Math.floor((sent * commits) / WEBHOOKS)];
    writeFileSync(join(gitDir, 'next'), `${after}\n`);
    renameSync(join(gitDir, 'next'), join(gitDir, 'refs/heads/main'));
    answers.push(timeToAccept(davit.prepare({ url, after, paths: [] })));
  }
  const end = performance.now();
  const accepted = (await Promise.allSettled(answers)).flatMap(({ value }) => value ?? []);
  const head = ids.at(-1);
  await processes.until('the last commit was deployed', () => davit.finished(traffic.apps, head));
  return {
    ...{ head, commits, sent: end - start, live: performance.now() - end },
    ...{ accepted: accepted.length, slowest: Math.max(...accepted) },
    deployments: (await traffic.deployments()).deployments - before.deployments,
  };
}

async function timeToAccept(send) {
  const start = performance.now();
  await send();
  return performance.now() - start;
}
