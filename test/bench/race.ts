import { mkdir } from 'node:fs/promises';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { startArena } from './arena.ts';
import { startArgo } from './argo.ts';
import { startDavit } from './davit.ts';
import { fleetReport } from './fleet.ts';
import { startFloor } from './floor.ts';
import { Heat } from './heat.ts';
import { report, time } from './report.ts';
import { scenesOf } from './scenes.ts';
import { sequenceReport } from './sequence.ts';

const atDistance = (cold) => (arena, plan) => startDavit(arena, { ...plan, distance: { flags: ['--delay=10'], cold } });
const CONTESTANTS = {
  davit: (arena, plan) => startDavit(arena, plan),
  argo: startArgo,
  floor: startFloor,
  delayed: atDistance(false),
  cold: atDistance(true),
};
/** Each of its pushes needs a restart, and none warms the next. */
const COLD = { warmUps: 1, samples: 3 };

if (Object.keys(networkInterfaces()).join() !== 'lo') throw new Error('the race needs a network with loopback only');
const plan = JSON.parse(process.argv[2]);
const results = [];

for (const scene of scenesOf(plan.seed)) {
  const rows = scene.rows.filter(({ id }) => plan.rows.includes(id)).map((row) => [row, {}]);
  if (rows.length === 0) continue;
  results.push(...rows);
  for (const name of plan.contestants.filter((each) => each !== 'floor' || !scene.rendered)) {
    const dir = join(plan.dir, `${rows[0][0].id}-${name}`);
    await mkdir(dir);
    const arena = await startArena(dir, plan);
    const heat = new Heat(arena, scene);
    await heat.setUp(() => CONTESTANTS[name](arena, plan, scene.apps));
    for (const [row, result] of rows.filter(([{ edits }]) => !edits || name !== 'floor')) {
      result[name] = await heat.run(name === 'cold' ? { ...row, ...COLD } : row);
      console.log(`${row.title}; ${name}: ${result[name].all.map(time).join(', ')}`);
    }
    await arena.stop();
  }
}
// Each table is printed as soon as it is whole, so that a later failure loses none.
const print = (text) => text && console.log(`\n${text}`);
print(results.length > 0 && report(results, plan.seed));
print(plan.contestants.includes('davit') && (await fleetReport(plan)));
print(plan.rows.includes('calls') && (await sequenceReport(plan)));
