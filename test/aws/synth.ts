import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execa } from 'execa';

/** Runs the built app as the cdk CLI would. The CLI itself calls STS, so no test uses it. */
export async function runApp(scratch, context) {
  const outdir = mkdtempSync(join(scratch, 'cdk-'));
  const env = { CDK_OUTDIR: outdir, CDK_CONTEXT_JSON: JSON.stringify(context) };
  const { exitCode, stderr } = await execa('node', [resolve('dist/cdk/app.js')], { cwd: scratch, env, reject: false });
  return { outdir, exitCode, stderr };
}

export function writeOperatorFile(scratch, documents) {
  const file = join(mkdtempSync(join(scratch, 'file-')), 'davit.yaml');
  const texts = documents.map(({ kind, name, spec }) =>
    JSON.stringify({ apiVersion: 'davit.dev/v1', kind, metadata: { name }, spec }),
  );
  writeFileSync(file, texts.join('\n---\n'));
  return file;
}

const PSEUDO = { 'AWS::Partition': 'aws', 'AWS::Region': 'us-east-1', 'AWS::AccountId': '111122223333' };

/** A template's value with each reference as text: a resource stands as its logical id. */
export function plain(value) {
  if (Array.isArray(value)) return value.map(plain);
  if (typeof value !== 'object' || value === null) return value;
  if (value.Ref) return PSEUDO[value.Ref] ?? value.Ref;
  if (value['Fn::GetAtt']) return value['Fn::GetAtt'][0];
  if (value['Fn::Join']) return plain(value['Fn::Join'][1]).join(value['Fn::Join'][0]);
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, plain(child)]));
}

export async function synthesize(scratch, context) {
  const { outdir, exitCode, stderr } = await runApp(scratch, context);
  if (exitCode !== 0) throw new Error(stderr);
  const read = (file) => JSON.parse(readFileSync(join(outdir, file), 'utf8'));
  const template = plain(read('Davit.template.json'));
  const assets = read('Davit.assets.json');

  const all = (type) =>
    Object.entries(template.Resources)
      .filter(([, { Type }]) => Type === type)
      .map(([id, { Properties, ...rest }]) => ({ id, ...Properties, ...rest }));
  const fn = (name) => all('AWS::Lambda::Function').find(({ Description }) => Description === `Davit: ${name}`);
  const [task] = all('AWS::ECS::TaskDefinition');

  /** The folder that the CLI would zip, or give to Docker. */
  function staged(reference) {
    const hash = /[0-9a-f]{64}/.exec(JSON.stringify(reference))[0];
    return join(outdir, assets.files[hash]?.source.path ?? assets.dockerImages[hash].source.directory);
  }

  /** Each `[action, resource]` that a function's role allows. `fargate` names the runner's execution role. */
  function permissions(name) {
    const role = name === 'fargate' ? task.ExecutionRoleArn : fn(name).Role;
    const managed = template.Resources[role].Properties.ManagedPolicyArns ?? [];
    return [
      ...all('AWS::IAM::Policy').filter(({ Roles }) => Roles.includes(role)),
      ...all('AWS::IAM::ManagedPolicy').filter(({ id }) => managed.includes(id)),
    ]
      .flatMap(({ PolicyDocument }) => PolicyDocument.Statement)
      .filter(({ Effect }) => Effect === 'Allow')
      .flatMap(({ Action, Resource }) =>
        [Action].flat().flatMap((action) => [Resource].flat().map((arn) => [action, arn])),
      );
  }

  return {
    template,
    stderr,
    all,
    fn,
    permissions,
    /** The resources on which a function's role allows an action. */
    allowed: (name, wanted) =>
      permissions(name)
        .flatMap(([action, resource]) => (action === wanted ? resource : []))
        .sort(),
    stagedAsset: (name) => staged(fn(name).Code),
    stagedRunner: () => staged(task.ContainerDefinitions[0].Image),
  };
}

/** An alarm is billed for each metric that it reads. */
export function alarmMetricsOf(stack) {
  return stack
    .all('AWS::CloudWatch::Alarm')
    .flatMap((alarm) => alarm.Metrics?.filter(({ MetricStat }) => MetricStat) ?? [alarm]);
}
