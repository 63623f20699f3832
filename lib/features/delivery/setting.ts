import { InvalidInput } from '../../base/errors.ts';
import { oncePer } from '../../base/once.ts';
import type { MetricsProvider, ProviderSpec } from '../../model/analysis.ts';
import { type Application, type ApplicationSpec, type Cause, givesUp, onlyLooks } from '../../model/application.ts';
import { APPLIED } from '../../model/applied.ts';
import { Claimant, NO_CLAIMS } from '../../model/claims.ts';
import type { Driver, Neighbours, Placement } from '../../model/driver.ts';
import type { Labels } from '../../model/names.ts';
import { projectUnder } from '../../model/projects.ts';
import { type Grant, grantsFor, type Repository } from '../../model/repository.ts';
import { namespacesWithin } from '../../model/scope.ts';
import type { Target } from '../../model/target.ts';
import type { JobServices } from '../jobs/services.ts';
import type { Services } from '../services.ts';
import { reportLateWrite } from './late-writes.ts';
import { displayNameOf } from './names.ts';

export interface DeliveryServices extends JobServices {
  driverFor(placement: Placement): Driver;
  openProvider(spec: ProviderSpec): Promise<MetricsProvider>;
}

/** What the operator allows an application at this moment, whatever was so when it was rendered. */
export interface Setting {
  repository: Repository | undefined;
  target: Target | undefined;
  grant: Grant | undefined;
  /** Why it has no business with its target. */
  blocked: string | undefined;
}

/** As much of a setting as the operator's file gives. */
export interface DeclaredSetting extends Pick<Setting, 'grant' | 'blocked'> {
  repository: Pick<Repository, 'spec'> | undefined;
  target: Pick<Target, 'name' | 'labels' | 'spec'> | undefined;
}

/** An application, or another document that acts on a target. */
interface Placed {
  spec: Pick<ApplicationSpec, 'repository' | 'file' | 'target' | 'orphaned'>;
  labels: Labels;
}

export async function settingOf({ store }: Services, application: Placed): Promise<Setting> {
  const { spec } = application;
  const [repository, target] = await Promise.all([
    store.getLive<Repository>({ kind: 'Repository', id: spec.repository }),
    spec.target ? store.getLive<Target>({ kind: 'Target', id: spec.target }) : undefined,
  ]);
  return settingFrom(application, repository, target);
}

export function settingFrom(
  { spec, labels }: Placed,
  repository: Repository | undefined,
  target: Target | undefined,
): Setting {
  // An applied document is the operator's, and so it may use the whole of any target.
  const applied = spec.repository === APPLIED;
  const grants: Grant[] = applied && spec.target ? [{ target: spec.target, mode: 'deploy' }] : [];
  const grant = (repository ? grantsFor(repository.spec, spec.file, labels) : grants).find(
    (each) => each.target === spec.target,
  );
  const faults = [
    spec.orphaned,
    !repository && !applied && `The repository ${spec.repository} has been removed`,
    !grant && 'No grant covers this application',
    !target && `The target ${spec.target} does not exist`,
  ];
  return { repository, target, grant, blocked: faults.find((fault): fault is string => !!fault) };
}

export function projectOf(
  { access, repository: source }: Pick<ApplicationSpec, 'access' | 'repository'>,
  { repository, target, grant }: DeclaredSetting,
): string {
  const own = source === APPLIED || repository?.spec.admin ? access?.project : undefined;
  return own ?? projectUnder(grant, repository?.spec, target?.spec.project);
}

/** Why the application may not change its target. Giving up its objects needs no source and no grant. */
export function writeFault({ target, grant, blocked }: Setting, cause: Cause): string | undefined {
  if (grant?.mode === 'observe' && !onlyLooks({ cause })) return `The grant for ${grant.target} only observes`;
  return givesUp({ cause }) && target ? undefined : blocked;
}

export function driverOf(
  services: DeliveryServices,
  application: Application,
  { target, grant, blocked }: Setting,
  sweep?: object,
): Driver {
  if (!target) throw new InvalidInput(blocked as string);
  const sandbox = application.spec.desired?.sandbox;
  return services.driverFor({
    application: application.id,
    name: displayNameOf(application),
    target: target.spec,
    namespaces: namespacesWithin(grant?.namespaces, sandbox),
    sandbox,
    neighbours: neighboursOf(services, application.id, target.id),
    sweep,
    reportLateWrite: (object) => reportLateWrite(services, application, object),
    status: application.status,
  });
}

export function neighboursOf({ store, claims }: Services, self: string, target: string): Neighbours {
  const known = new Map<string, Promise<Claimant | undefined>>();
  const load = async (id: string): Promise<Claimant | undefined> => {
    // Two targets may be one cluster.
    const other = await store.get<Application>({ kind: 'Application', id });
    const stored = other?.spec.target ? await claims.get(other.spec.target, id) : undefined;
    return other && new Claimant(displayNameOf(other), stored?.claims ?? NO_CLAIMS);
  };
  return {
    all: async () =>
      (await claims.all(target)).flatMap((each) =>
        each.application === self ? [] : [new Claimant(each.name, each.claims)],
      ),
    byId: (id) => oncePer(known, id, () => load(id)),
  };
}
