import './check-node.mjs';
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { bundle } from './build-bundle.mjs';
import { buildConsole } from './build-console.mjs';
import { root, STAMP, sourceDigest } from './build-stamp.mjs';

const dist = join(root, 'dist');

function emptied(path) {
  rmSync(path, { recursive: true, force: true });
  return path;
}

const addDockerfile = (name, outdir) => cpSync(join(root, 'infra/image', name), join(outdir, 'Dockerfile'));

/** An old Node cannot even link the bundle, so that is imported only after the check. */
const BIN = `#!/usr/bin/env node
import './check-node.mjs';
await import('./cli.js');
`;

async function cli() {
  emptied(join(dist, 'chunks'));
  await bundle({ entryPoints: { cli: 'cli/main.ts' }, outdir: dist });
  cpSync(join(root, 'scripts/check-node.mjs'), join(dist, 'check-node.mjs'));
  const bin = join(dist, 'davit.js');
  writeFileSync(bin, BIN);
  chmodSync(bin, 0o755);
  execFileSync(process.execPath, [bin, 'schema', '--out', emptied(join(dist, 'schemas'))]);
}

let builtConsole;
const web = () => (builtConsole ??= buildConsole());

async function readTopology() {
  const entryPoints = [join(root, 'infra/topology.ts')];
  const { outputFiles } = await build({ entryPoints, bundle: true, format: 'esm', platform: 'node', write: false });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
}

/** Each folder is a whole Lambda asset: a zip's content, or an image's build context. */
async function functions() {
  const { FUNCTIONS } = await readTopology();
  const parent = emptied(join(dist, 'functions'));
  const builds = Object.entries(FUNCTIONS).map(async ([name, spec]) => {
    const outdir = join(parent, name);
    const servesConsole = name === 'api';
    const contents = `
      import { createHandler } from './functions/${name}.ts';
      import { awsHost } from './infra/aws/runtime/host.ts';
      export const handler = createHandler(awsHost(process.env)${servesConsole ? ", import.meta.dirname + '/web'" : ''});`;
    await bundle({
      stdin: { contents, resolveDir: root },
      entryNames: 'index',
      outExtension: { '.js': '.mjs' },
      outdir,
    });
    if (servesConsole) cpSync(await web(), join(outdir, 'web'), { recursive: true });
    if (spec.package === 'image') addDockerfile('Dockerfile', outdir);
  });
  await Promise.all(builds);
}

/** The program that the local host starts for a job. Its folder is also the build context of the runner's image. */
async function runner() {
  const outdir = emptied(join(dist, 'runner'));
  await bundle({ entryPoints: { index: 'functions/runner.ts' }, outExtension: { '.js': '.mjs' }, outdir });
  addDockerfile('runner.Dockerfile', outdir);
}

/** It goes inline into a target's stack, which takes only CommonJS, and where its owner should be able to read it. */
async function relay() {
  const contents = `
    import { createHandler } from './functions/relay.ts';
    export const handler = createHandler(process.env);`;
  const outfile = join(dist, 'relay/index.cjs');
  await build({ absWorkingDir: root, stdin: { contents, resolveDir: root }, bundle: true, platform: 'node', outfile });
}

async function cdk() {
  const outdir = emptied(join(dist, 'cdk'));
  await bundle({ entryPoints: ['infra/aws/index.ts', 'infra/aws/app.ts'], outdir, chunkNames: '[name]-[hash]' });
  const tsc = [
    join(root, 'node_modules/typescript/bin/tsc'),
    'infra/aws/index.ts',
    '--ignoreConfig',
    '--outDir',
    outdir,
  ];
  const oneFile = ['--declaration', '--emitDeclarationOnly', '--isolatedDeclarations', '--noResolve', '--noCheck'];
  execFileSync(process.execPath, [...tsc, ...oneFile], { cwd: root, stdio: ['ignore', 2, 2] });
}

const PARTS = { cli, web, functions, runner, relay, cdk };
const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
const unknown = wanted.find((part) => !Object.hasOwn(PARTS, part));
if (unknown) {
  console.error(`There is no part "${unknown}" to build. Choose from: ${Object.keys(PARTS).join(', ')}.`);
  process.exit(2);
}
mkdirSync(dist, { recursive: true });
rmSync(STAMP, { force: true });
const digest = sourceDigest();
await Promise.all(wanted.map((part) => PARTS[part]()));
if (Object.keys(PARTS).every((part) => wanted.includes(part))) writeFileSync(STAMP, digest);
