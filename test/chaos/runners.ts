import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { processLauncher } from '../../infra/local/launcher.ts';
import { Worker } from './functions.ts';

/** Real runners. A job's second one has a disk of its own, as a second task would. */
export class Runners {
  private readonly launchers;
  private readonly handles = new Set<string>();

  constructor(
    program: string,
    private readonly dir: string,
    urlOf: () => string,
  ) {
    this.launchers = ['first', 'second'].map((name) => processLauncher(program, join(dir, name), urlOf));
  }

  /** A launcher whose calls go through a fault hook. */
  launcher(faults) {
    const [first, second] = this.launchers;
    const call = (action: string, go) => faults({ service: 'launcher', action, detail: 'runner' }, go);
    return {
      start: (job) =>
        call('start', async ({ again = false } = {}) => {
          const handle = await (again ? second : first).start(job);
          this.handles.add(handle);
          return handle;
        }),
      stopped: (handle) => call('get', () => first.stopped(handle)),
      kill: (handle) => call('kill', () => first.kill(handle)),
    };
  }

  /** Stands for whichever runner makes a call. To kill it is to lose its task, with the disk. */
  worker() {
    const worker = new Worker('runner');
    worker.kill = () => this.killAll();
    return worker;
  }

  get busy() {
    for (const handle of this.handles) if (!exists(Number(handle.split(' ')[1]))) this.handles.delete(handle);
    return this.handles.size > 0;
  }

  async killAll() {
    for (const handle of this.handles) await this.launchers[0].kill(handle);
    await rm(join(this.dir, 'first/work'), { recursive: true, force: true, maxRetries: 5 });
  }
}

function exists(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
