import { jest } from '@jest/globals';
import fc from 'fast-check';
import { decodeCursor, takePage } from '../../lib/api/paging.ts';

function* numbersAfter(cursor, end = Number.POSITIVE_INFINITY) {
  for (let number = Number(decodeCursor(cursor, /\d/) ?? -1) + 1; number < end; number++) yield number;
}

afterEach(() => jest.restoreAllMocks());

test('pages add up to all that is shown, and the last one says so', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.boolean(), { maxLength: 300, size: 'max' }),
      fc.integer({ min: 1, max: 150 }),
      async (kept, limit) => {
        const pages = [];
        do {
          const rest = numbersAfter(pages.at(-1)?.next, kept.length);
          pages.push(await takePage(rest, limit, String, (number) => (kept[number] ? number : undefined)));
        } while (pages.at(-1).next);
        const shown = [...kept.keys()].filter((number) => kept[number]);
        expect(pages.flatMap(({ items }) => items)).toEqual(shown);
        expect(pages).toHaveLength(Math.ceil(shown.length / limit) || 1);
      },
    ),
  ));

test('a page shows a hundred elements at once, so that their reads share a call', async () => {
  let [waiting, most] = [0, 0];
  await takePage(numbersAfter(), 1000, String, async (number) => {
    most = Math.max(most, ++waiting);
    await Promise.resolve();
    waiting--;
    return number;
  });
  expect(most).toBe(100);
});

test('a page ends early after 10,000 elements, 3 MiB or ten seconds, and says where', async () => {
  const endOf = async (show) => decodeCursor((await takePage(numbersAfter(), 99, String, show)).next, /\d/);
  let now = 0;
  jest.spyOn(performance, 'now').mockImplementation(() => now);
  expect(await endOf(() => undefined)).toBe('9999');
  expect(await endOf(() => '店'.repeat(2 ** 18))).toBe('3');
  expect(
    await endOf(() => {
      now += 30;
    }),
  ).toBe('399');
});
