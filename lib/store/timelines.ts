import type { Listing, Ref } from '../model/resource.ts';
import { TIMELINE_SHARDS, timeKey } from './keys.ts';
import { bodyOf, refOf } from './resources.ts';
import { queryShards } from './shards.ts';
import type { Key, Table } from './table.ts';

export interface Listed {
  owner: Ref;
  key: Key;
  /** Its time, a digest of its owner, and its number there. */
  place: string;
  at: number;
  facts: string;
}

/** The records of all resources, by time. They are an index over items that are written anyway, so they cost no call. */
export class Timelines {
  constructor(private readonly table: Table) {}

  /** From one time to another, both included; newest first, it may start again at a place that it gave. */
  async *between(
    timelines: Listing['timeline'][],
    [since, until]: [number, number],
    { descending = false, from, pageSize }: { descending?: boolean; from?: string | undefined; pageSize?: number } = {},
  ): AsyncGenerator<Listed> {
    const between: [string, string] = [timeKey(since), `${from ?? timeKey(until)}~`];
    if (between[0] > between[1]) return;
    const partitions = timelines.flatMap((timeline) =>
      Array.from({ length: TIMELINE_SHARDS }, (_, shard) => `${timeline}/${shard}`),
    );
    for await (const item of queryShards(this.table, partitions, { index: 'list', between, descending, pageSize })) {
      const [place = '', facts = ''] = String(item.listKey).split('\t');
      yield { owner: refOf(item), key: { pk: item.pk, sk: item.sk }, place, at: Number.parseInt(place, 10), facts };
    }
  }

  async read<T>({ key }: Listed): Promise<T | undefined> {
    const item = await this.table.get(key);
    return item && bodyOf<T>(item);
  }
}
