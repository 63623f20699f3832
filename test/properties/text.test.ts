import fc from 'fast-check';
import { booleanExpression } from '../../lib/base/boolean-expression.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../lib/base/clock.ts';
import { compileRegex, replaceMatches, withGroups } from '../../lib/base/regex.ts';
import { Span } from '../../lib/base/span.ts';
import { readYaml, writeYaml } from '../../lib/base/yaml/index.ts';
import { DOCKER_HUB, parseImage } from '../../lib/model/image.ts';
import { basesOf, pathMatcher } from '../../lib/model/patterns.ts';
import { madeOf, unlessRefused } from './support.ts';

describe('a condition', () => {
  const DATA = { yes: 'a', list: ['a'], none: [] };
  const FACTS = [
    ['yes == "a"', true],
    ['yes != a', false],
    ['a in list', true],
    ['"a" not in list', false],
    ['none is empty', true],
    ['absent is not empty', false],
    ['list contains b', false],
    ['yes not matches `^b`', true],
  ];
  const joined = (part, word, method) =>
    fc
      .array(part, { minLength: 1, maxLength: 2 })
      .map((all) => [all.map(([text]) => text).join(word), all[method](([, truth]) => truth)]);
  const { condition } = fc.letrec((tie) => ({
    condition: joined(joined(tie('term'), ' and ', 'every'), ' or ', 'some'),
    term: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(...FACTS),
      tie('term').map(([text, truth]) => [`not ${text}`, !truth]),
      tie('condition').map(([text, truth]) => [`(${text})`, truth]),
    ),
  }));

  test('binds "not" before "and", and "and" before "or"', () =>
    fc.assert(
      fc.property(condition, ([text, truth]) => {
        fc.pre(text.length <= 1000);
        expect(booleanExpression(text)(DATA)).toBe(truth);
      }),
    ));

  test('takes any text in quotes as that text', () =>
    fc.assert(
      fc.property(madeOf('"', '\\', '`', ' or ', '\n', '\t', '\x01', 'n', ')', 'é'), (value) => {
        const holds = booleanExpression(`a == ${JSON.stringify(value)}`);
        expect([holds({ a: value }), holds({ a: `${value}x` })]).toEqual([true, false]);
      }),
    ));

  test('is refused, or has an answer', () => {
    const words = ['a', '.', '"', '`', '[', ']', '(', ')', '==', 'not', 'in', 'is', 'empty', 'matches', 'and', '"("'];
    fc.assert(
      fc.property(fc.array(fc.constantFrom(...words), { maxLength: 5 }), fc.jsonValue(), (tokens, a) => {
        const holds = unlessRefused(() => booleanExpression(['a', ...tokens].join(' ')));
        if (holds) expect(typeof holds({ a })).toBe('boolean');
      }),
      { numRuns: 500 },
    );
  });
});

test('a length of time is the sum of its parts', () => {
  const UNITS = { w: 7 * DAY, d: DAY, h: HOUR, m: MINUTE, s: SECOND };
  const part = fc.tuple(
    fc.integer({ min: 1, max: 4000 }).map((quarters) => quarters / 4),
    fc.constantFrom(...Object.keys(UNITS)),
  );
  fc.assert(
    fc.property(fc.array(part, { minLength: 1, maxLength: 5 }), (parts) => {
      const sum = parts.reduce((total, [amount, unit]) => total + amount * UNITS[unit], 0);
      expect(Span.parse(parts.flat().join(''))).toBe(sum);
    }),
  );
});

test('a replacement gives what JavaScript does, for a regex that both read alike', () =>
  fc.assert(
    fc.property(madeOf('a', 'b+', '.', '[ab]', 'c?'), madeOf('a', 'b', 'c', '😀', '$1'), (rest, text) => {
      const source = `(a|😀)${rest}`;
      const replaced = replaceMatches(text, compileRegex(source), (match) => withGroups('<$1-$$>', match));
      expect(replaced ?? text).toBe(text.replace(new RegExp(source, 'gu'), '<$1-$$>'));
    }),
  ));

test("an image's reference gives back the parts that it was made of", () => {
  const references = fc.record({
    host: fc.constantFrom(undefined, 'localhost', 'registry:5000', 'registry.example.com', '[::1]:5000'),
    name: fc
      .array(fc.stringMatching(/^[a-z\d]{1,3}([_-][a-z\d])?$/), { minLength: 2, maxLength: 4 })
      .map((parts) => parts.join('/')),
    tag: fc.option(fc.stringMatching(/^\w[\w.-]{0,8}$/), { nil: undefined }),
    digest: fc.constantFrom(undefined, `sha256:${'ab'.repeat(32)}`),
  });
  fc.assert(
    fc.property(references, ({ host, name, tag, digest }) => {
      const text = [host && `${host}/`, name, tag && `:${tag}`, digest && `@${digest}`].join('');
      expect(parseImage(text)).toEqual({ host: host ?? DOCKER_HUB, name, tag, digest });
    }),
  );
});

test('in a path pattern, all but the wildcards stands for itself', () => {
  const name = madeOf('a', 'b', '(', ')', '|', '+', '$', '^', '{', '}', ',', '@', '!', '"', '.', ' ').map(
    (each) => `x${each}`,
  );
  fc.assert(
    fc.property(name, name, (folder, other) => {
      const matches = pathMatcher([`apps/${folder}`]);
      const found = [folder, other].map((each) => matches(`apps/${each}/web.yaml`));
      expect([found, basesOf([`apps/${folder}/*.yaml`])]).toEqual([[true, other === folder], [`apps/${folder}`]]);
    }),
    { numRuns: 300 },
  );
});

test('JSON objects that follow one another are each read, with the line that they begin on', () => {
  const object = fc.dictionary(
    fc.constantFrom('a', '{', '"}'),
    fc.oneof(fc.integer(), madeOf('}', '{', '"', '\\', '\n')),
  );
  const space = madeOf(' ', '\n', '\r\n', '\t');
  fc.assert(
    fc.property(fc.array(fc.tuple(space, object), { minLength: 1 }), (parts) => {
      const texts = parts.map(([before, value]) => before + JSON.stringify(value));
      const lineOf = (index) =>
        texts
          .slice(0, index + 1)
          .join('')
          .split('\n').length;
      const read = readYaml(texts.join(''), 'a.json').map((document) => [document.value, document.placeOf([]).line]);
      expect(read).toEqual(parts.map(([, value], index) => [value, lineOf(index)]));
    }),
  );
});

test("a key's place is the line that it is written on, whatever comes before it", () => {
  const before = fc.jsonValue({ maxDepth: 3 });
  fc.assert(
    fc.property(
      before,
      before,
      fc.array(before, { maxLength: 3 }),
      fc.constantFrom('\n', '\r\n'),
      (first, beside, items, eol) => {
        const documents = [{ first }, { beside, list: [...items, { beside, 'the-wanted-key': 1 }] }];
        const lines = documents
          .map((document) => writeYaml(document))
          .join('---\n')
          .split('\n');
        const { line } = readYaml(lines.join(eol), 'a.yaml')[1].placeOf(['list', items.length, 'the-wanted-key']);
        expect(lines[line - 1]).toContain('the-wanted-key:');
      },
    ),
  );
});
