import { HOUR } from '../../lib/base/clock.ts';
import { plural } from '../plural/documents.ts';
import { eventually } from '../support/davit.ts';
import { yaml } from '../support/manifests.ts';
import { startFlow, webFiles } from './support.ts';

const FILE = '.davit/all.yaml';
const NO_YAML = '\n  a: [\n';

test.each([
  ['a wrong field', (documents) => ({ [FILE]: yaml(...documents({ previewTtl: 'soon' })) })],
  ['a flowRef that names no Flow', (documents) => ({ [FILE]: yaml(...documents({ flowRef: { name: 'sohp' } })) })],
  ['a flowRef that is no reference', (documents) => ({ [FILE]: yaml(...documents({ flowRef: 'shop' })) })],
  ['no Flow any more', (documents) => ({ [FILE]: yaml(documents()[0], documents()[2]) })],
  ['invalid YAML', (documents) => ({ [FILE]: yaml(...documents()) + NO_YAML })],
  [
    'invalid YAML in the file that it moves to',
    (documents) => ({ [FILE]: yaml(...documents().slice(0, 2)), '.davit/new.yaml': yaml(documents()[2]) + NO_YAML }),
  ],
])(
  'a template with %s keeps its environments, until they are closed or expire',
  async (_, spoil) => {
    const { davit, previews, environments } = await startFlow({ template: { previewTtl: '1d' } });
    const [closed, expired] = [await previews.open(webFiles('one')), await previews.open(webFiles('two'))];
    for (const number of [closed, expired]) await environments.says(number, /Ready/);
    await davit.push(spoil(environments.documents));
    for (const number of [closed, expired]) await environments.says(number, /Failed/);
    expect((await environments.data(closed)).value).toBe('one');

    await environments.close(closed);
    await environments.gone(closed);
    await environments.says(closed, /Removed.*is closed/);
    await environments.says(expired, /Failed/);
    expect((await environments.data(expired)).value).toBe('two');

    await environments.rested();
    await davit.poll(24 * HOUR);
    await environments.gone(expired);
    await environments.says(expired, /Removed.*has run out/);
  },
  120_000,
);

test("one template's fault takes no place, touches no other template, and says what it is", async () => {
  const { davit, previews, environments } = await startFlow({ flow: { maxPreviews: 3 } });
  const other = (spec = {}) =>
    yaml(
      plural('PreviewEnvironmentTemplate', 'api', {
        ...{ flowRef: { name: 'shop' }, referenceServiceRef: { name: 'web' }, ...spec },
        template: { name: 'api-{{ pr.number }}', namespace: `${davit.ns}-api-{{ pr.number }}` },
      }),
    );
  await davit.push({ '.davit/api.yaml': other() });
  await eventually(async () => expect((await environments.flow()).status.templates).toHaveLength(2));

  for (const [text, reason] of [
    [other({ previewTtl: 'soon' }), 'previewTtl'],
    [other({ referenceServiceRef: { name: 'absent' } }), 'there is no ServiceDeployment absent'],
    [other() + NO_YAML, '.davit/api.yaml, cannot be read'],
  ]) {
    await davit.push({ '.davit/api.yaml': text });
    const number = await previews.open(webFiles(reason.length));
    await eventually(async () => {
      const own = (await environments.list()).filter(({ pullRequest }) => pullRequest.number === number);
      expect(own).toMatchObject([
        { template: 'api', status: 'FAILED', reason: expect.stringContaining(reason) },
        { template: 'web', status: 'READY' },
      ]);
    }, 60_000);
  }

  await environments.close(1);
  await davit.push({ '.davit/api.yaml': other() });
  await environments.reach(2, { template: 'api', status: 'READY' });
}, 120_000);

test('a repository forgets a removed environment, and makes it anew if its pull request is reopened', async () => {
  const { davit, host, previews, environments } = await startFlow();
  const number = await previews.open(webFiles('one'));
  await environments.reach(number, { status: 'READY' });
  expect(await environments.remembered()).toEqual(['web', `web-pr-${number}`]);
  await environments.close(number);
  await environments.gone(number);
  await environments.says(number, /Removed/);
  await davit.poll();
  await eventually(async () => expect(await environments.remembered()).toEqual(['web']));

  host.world.pull(number).state = 'open';
  await previews.changed(number);
  await eventually(async () => expect(await davit.app(`web-pr-${number}`)).toMatchObject({ name: `web-pr-${number}` }));
}, 120_000);
