import { EventEmitter, once } from 'node:events';
import * as api from '../../functions/api.ts';
import * as configure from '../../functions/configure.ts';
import * as drift from '../../functions/drift.ts';
import * as notify from '../../functions/notify.ts';
import * as stage from '../../functions/stage.ts';
import * as tick from '../../functions/tick.ts';
import * as trigger from '../../functions/trigger.ts';
import * as webhook from '../../functions/webhook.ts';
import { FUNCTIONS } from '../../infra/topology.ts';
import { SECOND } from '../../lib/base/clock.ts';

const CODE = { api, configure, drift, notify, stage, tick, trigger, webhook };

/** One invocation of a function. */
export class Worker {
  dead = false;
  frozen = false;
  ended = false;
  private readonly changes = new EventEmitter().setMaxListeners(0);

  constructor(readonly name: string) {}

  kill() {
    this.dead = true;
  }

  freeze() {
    this.set({ frozen: true });
    return this.awake();
  }

  thaw() {
    this.set({ frozen: false });
  }

  end() {
    this.set({ ended: true });
  }

  async awake() {
    while (this.frozen) await once(this.changes, 'change');
  }

  /** Resolves once it has ended, or is frozen. */
  async still() {
    while (!this.ended && !this.frozen) await once(this.changes, 'change');
  }

  private set(state: object) {
    Object.assign(this, state).changes.emit('change');
  }
}

/**
 * What Lambda does. An instance has a host, and so caches, of its own, and takes one invocation at a time. One whose
 * worker was killed is never used again.
 */
export class Functions {
  private readonly instances = [];

  /** `hostOf` is told how to find the worker that the instance is running. */
  constructor(private readonly hostOf: (current: () => Worker) => object) {}

  /** `answer` is undefined if the function failed or was killed. */
  invoke(name: string, event: unknown) {
    const instance =
      this.instances.find(({ worker }) => worker.name === name && worker.ended && !worker.dead) ?? this.start(name);
    const worker = new Worker(name);
    instance.worker = worker;
    const context = { functionName: name, getRemainingTimeInMillis: () => FUNCTIONS[name].timeoutSeconds * SECOND };
    const answer = instance
      .handler(event, context)
      .then(
        (result) => (worker.dead ? undefined : result),
        () => undefined,
      )
      .finally(() => worker.end());
    return { worker, answer };
  }

  get running(): Worker[] {
    return this.instances.map(({ worker }) => worker).filter(({ ended }) => !ended);
  }

  /** Resolves once every worker has ended, or is frozen. */
  async still() {
    while (this.running.some(({ frozen }) => !frozen)) await Promise.all(this.running.map((worker) => worker.still()));
  }

  async stop() {
    for (const worker of this.running) {
      worker.kill();
      worker.thaw();
    }
    await this.still();
    await Promise.all(this.instances.map(({ handler }) => handler.close?.()));
  }

  private start(name: string) {
    const instance = { worker: undefined, handler: undefined };
    instance.handler = CODE[name].createHandler(this.hostOf(() => instance.worker));
    this.instances.push(instance);
    return instance;
  }
}
