import type { Goal } from '../../model/driver.ts';
import { groupKindOf } from '../../model/manifest.ts';
import type { Entry } from './inventory.ts';
import { planRemovals, type Removal } from './removal.ts';
import type { Session } from './session.ts';
import type { Survey } from './survey.ts';
import { isRetired, keptVersions } from './versions.ts';

/** What a goal removes once its own objects are in place: what git dropped, or what the runs being undone added. */
export async function leftoversOf(session: Session, goal: Goal, state: Survey): Promise<Removal[]> {
  const { rollback, prune, render, run } = goal;
  if (goal.variant || goal.route) return [];
  const wanted = state.wanted.filter(({ policy }) => !isRetired(policy));
  const older = rollback ? [] : keptVersions(session.inventory, wanted);
  const keys = new Set([...wanted.map(({ address }) => address.key), ...older]);
  const hooks = render.objects.filter(({ policy }) => policy.hook).map(({ manifest }) => manifest);
  const unwanted = (entry: Entry): boolean => {
    // This run's variants are its clean stages' to remove. A failed hook is left to be looked at.
    if (entry.variant) return !!rollback || entry.applied?.run !== run;
    if (entry.hook)
      return (
        !rollback &&
        prune &&
        !hooks.some((hook) => groupKindOf(hook) === groupKindOf(entry) && hook.metadata.name === entry.name)
      );
    return rollback ? entry.since > rollback.to : prune;
  };
  const candidates = session.inventory.all().filter(([key, entry]) => !keys.has(key) && unwanted(entry));
  const staying = {
    manifests: render.objects.map(({ manifest }) => manifest),
    uids: new Set(wanted.map(({ live }) => live?.uid)),
  };
  return planRemovals(session, rollback ? 'rollback' : 'prune', candidates, staying);
}

/** The keys of what git has dropped, if the goal does not prune. */
export function unprunedOf({ inventory }: Session, goal: Goal, { wanted }: Survey): string[] {
  if (goal.prune || goal.rollback || goal.variant || goal.only) return [];
  const keys = new Set([...wanted.map(({ address }) => address.key), ...keptVersions(inventory, wanted)]);
  return inventory.all().flatMap(([key, { variant, hook }]) => (keys.has(key) || variant || hook ? [] : key));
}
