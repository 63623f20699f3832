import pMap from 'p-map';
import { DAY, timestamp } from '../../lib/base/clock.ts';
import { fingerprint } from '../../lib/base/digest.ts';
import { journalEntries } from '../../lib/engine/journal.ts';
import { deploymentId, deploymentKey } from '../../lib/features/delivery/names.ts';
import { isAudited } from '../../lib/model/audit.ts';
import { outcomeListing } from '../../lib/model/outcome.ts';
import { bodyOf, SELF } from '../../lib/store/resources.ts';
import { openLoader } from './lists-loader.ts';
import { seeded } from './random.ts';

export const DEPLOYMENTS_EACH = 20;
const IN_REPOSITORY = 50;
const ON_TARGET = 100;
/** There is one of each of these for every ten applications. */
const OTHER_KINDS = ['Sentinel', 'Pipeline', 'PrAutomation', 'Proposal', 'Preview', 'GlobalService', 'Flow', 'Token'];

export const idOf = (number) => fingerprint(['application', number], 16);
export const nameOf = (number) => `service-${fingerprint(number, 8)}`;
export const teamOf = (number) => `team-${Math.floor(number / IN_REPOSITORY)}`;

/** The last deployments of the first two applications have logs of so many lines. */
export const LOG_LINES = [100, 10_000];
const LINES_IN_WRITE = 10;

const range = (length) => Array.from({ length }, (_, index) => index);
const atRest = (resource) => ({
  ...resource,
  owner: resource.owner.replace(/^file$/, 'api'),
  dueAt: undefined,
  lease: undefined,
});

/** Fills a data folder with the models and copies of them, of which nothing is ever due. Each team has a repository and a project. */
export async function seed(dataDir, models, size) {
  const { store, table, blobs, bucket, inbox, close } = await openLoader(dataDir);
  const resources = models.items.filter(({ sk }) => sk === SELF).map((item) => atRest(bodyOf(item)));
  const model = (kind, name = undefined) =>
    resources.find((each) => each.kind === kind && each.name === (name ?? each.name));
  const copy = (resource, changes) => store.put({ ...resource, outbox: [], ...changes });
  const random = seeded(size);
  const now = Date.now();
  await pMap(models.blobs, ([key, bytes]) => bucket.put(key, bytes));
  await pMap(resources, (resource) => store.put(resource));
  await pMap(models.items, (item) => item.sk === SELF || table.put(item));

  const web = model('Application', 'web');
  const recordsOf = (prefix) => models.items.filter(({ pk, sk }) => pk.endsWith(web.id) && sk.startsWith(prefix));
  const [finished] = recordsOf('deployment/').map(bodyOf);
  const writes = recordsOf('journal/')
    .map(bodyOf)
    .filter((events) => events.some(isAudited));
  const line = recordsOf('journal/')
    .flatMap(bodyOf)
    .find(({ type }) => type === 'LOG');
  const notification = bodyOf(models.items.find(({ pk }) => pk.startsWith('Inbox/')));
  const roster = await blobs.get(model('Repository').status.index);
  const render = await blobs.get(web.spec.desired.render);
  const targets = range(size / ON_TARGET).map((number) => `cluster-${number}`);
  const rosters = new Map();

  /** A month of deployments, each with the writes of a real one that the audit log lists. */
  function historyOf(number) {
    const times = range(DEPLOYMENTS_EACH).map(() => now - random.below(29 * DAY));
    const entries = [];
    for (const [index, at] of times.sort().entries()) {
      const id = deploymentId(idOf(number), index + 1);
      const status = random.below(10) ? 'SUCCESS' : 'FAILURE';
      const actor = `git:person-${random.below(size / 10)}`;
      const commit = { ...finished.commit, id: random.hex().slice(0, 40), at: at - random.below(DAY) };
      const placed = { number: index + 1, journalFrom: entries.length + 1, createdAt: at, finishedAt: at };
      const deployment = { ...finished, ...placed, id, status, actor, commit };
      const lines = (index === DEPLOYMENTS_EACH - 1 && LOG_LINES[number]) || 0;
      const log = range(lines / LINES_IN_WRITE).map(() => Array(LINES_IN_WRITE).fill(line));
      for (const events of writes.toSpliced(-1, 0, ...log)) {
        const own = events.map((event) => ({ ...event, at, run: id, actor: event.actor.replace(/^git:.*/, actor) }));
        entries.push(...journalEntries(entries.length + 1, own));
      }
      entries.push({ key: deploymentKey(id), value: deployment, listing: outcomeListing(deployment) });
    }
    return entries;
  }

  async function addApplication(number) {
    // One in a hundred waits for an approval, and one depends on another.
    const original = model('Application', { 50: 'gated', 51: 'front' }[number % 100] ?? 'web');
    const [id, name, repository, target] = [idOf(number), nameOf(number), teamOf(number), random.pick(targets)];
    const labels = { tier: `tier-${number % 20}` };
    const own = JSON.stringify(original)
      .replaceAll(original.id, id)
      .replaceAll(web.spec.desired.render, await blobs.put({ ...render, name }))
      .replaceAll('"name":"web"', `"name":"${nameOf(number - 1)}"`);
    const { spec, status } = JSON.parse(own);
    const file = `${name}/app.pipecd.yaml`;
    const history = historyOf(number);
    const entry = roster.find((each) => each.id === original.id);
    rosters.set(repository, [
      ...(rosters.get(repository) ?? []),
      { ...entry, id, file, name, target, inputs: [name], summary: { ...entry.summary, labels } },
    ]);
    const application = { ...notification.notice.application, kind: undefined, id, name };
    await Promise.all([
      copy(original, {
        ...{ id, name, labels, status, owner: `Repository/${repository}`, version: history.length },
        spec: { ...spec, repository, target, file, path: name },
      }),
      store.copyOut({ kind: 'Application', id }, history),
      inbox.add({ ...notification, notice: { ...notification.notice, id, application } }, now - random.below(29 * DAY)),
    ]);
  }

  await pMap(range(size), addApplication, { concurrency: 8 });
  await pMap(targets, (id) => copy(model('Target'), { id, name: id }));
  await pMap(rosters, async ([id, entries]) => {
    const { spec, status } = model('Repository');
    await copy(model('Repository'), {
      ...{ id, name: id, status: { ...status, index: await blobs.put(entries) } },
      spec: { ...spec, project: id, targets: targets.map((target) => ({ ...spec.targets[0], target })) },
    });
  });
  for (const kind of OTHER_KINDS) {
    await pMap(range(size / 10), (number) => {
      const name = kind === 'Proposal' ? timestamp(now - number) : `${kind.toLowerCase()}-${number}`;
      return copy(model(kind), { id: fingerprint([kind, number], 20), name });
    });
  }
  await close();
}
