import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import fc from 'fast-check';
import { connect } from '../../cli/connect.ts';
import { program } from '../../cli/program.ts';
import { inert } from '../../cli/terminal.ts';
import { readYaml } from '../../lib/base/yaml/index.ts';
import { targetDocument } from '../api/support.ts';
import { newRepo, runGit } from '../support/git.ts';
import { application, configMap, yaml } from '../support/manifests.ts';
import { keyPair } from '../templating/keys.ts';
import { BIN, folderWith, refusal, run } from './support.ts';

const app = (name, objects = [configMap(name)]) => ({
  [`apps/${name}/app.pipecd.yaml`]: application(name),
  [`apps/${name}/objects.yaml`]: yaml(...objects),
});

describe('validate', () => {
  test('passes the examples', async () => {
    expect(await run(['validate', 'examples'])).toMatchObject({
      exitCode: 0,
      stdout: expect.stringMatching(/^Checked [1-9].* and [1-9].*: 0 faults.$/),
    });
  });

  test('lists the fault of each application and of each document, with file and line', async () => {
    const cwd = await folderWith({
      ...app('good', [configMap('good', { 'davit.yaml': 'apiVersion: davit.dev/v1\nkind: Nonsense' })]),
      ...app('empty', []),
      ...app('broken'),
      'apps/broken/objects.yaml': 'kind: ConfigMap\ndata: a: b\n',
      'apps/typo/app.pipecd.yaml': `${application('typo')}  pipline: {}\n`,
      'ops/davit.yaml': yaml({ ...targetDocument('a'), spec: {} }, { ...targetDocument('b'), kind: 'Targit' }),
      'ops/twice.yml': yaml(targetDocument('a'), targetDocument('a')),
      'unrelated.yaml': '{{ not yaml',
    });
    const { exitCode, stdout, stderr } = await run(['validate', '.'], { cwd });
    expect([exitCode, stdout]).toEqual([1, 'Checked 4 applications and 4 Davit documents: 6 faults.']);
    expect(stderr.split('\n').sort()).toEqual([
      expect.stringMatching(/^apps\/broken\/objects.yaml:2: /),
      expect.stringMatching(/^apps\/empty\/app.pipecd.yaml:1: this application has no manifests/),
      expect.stringMatching(/^apps\/typo\/app.pipecd.yaml:7: .*pipline.*pipeline/),
      expect.stringMatching(/^ops\/davit.yaml:6: spec/),
      expect.stringMatching(/^ops\/davit.yaml:9: kind/),
      expect.stringMatching(/^ops\/twice.yml:\d+: Target a is declared twice/),
    ]);
    const one = await run(['validate', 'apps/typo/app.pipecd.yaml', '-o', 'json'], { cwd });
    expect([one.exitCode, JSON.parse(one.stdout).faults]).toEqual([
      1,
      [{ file: 'apps/typo/app.pipecd.yaml', line: 7, problem: expect.any(String) }],
    ]);
  });

  test('names the applications that meet a fault outside their folders', async () => {
    const shared = (name) => application(name, { kubernetes: { input: { manifests: ['../shared.yaml'] } } });
    const cwd = await folderWith({
      'a/app.pipecd.yaml': shared('a'),
      'b/app.pipecd.yaml': shared('b'),
      'shared.yaml': 'a: b: c',
    });
    expect((await run(['validate', '.'], { cwd })).stderr).toMatch(
      /^shared.yaml:1: .* \(for a\/app.pipecd.yaml and 1 other\)$/,
    );
  });

  test('fails on a path that is missing or has nothing to check', async () => {
    const cwd = await folderWith({ 'notes.txt': '' });
    expect(await run(['validate', 'nope'], { cwd })).toMatchObject(refusal('nope: there is no such file'));
    expect(await run(['validate', '.'], { cwd })).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('no application'),
    });
  });

  test('passes over what git ignores, unless that is the path it was given', async () => {
    const cwd = await folderWith({
      ...app('good'),
      ...app('empty', []),
      '.gitignore': 'empty\ndavit.yaml',
      'davit.yaml': yaml(targetDocument('a')),
    });
    await runGit(cwd, ['init']);
    const summary = async (path) => (await run(['validate', path], { cwd })).stdout;
    expect(await Promise.all(['.', 'apps/empty', 'davit.yaml'].map(summary))).toEqual([
      'Checked 1 application and 0 Davit documents: 0 faults.',
      'Checked 1 application and 0 Davit documents: 1 fault.',
      'Checked 0 applications and 1 Davit document: 0 faults.',
    ]);
  });
});

describe('render', () => {
  test('prints the same objects as YAML and as one JSON array, with no control code and no value changed', async () => {
    const objects = [configMap('a', { on: 'yes', odd: '\u001b[2J\u009b\u007f\r', turned: 'a\u202eb' }), configMap('b')];
    const cwd = await folderWith(app('web', objects));
    const [asYaml, asJson] = await Promise.all(
      [[], ['-o', 'json']].map((more) => run(['render', '.', ...more], { cwd })),
    );
    expect(readYaml(asYaml.stdout, 'out').map(({ value }) => value)).toEqual(objects);
    expect(JSON.parse(asJson.stdout)).toEqual(objects);
    expect(asYaml.stdout + asJson.stdout).not.toMatch(/[^\P{Cc}\n]/u);
  });

  test('refuses a path with several applications, and an empty render', async () => {
    const cwd = await folderWith({ ...app('a'), ...app('b', []) });
    expect(await run(['render', 'apps'], { cwd })).toMatchObject(refusal('2 applications.*apps/a/app.pipecd.yaml'));
    expect(await run(['render', 'apps/b'], { cwd })).toMatchObject(refusal('no manifests'));
  });

  test('reaches anywhere in the git work tree, and outside one only under the working directory', async () => {
    const root = await folderWith({
      'apps/web/app.pipecd.yaml': application('web', { kubernetes: { input: { manifests: ['../../base/c.yaml'] } } }),
      'base/c.yaml': yaml(configMap('shared')),
    });
    const [inside, elsewhere] = [join(root, 'apps/web'), await folderWith()];
    const from = async (cwd) => (await run(['render', inside], { cwd })).exitCode;
    expect(await Promise.all([root, inside, elsewhere].map(from))).toEqual([0, 1, 1]);
    await runGit(root, ['init']);
    expect(await Promise.all([root, inside, elsewhere].map(from))).toEqual([0, 0, 0]);
  });

  test('puts a placeholder for what davit encrypt made, and says so', async () => {
    const key = join(await folderWith({ 'public.pem': keyPair().publicKey }), 'public.pem');
    const { stdout: word } = await run(['encrypt', '--public-key', key], { input: 'open sesame' });
    const cwd = await folderWith({
      'app.pipecd.yaml': application('web', {
        encryption: { encryptedSecrets: { word }, decryptionTargets: ['c.yaml'] },
      }),
      'c.yaml': yaml(configMap('web', { word: '{{ .encryptedSecrets.word }}' })),
    });
    expect(await run(['render', '.'], { cwd })).toMatchObject({
      stdout: expect.stringContaining(`word: ${btoa('placeholder')}`),
      stderr: expect.stringContaining('placeholder'),
    });
    expect((await run(['validate', '.'], { cwd })).exitCode).toBe(0);
  });

  test('is quiet when its reader leaves early', async () => {
    const cwd = await folderWith(app('web', [configMap('big', { text: 'x'.repeat(500_000) })]));
    const piped = await execa('bash', ['-o', 'pipefail', '-c', '"$0" render . | head -n 1', BIN], { cwd });
    expect(piped).toMatchObject({ stdout: 'apiVersion: v1', stderr: '' });
  });
});

test("validate fetches no remote base and says so, and render fetches it with the operator's credentials", async () => {
  const repo = await newRepo();
  try {
    await repo.commit({ 'base/kustomization.yaml': 'resources: [c.yaml]', 'base/c.yaml': yaml(configMap('remote')) });
    const spec = { url: repo.url, auth: { token: { file: 'token' } } };
    const cwd = await folderWith({
      'app.pipecd.yaml': application('web'),
      'kustomization.yaml': yaml({ resources: [`${repo.url}//base?ref=main`] }),
      'davit.yaml': yaml({ apiVersion: 'davit.dev/v1', kind: 'Repository', metadata: { name: 'shop' }, spec }),
      token: repo.token,
    });
    expect(await run(['validate', '.'], { cwd })).toMatchObject({
      exitCode: 0,
      stderr: expect.stringMatching(/^note: app.pipecd.yaml is checked only in part: .*fetched$/),
    });
    expect(await run(['render', '.'], { cwd })).toMatchObject(refusal('kustomization.yaml'));
    expect(await run(['render', '.', '--repository', 'shop'], { cwd })).toMatchObject(refusal('--config'));
    const { stdout, stderr } = await run(['render', '.', '--config', 'davit.yaml', '-o', 'json'], { cwd });
    expect([stderr, JSON.parse(stdout || 'null')]).toMatchObject(['', [{ metadata: { name: 'remote' } }]]);
  } finally {
    await repo.stop();
  }
});

test('a slip on the command line gets one line', async () => {
  const slips = [
    [['sink'], 'Did you mean sync'],
    [['status'], "missing required argument 'app'"],
    [['apps', '-o', 'xml'], 'text, json'],
    [['serve', '--port', '80x'], 'whole number'],
    [['serve', '--config', 'nope.yaml'], 'nope.yaml: there is no such file'],
    [['sync', 'web', '--strategy', 'fast'], 'quick-sync or pipeline'],
    [['delete'], 'KIND NAME'],
    [['apps'], 'set DAVIT_URL'],
    [['encrypt', '--public-key', 'nope.pem'], 'nope.pem: there is no such file'],
    [['import', 'pipecd', 'p.yaml', '--apps', 'a.json', '--target', 'a=x', '--target', 'a=y'], 'names a twice'],
  ];
  for (const [args, text] of slips) expect(await run(args)).toMatchObject(refusal(text));
});

test.each([
  ['localhost:8080', 'secret', 'must look like'],
  ['https://user:secret@davit.invalid', 'secret', 'must look like'],
  ['http://davit.invalid', 'secret', 'must be https'],
  ['https://davit.invalid', ' ', 'set DAVIT_TOKEN'],
  ['https://davit.invalid', 'secret\nsecret', 'printable'],
])('the address %s with the token %j is refused before any request, quoting neither', (url, token, problem) => {
  const attempt = () => connect({ DAVIT_URL: url, DAVIT_TOKEN: token });
  expect(attempt).toThrow(problem);
  expect(attempt).not.toThrow('secret');
});

test('printed text holds no control code, and printed JSON keeps its meaning', () => {
  const text = fc.string({ unit: fc.oneof(fc.nat(0xa0), fc.nat(0x2100)).map((code) => String.fromCharCode(code)) });
  fc.assert(
    fc.property(text, (value) => {
      expect(inert(value)).not.toMatch(/[^\P{Cc}\n\t]/u);
      expect(JSON.parse(inert(JSON.stringify(value)))).toBe(value);
    }),
  );
});

test('docs/cli.md lists exactly the commands, each with its options', () => {
  const leaves = (command, path) =>
    command.commands.length > 0
      ? command.commands.flatMap((each) => leaves(each, `${path} ${each.name()}`))
      : [
          [
            path,
            command.options
              .map(({ long }) => long)
              .filter((long) => long !== '--output')
              .sort(),
          ],
        ];
  const rows = [...readFileSync('docs/cli.md', 'utf8').matchAll(/^\| `(davit(?: [a-z][a-z-]*)+)[^`]*` +\|([^|]*)\|/gm)];
  const listed = rows.map(([, path, options]) => [
    path,
    (options.replace('filters', '--selector --project --target --repository').match(/--[\w-]+/g) ?? []).sort(),
  ]);
  expect(Object.fromEntries(listed)).toEqual(Object.fromEntries(leaves(program, 'davit')));
});
