import { createRequire } from 'node:module';
import { Readable } from 'node:stream';
import { promisify } from 'node:util';
import DataLoader from 'dataloader';
import dynalite, { type Done, type Level, type Store, type TableDescription, type Write } from 'dynalite/db/index.js';
import validations from 'dynalite/validations/index.js';
import type { Emulator } from './transport.ts';

type Operation = (input: object) => Promise<object | undefined>;

const load = createRequire(import.meta.url);

/** DynamoDB on disk: what dynalite's server does with a request, without the server. */
export async function embeddedTable(path: string): Promise<Emulator> {
  const store = dynalite.create({ path, createTableMs: 0 });
  await store.db.open();
  describeOnce(store);
  readAtOnce(store.db);
  writeTogether(store.db);
  closeIterators(store.db);
  const operations: Record<string, Operation> = {};
  return {
    call(name, body) {
      operations[name] ??= operationOf(store, name);
      return operations[name](JSON.parse(body)).then(
        (output = {}) => answer(200, output),
        (error) => (error.body ? answer(error.statusCode, error.body) : Promise.reject(error)),
      );
    },
    stop: () => store.lifecycleManager.gracefulClose(),
  };
}

function answer(statusCode: number, value: object): { statusCode: number; body: Buffer } {
  return { statusCode, body: Buffer.from(JSON.stringify(value)) };
}

function operationOf(store: Store, name: string): Operation {
  const file = `${name.replace(/^./, (initial) => initial.toLowerCase())}.js`;
  const { types, custom } = load(`dynalite/validations/${file}`);
  const act = promisify(load(`dynalite/actions/${file}`));
  return async (input) => {
    const typed = validations.checkTypes(input, types);
    validations.checkValidations(typed, types, custom, store);
    return act(store, typed);
  };
}

/** dynalite would read the table's description again for each key. Once the table is active, that never changes. */
function describeOnce(store: Store): void {
  const { getTable } = store;
  const active = new Map<string, TableDescription>();
  store.getTable = (name, ...rest) => {
    const done = rest.at(-1) as Done<TableDescription>;
    if (active.has(name)) return process.nextTick(done, null, active.get(name));
    getTable(name, rest[0] !== false, (error, table) => {
      if (table?.TableStatus === 'ACTIVE') active.set(name, table);
      done(error, table);
    });
  };
}

/** A read takes less time than handing it to another thread would. */
function readAtOnce(db: Level): void {
  db.get = (key, done) => {
    try {
      setImmediate(done, null, db.getSync(key));
    } catch (error) {
      setImmediate(done, error);
    }
  };
}

/**
 * dynalite removes an item's old index entries, adds the new ones, and then writes the item. Dying in between would
 * leave work that is due but in no index, so entries are acknowledged early and reach the disk in their item's batch.
 */
function writeTogether(db: Level): void {
  const writes = new DataLoader((batch: readonly Write[]) => db.batch(batch).then(() => batch), { cache: false });
  const write = (change: Write, done: Done): void => {
    const written = writes.load(change);
    if (change.key.startsWith('index-')) {
      // The item's own write reports a failure.
      written.catch(() => {});
      done();
    } else written.then(() => done(), done);
  };
  db.put = (key, value, done) => write({ type: 'put', key, value }, done);
  db.del = (key, done) => write({ type: 'del', key }, done);
}

/** dynalite leaves each query's iterator open. It would stay in memory, and keep every replaced item on the disk. */
function closeIterators(db: Level): void {
  db.createValueStream = (range) => Readable.from(db.values(range));
}
