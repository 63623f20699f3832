import pMap from 'p-map';
import { type RosterEntry, rosterOf } from '../features/delivery/roster.ts';
import { permissionsEverywhere, permissionsIn } from '../model/access.ts';
import type { Application } from '../model/application.ts';
import { APPLIED_DOCUMENTS } from '../model/applied.ts';
import { hasLabels, type Labels } from '../model/names.ts';
import { SORTS } from '../model/principal.ts';
import type { Emitter, Repository } from '../model/repository.ts';
import type { Call } from './route.ts';

export type Asker = Pick<Call, 'services' | 'access'>;

export interface ApplicationFilter {
  project?: string | undefined;
  repository?: string | undefined;
  target?: string | undefined;
  labels?: Labels | undefined;
}

export interface Sifted {
  /** These ids need not be read. Any other has to be, and may still turn out not to be wanted. */
  ruledOut: Set<string>;
  /** The rest of those that the rosters have. */
  left: string[];
}

/** Whether the caller may read an application, and the filter lets it through. */
export async function isWanted(
  { access }: Asker,
  application: Application,
  { project, repository, target, labels = {} }: ApplicationFilter,
): Promise<boolean> {
  const { spec } = application;
  return (
    (repository ?? spec.repository) === spec.repository &&
    (target ?? spec.target) === spec.target &&
    hasLabels(application.labels, labels) &&
    (await access.reads(application)) &&
    (project === undefined || (await access.to(application)).project === project)
  );
}

export function letsAllThrough({ access }: Asker, filter: ApplicationFilter): boolean {
  const unfiltered = Object.values(filter).every((value) => value === undefined);
  return unfiltered && permissionsEverywhere(access.caller).includes('read');
}

/** Finds by the sources' rosters, and so without reading them, the applications that are not wanted or that `couldMatch` refuses. */
export async function sift(
  asker: Asker,
  filter: ApplicationFilter = {},
  couldMatch?: (entry: RosterEntry) => boolean,
): Promise<Sifted> {
  const sifted: Sifted = { ruledOut: new Set(), left: [] };
  if (!couldMatch && letsAllThrough(asker, filter)) return sifted;
  const { services, access } = asker;
  const [repositories, applied] = await Promise.all([
    services.store.all<Repository>('Repository'),
    access.domains.load<Emitter>(APPLIED_DOCUMENTS),
  ]);
  for (const repository of repositories) access.domains.remember(repository);
  const { project, repository, target, labels = {} } = filter;
  const anywhere = letsAllThrough(asker, { project });

  async function siftRoster(source: Emitter, grantsByLabel: boolean): Promise<void> {
    const { id } = source;
    const couldBeWanted = async (entry: RosterEntry): Promise<boolean> =>
      (repository ?? id) === id &&
      (target ?? entry.target) === entry.target &&
      (!entry.summary || hasLabels(entry.summary.labels, labels)) &&
      (couldMatch?.(entry) ?? true) &&
      (anywhere || (grantsByLabel && !entry.summary) || isReadableIn(asker, project, id, entry));
    const roster = await rosterOf(services.blobs, source);
    const kept = await Promise.all(roster.map(couldBeWanted));
    for (const [index, entry] of roster.entries()) {
      if (kept[index]) sifted.left.push(entry.id);
      else sifted.ruledOut.add(entry.id);
    }
  }
  const hasLabelledGrant = ({ spec }: Repository): boolean => spec.targets.some((grant) => grant.labels);
  await Promise.all([
    applied && siftRoster(applied, false),
    pMap(repositories, (each) => siftRoster(each, hasLabelledGrant(each)), { concurrency: 25 }),
  ]);
  return sifted;
}

async function isReadableIn(
  { access: { domains, caller } }: Asker,
  project: string | undefined,
  repository: string,
  { file, target, access, summary }: RosterEntry,
): Promise<boolean> {
  const found = await domains.at({ labels: summary?.labels ?? {}, spec: { repository, file, target, access } });
  // The audit log's filters take any case.
  if (project && found.some((domain) => domain.project?.toLowerCase() !== project.toLowerCase())) return false;
  // A roster does not say of which sort an application is.
  const asEachSort = SORTS.map((sort) => found.map((domain) => ({ ...domain, sort })));
  return asEachSort.some((each) => permissionsIn(caller, each).includes('read'));
}
