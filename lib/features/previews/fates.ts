import { oncePer } from '../../base/once.ts';
import { holdsData } from '../../drivers/kubernetes/removal.ts';
import { Claimant, claimsOf } from '../../model/claims.ts';
import { refOf } from '../../model/manifest.ts';
import type { RenderedObject } from '../../model/render.ts';
import type { ClaimStore } from '../../store/claims.ts';
import { displayNameOf } from '../delivery/names.ts';
import type { Fate } from './objects.ts';
import type { Outcome } from './trial.ts';

/** What becomes of an object that git no longer has. `others` are the other applications on its target. */
export function fateOf({ manifest, policy }: RenderedObject, rule: 'prune' | 'cascade', others: Claimant[]): Fate {
  const claimant = others.find((other) => other.wants(refOf(manifest)));
  if (claimant) return { action: 'leave', note: `${claimant.name} wants it` };
  if (policy.external) return { action: 'leave', note: 'something else writes it' };
  if (policy[rule] === 'never' || policy[rule] === 'orphan')
    return { action: 'leave', note: 'its annotations forbid deleting it' };
  return { action: 'delete', note: policy[rule] || holdsData(manifest) ? 'after an approval' : undefined };
}

/** Judges dropped objects by what each application would want after the merge. */
export class Fates {
  private readonly byTarget = new Map<string, Promise<Map<string, Claimant>>>();

  constructor(
    private readonly claims: ClaimStore,
    private readonly outcomes: Outcome[],
  ) {}

  async of({ id, spec }: Outcome, rule: 'prune' | 'cascade'): Promise<(object: RenderedObject) => Fate> {
    const target = spec.target as string;
    const claimants = await oncePer(this.byTarget, target, () => this.claimantsOf(target));
    const others = [...claimants].flatMap(([other, claimant]) => (other === id ? [] : claimant));
    return (object) => fateOf(object, rule, others);
  }

  private async claimantsOf(target: string): Promise<Map<string, Claimant>> {
    const stored = await this.claims.all(target);
    const claimants = new Map(stored.map(({ application, name, claims }) => [application, new Claimant(name, claims)]));
    for (const outcome of this.outcomes.filter(({ spec }) => spec.target === target && !spec.problem)) {
      const manifests = outcome.render?.objects.map(({ manifest }) => manifest) ?? [];
      claimants.set(outcome.id, new Claimant(displayNameOf(outcome), claimsOf(manifests)));
    }
    return claimants;
  }
}
