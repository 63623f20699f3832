import { parseXml, XmlElement } from '@rgrove/parse-xml';
import { InvalidInput } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import type { TestReport } from '../../model/sentinel.ts';

/** A driver gives no more of a log than this, so one of this size has been cut short. */
export const MAX_LOG_BYTES = 2 ** 20;
const MAX_FAILURES = 5;
const MAX_TEXT = 150;

const childrenOf = ({ children }: XmlElement): XmlElement[] => children.filter((child) => child instanceof XmlElement);
const isFailure = ({ name }: XmlElement): boolean => name === 'failure' || name === 'error';

/** gotestsum gives every failure the message `Failed`, and its text starts with the lines that announce the test. */
function messageOf({ attributes: { message }, text }: XmlElement): string {
  return (message !== 'Failed' && message) || text.replace(/^=== .*\n/gm, '') || (message ?? '');
}

/** Adds up the JUnit reports that follow one another somewhere in a log. Throws `InvalidInput`, which quotes none of it. */
export function readJunit(log: string): TestReport {
  const report: TestReport = { passed: 0, failed: 0, skipped: 0, failures: [] };
  const fail = (name: string, message: string): void => {
    if (++report.failed <= MAX_FAILURES)
      report.failures.push({ name: clip(name, MAX_TEXT), message: clip(message.trim(), MAX_TEXT) });
  };
  const visit = (element: XmlElement): void => {
    const { classname, name = element.name, failures, errors } = element.attributes;
    const children = childrenOf(element);
    const before = report.failed;
    const failure = children.find(isFailure);
    if (failure) fail(classname ? `${classname} ${name}` : name, messageOf(failure));
    else if (element.name === 'testcase')
      report[children.some((child) => child.name === 'skipped') ? 'skipped' : 'passed']++;
    for (const child of children) if (/^test(suites?|case)$/.test(child.name)) visit(child);
    // A suite that does not compile has no case to put the blame on.
    if (report.failed === before && (Number(failures) > 0 || Number(errors) > 0))
      fail(name, 'The suite counts failures that none of its cases has');
  };
  const text = reportsIn(log);
  try {
    visit(parseXml(`<reports>${text}</reports>`).root as XmlElement);
  } catch {
    // With no DOCTYPE, any entity but XML's own five is such a fault. So is nesting that overflows the stack.
    throw new InvalidInput('its JUnit report is not well-formed XML');
  }
  return report;
}

function reportsIn(log: string): string {
  if (Buffer.byteLength(log) >= MAX_LOG_BYTES) throw new InvalidInput('its log, with the report, must be under 1 MiB');
  const start = log.indexOf('<testsuite');
  if (start === -1) throw new InvalidInput('its log holds no JUnit report');
  // The last tag of a suite ends them. If that one opens a suite, the report is cut short, and is refused.
  const last = Math.max(log.lastIndexOf('<testsuite'), log.lastIndexOf('</testsuite'));
  const end = log.indexOf('>', last) + 1 || log.length;
  return log.slice(start, end).replace(/<\?xml\s[^<>]*>/g, '');
}
