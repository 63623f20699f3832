import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { jest } from '@jest/globals';
import { ClassicLevel } from 'classic-level';
import { startEmulators } from '../../infra/local/emulators.ts';
import { noFaults } from '../../lib/base/fault.ts';
import { Table } from '../../lib/store/table.ts';
import { eventually } from '../support/eventually.ts';

let dir;
let emulators;

async function open() {
  await emulators?.stop();
  emulators = await startEmulators(dir);
  return new Table(emulators.dynamo, emulators.table, noFaults);
}

beforeEach(async () => {
  dir = await mkdtemp(join(tmpdir(), 'davit-table-'));
});

afterEach(async () => {
  jest.restoreAllMocks();
  await emulators.stop();
  emulators = undefined;
  await rm(dir, { recursive: true });
});

const KEY = { pk: 'a', sk: 'a' };
const dueAt = (time, version) => ({ ...KEY, version, dueShard: 0, dueAt: time, queue: 'stages' });
const due = async (table) => (await table.query({ index: 'due', partition: 0 }).next()).value.map((item) => item.dueAt);

test('of racing conditional writes one wins, and it is there after a restart', async () => {
  const table = await open();
  const won = await Promise.all(Array.from({ length: 50 }, (_, n) => table.putIf(dueAt(n, 1), ['version', '=', 0])));
  expect(won.filter(Boolean)).toHaveLength(1);
  const reopened = await open();
  expect([(await reopened.get(KEY)).dueAt, await due(reopened)]).toEqual([won.indexOf(true), [won.indexOf(true)]]);
});

test('an item and its index entries reach the disk in one write, so no crash can part them', async () => {
  const table = await open();
  await table.putIf(dueAt(1, 1), ['version', '=', 0]);
  const batch = jest.spyOn(ClassicLevel.prototype, '_batch');
  await table.putIf(dueAt(2, 2), ['version', '=', 1]);
  const writes = batch.mock.calls.map(([changes]) => changes.map(({ type, key }) => `${type} ${/^\w+/.exec(key)}`));
  expect(writes).toEqual([['del index', 'put index', 'put item']]);
  expect(await due(table)).toEqual([2]);
});

test('a request that DynamoDB would refuse is refused under the same name', async () => {
  const table = await open();
  await expect(table.get({ pk: '', sk: 'a' })).rejects.toMatchObject({ name: 'ValidationException' });
});

test('a query leaves no iterator open, whether it reads to the end or stops at its limit', async () => {
  const table = await open();
  for (let n = 0; n < 50; n++) await table.putIf({ pk: 'a', sk: String(n), version: 1 }, ['version', '=', 0]);
  const iterators = jest.spyOn(ClassicLevel.prototype, 'attachResource');
  const closed = jest.spyOn(ClassicLevel.prototype, 'detachResource');
  for (const pageSize of [1, 100]) await table.query({ partition: 'a', pageSize }).next();
  await eventually(() => expect(closed).toHaveBeenCalledTimes(iterators.mock.calls.length));
  expect(iterators).toHaveBeenCalled();
});

test('an item that is too large fails its own write, and none that is made with it', async () => {
  const table = await open();
  const large = { pk: 'large', sk: 'a', body: 'x'.repeat(400_000) };
  const [refused, stored] = await Promise.allSettled([table.put(large), table.put({ ...KEY, body: 'small' })]);
  expect(refused.reason.message).toContain('large is too large to store');
  expect(stored.status).toBe('fulfilled');
  expect((await table.get(KEY)).body).toBe('small');
  await expect(table.putIf(large, ['version', '=', 0])).rejects.toThrow('too large to store');
  expect(await table.get(large)).toBeUndefined();
});

test('reads of one item that fall into several batches, in turn after turn, all get it', async () => {
  const table = await open();
  await table.put({ ...KEY, body: 'shared' });
  const others = Array.from({ length: 250 }, (_, index) => ({ pk: `other-${index}`, sk: 'a' }));
  const reads = others.flatMap((key) => [table.get(key).then(() => table.get(KEY)), table.get(KEY)]);
  const later = others.map(() => new Promise(setImmediate).then(() => table.get(KEY)));
  expect((await Promise.all([...reads, ...later])).map(({ body }) => body)).toEqual(Array(750).fill('shared'));
});
