import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { eventually } from '../support/davit.ts';
import { APPLY, PLAN, REVIEWED, startTerraform, statuses, thing } from './support.ts';

const counted = thing('a', { command: 'echo once >> $OUT/applies' });

test.each(['tofu', 'terraform'])('with %s, a plan is shown, approved and applied, the first time too', async (tool) => {
  const { davit, tf } = await startTerraform({ terraform: { tool } });
  const waiting = await tf.waiting(
    await tf.push(`${counted}\noutput "name" { value = terraform_data.a.output }`, REVIEWED),
  );
  expect(waiting.stage.approval).toMatchObject({
    summary: 'apply a plan with 1 to change, 1 to add',
    items: ['add terraform_data.a', 'change output.name'],
  });
  await expect(tf.read('applies')).rejects.toThrow();
  await tf.restart();

  await davit.approve(waiting);

  expect(statuses(await tf.finished(waiting.id))).toEqual([
    'TERRAFORM_PLAN SUCCESS',
    'WAIT_APPROVAL SUCCESS',
    'TERRAFORM_APPLY SUCCESS',
  ]);
  expect([await tf.read('applies'), await tf.resources(), await tf.outputs()]).toEqual([
    'once\n',
    ['a'],
    { name: 'a' },
  ]);
  expect(await davit.app('infra')).toMatchObject({
    target: 'infra',
    sync: { status: 'SYNCED' },
    health: { status: 'HEALTHY' },
  });
  expect(await davit.logs(waiting.id)).toMatch(
    /Plan: 1 to change, 1 to add[\s\S]*terraform_data\.a: Creation complete/,
  );
  expect(davit.logged).toEqual([]);
});

test.each(['tofu', 'terraform'])('with %s, a variable may be ephemeral, or override terraform.tfvars', async (tool) => {
  const { tf } = await startTerraform({ terraform: { tool } });
  const main = `variable "size" {}\nvariable "pass" { ephemeral = true }\noutput "size" { value = var.size }`;
  const terraform = { vars: ['size=large', 'pass=word'] };
  await tf.deploy(main + thing('a'), { terraform }, { 'infra/terraform.tfvars': 'size = "small"' });
  expect(await tf.outputs()).toEqual({ size: 'large' });
});

test('a quick sync plans and applies in one job, unless it deletes or replaces', async () => {
  const { davit, tf } = await startTerraform();
  await tf.deploy(thing('a') + thing('b') + thing('c'));
  expect(await tf.jobs()).toHaveLength(1);

  const waiting = await tf.waiting(
    await tf.push(thing('a', { input: 'new' }) + thing('b', { replace: 'now' }) + thing('d')),
  );
  expect(waiting.stage.approval.items).toEqual([
    'delete terraform_data.c',
    'replace terraform_data.b',
    'change terraform_data.a',
    'add terraform_data.d',
  ]);
  const { items } = await davit.call('GET /v1/applications/{app}/diff', { app: 'infra' });
  expect(items[0].fields).toContainEqual({ path: 'input', before: '"a"', after: '"new"' });
  expect(await tf.resources()).toEqual(['a', 'b', 'c']);
  await davit.approve(waiting);
  await tf.finished(waiting.id);
  expect(await tf.resources()).toEqual(['a', 'b', 'd']);

  await tf.restart({ allowDestroy: true });
  await tf.deploy(thing('a'));
  expect(await tf.resources()).toEqual(['a']);
});

test.each([
  ['the state', async (tf) => tf.pushState({ ...(await tf.state()), resources: [] }, { force: true })],
  ["the target's variables", (tf) => tf.restart({ vars: ['size=large'] })],
])('after a change to %s, the approved plan is refused, and a new one needs a new approval', async (_, change) => {
  const { davit, tf } = await startTerraform({ terraform: { vars: ['size=small'] } });
  const base = `variable "size" {}\n${thing('base')}`;
  await tf.deploy(base);
  const first = await tf.waiting(await tf.push(base + counted, REVIEWED));
  await change(tf);

  await davit.approve(first);

  const second = await eventually(async () => {
    const found = await tf.waiting(first.id);
    return found.stage.digest !== first.stage.digest && found;
  });
  await expect(tf.read('applies')).rejects.toThrow();
  await expect(davit.approve(first)).rejects.toMatchObject({ status: 409 });
  await davit.approve(second);
  expect([(await tf.finished(first.id)).status, await tf.read('applies')]).toEqual(['SUCCESS', 'once\n']);
});

test('exitOnNoChanges ends the pipeline as a success, and a forced quick sync still asks', async () => {
  const { davit, tf } = await startTerraform();
  await tf.deploy(thing('a'));
  const stages = [{ ...PLAN, with: { exitOnNoChanges: true } }, ...REVIEWED.pipeline.stages.slice(1)];

  expect(statuses(await tf.deploy(thing('a'), { pipeline: { stages } }))).toEqual([
    'TERRAFORM_PLAN EXITED',
    'WAIT_APPROVAL SKIPPED',
    'TERRAFORM_APPLY SKIPPED',
  ]);
  expect((await davit.app('infra')).sync.status).toBe('SYNCED');

  const { id } = await davit.call('POST /v1/applications/{app}/sync', {
    app: 'infra',
    body: { strategy: 'QUICK_SYNC' },
  });
  expect(statuses(await tf.waiting(id))).toEqual([
    'TERRAFORM_PLAN SUCCESS',
    'WAIT_APPROVAL WAITING_APPROVAL',
    'TERRAFORM_APPLY NOT_STARTED_YET',
  ]);
});

test('workspaces, variables, flags and environments reach the right commands', async () => {
  const { tf } = await startTerraform({ terraform: { vars: ['a=target', 'b=target'] } });
  const variables = ['a', 'b', 'c', 'd', 'e'].map((name) => `variable "${name}" {}`).join('\n');
  const main = `${variables}
resource "terraform_data" "all" {
  provisioner "local-exec" { command = "echo \${terraform.workspace} \${var.a} \${var.b} \${var.c} \${var.d} \${var.e} $WHEN > $OUT/seen" }
}${thing('untargeted')}`;
  const terraform = {
    workspace: 'dev',
    vars: ['b=app'],
    varFiles: ['../vars/dev.tfvars'],
    commandFlags: {
      shared: ['-lock-timeout=1m'],
      apply: ['-var', 'd=flag', '-target=terraform_data.all', '-parallelism=2', '-auto-approve'],
    },
    commandEnvs: { shared: ['WHEN=always'], plan: ['TF_VAR_e=env=1'], apply: ['WHEN=applying'] },
  };

  await tf.deploy(main, { terraform, pipeline: { stages: [PLAN, APPLY] } }, { 'vars/dev.tfvars': 'c = "file"' });

  expect(await tf.read('seen')).toBe('dev target app file flag env=1 applying\n');
  expect(await tf.resources()).toEqual(['all']);
  await expect(tf.state({ workspace: 'default' })).rejects.toMatchObject({ status: 404 });
});

test('editing a local module, or one that it uses, deploys its user', async () => {
  const { davit, tf } = await startTerraform();
  const inner = (value) => ({ 'modules/inner/main.tf': `output "value" { value = "${value}" }` });
  const outer = 'module "inner" { source = "../inner" }\noutput "value" { value = module.inner.value }';
  await tf.deploy(
    'module "outer" { source = "../modules/outer" }\noutput "value" { value = module.outer.value }',
    {},
    { ...inner('old'), 'modules/outer/main.tf': outer },
  );

  await davit.push({ 'modules/unused/main.tf': '' });
  await tf.finished(await davit.push(inner('new')));

  expect([await tf.outputs(), (await davit.deployments('infra')).length]).toEqual([{ value: 'new' }, 2]);
});

test('a plan and a state of over 5 MB pass', async () => {
  const { davit, tf } = await startTerraform();
  const noise = randomBytes(6_000_000).toString('base64');
  const waiting = await tf.waiting(
    await tf.push('resource "terraform_data" "big" { triggers_replace = file("noise.txt") }', REVIEWED, {
      'infra/noise.txt': noise,
    }),
  );

  await davit.approve(waiting);

  expect((await tf.finished(waiting.id)).status).toBe('SUCCESS');
  expect((await tf.state()).resources[0].instances[0].attributes.triggers_replace.value === noise).toBe(true);
});

test('a sensitive value is in no log, answer or item, even where it has lost its mark', async () => {
  const { davit, tf } = await startTerraform({ terraform: { env: { TF_VAR_token: { file: 'token' } } } });
  const main = (password) => `variable "token" {}
variable "password" {
  sensitive = true
  default   = "${password}"
}
${thing('a', { input: 'var.password' })}${thing('b', { input: 'var.token', command: 'echo $TF_VAR_token' })}
output "secret" {
  value     = var.password
  sensitive = true
}
output "copied" { value = nonsensitive(var.password) }`;
  await tf.deploy(main('first-password'));
  const waiting = await tf.waiting(await tf.push(main('second-password'), REVIEWED));
  const diff = await davit.call('GET /v1/applications/{app}/diff', { app: 'infra' });
  await davit.approve(waiting);
  await tf.finished(waiting.id);

  const deployments = await davit.deployments('infra');
  const logs = await Promise.all(deployments.map(({ id }) => davit.logs(id)));
  const all = JSON.stringify([
    diff,
    deployments,
    logs,
    await tf.jobs(),
    davit.logged,
    davit.calls.filter(({ service }) => service !== 'bucket'),
  ]);
  expect(all).not.toMatch(new RegExp(`first-password|second-password|${davit.repo.token}`));
  expect([await tf.outputs(), logs[0]]).toEqual([
    { secret: '***', copied: '***' },
    expect.stringContaining('input: *** -> ***'),
  ]);
});

describe('rollback', () => {
  const broken = thing('broken', { command: 'exit 1', after: 'b' });

  test('runs only if an apply had started', async () => {
    const { tf } = await startTerraform();
    await tf.deploy(thing('a'));

    const result = await tf.finished(await tf.push('resource "terraform_data" "a" { nope = 1 }'));

    expect([statuses(result), result.reason]).toEqual([
      ['TERRAFORM_APPLY FAILURE'],
      expect.stringMatching(/Unsupported argument on main\.tf line 1/),
    ]);
  });

  test('waits for an approval when it would destroy something, even where a deployment would not', async () => {
    const { davit, tf } = await startTerraform({ terraform: { allowDestroy: true } });
    await tf.deploy(thing('a'));
    const waiting = await tf.waiting(await tf.push(thing('a') + thing('b') + broken));
    expect(waiting).toMatchObject({
      status: 'ROLLING_BACK',
      stage: { name: 'TERRAFORM_ROLLBACK', approval: { summary: 'apply a plan with 2 to delete' } },
    });

    await davit.approve(waiting);

    expect((await tf.finished(waiting.id)).reason).toMatch(/local-exec provisioner error.*Rolled back$/);
    expect(await tf.resources()).toEqual(['a']);
  });

  test('that waits for an approval does not hold up the fix', async () => {
    const { tf } = await startTerraform({ terraform: { allowDestroy: true } });
    await tf.deploy(thing('a'));
    const waiting = await tf.waiting(await tf.push(thing('a') + thing('b') + broken));

    await tf.deploy(thing('a') + thing('b'));

    expect(statuses(await tf.finished(waiting.id))).toEqual([
      'TERRAFORM_APPLY FAILURE',
      'TERRAFORM_ROLLBACK CANCELLED',
    ]);
    expect(await tf.resources()).toEqual(['a', 'b']);
  });

  test('by hand applies the earlier files, with git down', async () => {
    const { davit, tf } = await startTerraform();
    for (const value of ['old', 'new']) await tf.deploy(`output "value" { value = "${value}" }`);
    await davit.repo.down();

    expect((await davit.command('rollback', 'infra')).status).toBe('SUCCESS');

    expect(await tf.outputs()).toEqual({ value: 'old' });
    await davit.repo.up();
  });
});

test('a grant that observes plans, and applies nothing', async () => {
  const { davit, tf } = await startTerraform({ grant: { mode: 'observe' } });
  await tf.push(counted);

  await eventually(async () =>
    expect((await davit.app('infra')).sync).toMatchObject({
      status: 'OUT_OF_SYNC',
      reason: 'Only observing. The plan has 1 to add',
    }),
  );
  await expect(tf.read('applies')).rejects.toThrow();
  expect(await tf.jobs()).toHaveLength(1);

  await tf.restart({}, {});
  await eventually(async () => expect(await tf.read('applies')).toBe('once\n'));
});

test('deleting with cascade destroys by the last applied files, after an approval', async () => {
  const { davit, tf } = await startTerraform({ terraform: { allowDestroy: true } });
  await tf.deploy(
    `resource "terraform_data" "a" {\n provisioner "local-exec" {\n when = destroy\n command = "echo gone > $OUT/destroyed"\n }\n}`,
  );
  await davit.push({ 'infra/app.pipecd.yaml': null, 'infra/main.tf': null });

  const { deployment } = await davit.call('DELETE /v1/resources/{kind}/{name}', {
    kind: 'Application',
    name: 'infra',
    query: { cascade: true },
  });
  await davit.approve(await tf.waiting(deployment.id));

  await eventually(() => expect(davit.app('infra')).rejects.toMatchObject({ status: 404 }));
  expect(await tf.read('destroyed')).toBe('gone\n');
});

test('the example deploys', async () => {
  const { davit, tf } = await startTerraform();
  const files = readdirSync('examples/terraform').map((name) => [
    `infra/${name}`,
    readFileSync(`examples/terraform/${name}`),
  ]);
  const waiting = await tf.waiting(await davit.push(Object.fromEntries(files)));

  await davit.approve(waiting);

  await tf.finished(waiting.id);
  expect(await tf.outputs()).toEqual({ message: 'hello from dev' });
});
