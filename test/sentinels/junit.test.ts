import fc from 'fast-check';
import { MAX_LOG_BYTES, readJunit } from '../../lib/features/sentinels/junit.ts';

const DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n';
const CASES = {
  passed: '<testcase name="a"><system-out><![CDATA[<failure/>]]></system-out></testcase>',
  failed: '<testcase classname="cart" name="b"><failure message="1 &lt; 2">trace</failure></testcase>',
  erred: '<testcase name="c"><error>\n boom \n</error></testcase>',
  skipped: '<testcase name="d"><skipped/></testcase>',
};
const suite = (...kinds) => `<testsuite name="s">\n${kinds.map((kind) => CASES[kind]).join('\n')}\n</testsuite>`;

test('a report is found among other output, whatever its line endings', () => {
  const log = `1 < 2 && starting\n${DECLARATION}<testsuites>${suite(...Object.keys(CASES))}</testsuites>\n<done`;
  for (const saved of [log, `\ufeff${log.replaceAll('\n', '\r\n')}`]) {
    expect(readJunit(saved)).toEqual({
      ...{ passed: 1, failed: 2, skipped: 1 },
      failures: [
        { name: 'cart b', message: '1 < 2' },
        { name: 'c', message: 'boom' },
      ],
    });
  }
});

test('reports that follow one another are added up', () => {
  const suites = fc.array(fc.array(fc.constantFrom(...Object.keys(CASES))), { minLength: 1 });
  fc.assert(
    fc.property(suites, (all) => {
      const number = (...kinds) => all.flat().filter((kind) => kinds.includes(kind)).length;
      const report = readJunit(all.map((kinds) => DECLARATION + suite(...kinds)).join('\n'));
      const failed = number('failed', 'erred');
      expect(report).toMatchObject({ passed: number('passed'), failed, skipped: number('skipped') });
      expect(report.failures).toHaveLength(Math.min(failed, 5));
    }),
  );
});

test('no report that is cut short is read', () => {
  const report = `<testsuites>${suite('passed')}${suite('failed')}</testsuites>`;
  for (let length = 0; length < report.length; length++) expect(() => readJunit(report.slice(0, length))).toThrow();
});

test.each([
  `<testsuite errors="1">${CASES.passed}</testsuite>`,
  `<testsuites>${suite('passed')}<testsuite name="t"><error message="does not compile"/></testsuite></testsuites>`,
])('a failure that no case has still counts: %s', (log) => {
  expect(readJunit(log)).toMatchObject({ passed: 1, failed: 1 });
});

test.each([
  ['no report', 'PASS\nok', 'holds no JUnit report'],
  ['an entity', '<!DOCTYPE a [<!ENTITY e "x">]><testsuite><testcase name="&e;"/></testsuite>', 'not well-formed'],
  ['a DOCTYPE', `${suite('passed')}<!DOCTYPE a [<!ENTITY e "x">]>${suite('passed')}`, 'not well-formed'],
  ['deep nesting', `${'<testsuite>'.repeat(40_000)}${'</testsuite>'.repeat(40_000)}`, 'not well-formed'],
  ['too much', suite('passed').padEnd(MAX_LOG_BYTES), 'under 1 MiB'],
])('a log with %s is refused', (_, log, problem) => {
  expect(() => readJunit(log)).toThrow(problem);
});

test("a Go test's failure has what the test printed, since gotestsum calls each one Failed", () => {
  const failure = '<failure message="Failed">=== RUN   TestPay&#xA;    pay_test.go:9: declined&#xA;</failure>';
  expect(readJunit(`<testsuite><testcase name="TestPay">${failure}</testcase></testsuite>`).failures).toEqual([
    { name: 'TestPay', message: 'pay_test.go:9: declined' },
  ]);
});
