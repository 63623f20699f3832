import fc from 'fast-check';
import { DAY, HOUR, MINUTE } from '../../lib/base/clock.ts';
import { areLike } from '../../lib/model/claims-like.ts';
import { nextTimeOf, scheduleAt } from '../../lib/model/crontab.ts';
import { pathsIn, valueAt, withValueAt } from '../../lib/model/field-patterns.ts';
import { grantFault } from '../../lib/model/scope.ts';
import { versionIn, versionName } from '../../lib/model/versions.ts';
import { madeOf } from './support.ts';

describe('a crontab', () => {
  test('next comes true after now and within a day, even while the clocks are changed', () => {
    const changes = fc.constantFrom(
      ['Europe/Berlin', '2027-03-28T01:00Z'],
      ['Europe/Berlin', '2027-10-31T01:00Z'],
      ['America/New_York', '2027-03-14T07:00Z'],
      ['America/New_York', '2027-11-07T06:00Z'],
      ['Australia/Lord_Howe', '2027-04-03T15:00Z'],
    );
    const [minute, hour] = [fc.constantFrom('*', '0', '30', '*/20'), fc.constantFrom('*', '1', '2', '3')];
    fc.assert(
      fc.property(changes, fc.integer({ min: -90, max: 90 }), minute, hour, ([zone, change], minutes, ...fields) => {
        const now = Date.parse(change) + minutes * MINUTE;
        const wait = nextTimeOf(`${fields.join(' ')} * * *`, now, zone) - now;
        expect([wait > 0, wait <= DAY + HOUR]).toEqual([true, true]);
      }),
    );
  });

  test('is due at a look exactly when one of its times has passed since the look before', () => {
    const PERIOD = 15 * MINUTE;
    fc.assert(
      fc.property(fc.array(fc.nat(40 * MINUTE), { maxLength: 6 }), (pauses) => {
        let now = Date.parse('2027-01-01T00:07Z');
        let { schedule } = scheduleAt(undefined, '*/15 * * * *', now);
        for (const pause of pauses) {
          const look = scheduleAt(schedule, '*/15 * * * *', now + pause);
          expect(look.due).toBe(Math.floor((now + pause) / PERIOD) > Math.floor(now / PERIOD));
          [now, schedule] = [now + pause, look.schedule];
        }
      }),
    );
  });
});

test('setting a field that a pattern finds changes that field alone, and only in a copy', () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.nat(9),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom('a', 'ab', 'constructor', '__proto__'), tie('value'), { noNullPrototype: true }),
    ),
  }));
  const pattern = fc.array(fc.constantFrom('a', 'constructor', 0, { allIndexes: true }, { regex: '.' }), {
    maxLength: 3,
  });
  fc.assert(
    fc.property(value, pattern, (object, steps) => {
      const before = JSON.stringify(object);
      for (const path of pathsIn(object, steps)) {
        const changed = withValueAt(object, path, 'new');
        const restored = withValueAt(changed, path, valueAt(object, path));
        expect([valueAt(changed, path), JSON.stringify(restored), JSON.stringify(object)]).toEqual([
          'new',
          before,
          before,
        ]);
      }
    }),
    { numRuns: 500 },
  );
});

test("a version's name gives back its base and number, even if the base looks like a version", () =>
  fc.assert(
    fc.property(madeOf('-ver-', '1', 'a', '-'), fc.integer({ min: 1, max: 999_999_999 }), (rest, number) => {
      expect(versionIn(versionName(`a${rest}`, number))).toEqual({ base: `a${rest}`, number });
    }),
  ));

test("a claim's pattern must match all of its value, in each of its alternatives", () => {
  const around = madeOf('main', 'x', '\n', '/');
  fc.assert(
    fc.property(around, fc.constantFrom('main', 'release'), around, (before, word, after) => {
      expect(areLike({ ref: 'main|release' }, { ref: before + word + after })).toBe(before + after === '');
    }),
  );
});

test('a grant of namespaces allows objects in them and those namespaces themselves, and nothing else', () => {
  const name = fc.constantFrom('shop', 'shop-eu', 'shopping', 'my-shop', 'default');
  const COVERED = {
    shop: ['shop'],
    'shop-*': ['shop-eu'],
    'shop*': ['shop', 'shop-eu', 'shopping'],
    default: ['default'],
  };
  fc.assert(
    fc.property(fc.subarray(Object.keys(COVERED)), name, name, (granted, namespace, other) => {
      const allows = (apiVersion, kind, place) => !grantFault(granted, { apiVersion, kind, ...place });
      const covered = granted.some((pattern) => COVERED[pattern].includes(namespace));
      expect([
        allows('v1', 'ConfigMap', { namespace, name: other }),
        allows('v1', 'Namespace', { name: namespace }),
        allows('example.com/v1', 'Namespace', { name: namespace }),
        allows('v1', 'PersistentVolume', { name: namespace }),
      ]).toEqual([covered, covered, false, false]);
    }),
  );
});
