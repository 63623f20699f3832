import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ClassicLevel } from 'classic-level';

/** Files come and go while the server runs, so a look that loses a race is taken again. */
async function retried(look, tries = 5) {
  try {
    return await look();
  } catch (error) {
    if (tries === 1) throw error;
    return retried(look, tries - 1);
  }
}

function bytesIn(folder) {
  const paths = existsSync(folder) ? readdirSync(folder, { recursive: true }) : [];
  const files = paths.map((path) => statSync(join(folder, path))).filter((entry) => entry.isFile());
  return files.reduce((sum, { size }) => sum + size, 0);
}

/** What the table holds, without the replaced items that LevelDB has yet to drop. The server locks it, hence the copy. */
async function tableContent(folder, copy) {
  rmSync(copy, { recursive: true, force: true });
  cpSync(folder, copy, { recursive: true });
  const table = new ClassicLevel(copy, { keyEncoding: 'buffer', valueEncoding: 'buffer' });
  let bytes = 0;
  for await (const [key, value] of table.iterator()) bytes += key.length + value.length;
  await table.close();
  return bytes;
}

/** All that a server, started in `dir` with the probe, takes of its machine. Sizes are in bytes. */
export async function footprint({ dir, processes }) {
  const [{ pid }, ...children] = processes.family();
  const report = join(dir, 'memory.json');
  rmSync(report, { force: true });
  process.kill(pid, 'SIGUSR2');
  await processes.until('the probe answered', () => existsSync(report));
  const { rss, heapUsed, external } = JSON.parse(readFileSync(report, 'utf8'));
  const size = (path) => retried(() => bytesIn(join(dir, path)));
  return {
    rss,
    heap: heapUsed + external,
    openFiles: readdirSync(`/proc/${pid}/fd`).length,
    children: children.length,
    cpuSeconds: processes.cpuSeconds(),
    tableFiles: await size('data/table'),
    tableContent: await retried(() => tableContent(join(dir, 'data/table'), join(dir, 'table-copy'))),
    bucket: await size('data/encrypted-bucket'),
    cache: await size('data/cache'),
    temporary: (await size('tmp')) + (await size('data/jobs')),
  };
}
