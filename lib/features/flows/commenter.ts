import { fingerprint } from '../../base/digest.ts';
import { InvalidInput } from '../../base/errors.ts';
import { type Environment, type Flow, templateOf } from '../../model/flow.ts';
import type { Turn } from '../../model/kind.ts';
import type { Repository } from '../../model/repository.ts';
import type { Resource } from '../../model/resource.ts';
import type { ScmClient } from '../../model/scm.ts';
import { hostOf } from '../previews/host.ts';
import type { PreviewServices } from '../previews/services.ts';
import { endure, limitOf } from '../previews/trouble.ts';
import { Origin } from '../proposals/origin.ts';
import { commentOn } from './comment.ts';
import type { Progress } from './progress.ts';

/** Keeps each environment's comment as the environment is. It calls the host only for what has changed. */
export class Commenter {
  constructor(
    private readonly services: PreviewServices,
    private readonly turn: Turn<Flow>,
    private readonly source: Resource,
  ) {}

  /** Returns when to try again, if the host could not be told. */
  async tell(environment: Environment, progress: Progress): Promise<number | undefined> {
    const { services, turn } = this;
    const { booking, repository } = environment;
    const now = services.clock.now();
    const limit = limitOf(environment, now);
    if (limit) return limit;
    const template = templateOf(environment, turn.resource.status.templates);
    try {
      const report = commentOn(environment, progress, template?.comment, services.url());
      if (environment.told === fingerprint(report)) return undefined;
      const host = await this.hostOf(repository, template?.connection);
      // After a crash, what the host has is not known.
      environment.told = undefined;
      await turn.checkpoint();
      await host.putComment(
        booking.pr.number,
        `environment/${fingerprint([turn.resource.id, booking.template], 16)}`,
        report,
      );
      Object.assign(environment, { told: fingerprint(report), trouble: undefined });
      return undefined;
    } catch (error) {
      return endure(environment, error, now);
    }
  }

  private async hostOf(id: string, connection: string | undefined): Promise<ScmClient> {
    const { store, scm } = this.services;
    if (connection) (await Origin.of(this.services, this.source)).checkConnection(connection);
    const found = await store.getLive<Repository>({ kind: 'Repository', id });
    const repository = found && connection ? { ...found, spec: { ...found.spec, scm: { connection } } } : found;
    const host = repository && (await hostOf(store, scm, repository));
    if (!host) throw new InvalidInput(`the host of the repository ${id} is not known`);
    return host;
  }
}
