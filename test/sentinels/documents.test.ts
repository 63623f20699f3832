import { filedIn } from '../../lib/dialects/filed.ts';
import { kindOf } from '../../lib/dialects/plural/known.ts';
import { scheduleAt } from '../../lib/model/crontab.ts';
import { monitor } from '../monitors/support.ts';
import { plural } from '../promotion/support.ts';
import { configMap, yaml } from '../support/manifests.ts';
import { dnsCase, listOf, logCheck, objectCheck, rawCase, sentinel, testCheck } from './support.ts';

function check(document) {
  const [filed] = filedIn(yaml(document), 's.yaml');
  return kindOf(filed).check(filed);
}
const tested = (more) => sentinel([testCheck('t', 'shop', 'ok', more)]);
const logged = (more) => monitor('m', { type: 'LOG', query: { log: { query: 'a', bucketSize: '1m', ...more } } });
const git = { url: 'https://git.example.com/shop.git', ref: 'main', folder: 'e2e' };
const raw = { completions: 2, template: { spec: { containers: [{ image: 'a' }] } } };

test.each([
  ['checks', sentinel([])],
  ['a name of their own', sentinel([logCheck('a'), logCheck('a')])],
  ['ruleFile is not supported', sentinel([{ ...logCheck('a'), ruleFile: 'rule.md' }])],
  ['git is not supported', sentinel([logCheck('a')], { git: { ref: 'main', folder: 'rules' } })],
  ['crontab of five fields', sentinel([logCheck('a')], { crontab: 'often' })],
  ['configuration', sentinel([{ ...logCheck('a'), type: 'KUBERNETES' }])],
  ['from 1s to 1h', sentinel([logCheck('a', { duration: '2h' })])],
  ['facets', sentinel([logCheck('a', { facets: { 'a="b"} or {c': 'd' } })])],
  ['the name of an object', sentinel([objectCheck('a', 'shop', { name: '../secrets/b' })])],
  ['is for what cases create', tested({ default: { namespaceLabels: {} } })],
  ['is for what cases create', tested({ default: { registry: 'mirror.example.com' } })],
  ['a name of their own', tested({ cases: [dnsCase('a', ['b']), dnsCase('a', ['c'])] })],
  ['must be a host name', tested({ cases: [dnsCase('a', ['b; reboot'])] })],
  ['at most 1h', tested({ cases: [dnsCase('a', ['b'], { delay: '1m', retries: 61 })] })],
  ['may not be Namespace', tested({ cases: [rawCase('a', { ...configMap('a'), kind: 'Namespace' })] })],
  ['may not be Secret', tested({ cases: [rawCase('a', listOf({ ...configMap('a'), kind: 'Secret' }))] })],
  ['one object with FAILED', tested({ cases: [rawCase('a', listOf(configMap('a'), configMap('b')), 'FAILED')] })],
  ['must be a number from 1', tested({ gotestsum: { p: '1 -exec=reboot' } })],
  ['leaves nothing to run', tested({ jobSpec: { namespace: 'shop' }, default: { ignore: true } })],
  ['only one of containers and raw', tested({ jobSpec: { namespace: 'shop', containers: [{ image: 'a' }], raw } })],
  ['needs git beside it', tested({ repositoryRef: { name: 'shop' } })],
  ['needs a url, or a repositoryRef', tested({ git: { ref: 'main', folder: 'e2e' } })],
  [
    'no command or args',
    tested({ git, jobSpec: { namespace: 'shop', containers: [{ name: 'default', image: 'a', args: ['b'] }] } }),
  ],
  ['must run one pod', tested({ format: 'JUNIT', jobSpec: { namespace: 'shop', raw } })],
  ['prompt is not supported', monitor('m', { prompt: 'Why?' })],
  ['exactly one of serviceRef and service', monitor('m', { service: 'prod/web' })],
  ['only log for the type LOG', monitor('m', { type: 'LOG' })],
  ['evaluationCron', monitor('m', { evaluationCron: '@secondly' })],
  ['must be a number', monitor('m', { threshold: { aggregate: 'MAX', value: 'high' } })],
  ['tool is not supported', logged({ tool: 'elastic' })],
  ['from 1 to 60 times the bucketSize', logged({ duration: '2h' })],
  ['only datadog', plural('ObservabilityProvider', 'a', { type: 'DATADOG', credentials: { newrelic: { name: 'a' } } })],
  [
    'password is not supported',
    plural('DeploymentSettings', 'a', { lokiConnection: { host: 'http://127.0.0.1', password: 'a' } }),
  ],
])('a document is refused with its line: %s', (problem, document) => {
  expect(() => check(document)).toThrow(problem);
  expect(() => check(document)).toThrow(/^s.yaml:\d+: /);
});

test.each([
  ['@MINUTELY', 60_000],
  ['@hourly', 3_600_000],
  ['@midnight', 86_400_000],
  ['*/5 * * * * *', 300_000],
  ['30 0 1 1 * 2030-2031', Date.parse('2030-01-01T00:30:00Z')],
])('a monitor with the schedule %s is first due after %i ms', (evaluationCron, next) => {
  const { spec } = check(monitor('m', { evaluationCron }));
  expect(scheduleAt(undefined, spec.evaluationCron, 0)).toMatchObject({ due: false, schedule: { next } });
});

test('times that were missed count as one, and those of a former crontab as none', () => {
  const last = { crontab: '* * * * *', next: 60_000 };
  expect(scheduleAt(last, last.crontab, 600_000)).toEqual({ due: true, schedule: { ...last, next: 660_000 } });
  expect(scheduleAt(last, '0 * * * *', 600_000).due).toBe(false);
  expect(scheduleAt(last, undefined, 600_000)).toEqual({ due: false, schedule: undefined });
});
