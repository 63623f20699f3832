import { gunzipSync } from 'node:zlib';
import { clientOf } from '../cli/support.ts';
import { plural, secret } from '../plural/documents.ts';
import { startPlural } from '../plural/support.ts';
import { kube } from '../support/cluster.ts';
import { sentinel, smokeOf, testCheck, verdictsOf } from './support.ts';

const sent = (davit, kind) => davit.writes().flatMap(({ detail: { body } }) => (body?.kind === kind ? [body] : []));
const filesSent = (davit) =>
  sent(davit, 'Secret').map(({ data }) => String(gunzipSync(Buffer.from(data['suite.tgz'], 'base64'))));
const listed = async (path) => (await kube('GET', path)).body.items;

test('a suite in another repository reaches its Job as it is at each run, and its login does not', async () => {
  const davit = await startPlural({ grant: (ns) => ({ namespaces: [ns] }) });
  const { ns } = davit;
  const smoke = smokeOf(davit);
  const tests = await davit.repo.sibling('tests');
  const commit = await tests.commit({ 'e2e/a_test.go': 'first-suite', 'other/b': 'not-in-it' });
  const fromGit = (name, git, more = {}) =>
    testCheck(name, ns, 'ok', {
      ...{ jobSpec: { namespace: ns }, repositoryRef: { name: 'tests' } },
      ...{ git: { ref: 'main', folder: 'e2e', ...git }, ...more },
    });
  await davit.declare([
    secret('tests', { password: davit.repo.token }),
    plural('GitRepository', 'tests', { url: tests.url, credentialsRef: { name: 'tests' } }),
    sentinel([
      fromGit('good', {}),
      fromGit('bad', {}, { jobSpec: { namespace: ns, containers: [{ name: 'default', image: 'go:crash' }] } }),
      fromGit('folder', { folder: 'e2f' }),
      fromGit('branch', { ref: 'mian' }),
      fromGit('ungranted', {}, { jobSpec: { namespace: 'default' } }),
    ]),
  ]);
  expect(verdictsOf(await smoke.finished(await smoke.start()))).toEqual({
    good: `SUCCESS: The Job has succeeded, at the commit ${commit.slice(0, 7)}`,
    bad: expect.stringMatching(/^FAILURE: .*Job/),
    folder: 'FAILURE: its tests cannot be fetched: there is no folder e2f',
    branch: expect.stringMatching(/^FAILURE: its tests cannot be fetched: .*no such branch/),
    ungranted: expect.stringMatching(/^FAILURE: .*outside the namespaces granted/),
  });
  expect(filesSent(davit)).toEqual([expect.stringContaining('first-suite'), expect.stringContaining('first-suite')]);
  expect(filesSent(davit).join()).not.toContain('not-in-it');
  expect(sent(davit, 'Job')).toHaveLength(2);
  expect(await listed(`/api/v1/namespaces/${ns}/secrets`)).toEqual([]);
  expect(await listed(`/apis/batch/v1/namespaces/${ns}/jobs`)).toHaveLength(2);

  await tests.commit({ 'e2e/a_test.go': 'second-suite' });
  const run = await smoke.finished(await smoke.start());
  expect(filesSent(davit).at(-1)).toContain('second-suite');
  const shown = await davit.call('GET /v1/resources/{kind}', { kind: 'TestSuite' });
  expect(JSON.stringify([davit.writes(), davit.logged, run, shown, filesSent(davit)])).not.toContain(davit.repo.token);
}, 180_000);

test("a suite in the sentinel's own repository waits for its target's approval, and so does its postrun script", async () => {
  const davit = await startPlural({ target: { approvals: { required: true } } });
  const smoke = smokeOf(davit);
  const more = { repositoryRef: { name: 'shop' }, git: { ref: 'main', folder: 'e2e' }, postrunScript: './tidy' };
  const check = testCheck('t', davit.ns, 'ok', { jobSpec: { namespace: davit.ns }, ...more });
  await davit.declare([sentinel([check])], { 'e2e/tidy': 'approved-suite' });
  const run = await smoke.start();
  const { approval } = await smoke.reach(run, (seen) => seen.approval);
  expect([approval.summary, davit.writes()]).toEqual([expect.stringMatching(/^create Secret .*, Job/), []]);
  await davit.push({ 'e2e/tidy': 'later-suite' });
  await clientOf(davit).cli('sentinel', 'approve', 'smoke');
  await smoke.reach(run, (seen) => seen.approval?.summary.includes('postrun'));
  await clientOf(davit).cli('sentinel', 'approve', 'smoke');
  expect((await smoke.finished(run)).status).toBe('SUCCESS');
  expect(filesSent(davit)).toEqual([
    expect.stringContaining('approved-suite'),
    expect.stringContaining('approved-suite'),
  ]);
}, 120_000);

test('a postrun script runs after tests that fail, and has a verdict of its own', async () => {
  const davit = await startPlural();
  const smoke = smokeOf(davit);
  const containers = [{ image: 'sidecar:crash' }, { name: 'default', image: 'smoke:ok', args: ['test'] }];
  const check = testCheck('t', davit.ns, 'ok', { jobSpec: { namespace: davit.ns, containers }, postrunScript: 'tidy' });
  await davit.declare([sentinel([check])]);
  expect(verdictsOf(await smoke.finished(await smoke.start()))).toEqual({
    t: expect.stringMatching(/^FAILURE/),
    't/postrun script': 'SUCCESS: The Job has succeeded',
  });
  const [container, other] = sent(davit, 'Job')[1].spec.template.spec.containers;
  expect([container.image, container.command, container.args, other]).toEqual([
    'smoke:ok',
    ['sh', '-c', 'tidy'],
    undefined,
    undefined,
  ]);
}, 120_000);
