import { MINUTE } from '../../base/clock.ts';
import { some } from '../../base/collections.ts';
import { InvalidInput } from '../../base/errors.ts';
import { filterAsync } from '../../base/filter.ts';
import { clip } from '../../base/text.ts';
import type { Application } from '../../model/application.ts';
import { APPLIED } from '../../model/applied.ts';
import { folderOf } from '../../model/patterns.ts';
import type { Resource } from '../../model/resource.ts';
import { standingOf } from '../../model/standing.ts';
import { type Dependency, referenceText } from '../../model/waits.ts';
import { displayNameOf } from '../delivery/names.ts';
import { mayDependOn } from '../delivery/reach.ts';
import type { RosterEntry } from '../delivery/roster.ts';
import type { Services } from '../services.ts';
import { Rosters } from './rosters.ts';

/** The most applications that one may depend on, directly or not. */
const MAX_REACHED = 500;

export interface Dependencies {
  /** A missing reference or a cycle. */
  fault?: string | undefined;
  /** Some of them are about to be rewritten, so nothing can be said yet. */
  unsettled?: boolean;
  /** Why a deployment must wait. */
  waiting?: string | undefined;
  watch: Resource[];
  wakeAt?: number | undefined;
}

/** Looks at what an application depends on. One that depends on nothing costs no call. */
export async function dependenciesOf(services: Services, application: Application): Promise<Dependencies> {
  if (application.spec.orphaned || namedBy(application).length === 0) return { watch: [] };
  return new Walk(services, application).take();
}

export function namedBy({ spec }: Application): Dependency[] {
  return spec.desired?.waits?.dependencies ?? [];
}

class Walk {
  private readonly rosters: Rosters;
  private readonly loaded: Application[] = [];
  private readonly found: Dependencies = { watch: [] };
  /** Each application that has been reached, with the one that it was reached from. */
  private readonly reached = new Map<string, Application>();

  constructor(
    private readonly services: Services,
    private readonly root: Application,
  ) {
    this.rosters = new Rosters(services);
  }

  async take(): Promise<Dependencies> {
    const { found, root } = this;
    try {
      const direct = await this.below(root);
      found.watch.push(...direct);
      for (let level = direct; level.length > 0; )
        level = (await Promise.all(level.map((each) => this.below(each)))).flat();
      const awaited = direct.flatMap((each) => {
        const { ready, reason } = standingOf(each);
        return ready ? [] : `${displayNameOf(each)}, which ${reason}`;
      });
      if (awaited.length > 0) found.waiting = clip(`Waiting for ${some(awaited, 3, '; ')}`);
    } catch (error) {
      if (!(error instanceof InvalidInput)) throw error;
      found.fault = clip(error.message);
      // It may be mended anywhere along the way.
      found.watch.push(...this.loaded);
    }
    if (found.unsettled) found.waiting ??= 'Waiting for its dependencies to be rendered';
    return { ...found, watch: [...new Set(found.watch)] };
  }

  /** The dependencies of an application that have not been reached before. */
  private async below(parent: Application): Promise<Application[]> {
    const ids = await Promise.all(namedBy(parent).map((dependency) => this.resolve(parent, dependency)));
    const fresh = ids.flatMap((located) => {
      if (located?.id === this.root.id) throw this.cycleThrough(parent);
      if (!located || this.reached.has(located.id)) return [];
      this.reached.set(located.id, parent);
      return located;
    });
    if (this.reached.size > MAX_REACHED)
      throw new InvalidInput(
        `an application may depend on at most ${MAX_REACHED} others`,
        namedBy(this.root)[0]?.place,
      );
    return (await Promise.all(fresh.map((each) => this.load(each, parent === this.root)))).flat();
  }

  private async load({ id, repository, dependency }: Located, direct: boolean): Promise<Application[]> {
    const { application, awaited } = await this.rosters.application(repository, id, direct);
    if (awaited) {
      this.found.unsettled = true;
      this.found.watch.push(awaited);
    }
    if (!application || awaited) return [];
    if (!(await mayDependOn(this.services, this.root, application))) {
      // One that is further along is the business of the application that names it.
      if (!direct) return [];
      this.found.wakeAt = this.services.clock.now() + MINUTE;
      throw this.faultOf(dependency);
    }
    this.loaded.push(application);
    return [application];
  }

  /** Another application's bad reference is that one's fault. */
  private async resolve(from: Application, dependency: Dependency): Promise<Located | undefined> {
    const found = await locate(this.rosters, from, dependency);
    if ('id' in found) return found;
    const { rivals, places } = found;
    if (from !== this.root) return undefined;
    for (const repository of places) {
      const emitter = await this.rosters.emitter(repository);
      if (emitter) this.found.watch.push(emitter);
      // What does not exist cannot be watched.
      else this.found.wakeAt = this.services.clock.now() + MINUTE;
    }
    const allowed = await filterAsync(rivals, async ({ id, repository }) => {
      if (repository === from.spec.repository) return true;
      const rival = await this.services.store.get<Application>({ kind: 'Application', id });
      return !!rival && mayDependOn(this.services, from, rival);
    });
    throw this.faultOf(dependency, allowed);
  }

  /** What the application may not depend on reads as if it were missing, so that no repository learns what another has. */
  private faultOf(dependency: Dependency, choices: RosterEntry[] = []): InvalidInput {
    const { name, spec } = this.root;
    const { repository = spec.repository, place } = dependency;
    const absent = `there is no such application in ${repository === APPLIED ? 'the applied documents' : repository}`;
    const orBarred =
      repository === spec.repository ? '' : ', or it is in another project, and no grant of this repository covers it';
    const problem =
      choices.length > 0 ? `it could be ${some(choices.map(fullReference), 5, ' or ')}` : absent + orBarred;
    return new InvalidInput(`${name} -> ${referenceText(dependency)}: ${problem}`, place);
  }

  private cycleThrough(last: Application): InvalidInput {
    const path = [last, this.root];
    while (path[0] !== this.root) path.unshift(this.reached.get((path[0] as Application).id) as Application);
    const second = path[1] as Application;
    const named = namedBy(this.root);
    const { place } = named.find(({ name }) => name === second.name || name === second.id) ?? (named[0] as Dependency);
    return new InvalidInput(`the dependencies form a cycle: ${path.map(({ name }) => name).join(' -> ')}`, place);
  }
}

interface Located {
  id: string;
  repository: string;
  dependency: Dependency;
}

/** The application that a reference means, or else the several that it could mean, and the repositories that could have it. */
export async function locate(
  rosters: Rosters,
  from: Application,
  dependency: Dependency,
): Promise<Located | { rivals: (RosterEntry & { repository: string })[]; places: string[] }> {
  const places = dependency.repository ? [dependency.repository] : [...new Set([from.spec.repository, APPLIED])];
  for (const repository of places) {
    const matches = matching(await rosters.entries(repository), dependency, from.spec.target);
    const [only, other] = matches;
    if (only && !other) return { id: only.id, repository, dependency };
    if (only) return { rivals: matches.map((entry) => ({ ...entry, repository })), places };
  }
  return { rivals: [], places };
}

function folderIn({ file, document }: RosterEntry): string {
  return document?.namespace ?? (folderOf(file) || '.');
}

function fullReference(entry: RosterEntry): string {
  return referenceText({ name: entry.name ?? entry.id, folder: folderIn(entry), target: entry.target });
}

/** Of several that match, those on the dependent's own target are meant. */
function matching(
  entries: RosterEntry[],
  { name, folder, target }: Dependency,
  own: string | undefined,
): RosterEntry[] {
  const all = entries.filter(
    (entry) =>
      (entry.name === name || entry.id === name) &&
      (!folder || folder === folderIn(entry)) &&
      (!target || target === entry.target),
  );
  const near = all.filter((entry) => entry.target === own);
  return near.length > 0 ? near : all;
}
