import { fingerprint } from '../../base/digest.ts';
import type { Git } from '../../git/index.ts';
import type { Kind, Reconciled, Turn } from '../../model/kind.ts';
import type { Repository, RepositoryStatus } from '../../model/repository.ts';
import { hasCurrentWatchers, keepSharedWatchers } from '../events/shared.ts';
import type { PassServices } from '../registry/world.ts';
import { grantedTargets, type SurroundingsOf, settingsOf, surrounded } from './granted.ts';
import { idleStampOf, isIdle, isSettled } from './idle-poll.ts';
import { Pass } from './pass.ts';
import { POLL, Publisher } from './publisher.ts';

/** Fetches a repository, and emits the applications whose inputs have changed. */
export class RepositoryKind implements Kind<Repository> {
  constructor(
    private readonly services: PassServices,
    private readonly git: Git,
    private readonly surroundingsOf: SurroundingsOf,
  ) {}

  async reconcile(turn: Turn<Repository>): Promise<Reconciled<RepositoryStatus>> {
    const { services, git } = this;
    const { resource } = turn;
    const { spec, status } = resource;
    // Such a one only receives webhooks for those who take files from it.
    if (spec.resources?.length === 0 && spec.targets.length === 0 && !status.index && !status.documents)
      return { status };
    const now = services.clock.now();
    if (await isIdle(services, git, resource))
      return { status: { ...status, checkedAt: now, lookedAt: now }, wakeAt: now + POLL };
    status.idle = undefined;
    return new Publisher(services).take(turn, async (remembered) => {
      const loading = remembered.then((known) => new Pass(services, resource, ...known));
      if (resource.deleted) return { findings: await (await loading).orphanAll() };

      const [head, targets, pass] = await Promise.all([git.fetch(spec), grantedTargets(services, spec), loading]);
      const settings = fingerprint([spec.targets, spec.decryptionKey, settingsOf(targets)]);
      const from = status.cursor?.settings === settings ? status.cursor.commit : undefined;
      const changed = from ? await git.changedPaths(spec, from, head) : undefined;
      const findings = await pass.examine(head, changed, surrounded(targets, spec, this.surroundingsOf));
      status.watchers = await keepSharedWatchers(services, resource, head.tree);
      const settled = from === head.id && !status.documents && isSettled(findings);
      if (settled && (await hasCurrentWatchers(resource, head.tree))) status.idle = idleStampOf(resource);
      return { findings, cursor: { commit: head.id, settings } };
    });
  }
}
