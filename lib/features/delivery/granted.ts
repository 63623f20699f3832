import { InvalidInput } from '../../base/errors.ts';
import { toJson } from '../../base/json.ts';
import type { TargetFacts } from '../../dialects/plural/world.ts';
import { APPLIED } from '../../model/applied.ts';
import type { Definition } from '../../model/definition.ts';
import { type Grant, grantsFor, type Repository, type RepositorySpec } from '../../model/repository.ts';
import type { Sources, Surroundings } from '../../model/surroundings.ts';
import { isManagement, type Target, type TargetSpec } from '../../model/target.ts';
import type { Services } from '../services.ts';

/** The granted targets that exist, by name, each with what a render for it may use. */
export type Targets = Map<
  string,
  Surroundings & { sources: Sources; terraform: boolean; forbidSelf?: boolean | undefined; about: TargetFacts }
>;

export type SurroundingsOf = (repository: RepositorySpec, target: TargetSpec) => Surroundings & { sources: Sources };

/** The granted targets that exist. */
export async function grantedTargets({ store }: Pick<Services, 'store'>, spec: RepositorySpec): Promise<Target[]> {
  const names = [...new Set(spec.targets.map(({ target }) => target))];
  const targets = await Promise.all(names.map((id) => store.getLive<Target>({ kind: 'Target', id })));
  return targets.flatMap((target) => target ?? []);
}

/** What of the targets bears on a pass. When that changes, every application is compared. */
export function settingsOf(targets: Target[]): unknown[] {
  return targets.map(({ id, spec }) => [id, spec.kubernetes, ...(spec.approvals?.forbidSelf ? ['forbidSelf'] : [])]);
}

/** Targets that fetch with the same settings share one look, so a source is asked once, and all see the same. */
export function surrounded(targets: Target[], repository: RepositorySpec, surroundingsOf: SurroundingsOf): Targets {
  const looks = new Map<string, Sources>();
  const around = (spec: TargetSpec): ReturnType<SurroundingsOf> => {
    const own = surroundingsOf(repository, spec);
    const { chartRepositories, chartRegistries, knownHosts } = spec.kubernetes ?? {};
    const key = toJson([chartRepositories, chartRegistries, knownHosts].map((each) => each ?? null));
    if (!looks.has(key)) looks.set(key, own.sources);
    return { ...own, sources: looks.get(key) as Sources };
  };
  return new Map(
    targets.map((target) => {
      const { id, labels, spec } = target;
      const about = {
        labels,
        management: isManagement(target),
        eks: !!spec.kubernetes?.eks,
        project: spec.project,
        providers: spec.analysisProviders,
      };
      return [id, { ...around(spec), terraform: !spec.kubernetes, forbidSelf: spec.approvals?.forbidSelf, about }];
    }),
  );
}

/** The grant of the target that an application names, or else of the one that fits it. That target may be missing. */
export function grantFor(
  repository: Pick<Repository, 'id' | 'name' | 'spec'>,
  file: string,
  definition: Definition,
  targets: ReadonlyMap<string, { terraform: boolean }>,
): Grant {
  const { target: choice, labels } = definition;
  const terraform = definition.terraform !== undefined;
  // A target that is missing has no type, and may be the one that is meant.
  const fittingAmong = (grants: Grant[]): Grant[] =>
    grantsFor({ ...repository.spec, targets: grants }, file, labels).filter(
      ({ target }) => (targets.get(target)?.terraform ?? terraform) === terraform,
    );
  const [named] = fittingAmong(repository.spec.targets.filter(({ target }) => target === choice?.name));
  if (named) return named;
  const fitting = fittingAmong(repository.spec.targets);
  const names = [...new Set(fitting.map(({ target }) => target))];
  const refuse = (problem: string): never => {
    throw new InvalidInput(problem, choice?.placeOf() ?? { file, line: 1 });
  };
  const type = terraform ? 'Terraform' : 'Kubernetes';
  const applied = repository.id === APPLIED;

  if (names.length === 0)
    refuse(
      applied
        ? `there is no ${type} target`
        : `the repository ${repository.name} has no grant for a ${type} target that covers this application`,
    );
  const listed = names.join(', ');
  if (choice?.name !== undefined)
    refuse(`${choice.name} is not a target that this application may use (${listed}). ${choice.advice}`);
  if (names.length > 1)
    refuse(
      choice
        ? `several targets fit this application (${listed}). ${choice.advice}`
        : `grants for several targets cover this application (${listed}): narrow their paths or labels`,
    );
  return fitting[0] as Grant;
}
