import { setTimeout as sleep } from 'node:timers/promises';
import { configMap, namespace } from '../support/manifests.ts';
import { pathOf } from './arena.ts';
import { quiet } from './processes.ts';

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

const inFolder = ({ name }, files) => Object.entries(files).map(([file, text]) => [`apps/${name}/${file}`, text]);

/**
 * One contestant in one scene. A contestant's `prepare(push)` gives the function that tells it of the push. It may
 * have `filesOf(app)` to commit with an application, `register()` to declare them all, `reset()` for before
 * each push, and `finished(apps, commit)`.
 */
export class Heat {
  private readonly versions = new Map();
  private head;
  private contestant;

  constructor(
    private readonly arena,
    private readonly scene,
  ) {}

  async setUp(start) {
    const { arena, scene } = this;
    for (const name of new Set(scene.apps.map((app) => app.namespace))) {
      await arena.kube('POST', '/api/v1/namespaces', namespace(name));
    }
    this.head = await arena.commit(Object.fromEntries(scene.apps.flatMap((app) => inFolder(app, { '.keep': '' }))));
    this.contestant = await start();
    if (scene.startsEmpty) await this.contestant.register?.();
    else await this.push(scene.apps, this.contestant.register);
  }

  /** Times and memory are medians. CPU and requests are means, since they are counted over the whole row. */
  async run({ warmUps, samples, pick, edits }) {
    const { arena, scene } = this;
    const { processes } = arena;
    const act = async (push) => {
      await this.contestant.reset?.();
      return edits ? this.check(pick(scene.apps, push)) : this.push(pick(scene.apps, push));
    };
    for (let push = 0; push < warmUps; push++) await act(push);
    await quiet();
    const requests = await arena.requests();
    const cpu = processes.cpuSeconds();
    const pushes = [];
    for (let push = warmUps; push < warmUps + samples; push++) {
      const times = await act(push);
      pushes.push({ ...times, rss: processes.megabytes('Rss'), pss: processes.megabytes('Pss') });
    }
    await quiet();
    return {
      ...Object.fromEntries(Object.keys(pushes[0]).map((key) => [key, median(pushes.map((push) => push[key]))])),
      all: pushes.map(({ applied }) => applied),
      cpu: (processes.cpuSeconds() - cpu) / samples,
      requests: ((await arena.requests()) - requests) / samples,
    };
  }

  private async push(apps, instead = undefined) {
    const { arena, contestant } = this;
    const changes = apps.map((app) => this.nextVersionOf(app));
    const files = Object.fromEntries(changes.flatMap((change) => change.files));
    const objects = changes.flatMap((change) => change.objects);
    // The commit comes last, so that a contestant's own polling has no head start.
    await quiet();
    const seen = arena.seen(objects);
    const [before, after] = [this.head, await arena.commit(files)];
    this.head = after;
    const tell = instead ?? contestant.prepare({ url: arena.url, before, after, paths: Object.keys(files), objects });

    const start = performance.now();
    const [end] = await Promise.all([seen, tell()]);
    // Asking starts only now, so that it takes nothing from the time that counts.
    const finished = () => contestant.finished?.(apps, after) ?? true;
    await arena.processes.until('the push was reported as done', finished, 5 + apps.length);
    return { applied: end - start, done: performance.now() - start };
  }

  /** `refresh(apps)` asks for a check of each, and gives a function that says, once all are checked, which have drifted. */
  private async check([{ name, namespace }]) {
    const { arena, contestant, scene } = this;
    await arena.kube('PATCH', pathOf(configMap(name, {}, { namespace })), { data: { value: 'edited' } });
    await quiet();

    const start = performance.now();
    const drifted = await contestant.refresh(scene.apps);
    let names = await drifted();
    // Seldom enough to take little from a slow contestant, and often enough to add little to a quick one.
    for (; !names; names = await drifted()) await sleep((performance.now() - start) / 20);
    const time = performance.now() - start;
    if (!names.includes(name)) throw new Error(`the edit of ${name} was not found`);
    return { applied: time, done: time };
  }

  private nextVersionOf(app) {
    const version = this.versions.get(app) ?? 0;
    this.versions.set(app, version + 1);
    const { files, objects } = app.at(version);
    return {
      files: inFolder(app, { ...files, ...(version === 0 && this.contestant.filesOf?.(app)) }),
      objects: objects.map((object) => ({ ...object, metadata: { ...object.metadata, namespace: app.namespace } })),
    };
  }
}
