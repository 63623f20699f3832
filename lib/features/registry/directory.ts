import pMap from 'p-map';
import { some } from '../../base/collections.ts';
import { Conflict, NotFound } from '../../base/errors.ts';
import { filterAsync } from '../../base/filter.ts';
import { childOf } from '../../base/yaml/plain.ts';
import type { Application } from '../../model/application.ts';
import { APPLIED_DOCUMENTS } from '../../model/applied.ts';
import {
  type DocumentRecord,
  documentId,
  noticesOf,
  ownerOf,
  REGISTRY,
  type Registry,
  refOfOwner,
} from '../../model/registry.ts';
import type { Repository } from '../../model/repository.ts';
import type { Ref } from '../../model/resource.ts';
import type { Target } from '../../model/target.ts';
import { AppliedShelf, fileOf } from '../applied/shelf.ts';
import { recordsOf } from '../delivery/roster.ts';
import type { Services } from '../services.ts';

/** One of Plural's documents, in whichever source. */
export interface Entry extends DocumentRecord {
  id: string;
  owner: string;
  /** It has been applied, and no pass has read it yet. */
  pending?: true;
}

/** Finds Plural's documents by the records that their sources keep. */
export class Directory {
  constructor(private readonly services: Services) {}

  async list(kind: string): Promise<Entry[]> {
    const entries = (await this.all()).filter((entry) => entry.kind === kind);
    return kind === 'Cluster' ? this.withTargets(entries) : entries;
  }

  async all(): Promise<Entry[]> {
    const registry = await this.services.store.get<Registry>(REGISTRY);
    const sources = noticesOf(registry).flatMap(([source]) => (source.id === APPLIED_DOCUMENTS.id ? [] : source));
    const lists = await Promise.all([
      this.applied(),
      ...(await pMap(sources, (ref) => this.of(ref), { concurrency: 25 })),
    ]);
    return lists.flat();
  }

  /** By its id, its name, or `NAMESPACE/NAME`. */
  async find(kind: string, wanted: string, isSeen = async (_entry: Entry) => true): Promise<Entry> {
    const named = (await this.list(kind)).filter(({ id, namespace, name }) =>
      [id, name, `${namespace}/${name}`].includes(wanted),
    );
    const found = await filterAsync(named, isSeen);
    const [only, other] = found;
    if (!only) throw new NotFound(`there is no ${kind} ${wanted}`);
    if (!other) return only;
    const choices = found.map(({ id, owner, namespace, name }) => `${id} (${namespace}/${name} of ${owner})`);
    throw new Conflict(`there are several of the kind ${kind} named ${wanted}: use an id, such as ${some(choices)}`);
  }

  /** The document that an application comes from, if that is one of Plural's. */
  async behind({ id, owner }: Application): Promise<Entry | undefined> {
    return (await this.of(refOfOwner(owner))).find(({ applications }) => applications?.includes(id));
  }

  private async of(source: Ref): Promise<Entry[]> {
    const { store, blobs } = this.services;
    const owner = ownerOf(source);
    const records = await recordsOf(blobs, await store.get<Repository>(source));
    return records.map((record) => ({ ...record, owner, id: documentId(owner, record) }));
  }

  /** The shelf says which there are, so that one shows as soon as it is applied, and no longer than until it is deleted. */
  private async applied(): Promise<Entry[]> {
    const owner = ownerOf(APPLIED_DOCUMENTS);
    const [names, entries] = await Promise.all([new AppliedShelf(this.services).list(), this.of(APPLIED_DOCUMENTS)]);
    const byFile = new Map(entries.map((entry) => [entry.file, entry]));
    return names.map((named): Entry => {
      const file = fileOf(named);
      return (
        byFile.get(file) ?? {
          ...named,
          file,
          owner,
          id: documentId(owner, named),
          labels: {},
          digest: '',
          pending: true,
        }
      );
    });
  }

  /** A Target with no Cluster is one too, and a Cluster with no Target has a fault. */
  private async withTargets(clusters: Entry[]): Promise<Entry[]> {
    const targets = await this.services.store.all<Target>('Target');
    const handleOf = ({ spec, name }: Entry): unknown => childOf(spec, 'handle') ?? name;
    const [existing, described] = [new Set<unknown>(targets.map(({ id }) => id)), new Set(clusters.map(handleOf))];
    const bound = clusters.map((entry) =>
      entry.problem || existing.has(handleOf(entry))
        ? entry
        : { ...entry, problem: `there is no Target ${handleOf(entry)}` },
    );
    const implied = targets
      .filter(({ id, spec }) => spec.kubernetes && !described.has(id))
      .map(
        ({ id, labels }): Entry => ({
          ...{ kind: 'Cluster', id, namespace: 'default', name: id, owner: `Target/${id}`, file: '', digest: '' },
          ...{ labels: {}, spec: { handle: id, tags: labels } },
        }),
      );
    return [...bound, ...implied];
  }
}
