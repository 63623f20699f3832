import pMap from 'p-map';
import type { Clock } from '../../base/clock.ts';
import { groupBy } from '../../base/collections.ts';
import { Unavailable } from '../../base/errors.ts';
import { keyOf, type Manifest, type Metadata, type ObjectRef } from '../../model/manifest.ts';
import type { Call, KubeClient } from './client.ts';
import { basePathOf, Discovery, type Served } from './discovery.ts';
import { hasCode } from './errors.ts';
import { FIELD_MANAGER, OWNER_LABEL } from './ownership.ts';

/** An object's place on a cluster that serves its kind. */
export interface Address extends ObjectRef {
  key: string;
  served: Served;
}

export const CONCURRENCY = 32;
/** Up to this many objects of a kind are read one by one; more are listed. */
const FEW = 4;
const METADATA = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json';
const METADATA_LIST = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json';

export function addressOf(served: Served, { namespace, name }: Pick<ObjectRef, 'namespace' | 'name'>): Address {
  const { apiVersion, kind, namespaced } = served;
  const ref = { apiVersion, kind, namespace: namespaced ? (namespace ?? 'default') : undefined, name };
  // A spread takes several times as long, and a check does this for every object.
  return Object.assign(ref, { key: keyOf(ref), served });
}

/** Objects on one API server. */
export class Cluster {
  constructor(
    readonly client: KubeClient,
    private readonly clock: Clock,
    readonly discovery = new Discovery(client, clock),
  ) {}

  as(user: string): Cluster {
    return new Cluster(this.client.as(user), this.clock, this.discovery);
  }

  /** Pairs each ref with its address, asking once for each kind. There is none if the kind is not served. */
  async locate<R extends ObjectRef>(refs: R[], versions: 'exact' | 'any'): Promise<[R, Address | undefined][]> {
    const kindOf = ({ apiVersion, kind }: ObjectRef): string => `${apiVersion} ${kind}`;
    const find = versions === 'exact' ? 'find' : 'findInAnyVersion';
    const kinds = [...groupBy(refs, kindOf)];
    const served = new Map(
      await pMap(kinds, async ([id, [ref]]) => [id, await this.discovery[find](ref.apiVersion, ref.kind)] as const, {
        concurrency: CONCURRENCY,
      }),
    );
    return refs.map((ref) => {
      const kind = served.get(kindOf(ref));
      return [ref, kind && addressOf(kind, ref)];
    });
  }

  get(address: Address, part: 'metadata' | 'whole' = 'whole'): Promise<Manifest | undefined> {
    return this.ifPresent(address, { ...this.at(address), ...(part === 'metadata' && { accept: METADATA }) });
  }

  /** The objects that exist, by key. Those that `owner` has labelled are the cheapest to find. */
  async getMany(addresses: Address[], part: 'metadata' | 'whole', owner?: string): Promise<Map<string, Manifest>> {
    const found = new Map<string, Manifest>();
    const fetch = async (group: [Address, ...Address[]], label: string | undefined): Promise<void> => {
      if (group.length <= FEW) {
        const objects = await Promise.all(group.map((address) => this.get(address, part)));
        for (const [index, object] of objects.entries()) if (object) found.set((group[index] as Address).key, object);
        return;
      }
      const query = { labelSelector: label && `${OWNER_LABEL}=${label}` };
      const listed = await this.list(group[0].served, group[0].namespace, query, part);
      const byName = new Map(listed.map((object) => [object.metadata.name, object]));
      const missing = group.filter(
        ({ key, name }) => !(byName.has(name) && found.set(key, byName.get(name) as Manifest)),
      );
      if (label && missing.length > 0) await fetch(missing as typeof group, undefined);
    };
    const groups = groupBy(addresses, ({ served, namespace }) => collectionOf(served, namespace));
    await pMap(groups.values(), (group) => fetch(group, owner), { concurrency: CONCURRENCY });
    return found;
  }

  async list(
    served: Served,
    namespace: string | undefined,
    query: Call['query'],
    part: 'metadata' | 'whole' = 'whole',
  ): Promise<Manifest[]> {
    const { apiVersion, kind } = served;
    const call = {
      path: collectionOf(served, namespace),
      query,
      ...(part === 'metadata' && { accept: METADATA_LIST }),
    };
    try {
      return (await this.client.list(call)).map((item) => Object.assign(item, { apiVersion, kind }));
    } catch (error) {
      throw hasCode(error, 404) ? this.unserved(served) : error;
    }
  }

  podLog(pod: Address, query: Call['query']): Promise<string> {
    return this.client.text({ path: `${this.at(pod).path}/log`, subject: pod.key, query, accept: '*/*' });
  }

  /** Server-side apply. It changes only the very object that was seen as `live`, or creates one if none was. */
  apply(address: Address, manifest: Manifest, live: Metadata | undefined, dryRun = false): Promise<Manifest> {
    // No object has resource version 1, and the server ignores the field on creation: that makes an apply create-only.
    const fence = live ? { uid: live.uid, resourceVersion: live.resourceVersion } : { resourceVersion: '1' };
    return this.client.call({
      ...this.write('PATCH', address, dryRun, { force: 'true', fieldValidation: 'Strict' }),
      contentType: 'application/apply-patch+yaml',
      body: { ...manifest, metadata: { ...manifest.metadata, ...fence } },
    });
  }

  create(address: Address, manifest: Manifest, dryRun = false): Promise<Manifest> {
    const path = collectionOf(address.served, address.namespace);
    return this.client.call({ ...this.write('POST', address, dryRun), path, body: manifest });
  }

  replace(address: Address, manifest: Manifest, { uid, resourceVersion }: Metadata, dryRun = false): Promise<Manifest> {
    const body = { ...manifest, metadata: { ...manifest.metadata, uid, resourceVersion } };
    return this.client.call({ ...this.write('PUT', address, dryRun), body });
  }

  /** A JSON merge patch of the metadata, in which null removes a key. */
  patchMetadata(address: Address, patch: object, { uid, resourceVersion }: Metadata): Promise<Manifest> {
    const body = { metadata: { ...patch, uid, resourceVersion } };
    return this.client.call({
      ...this.write('PATCH', address, false),
      contentType: 'application/merge-patch+json',
      body,
    });
  }

  async delete(address: Address, { uid, resourceVersion }: Metadata): Promise<void> {
    const body = { propagationPolicy: 'Background', preconditions: { uid, resourceVersion } };
    await this.ifPresent(address, { ...this.at(address), method: 'DELETE', body });
  }

  /** A 404 means that the object is absent only if it names the object. Otherwise the version has gone. */
  private async ifPresent({ served, name }: Address, call: Call): Promise<Manifest | undefined> {
    try {
      return await this.client.call(call);
    } catch (error) {
      if (!hasCode(error, 404)) throw error;
      if (error.about === name) return undefined;
      throw this.unserved(served);
    }
  }

  private unserved({ kind, apiVersion }: Served): Unavailable {
    this.discovery.forget();
    return new Unavailable(`the cluster has stopped serving ${kind} in ${apiVersion}`);
  }

  private at({ served, namespace, name, key }: Address): Call {
    return { path: `${collectionOf(served, namespace)}/${encodeURIComponent(name)}`, subject: key };
  }

  private write(method: 'PATCH' | 'PUT' | 'POST', address: Address, dryRun: boolean, query: Call['query'] = {}): Call {
    return {
      ...this.at(address),
      method,
      query: { fieldManager: FIELD_MANAGER, ...query, dryRun: dryRun ? 'All' : undefined },
    };
  }
}

function collectionOf({ apiVersion, plural }: Served, namespace: string | undefined): string {
  return `${basePathOf(apiVersion)}${namespace ? `/namespaces/${encodeURIComponent(namespace)}` : ''}/${plural}`;
}
