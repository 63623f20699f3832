import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { exec } from '../../lib/base/exec.ts';
import { runGit } from '../support/git.ts';
import { application, yaml } from '../support/manifests.ts';
import { helmApp, kustomizeApp, plainApp } from './apps.ts';
import { PATIENCE } from './processes.ts';

/** Node's own figure for its peak includes that of the process that forked it. */
const REPORT_USAGE = `data:text/javascript,
  import { readFileSync } from 'node:fs';
  const peakKb = () => Number(/VmHWM:(.*)kB/.exec(readFileSync('/proc/self/status'))[1]);
  process.on('exit', () => console.error(JSON.stringify({ ...process.cpuUsage(), peakKb: peakKb() })));`;

const appsOf = (count, seed, makers = [plainApp]) =>
  Array.from({ length: count }, (_, index) => makers[index % makers.length](`app-${index}`, seed));

const objectsOf = (count, seed) =>
  appsOf(Math.ceil(count / 3), seed)
    .flatMap((app) => app.at(0).objects)
    .slice(0, count);

function inFolders(apps) {
  return apps.flatMap(({ name, input, at }) => [
    [`${name}/app.pipecd.yaml`, application(name, { kubernetes: { input } })],
    ...Object.entries(at(0).files).map(([file, text]) => [`${name}/${file}`, text]),
  ]);
}

function asServices(apps) {
  const documentOf = ({ name }) => ({
    apiVersion: 'deployments.plural.sh/v1alpha1',
    kind: 'ServiceDeployment',
    metadata: { name },
    spec: { repositoryRef: { name: 'bench' }, git: { ref: 'main', folder: name } },
  });
  const manifests = inFolders(apps).filter(([path]) => !path.endsWith('.pipecd.yaml'));
  return [...manifests, ...apps.map((app) => [`.davit/${app.name}.yaml`, yaml(documentOf(app))])];
}

const oneApp = (files) => [['app.pipecd.yaml', application('large')], ...files];
const fileEach = (count, seed) => oneApp(objectsOf(count, seed).map((object, n) => [`${n}.yaml`, yaml(object)]));
const oneFile = (count, seed) => oneApp([['objects.yaml', yaml(...objectsOf(count, seed))]]);

/** `size` is the small one. `files(size, seed)` gives pairs of a path and its text. */
export const FOLDERS = [
  { of: 'applications', size: 100, commands: ['validate'], files: (...given) => inFolders(appsOf(...given)) },
  { of: "services of Plural's", size: 100, commands: ['validate'], files: (...given) => asServices(appsOf(...given)) },
  {
    of: 'Helm and Kustomize applications',
    size: 10,
    commands: ['validate'],
    files: (...given) => inFolders(appsOf(...given, [helmApp, kustomizeApp])),
  },
  { of: 'objects, a file each', size: 1000, commands: ['validate', 'render'], files: fileEach },
  { of: 'objects in one file', size: 1000, commands: ['validate', 'render'], files: oneFile },
];

/** A work tree of the repository `bench`. */
export async function writeFolder(folder, files) {
  for (const [path, text] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  await runGit(folder, ['init', '--quiet']);
  await runGit(folder, ['remote', 'add', 'origin', 'http://127.0.0.1/bench.git']);
}

export async function medianOf(runs, measure) {
  const all = [];
  for (let run = 0; run < runs; run++) all.push(await measure());
  return all.sort((a, b) => a.ms - b.ms)[runs >> 1];
}

/** One run of Node, which must succeed. CPU and memory are its own, without the programs that it starts. */
export async function measureNode(args, env = {}) {
  const start = performance.now();
  const options = { env: { ...process.env, ...env }, timeoutMs: PATIENCE };
  const { code, stderr } = await exec(process.execPath, ['--import', REPORT_USAGE, ...args], options);
  const ms = performance.now() - start;
  if (code !== 0) throw new Error(`${args.join(' ')} failed: ${stderr}`);
  const { user, system, peakKb } = JSON.parse(stderr.trim().split('\n').at(-1));
  return { ms, cpuMs: (user + system) / 1000, peakMb: peakKb / 1024 };
}
