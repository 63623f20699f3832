import { filedIn } from '../../lib/dialects/filed.ts';
import { sharedWatchersIn } from '../../lib/dialects/pipecd/event-watcher.ts';
import { readPipecdApplication } from '../../lib/dialects/pipecd/index.ts';
import { OBSERVER } from '../../lib/dialects/plural/observer.ts';
import { changeOf } from '../../lib/features/events/send.ts';
import { memoryTree } from '../../lib/git/memory-tree.ts';
import { SentEvent } from '../../lib/model/event.ts';
import { application, yaml } from '../support/manifests.ts';
import { gitTags, observer, prAction, sharedWatcher, watcher } from './documents.ts';

const check = (target, spec = {}) => OBSERVER.check(filedIn(yaml(observer('web', target, spec)), 'o.yaml')[0]);
const image = (fields) => ({ type: 'OCI', oci: { url: 'oci://ghcr.io/acme/web', ...fields } });

test.each([
  ['needs addon, for the type ADDON', { type: 'ADDON' }, {}],
  ['the name of an add-on', { type: 'ADDON', addon: { name: '../secrets' } }, {}],
  ['needs helm, for the type HELM', { ...gitTags(), type: 'HELM' }, {}],
  ['target.oci: does not go with the type GIT', { ...image({}), ...gitTags() }, {}],
  ['with no tag', image({ url: 'ghcr.io/acme/web:1' }), {}],
  ['oci.auth.basic: needs passwordSecretKeyRef', image({ auth: { basic: { username: 'a' } } }), {}],
  ['must be a regular expression', { ...gitTags(), format: '(?=v)(.*)' }, {}],
  ['needs a group around the version', { ...gitTags(), format: 'v.*' }, {}],
  ['needs a group named major', { ...gitTags(), order: 'RENOVATE', format: '(\\d+)' }, {}],
  ['goes with the order RENOVATE', { ...gitTags(), renovate: { ignoreUnstable: true } }, {}],
  ['initial: is no version', gitTags(), { initial: 'stable' }],
  ['must be a crontab', gitTags(), { crontab: 'hourly' }],
  ['AGENT is not supported', gitTags(), { actions: [{ type: 'AGENT', configuration: {} }] }],
  ['ai is not supported', gitTags(), { actions: [prAction('a', {}, { ai: { prompt: 'x' } })] }],
  ['name of a git branch', gitTags(), { actions: [prAction('a', {}, { branchTemplate: 'a b $value' })] }],
  ['does not go with the type PIPELINE', gitTags(), { actions: [{ ...prAction('a', {}), type: 'PIPELINE' }] }],
])('an Observer is refused with its line: %s', (problem, target, spec) => {
  expect(() => check(target, spec)).toThrow(problem);
  expect(() => check(target, spec)).toThrow(/^o.yaml:\d+: /);
});

test('a public registry may name the provider BASIC, and have no scheme', () => {
  expect(() => check(image({ url: 'ghcr.io/acme/web', provider: 'BASIC' }))).not.toThrow();
});

const FIELD = { file: 'a.yaml', yamlField: '$.a[0].b' };

test.each([
  ['HCLField is not supported', watcher('e', { file: 'a', HCLField: 'a' })],
  ['needs exactly one of', watcher('e', { ...FIELD, regex: '(a)' })],
  ['with a group around the value', watcher('e', { file: 'a', regex: 'a' })],
  ['must be a path such as', watcher('e', { file: 'a', yamlField: 'spec.a' })],
  ['is outside the repository', watcher('e', { ...FIELD, file: '../../a' })],
  ['must be a template of .Value', watcher('e', FIELD, { commitMessage: '{{ .Tag }}' })],
])('an eventWatcher is refused with its line: %s', async (problem, entry) => {
  const content = Buffer.from(application('web', { eventWatcher: [entry] }));
  const { message } = await readPipecdApplication(content, 'web/app.pipecd.yaml', undefined).catch((error) => error);
  expect(message).toContain(problem);
  expect(message).toMatch(/^web\/app.pipecd.yaml:\d+: /);
});

test('the files under .pipe/ are read as the settings say, however they were saved, and a bad one hides no other', async () => {
  const files = {
    ...sharedWatcher('dev', 'a.yaml', '.pipe/dev/events.yaml'),
    ...sharedWatcher('prod', './b.yaml', '.pipe/prod.yaml'),
    '.pipe/broken.yaml': 'kind: EventWatcher\nspec: [',
    '.pipe/analysis.yaml': 'kind: AnalysisTemplate',
  };
  const read = (settings, saved = (text) => text) =>
    sharedWatchersIn(
      memoryTree(Object.entries(files).map(([path, text]) => [path, Buffer.from(saved(text))])),
      settings,
    );
  const { watchers, faults } = await read({});
  expect(watchers.map(({ name, replacements }) => [name, replacements])).toEqual([
    ['dev', [{ type: 'field', file: 'a.yaml', path: ['data', 'value'] }]],
    ['prod', [{ type: 'field', file: 'b.yaml', path: ['data', 'value'] }]],
  ]);
  expect(faults.map(({ place }) => place.file)).toEqual(['.pipe/broken.yaml']);
  expect((await read({}, (text) => `\uFEFF${text.trimEnd().replaceAll('\n', '\r\n')}`)).watchers).toEqual(watchers);
  expect(await read({ includes: ['dev'] })).toMatchObject({ watchers: [{ name: 'dev' }], faults: [] });
  expect((await read({ excludes: ['dev/*.yaml'] })).watchers).toMatchObject([{ name: 'prod' }]);
});

describe("an event's value stays text", () => {
  const change = (value, replacement, commitMessage = undefined) =>
    changeOf(
      { repository: 'shop', permissions: ['write'], watcher: { replacements: [replacement], commitMessage } },
      SentEvent.parse({ name: 'built', value, trailers: { 'Built-From': 'abc' } }),
    );

  test.each(['a\nb: c', 'a\r', 'a\u2028b', 'a\0', ''])('%j is refused', (value) => {
    expect(SentEvent.safeParse({ name: 'built', value }).success).toBe(false);
  });

  test.each(['a, b: c', 'a"', 'a #b', '*a', '&a', 'a:', '{a}', '-'])('no regex writes %j', (value) => {
    expect(change(value, { type: 'group' }).outcome.status).toBe('FAILURE');
  });

  test('a regex writes the name of an image', () => {
    const value = `localhost:5000/acme/web_1:1.2.3-rc.1@sha256:${'a'.repeat(64)}`;
    expect(change(value, { type: 'group' }).edits.edits).toEqual([{ type: 'group', value }]);
  });

  test('a commit message does not expand it', () => {
    const { message } = change('{{ .EventName }}', { type: 'field' }, '{{ .EventName }}: {{ .Value }}').edits;
    expect(message).toBe('built: {{ .EventName }}\n\nBuilt-From: abc');
  });
});

test('a proxy is refused, unless it is turned off', () => {
  const through = (more) => image({ provider: 'BASIC', auth: { proxy: { url: 'http://proxy.example', ...more } } });
  expect(() => check(through({}))).toThrow('proxy is not supported');
  expect(() => check(through({ enabled: false }))).not.toThrow();
});
