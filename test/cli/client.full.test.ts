import { join } from 'node:path';
import { HOUR } from '../../lib/base/clock.ts';
import { readYaml } from '../../lib/base/yaml/index.ts';
import { approvalPipeline, targetDocument } from '../api/support.ts';
import { eventually, startDavit } from '../support/davit.ts';
import { configMap, deployment, yaml } from '../support/manifests.ts';
import { clientOf, folderWith, refusal, run } from './support.ts';

const version = (value) => [configMap('web', { version: value })];
const liveVersion = async (davit) => (await davit.live('ConfigMap', 'web'))?.data.version;

test('the commands that look show an application, and let no control code from git through', async () => {
  const davit = await startDavit();
  const { cli, json } = clientOf(davit);
  const files = davit.files('web', version('1'), { description: 'clear\u001b[2J\u009b', labels: { team: 'shop' } });
  const { id, commit } = await davit.finished('web', await davit.push(files, 'Title\u001b]0;owned\u0007'));
  const expected = {
    'apps -l team=shop': /^NAME +ID.*\nweb +\w{16} +prod +SYNCED +HEALTHY/,
    'status web': /Description +clear\\u001b\[2J\\u009b/,
    'deployments web': new RegExp(`${id} .* ${commit.slice(0, 7)} +commit +git:Tester +SUCCESS`),
    'resources web': /ConfigMap +\S+ +web +HEALTHY/,
    'diff web --exit-code': /^No differences.$/,
    'logs web': /Title\\u001b\]0;owned\\u0007/,
    'get apps': /web .*sync=SYNCED/,
    'events app web': /git:Tester +DEPLOYMENT_TRIGGERED/,
  };
  for (const [command, pattern] of Object.entries(expected)) {
    const [text, data] = await Promise.all([cli(...command.split(' ')), json(...command.split(' '))]);
    expect(text).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(pattern), stderr: '' });
    expect(text.stdout).not.toMatch(/[^\P{Cc}\n]/u);
    expect(Array.isArray(data)).toBe(command !== 'status web');
  }
  const followed = (await cli('logs', '-f', id, '-o', 'json')).stdout.split('\n').map((line) => JSON.parse(line));
  expect(followed).toEqual(await json('logs', id));
  expect(await json('apps', '--target', 'other')).toEqual([]);
  expect(await cli('status', '..')).toMatchObject(refusal('is not a valid app'));
  expect(await clientOf(davit, 'wrong').cli('apps')).toMatchObject(refusal('valid token'));
});

test('rollback, diff and sync move between versions, and say so in their exit codes', async () => {
  const davit = await startDavit();
  const { cli, json } = clientOf(davit);
  const first = await davit.deploy('web', version('1'));
  await davit.deploy('web', version('2'));
  await davit.deploy('web', version('3'));

  expect(await json('rollback', 'web', '--to', first.id, '--wait')).toMatchObject({ status: 'SUCCESS' });
  expect(await cli('diff', 'web', '--exit-code')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/data.version\n +- "1"\n +\+ "3"/),
  });
  expect((await cli('diff', 'web')).exitCode).toBe(0);
  expect(await cli('diff', 'nope', '--exit-code')).toMatchObject(refusal('no application nope', 2));
  expect(await json('sync', 'web', '--wait', '--strategy', 'quick-sync')).toMatchObject({ strategy: 'QUICK_SYNC' });
  expect(await liveVersion(davit)).toBe('3');
  expect(await json('deployments', 'web', '--limit', '2')).toMatchObject([{ cause: 'sync' }, { cause: 'rollback' }]);

  const broken = { trigger: { onCommit: { disabled: true } }, kubernetes: { quickSync: { healthTimeout: '1s' } } };
  await davit.push(davit.files('web', [deployment('web', 'crash')], broken));
  expect(await cli('sync', 'web', '--wait')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('ended in FAILURE'),
  });
  expect((await cli('status', 'web')).stdout.match(/Deployment\.apps/g)).toHaveLength(1);
});

test('sync --wait prints the command that approves, and ends as the approver decides', async () => {
  const davit = await startDavit();
  const { cli, json } = clientOf(davit);
  const token = (await cli('token', 'create', 'alice')).stdout;
  const alice = clientOf(davit, token);
  const spec = { ...approvalPipeline({ approvers: ['alice'] }), trigger: { onCommit: { disabled: true } } };
  await davit.push(davit.files('web', version('1'), spec));
  const syncAnd = async (decide) => {
    const syncing = cli('sync', 'web', '--wait');
    const [, command] = await syncing.printed(/Waiting for approval: deploy[\s\S]*To approve: davit (.*)\n/);
    expect((await decide(command.split(' '))).exitCode).toBe(0);
    const { exitCode, stdout } = await syncing;
    return [
      exitCode,
      stdout
        .split('\n')
        .at(-1)
        .replace(/.* ended in /, ''),
    ];
  };

  expect(await alice.cli('sync', 'web')).toMatchObject(refusal('alice lacks the write permission'));
  expect(await syncAnd(() => alice.cli('reject', 'web', '--reason', 'not today'))).toEqual([
    1,
    'CANCELLED: Rejected by alice: not today',
  ]);
  expect(await syncAnd(() => cli('cancel', 'web'))).toEqual([1, expect.stringMatching(/^CANCELLED/)]);
  expect(await liveVersion(davit)).toBeUndefined();
  const wrongThenRight = async (command) => {
    expect(await alice.cli('approve', 'web', '--digest', 'stale')).toMatchObject(refusal('is not the digest'));
    return alice.cli(...command);
  };
  expect(await syncAnd(wrongThenRight)).toEqual([0, 'SUCCESS']);
  expect(await syncAnd(() => alice.cli('approve', 'web', '--wait'))).toEqual([0, 'SUCCESS']);

  expect(await json('token', 'list')).toMatchObject([{ name: 'alice', valid: true }]);
  expect(await json('token', 'revoke', token)).toMatchObject([{ name: 'alice' }]);
  expect(await alice.cli('apps')).toMatchObject(refusal('valid token'));
});

test('cancel --no-rollback leaves what was applied', async () => {
  const davit = await startDavit();
  await davit.deploy('web', version('1'));
  const stages = [{ name: 'K8S_SYNC' }, { name: 'WAIT_APPROVAL' }];
  const spec = { planner: { alwaysUsePipeline: true }, pipeline: { stages } };
  const { id } = await davit.awaitingApproval('web', await davit.push(davit.files('web', version('2'), spec)));
  await clientOf(davit).json('cancel', id, '--no-rollback');
  expect([(await davit.finished('web', id)).status, await liveVersion(davit)]).toEqual(['CANCELLED', '2']);
});

test('pause, resume, release and adopt act on what is selected, and on nothing if nothing is', async () => {
  const davit = await startDavit();
  const { cli, json } = clientOf(davit);
  for (const [name, team] of Object.entries({ a: 'shop', b: 'shop', c: 'bank' })) {
    await davit.deploy(name, [configMap(name)], { labels: { team } });
  }
  const paused = async () =>
    (await davit.call('GET /v1/applications')).items.flatMap(({ name, paused }) => (paused ? name : [])).join('');

  expect(await cli('pause')).toMatchObject(refusal('name an application'));
  expect(await cli('pause', 'a', '--all')).toMatchObject(refusal('one way only'));
  expect(await cli('pause', '--selector', '')).toMatchObject(refusal('selector must look like'));
  expect(await cli('pause', '--target', 'other')).toMatchObject(refusal('no application matches'));
  expect(await paused()).toBe('');

  await json('pause', '--selector', 'team=shop', '--for', '2h');
  expect(await json('pause', 'c', '--reason', 'audit')).toMatchObject({ paused: { reason: 'audit', until: null } });
  expect(await paused()).toBe('abc');
  await davit.advance(2 * HOUR);
  await eventually(async () => expect(await paused()).toBe('c'));
  expect(await json('resume', '--all')).toHaveLength(3);

  expect(await json('release', '-l', 'team=shop', '--wait')).toMatchObject([
    { status: 'SUCCESS' },
    { status: 'SUCCESS' },
  ]);
  expect(await paused()).toBe('ab');
  await davit.push({ 'a/objects.yaml': 'not: a manifest' });
  expect(await cli('adopt', '-l', 'team=shop', '--wait')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('of b ended in SUCCESS'),
    stderr: expect.stringContaining('a has an invalid configuration'),
  });
});

test("apply sends nothing unless all is valid, and stores what the operator's file would", async () => {
  const davit = await startDavit();
  const { cli, json, env } = clientOf(davit);
  const copies = davit.operatorFile().map((document) => ({ ...document, metadata: { name: 'copy' } }));
  const input = yaml(targetDocument('dev'), { ...targetDocument('bad'), spec: {} });
  expect(await run(['apply', '-f', '-'], { env: env(), input })).toMatchObject(refusal('stdin:\\d+: spec'));
  expect(await json('get', 'targets')).toHaveLength(1);

  const applied = await run(['apply', '-f', '-'], { env: env(), cwd: davit.dir, input: yaml(...copies.toReversed()) });
  expect(applied.stdout).toBe('Target copy created\nRepository copy created');
  for (const kind of ['targets', 'repositories']) {
    const [copy, original] = readYaml((await cli('get', kind, '-o', 'yaml')).stdout, 'out');
    expect([copy.value.metadata.owner, copy.value.spec]).toEqual(['api', original.value.spec]);
  }

  const file = join(await folderWith({ 'copies.yaml': yaml(...copies) }), 'copies.yaml');
  await json('delete', 'repository', 'copy');
  expect((await cli('delete', '-f', file)).stdout).toBe('Repository copy absent\nTarget copy deleted');
  expect(await cli('delete', 'target', 'prod')).toMatchObject(refusal("operator's file"));
});

test('deleting an application leaves its objects, unless --cascade is given', async () => {
  const davit = await startDavit();
  const { cli, json } = clientOf(davit);
  for (const name of ['kept', 'gone']) await davit.deploy(name, [configMap(name)]);
  expect((await cli('delete', 'kept')).stdout).toContain('left running');
  expect(await clientOf(davit).cli('delete', 'gone', '--wait')).toMatchObject(refusal('--cascade'));
  expect(await json('delete', 'gone', '--cascade', '--wait')).toMatchObject({ deployment: { status: 'SUCCESS' } });
  expect(await json('apps')).toEqual([]);
  expect([!!(await davit.live('ConfigMap', 'kept')), !!(await davit.live('ConfigMap', 'gone'))]).toEqual([true, false]);
});
