import * as z from 'zod';
import { chunksOf } from '../base/chunks.ts';
import { SECOND } from '../base/clock.ts';
import { InvalidInput } from '../base/errors.ts';
import type { Position } from '../engine/journal.ts';

export const Paging = z.strictObject({
  limit: z.coerce.number().int().min(1).max(1000).default(100),
  cursor: z.string().max(2000).optional(),
});

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

export function pageOf<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; next: z.ZodNullable<z.ZodString> }> {
  return z.object({ items: z.array(item), next: z.string().nullable() });
}

/** A page ends early rather than pass what Lambda can answer, or search without end for a filter's matches. */
const MAX_PAGE_BYTES = 3 * 2 ** 20;
const MAX_EXAMINED = 10_000;
const MAX_PAGE_MS = 10 * SECOND;
/** As many as one call to the table reads. */
const SHOWN_AT_ONCE = 100;

export function encodeCursor(place: string): string {
  return Buffer.from(place).toString('base64url');
}

export function foreignCursor(): InvalidInput {
  return new InvalidInput('cursor is not one that this list gave out');
}

export function decodeCursor(cursor: string | undefined, shape: RegExp): string | undefined {
  if (!cursor) return undefined;
  const place = Buffer.from(cursor, 'base64url').toString();
  if (!shape.test(place) || Buffer.byteLength(place) > 1000) throw foreignCursor();
  return place;
}

/** A place in a list of resources: a name, a tab and an id. */
export function decodeListKey(cursor: string | undefined): string | undefined {
  return decodeCursor(cursor, /^[^\u{10FFFF}].*\t/su);
}

export function decodePosition(cursor: string | undefined): Position | undefined {
  return decodeCursor(cursor, /^\d{1,12},\d{1,6}$/)
    ?.split(',')
    .map(Number) as Position | undefined;
}

/**
 * Takes one page from a stream. `show` leaves an element out by returning undefined. It is called for many at once, so
 * that what they read shares calls.
 */
export async function takePage<T, Item>(
  source: AsyncIterable<T> | Iterable<T>,
  limit: number,
  placeOf: (element: T) => string | Promise<string>,
  show: (element: T) => Item | undefined | Promise<Item | undefined>,
): Promise<Page<Item>> {
  const deadline = performance.now() + MAX_PAGE_MS;
  const items: Item[] = [];
  let [bytes, examined] = [0, 0];
  let lastShown: T | undefined;
  const isSpent = (): boolean => examined >= MAX_EXAMINED || performance.now() > deadline;
  const isEnough = (length: number): boolean => length === SHOWN_AT_ONCE || items.length + length > limit || isSpent();
  const endAt = async (last: T | undefined) => ({ items, next: encodeCursor(await placeOf(last as T)) });
  for await (const elements of chunksOf(source, isEnough)) {
    const shown = await Promise.all(elements.map((element) => show(element)));
    for (const [index, item] of shown.entries()) {
      if (item === undefined) continue;
      if (items.length === limit || bytes > MAX_PAGE_BYTES) return endAt(lastShown);
      items.push(item);
      bytes += Buffer.byteLength(JSON.stringify(item));
      lastShown = elements[index];
    }
    examined += elements.length;
    if (isSpent()) return endAt(elements.at(-1));
  }
  return { items, next: null };
}

/** Pages a list that is worked out whole for each request. */
export function pageByKey<T, Item = T>(
  all: T[],
  keyOf: (element: T) => string,
  { limit, cursor }: z.output<typeof Paging>,
  show = (element: T): Item | Promise<Item> => element as unknown as Item,
): Promise<Page<Item>> {
  const after = decodeCursor(cursor, /./) ?? '';
  const rest = all.filter((item) => keyOf(item) > after).sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  return takePage(rest, limit, keyOf, show);
}
