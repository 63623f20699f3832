import pMap from 'p-map';
import { type Clock, MINUTE } from '../../base/clock.ts';
import { groupBy } from '../../base/collections.ts';
import { Unavailable } from '../../base/errors.ts';
import { groupKindOf, groupOf } from '../../model/manifest.ts';
import type { KubeClient } from './client.ts';

/** A kind in one version, as the server serves it. */
export interface Served {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  hasStatus: boolean;
}

type Kinds = Map<string, Served & { verbs: string[] }>;
interface ApiResource {
  name: string;
  kind: string;
  namespaced: boolean;
  /** Some aggregated APIs, such as KubeVirt's, give null. */
  verbs: string[] | null;
}

interface ApiGroup {
  name: string;
  versions: { groupVersion: string }[];
}

const MAX_AGE = 5 * MINUTE;

export function basePathOf(apiVersion: string): string {
  return `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;
}

/** Asks about one group version at a time, so a broken one troubles only the applications that use it. */
export class Discovery {
  private readonly known = new Map<string, { at: number; kinds: Promise<Kinds> }>();

  constructor(
    private readonly client: KubeClient,
    private readonly clock: Clock,
  ) {}

  /** Undefined only if the server has just said that it does not serve this. */
  async find(apiVersion: string, kind: string): Promise<Served | undefined> {
    const cached = this.known.get(apiVersion);
    const fresh = cached && this.clock.now() - cached.at < MAX_AGE;
    return (fresh && (await cached.kinds).get(kind)) || (await this.load(apiVersion)).get(kind);
  }

  /** The kind in the given version if it is still served, and otherwise in any other. */
  async findInAnyVersion(apiVersion: string, kind: string): Promise<Served | undefined> {
    const same = await this.find(apiVersion, kind);
    const group = groupOf({ apiVersion });
    if (same || !group) return same;
    const versions: ApiGroup['versions'] = (await this.client.find({ path: `/apis/${group}` }))?.versions ?? [];
    return (await Promise.all(versions.map(({ groupVersion }) => this.find(groupVersion, kind)))).find(Boolean);
  }

  /** Each kind whose objects go when their namespace does, in one version. */
  async namespaceContents(): Promise<Served[]> {
    const { groups } = await this.client.call({ path: '/apis', subject: 'the list of APIs' });
    // These store nothing, and are often down.
    const storing = (groups as ApiGroup[]).filter(({ name }) => !name.endsWith('metrics.k8s.io'));
    const versions = ['v1', ...storing.flatMap((group) => group.versions.map(({ groupVersion }) => groupVersion))];
    const all = await pMap(versions, async (each) => [...(await this.load(each)).values()], { concurrency: 8 });
    const kinds = all
      .flat()
      .filter(({ namespaced, verbs }) => namespaced && verbs.includes('list') && verbs.includes('delete'));
    return Array.from(groupBy(kinds, groupKindOf).values(), ([preferred]) => preferred);
  }

  forget(): void {
    this.known.clear();
  }

  private load(apiVersion: string): Promise<Kinds> {
    const kinds = this.client.find({ path: basePathOf(apiVersion), subject: `the API ${apiVersion}` }).then((list) => {
      if (!list && apiVersion === 'v1') throw new Unavailable("the target's server does not answer as Kubernetes does");
      const resources: ApiResource[] = list?.resources ?? [];
      const names = new Set(resources.map(({ name }) => name));
      const served = resources
        .filter(({ name }) => !name.includes('/'))
        .map(({ name, kind, namespaced, verbs }) => ({
          apiVersion,
          kind,
          plural: name,
          namespaced,
          verbs: verbs ?? [],
          hasStatus: names.has(`${name}/status`),
        }));
      return new Map(served.map((each) => [each.kind, each]));
    });
    this.known.set(apiVersion, { at: this.clock.now(), kinds });
    kinds.catch(() => this.known.delete(apiVersion));
    return kinds;
  }
}
