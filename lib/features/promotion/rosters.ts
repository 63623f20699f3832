import { oncePer } from '../../base/once.ts';
import type { Application } from '../../model/application.ts';
import { APPLIED, APPLIED_DOCUMENTS } from '../../model/applied.ts';
import type { Emitter } from '../../model/repository.ts';
import type { Ref, Resource } from '../../model/resource.ts';
import { dirtyOf, type RosterEntry, rosterOf } from '../delivery/roster.ts';
import type { Services } from '../services.ts';

function emitterOf(repository: string): Ref {
  return repository === APPLIED ? APPLIED_DOCUMENTS : { kind: 'Repository', id: repository };
}

/**
 * Finds applications by their repositories' rosters. A pass stores its roster, and the list of those that it is about
 * to write, before it writes any. So unlike the index, this never shows half of a commit.
 */
export class Rosters {
  private readonly emitters = new Map<string, Promise<Emitter | undefined>>();

  constructor(private readonly services: Services) {}

  emitter(repository: string): Promise<Emitter | undefined> {
    return oncePer(this.emitters, repository, () => this.services.store.get<Emitter>(emitterOf(repository)));
  }

  async entries(repository: string): Promise<RosterEntry[]> {
    const roster = await rosterOf(this.services.blobs, await this.emitter(repository));
    return roster.filter(({ gone }) => !gone);
  }

  /**
   * With `awaited`, the application may not have heard of the last commit, and that is what to watch. If it must be
   * `fresh`, that includes one whose other sources were left for the next pass.
   */
  async application(
    repository: string,
    id: string,
    fresh: boolean,
  ): Promise<{ application: Application | undefined; awaited: Resource | undefined }> {
    const { store, blobs } = this.services;
    const emitter = await this.emitter(repository);
    const application = await store.get<Application>({ kind: 'Application', id });
    const listed = (await dirtyOf(blobs, emitter)).includes(id);
    const postponed = fresh && emitter?.status.deferred && application?.spec.desired?.revision.commit.sources;
    // One that failed for a reason outside stays listed until it renders.
    const stale = !application || (!application.spec.problem && (listed || postponed));
    return { application, awaited: stale ? emitter : undefined };
  }
}
