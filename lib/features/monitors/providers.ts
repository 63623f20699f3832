import { InvalidInput } from '../../base/errors.ts';
import type { LogSearch, MetricsProvider, ProviderSpec } from '../../model/analysis.ts';
import { APPLIED } from '../../model/applied.ts';
import { fits, type ProviderName, providerAmong, providerOffersIn } from '../../model/providers.ts';
import { REGISTRY, type Registry } from '../../model/registry.ts';
import { mayUse } from '../../model/repository.ts';
import { grantFault } from '../../model/scope.ts';
import type { DeliveryServices, Setting } from '../delivery/setting.ts';
import { sharedWith } from '../registry/world.ts';

/** The providers that one source's documents may ask about one target: that one's own, and then the operator's. */
export class Providers {
  constructor(
    private readonly services: DeliveryServices,
    private readonly source: string,
    private readonly setting: Setting,
  ) {}

  named(name: string): Promise<MetricsProvider> {
    return this.find({ name });
  }

  /** The one that is named, or else the first of a type. */
  choose(name: string | undefined, type: ProviderSpec['type']): Promise<MetricsProvider> {
    return this.find(name ? { name } : { type });
  }

  private async find(wanted: Partial<ProviderName>): Promise<MetricsProvider> {
    const { services, source } = this;
    const { repository, target } = this.setting;
    const own = target?.spec.analysisProviders ?? [];
    const found = own.find((each) => fits(each, wanted));
    if (found) return services.openProvider(found);

    const shared = await sharedWith(services.blobs, await services.store.get<Registry>(REGISTRY));
    const offers = providerOffersIn(
      shared,
      (kind, alias) => source === APPLIED || (!!repository && mayUse(repository.spec, kind, alias)),
    );
    const spec = providerAmong<ProviderSpec>(own, offers, wanted);
    return services.openProvider(
      spec.type === 'LOKI' ? { ...spec, config: { ...spec.config, cluster: target?.id } } : spec,
    );
  }
}

/** Keeps a search within the grant. One that names no namespace gets those of the grant. */
export function withinGrant(search: LogSearch, { grant }: Setting): LogSearch {
  for (const name of search.namespaces) {
    const fault = grantFault(grant?.namespaces, { apiVersion: 'v1', kind: 'Namespace', name });
    if (fault) throw new InvalidInput(`the namespace ${name} ${fault}`);
  }
  return search.namespaces.length > 0 ? search : { ...search, namespaces: grant?.namespaces ?? [] };
}
