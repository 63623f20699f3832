import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '../../lib/base/clock.ts';

const TICKS_PER_SECOND = 100;
export const PATIENCE = 6 * MINUTE;

/** Empty if the process has ended. */
function proc(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** Every process of the benchmark, since it has a process namespace to itself. */
function everyProcess() {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => {
      const fields = proc(pid, 'stat')
        .replace(/^.*\) /s, '')
        .split(' ')
        .map(Number);
      // Its own time, and that of the children that it has waited for.
      const ticks = fields.slice(11, 15).reduce((sum, part) => sum + part, 0);
      return { pid: Number(pid), parent: fields[1], seconds: ticks / TICKS_PER_SECOND };
    });
}

const total = (items, measure) => items.reduce((sum, item) => sum + measure(item), 0);

function familyOf(pids) {
  const all = everyProcess();
  const family = all.filter(({ pid }) => pids.includes(pid));
  for (const { pid } of family) family.push(...all.filter(({ parent }) => parent === pid));
  return family;
}

/** The CPU time of a process and of all that it has started, and the sum of the peaks of those that still run. */
export function footprintOf(pid) {
  const family = familyOf([pid]);
  const peakKb = total(family, (each) => Number(/^VmHWM:\s+(\d+)/m.exec(proc(each.pid, 'status'))?.[1] ?? 0));
  return { seconds: total(family, ({ seconds }) => seconds), peakMb: peakKb / 1024 };
}

/** Waits until the last push's work is over, in the contestant and the cluster alike. */
export async function quiet() {
  const busy = () => total(everyProcess(), ({ seconds }) => seconds);
  for (let tries = 0; tries < 40; tries++) {
    const before = busy();
    await sleep(0.3 * SECOND);
    if (busy() - before < 0.045) return;
  }
}

/** The programs of one contestant, with all that they start. */
export class Processes {
  private readonly children = [];

  constructor(private readonly dir) {}

  start(name, program, args, env) {
    const log = openSync(join(this.dir, `${name}.log`), 'w');
    const child = spawn(program, args, { cwd: this.dir, env, detached: true, stdio: ['ignore', log, log] });
    closeSync(log);
    this.children.push({ name, child, exited: once(child, 'exit') });
  }

  /** Polls until `check` holds. It gives up at once if a program has exited. */
  async until(what, check, pauseMs = 50) {
    const deadline = Date.now() + PATIENCE;
    while (!(await check())) {
      const dead = this.children.find(({ child }) => child.exitCode !== null || child.signalCode);
      if (dead) throw new Error(`${dead.name} exited before ${what}`);
      if (Date.now() > deadline) throw new Error(`gave up waiting until ${what}`);
      await sleep(pauseMs);
    }
  }

  answers(url) {
    const ok = () =>
      fetch(url).then(
        ({ ok }) => ok,
        () => false,
      );
    return this.until(`${url} answered`, ok);
  }

  cpuSeconds() {
    return total(this.family(), ({ seconds }) => seconds);
  }

  /** `Rss` counts a page in each process that maps it; `Pss` divides it among them. */
  megabytes(measure) {
    const pattern = new RegExp(`^${measure}: +(\\d+)`, 'm');
    return total(this.family(), ({ pid }) => Number(pattern.exec(proc(pid, 'smaps_rollup'))?.[1] ?? 0)) / 1024;
  }

  async stop() {
    for (const { child } of this.children) child.kill('SIGKILL');
    await Promise.all(this.children.splice(0).map(({ exited }) => exited));
  }

  /** The programs first, and then all that they have started. */
  family() {
    return familyOf(this.children.map(({ child }) => child.pid));
  }
}
