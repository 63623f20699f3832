import { childOf } from '../../base/yaml/plain.ts';
import {
  checkHasAlerts,
  OFFERING_KINDS,
  type ProviderName,
  type ProviderOffer,
  providerOffersIn,
} from '../../model/providers.ts';
import type { World } from './world.ts';

/** What the operator's documents say that they offer. No key is read for it. */
export function offersWritten(documents: { value: unknown }[]): ProviderOffer<ProviderName>[] {
  return documents.flatMap(({ value }) => {
    const kind = String(childOf(value, 'kind'));
    if (!OFFERING_KINDS.includes(kind)) return [];
    const alias = String(childOf(childOf(value, 'metadata'), 'name'));
    const field = (name: string) => childOf(childOf(value, 'spec'), name);
    const providers =
      kind === 'ObservabilityProvider'
        ? [...new Set([alias, field('name') || alias])].map((name) => ({ name, type: field('type') }))
        : ['prometheus', 'loki'].flatMap((name) =>
            field(`${name}Connection`) ? { name, type: name.toUpperCase() } : [],
          );
    return { kind, alias, granted: true, providers: providers as ProviderName[] };
  });
}

/**
 * Throws unless a stack in a file can ask a provider for its alerts. A stack that names no target is given one later, so
 * the providers of all that are granted count. With no server, a name that is not beside it may still be a target's.
 */
export function checkAlertProvider(
  world: World,
  beside: { value: unknown }[],
  file: string,
  name: string,
  target?: string,
): void {
  const offers = [...offersWritten(world.admin ? beside : []), ...providerOffersIn(world.shared, world.mayUse)];
  if (!world.targets && !offers.some(({ providers }) => providers.some((each) => each.name === name))) return;
  const own = world.grantsFor(file).flatMap((grant) => {
    const { terraform, about } = world.targets?.get(grant.target) ?? {};
    return (terraform && grant.target === (target ?? grant.target) && about?.providers) || [];
  });
  checkHasAlerts(own, offers, name);
}
