// Installs Davit outside the checkout, from a packed tarball and from a git URL (so from HEAD), and uses each install.
// Its arguments are the `node` programs to do that with; by default, this one.
import assert from 'node:assert/strict';
import { access, cp, mkdir, mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import pRetry from 'p-retry';
import { root } from './build-stamp.mjs';

const INSTALL = ['install', '--no-audit', '--no-fund', '--prefer-offline'];
const BIN = 'node_modules/.bin/davit';
const ADMIN_TOKEN = 'the-admin-token-of-the-install-check';

const run = execa({ stdin: 'ignore', timeout: 10 * 60_000 });

/** Davit must succeed and write nothing to stderr, where Node's warnings go. */
async function quietly(running) {
  const { command, stdout, stderr } = await running;
  assert.equal(stderr, '', `${command} wrote to stderr:\n${stderr}`);
  return stdout;
}

/** Gives `use` all that a server printed until it was `ready`, and then stops it as Ctrl-C does. */
async function whileServing(server, ready, use) {
  try {
    let printed = '';
    await new Promise((done) => {
      server.stdout.on('close', done).on('data', (chunk) => {
        printed += chunk;
        if (ready.test(printed)) done();
      });
    });
    assert.match(printed, ready);
    await use(printed);
  } finally {
    server.kill('SIGINT');
    await quietly(server);
  }
}

async function checkConsole(url) {
  const page = await (await fetch(url)).text();
  const [, path] = /<script [^>]*src="([^"]+)"/.exec(page) ?? assert.fail(`The console's page has no script:\n${page}`);
  const script = await fetch(new URL(path, url));
  assert.equal(script.status, 200);
  assert.match(script.headers.get('content-type'), /javascript/);
  assert.notEqual(await script.text(), '');
}

/** Puts the Kustomize example on a branch that the demo does not read, and writes an operator's file for that branch. */
async function publishExample(project, demo) {
  const git = (...args) => run('git', args, { cwd: join(demo, 'shop') });
  await git('switch', '--orphan', 'served');
  await cp(join(project, 'node_modules/davit/examples/kustomize'), join(demo, 'shop'), { recursive: true });
  await git('add', '--all');
  await git('commit', '--message', 'Add the example');
  await git('push', 'origin', 'served');
  const { stdout: url } = await git('remote', 'get-url', 'origin');
  const config = join(demo, 'served.yaml');
  await writeFile(
    config,
    `apiVersion: davit.dev/v1
kind: Target
metadata: { name: sandbox }
spec: { kubernetes: { kubeconfig: { file: cluster/kubeconfig.json } } }
---
apiVersion: davit.dev/v1
kind: Repository
metadata: { name: shop }
spec: { url: "${url}", branch: served, auth: { token: { file: git-token } }, targets: [{ target: sandbox }] }
`,
  );
  return config;
}

function checkServe(davit, config) {
  const server = davit(['serve', '--config', config, '--port', '0'], { DAVIT_ADMIN_TOKEN: ADMIN_TOKEN });
  return whileServing(server, /The key to the data/, async (printed) => {
    const [url] = /http:\S+/.exec(printed);
    await checkConsole(url);
    const ask = async (...args) =>
      JSON.parse(await quietly(davit([...args, '-o', 'json'], { DAVIT_URL: url, DAVIT_TOKEN: ADMIN_TOKEN })));
    const deployed = async () => {
      const [application] = await ask('apps');
      assert.equal(application?.sync.status, 'SYNCED', `The example is not deployed: ${JSON.stringify(application)}`);
    };
    await pRetry(deployed, { retries: 120, factor: 1 });
  });
}

/** What `davit init` writes must stand without the install that wrote it. */
async function checkStack(stack, env) {
  const options = { cwd: stack, env: { ...env, CDK_OUTDIR: 'cdk.out' } };
  await run('npm', [...INSTALL, '--ignore-scripts'], options);
  await quietly(run(join(stack, BIN), ['validate', 'davit.yaml'], options));
  await quietly(run('node', ['app.mjs'], options));
  await access(join(stack, 'cdk.out/Davit.template.json'));
}

async function check(dir, node, source, passed) {
  const [project, stack, TMPDIR] = ['project', 'stack', 'tmp'].map((name) => join(dir, name));
  const env = { PATH: dirname(node) + delimiter + process.env.PATH };
  const davit = (args, more) => run(join(project, BIN), args, { cwd: project, env: { ...env, ...more } });

  await Promise.all([mkdir(project), mkdir(TMPDIR)]);
  await writeFile(join(project, 'package.json'), '{"private": true}');
  await run('npm', [...INSTALL, ...source], { cwd: project, env });
  assert.match(await quietly(davit(['--help'])), /^Usage: davit/);
  passed('davit --help');

  assert.match(await quietly(davit(['demo', '--exit'])), /ended in SUCCESS/);
  await whileServing(davit(['demo'], { TMPDIR }), /Ctrl-C/, async (printed) => {
    assert.doesNotMatch(printed, /is not ready/);
    passed('davit demo');
    const demo = (await readdir(TMPDIR)).find((name) => name.startsWith('davit-demo-'));
    await checkServe(davit, await publishExample(project, join(TMPDIR, demo)));
    passed('davit serve, with the console and a deployment');
  });

  await quietly(davit(['init', stack, '--url', 'https://example.com/acme/shop.git']));
  await rm(project, { recursive: true });
  await checkStack(stack, env);
  passed('davit init, and a synthesis');
}

const nodes = process.argv.length > 2 ? process.argv.slice(2).map((path) => resolve(path)) : [process.execPath];
const scratch = await mkdtemp(join(tmpdir(), 'davit-install-'));
try {
  const versions = await Promise.all(nodes.map(async (node) => (await run(node, ['--version'])).stdout));
  await run('npm', ['pack', '--pack-destination', scratch], { cwd: root });
  const { stdout: head } = await run('git', ['rev-parse', 'HEAD'], { cwd: root });
  const sources = {
    'a tarball': ['--ignore-scripts', join(scratch, (await readdir(scratch))[0])],
    'a git URL': [`git+${pathToFileURL(resolve(root))}#${head}`],
  };
  // One Node's failure must not remove the files from under another's servers.
  const outcomes = await Promise.allSettled(
    nodes.map(async (node, at) => {
      for (const [name, source] of Object.entries(sources)) {
        const label = `Node ${versions[at]}, from ${name}`;
        const passed = (what) => console.log(`${label}: ${what}`);
        await check(await mkdtemp(join(scratch, 'check-')), node, source, passed).catch((error) => {
          throw new Error(`${label}: ${error.message}`);
        });
      }
    }),
  );
  const failures = outcomes.flatMap(({ reason }) => reason?.message ?? []);
  if (failures.length > 0) throw new Error(failures.join('\n\n'));
  console.log('Every install works.');
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  await rm(scratch, { recursive: true, force: true });
}
