import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import dynalite from 'dynalite/db/index.js';
import { openDataBucket } from '../../infra/local/data-bucket.ts';
import { startEmulators } from '../../infra/local/emulators.ts';
import { servicesOf } from '../../lib/app/services.ts';

/** Davit's stores over a new data folder, with writes that go straight to dynalite's database, which is many times faster. */
export async function openLoader(dataDir) {
  await mkdir(dataDir);
  const bucket = await openDataBucket(dataDir, undefined);
  const path = join(dataDir, 'table');
  const { stop, ...host } = await startEmulators(path);
  const name = host.table;
  await stop();
  const store = dynalite.create({ path });
  await store.db.open();
  const table = await promisify(store.getTable)(name, false);
  const writesOf = (item) => [
    { key: `item-${name}~${dynalite.createKey(item, table)}`, value: item },
    ...dynalite
      .getIndexActions(table.GlobalSecondaryIndexes, undefined, item, table)
      .puts.map(({ index, key, item: value }) => ({ key: `index-global~${name}~${index}~${key}`, value })),
  ];
  async function send({ input: { Item, RequestItems } }) {
    const items = Item ? [Item] : RequestItems[name].map(({ PutRequest }) => PutRequest.Item);
    await store.db.batch(items.flatMap(writesOf).map((write) => ({ type: 'put', ...write })));
    return {};
  }
  const services = servicesOf({ ...host, dynamo: { send }, bucket });
  return { ...services, bucket, close: () => store.lifecycleManager.gracefulClose() };
}
