import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { FOLDERS, measureNode, medianOf, writeFolder } from './inputs-commands.ts';
import { measureRepository, REPOSITORY } from './inputs-repository.ts';
import { table, time } from './report.ts';
import { withArena } from './with-arena.ts';

const SCALES = [1, 10];
const PARTS = { start, folders, repository };
const MEASURES = [
  ['Time', 'ms', time],
  ['CPU', 'cpuMs', time],
  ['Peak memory', 'peakMb', (size) => `${Math.round(size)} MB`],
];
const count = (number) => number.toLocaleString('en');

/** Prints what small inputs cost, beside ones ten times as large. Returns the exit code. */
export async function main(root, bundles) {
  const names = Object.keys(PARTS);
  const { seed, parts } = new Command('npm run bench:inputs --')
    .option('--seed <text>', 'of the inputs', '1')
    .addOption(new Option('--parts <part...>').choices(names).default(names, 'all'))
    .parse()
    .opts();
  const rows = [];
  for (const part of parts)
    rows.push(...(await PARTS[part]({ root, bundles, seed, cli: join(root, 'dist/davit.js') })));

  const cells = rows.map(([title, small, large]) => [
    title,
    ...MEASURES.flatMap(([, key, format]) => [format(small[key]), large ? format(large[key]) : '']),
  ]);
  console.log(table(['', ...MEASURES.flatMap(([heading]) => [heading, '× 10'])], cells).join('\n'));
  const sizes = Object.entries(REPOSITORY).map(([what, size]) => `${count(size)} ${what}`);
  console.log(`\nSeed ${seed}. The small repository has ${sizes.join(', ')}.`);
  return 0;
}

async function start({ cli }) {
  return [
    ['Node with nothing to do', await medianOf(9, () => measureNode(['--eval', '']))],
    ['`davit --help`', await medianOf(9, () => measureNode([cli, '--help']))],
  ];
}

async function folders({ cli, seed }) {
  const dir = mkdtempSync(join(tmpdir(), 'davit-bench-'));
  const rows = [];
  for (const [index, { of, size, commands, files }] of FOLDERS.entries()) {
    const folderAt = (scale) => join(dir, `${index}-${scale}`);
    for (const scale of SCALES) await writeFolder(folderAt(scale), files(size * scale, seed));
    for (const command of commands) {
      const measured = [];
      for (const scale of SCALES) measured.push(await measureNode([cli, command, folderAt(scale)]));
      rows.push([`\`davit ${command}\`, ${count(size)} ${of}`, ...measured]);
    }
  }
  rmSync(dir, { recursive: true });
  return rows;
}

async function repository({ root, bundles, seed }) {
  const rows = new Map();
  for (const scale of SCALES) {
    await withArena(root, bundles, async (arena, plan) => {
      for await (const [title, measured] of measureRepository(arena, plan, bundles, scale, seed))
        rows.set(title, [...(rows.get(title) ?? [title]), measured]);
    });
  }
  return rows.values();
}
