import { join } from 'node:path';
import { parseArgs } from 'node:util';
import pMap from 'p-map';
import { SECOND } from '../../lib/base/clock.ts';
import { groupBy } from '../../lib/base/collections.ts';
import { mixture, systematic } from './campaign.ts';
import { openLab } from './lab.ts';
import { SCENARIOS } from './scenarios.ts';
import { formatSchedule, KINDS, parseSchedule, type Schedule } from './schedule.ts';

const USAGE = `npm run chaos -- [options]

  --scenario NAME    Only this one; may be repeated: ${Object.keys(SCENARIOS).join(', ')}
  --seed TEXT        Decides the mixtures (default 1)
  --count N          How many mixtures for each scenario, and half as many for terraform (default 60)
  --mixtures-only    Leave out the kills at each write
  --replay SCHEDULE  Run one schedule, as a failure names it, and print what happened

A schedule is SCENARIO,KIND[=AMOUNT]@PLACE:NTH,... The kinds are:

${Object.entries(KINDS)
  .map(([kind, meaning]) => `  ${kind.padEnd(13)}${meaning}`)
  .join('\n')}`;

const OPTIONS = {
  scenario: { type: 'string', multiple: true, default: Object.keys(SCENARIOS) },
  seed: { type: 'string', default: '1' },
  count: { type: 'string', default: '60' },
  'mixtures-only': { type: 'boolean' },
  replay: { type: 'string' },
  help: { type: 'boolean' },
};

/** A schedule mostly waits for the cluster and for programs. */
const AT_ONCE = 3;

function readOptions(args: string[]) {
  const { values } = parseArgs({ args, options: OPTIONS });
  const replay = values.replay === undefined ? undefined : parseSchedule(values.replay);
  const unknown = (replay ? [replay.scenario] : values.scenario).find((name) => !Object.hasOwn(SCENARIOS, name));
  if (unknown !== undefined) throw new Error(`there is no scenario "${unknown}"`);
  if (!/^\d+$/.test(values.count)) throw new Error('--count must be a whole number');
  return { ...values, replay, count: Number(values.count) };
}

/** Returns the exit code. `built` is the folder of the bundle. */
export async function main(built: string, args: string[]) {
  let options;
  try {
    options = readOptions(args);
  } catch (error) {
    console.error(`${error.message}\n\n${USAGE}`);
    return 2;
  }
  if (options.help) {
    console.log(USAGE);
    return 0;
  }
  const lab = await openLab(join(built, 'runner.mjs'), process.env.DAVIT_TEST_KUBECONFIG);
  const passed = await (options.replay ? replay(lab, options.replay) : campaign(lab, options)).finally(lab.close);
  return passed ? 0 : 1;
}

async function replay(lab, schedule: Schedule) {
  const { violations, struck, witness } = await lab.run(schedule);
  const start = witness.history[0].at;
  for (const { at, worker, type, key, revision, resource, change } of witness.history) {
    const { version, status } = resource ?? {};
    const what = resource
      ? `version ${version} ${(status.active ?? status.last)?.reason ?? status.problem ?? ''}`
      : change;
    console.log(`${(at - start) / SECOND}s`, worker ? `${worker.name} ${key} ${what}` : `${type} of ${revision}`);
  }
  for (const [where, text] of witness.texts) if (where === 'a log') console.log(text);
  console.log(`${struck.length} of ${schedule.faults.length} faults struck`);
  console.log(violations.map((violation) => `FAILED ${violation}`).join('\n') || 'Every check holds');
  return violations.length === 0;
}

async function campaign(lab, { scenario: scenarios, seed, count, 'mixtures-only': mixturesOnly }) {
  const results = [];
  const run = async (schedule: Schedule) => {
    const { witness: _, ...result } = await lab.run(schedule).catch((error) => ({
      violations: [`the scenario broke off: ${error.stack}`],
      points: [],
      struck: [],
    }));
    if (result.violations.length > 0)
      console.log([`FAILED --replay ${formatSchedule(schedule)}`, ...result.violations].join('\n  '));
    results.push({ ...schedule, ...result, points: undefined });
    if (results.length % 50 === 0) console.log(`${results.length} schedules have run`);
    return result;
  };

  const points = {};
  for (const scenario of scenarios) points[scenario] = (await run({ scenario, faults: [] })).points;
  if (results.some(({ violations }) => violations.length > 0)) return false;
  const mixtures = scenarios.flatMap((name) =>
    Array.from({ length: name === 'terraform' ? Math.ceil(count / 2) : count }, (_, index) =>
      mixture(name, points[name], `${seed} ${name} ${index}`),
    ),
  );
  const schedules = [...(mixturesOnly ? [] : scenarios.flatMap((name) => systematic(name, points[name]))), ...mixtures];
  console.log(
    `${schedules.length} schedules with faults, of which ${mixtures.length} are mixtures of the seed ${seed}`,
  );
  await pMap(schedules, run, { concurrency: AT_ONCE });

  report(results.filter(({ faults }) => faults.length > 0));
  return results.every(({ violations }) => violations.length === 0);
}

function report(results) {
  const longest = (some, field) => Math.round(Math.max(0, ...some.map((each) => each[field] ?? 0)) / SECOND);
  const summaryOf = (some) => ({
    schedules: some.length,
    'with no fault struck': some.filter(({ struck }) => struck.length === 0).length,
    'faults struck': some.flatMap(({ struck }) => struck).length,
    'longest recovery, simulated s': longest(some, 'recoveryMs'),
    'slowest, real s': longest(some, 'realMs'),
    failed: some.filter(({ violations }) => violations.length > 0).length,
  });
  const groups = [...groupBy(results, ({ scenario }) => scenario), ['all', results]];
  console.table(Object.fromEntries(groups.map(([name, some]) => [name, summaryOf(some)])));
  const kinds = groupBy(
    results.flatMap(({ struck }) => struck),
    ({ kind }) => kind,
  );
  console.log([...kinds].map(([kind, { length }]) => `${kind} ${length}`).join(', '));
}
