import { join } from 'node:path';
import { SECOND } from '../../lib/base/clock.ts';
import { runGit, writeCommits } from '../support/git.ts';
import { namespace } from '../support/manifests.ts';
import { plainApp } from './apps.ts';
import { startDavit } from './davit.ts';
import { measureNode, medianOf } from './inputs-commands.ts';
import { footprintOf } from './processes.ts';
import { seeded } from './random.ts';
import { Traffic } from './traffic.ts';

/** The small repository. */
export const REPOSITORY = { files: 10_000, commits: 1000, applications: 10 };
const FILES_IN_FOLDER = 10;

/** Source code that no application reads: a first commit with every file, and then one for each edit. */
function history(random, scale) {
  const folders = Array.from(
    { length: (REPOSITORY.files * scale) / FILES_IN_FOLDER },
    () => `src/${random.below(30)}/${random.below(3 * scale)}/${random.hex().slice(0, 8)}`,
  );
  const paths = Array.from({ length: REPOSITORY.files * scale }, (_, n) => `${random.pick(folders)}/file-${n}.txt`);
  const content = () => `${random.hex()}\n`.repeat(1 + random.below(30));
  const edits = Array.from({ length: REPOSITORY.commits * scale }, () => ({ [random.pick(paths)]: content() }));
  return [Object.fromEntries(paths.map((path) => [path, content()])), ...edits].map((files) => ({ files }));
}

/** Yields `[row, measurement]` for what a server does with one repository. */
export async function* measureRepository(arena, plan, bundles, scale, seed) {
  const { gitDir, processes, url } = arena;
  const distance = { flags: ['--delay', '0'], cold: true };
  const davit = await startDavit(arena, { ...plan, distant: join(bundles, 'distant.mjs'), distance });
  const apps = Array.from({ length: REPOSITORY.applications * scale }, (_, n) => plainApp(`app-${n}`, seed));
  const traffic = new Traffic(arena, davit, apps);
  const until = (what, check) => processes.until(what, check, 10);
  const status = async () => (await davit.call('GET', '/v1/resources/Repository/bench')).status;
  let head;

  async function measure(work) {
    const [{ pid }] = processes.family();
    const [before, start] = [footprintOf(pid), performance.now()];
    await work();
    const [ms, { seconds, peakMb }] = [performance.now() - start, footprintOf(pid)];
    return { ms, cpuMs: (seconds - before.seconds) * SECOND, peakMb };
  }
  const notify = (what, check) =>
    measure(async () => {
      await davit.prepare({ url, after: head, paths: [] })();
      await until(what, check);
    });
  async function push() {
    [head] = await writeCommits(gitDir, 'main', head, [{ files: traffic.nextFiles(apps.slice(0, 1)) }]);
    return notify('the push was deployed', () => davit.finished(apps.slice(0, 1), head));
  }
  async function look() {
    const { checkedAt } = await status();
    return notify('the repository was looked at', async () => (await status()).checkedAt > checkedAt);
  }
  async function preview() {
    const [ref] = await writeCommits(gitDir, 'topic', head, [{ files: traffic.nextFiles(apps) }]);
    return measure(async () => {
      const { id } = await davit.call('POST', '/v1/previews', { ref: 'topic' });
      await until('the preview ended', async () => {
        const view = await davit.call('GET', `/v1/previews/${encodeURIComponent(id)}`);
        return view.head === ref && view.status === 'SUCCESS' && view.counts.changed === apps.length;
      });
    });
  }

  await arena.kube('POST', '/api/v1/namespaces', namespace(apps[0].namespace));
  const commits = [...history(seeded(seed), scale), { files: traffic.nextFiles(apps) }];
  head = (await writeCommits(gitDir, 'prepared', undefined, commits)).at(-1);
  await runGit(gitDir, ['update-ref', 'refs/heads/main', head]);
  yield ['First fetch and render', await notify('the head was read', async () => (await status()).commit === head)];
  await processes.until('all were deployed', () => davit.finished(apps, head), 250);
  yield ['Push to one application', await medianOf(5, push)];
  yield ['A look that finds nothing new', await medianOf(5, look)];
  yield ['`davit apps`', await medianOf(9, () => measureNode([plan.davit, 'apps'], davit.clientEnv))];
  yield ['First preview of all applications', await preview()];
  yield ['A later preview of all', await medianOf(3, preview)];
  await davit.reset();
  yield ['Push to one application, with no caches', await push()];
}
