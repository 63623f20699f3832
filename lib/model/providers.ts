import { some } from '../base/collections.ts';
import { InvalidInput } from '../base/errors.ts';
import type { Offered, ProviderSpec } from './analysis.ts';
import type { Shared } from './registry.ts';

export type ProviderName = Pick<ProviderSpec, 'name' | 'type'>;

/** The providers of one of the operator's documents, and whether the repository that asks may use them. */
export interface ProviderOffer<Provider = ProviderSpec> {
  kind: string;
  alias: string;
  granted: boolean;
  providers: Provider[];
}

export const OFFERING_KINDS = ['ObservabilityProvider', 'DeploymentSettings'];
const WITH_ALERTS: ProviderSpec['type'][] = ['DATADOG', 'NEWRELIC', 'PROMETHEUS'];

export function providerOffersIn(shared: Shared[], mayUse: (kind: string, alias: string) => boolean): ProviderOffer[] {
  return shared
    .filter(({ kind }) => OFFERING_KINDS.includes(kind))
    .map(({ kind, alias, value }) => ({
      ...{ kind, alias, granted: mayUse(kind, alias) },
      providers: (value as Offered).providers ?? [],
    }));
}

export const fits = (provider: ProviderName, wanted: Partial<ProviderName>): boolean =>
  wanted.name ? provider.name === wanted.name : provider.type === wanted.type;

/** The first of a target's own providers, and then of the operator's, with a name or else a type. */
export function providerAmong<Provider extends ProviderName>(
  own: Provider[],
  offers: ProviderOffer<Provider>[],
  wanted: Partial<ProviderName>,
): Provider {
  for (const { kind, alias, granted, providers } of [
    { kind: '', alias: '', granted: true, providers: own },
    ...offers,
  ]) {
    const found = providers.find((each) => fits(each, wanted));
    if (found && granted) return found;
    if (found)
      throw new InvalidInput(
        `the provider ${found.name} is the operator's: list ${kind}/${alias} in the Repository's uses`,
      );
  }
  const namesOf = (providers: Provider[]): string => some(providers.map(({ name }) => name));
  const usable = namesOf(offers.flatMap(({ granted, providers }) => (granted ? providers : [])));
  const title = wanted.name ? `"${wanted.name}"` : `of the type ${wanted.type}`;
  throw new InvalidInput(
    `the target has no analysis provider ${title}; its analysisProviders are: ${namesOf(own) || 'none'}${usable && `; the operator's are: ${usable}`}`,
  );
}

/** Throws unless a stack's `observableMetrics` can ask the provider of this name. */
export function checkHasAlerts(own: ProviderName[], offers: ProviderOffer<ProviderName>[], name: string): void {
  const { type } = providerAmong(own, offers, { name });
  if (!WITH_ALERTS.includes(type)) throw new InvalidInput(`Davit reads no alerts from ${name}, whose type is ${type}`);
}
