import { mkdir, mkdtemp, readFile, rm } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { bundle } from '../../scripts/build-bundle.mjs';

/** Each guard is an expression in the product's source, with what it becomes when it is off. */
const GUARDS = {
  'late writes': ['lib/drivers/kubernetes/session.ts', 'placement.reportLateWrite?.(entry)', 'undefined'],
  'due index': ['lib/store/resources.ts', 'dueAt !== undefined', 'false'],
  'table fence': ['lib/store/resources.ts', "['version', '=', over]", "['version', '<=', 1e9]"],
  'cluster fence': [
    'lib/drivers/kubernetes/cluster.ts',
    "live ? { uid: live.uid, resourceVersion: live.resourceVersion } : { resourceVersion: '1' }",
    '{}',
  ],
  approvals: ['lib/engine/slice.ts', 'this.stage.approval.approvedBy.length >= (request.minimum ?? 1)', 'true'],
  claims: ['lib/features/jobs/runner-side.ts', 'earlier ? earlier.nonce !== nonce : isStopping(current)', 'false'],
  identity: ['lib/drivers/kubernetes/removal.ts', 'entry.uid === live.uid', 'true'],
  cleaning: ['lib/stages/variants.ts', 'driver().retire(slice, run, [variant])', "{ result: 'done' }"],
  withholding: ['lib/drivers/kubernetes/client.ts', 'secret && answer.code > 0', 'false'],
  masking: ['lib/features/delivery/deployer.ts', 'maskerOf(render)(masked)', 'masked'],
};

const switches = {
  name: 'guard-switches',
  setup(esbuild) {
    esbuild.onLoad({ filter: /[\\/]lib[\\/].*\.ts$/ }, async ({ path }) => {
      let contents = await readFile(path, 'utf8');
      for (const [name, [file, on, off]] of Object.entries(GUARDS)) {
        if (file !== relative('.', path)) continue;
        if (!contents.includes(on)) throw new Error(`${file} no longer has the guard "${name}"`);
        contents = contents.replace(on, `(process.env.GUARDS_OFF.includes('${name}') ? ${off} : ${on})`);
      }
      return { contents, loader: 'ts' };
    });
  },
};

let outdir;
beforeAll(async () => {
  // The bundle leaves out native modules, and must be where it can find them.
  await mkdir('node_modules/.cache', { recursive: true });
  outdir = await mkdtemp(resolve('node_modules/.cache/davit-guards-'));
  const entryPoints = { main: 'test/chaos/main.ts', runner: 'functions/runner.ts' };
  await bundle({ entryPoints, outdir, outExtension: { '.js': '.mjs' }, plugins: [switches] });
}, 180_000);
afterAll(() => rm(outdir, { recursive: true }));

function replay(schedule: string, off: string[]) {
  const program = `process.exitCode = await (await import('${pathToFileURL(join(outdir, 'main.mjs'))}')).main(
    ${JSON.stringify(outdir)}, ['--replay', '${schedule}'])`;
  const env = { GUARDS_OFF: off.join() };
  return execa(process.execPath, ['--input-type=module', '--eval', program], { env, reject: false });
}

test.each([
  [
    'head is live: configmaps/settings is not as in git',
    ['late writes'],
    'revert,freeze=100@stage:cluster:PATCH:configmaps/settings:1',
  ],
  ['head is live: the end of the work did not come', ['due index'], 'sync,drop@webhook:bus:send:Repository:1'],
  ['one writer: a write of Application/', ['table fence'], 'rollback,freeze=100@stage:table:putIf:Application:2'],
  [
    'one writer: configmaps/settings was overwritten',
    ['cluster fence'],
    'sync,freeze=100@stage:cluster:PATCH:configmaps/settings:1',
  ],
  ['no approval skipped: v2 reached the primary', ['approvals'], 'supersede'],
  ['no approval skipped: v1 was applied', ['approvals'], 'terraform'],
  ['no plan applied twice', ['claims'], 'terraform,repeat@stage:launcher:start:runner:2'],
  ['nothing else deleted: configmaps/replaced', ['identity'], 'sync'],
  ['no canary left: deployments/web-canary', ['cleaning'], 'canary'],
  [
    'no secret leaked: the item Application/',
    ['withholding', 'masking'],
    'sync,error=12@stage:cluster:PATCH:secrets/login:1',
  ],
])(
  'the campaign finds "%s" with these guards off: %j',
  async (violation, off, schedule) => {
    const { exitCode, stdout, stderr } = await replay(schedule, off);
    expect(stdout + stderr).toContain(`FAILED ${violation}`);
    expect(exitCode).toBe(1);
  },
  180_000,
);

test('the same build passes with every guard on', async () => {
  const { exitCode, stdout } = await replay('sync,error=12@stage:cluster:PATCH:secrets/login:1', []);
  expect([exitCode, stdout]).toEqual([0, expect.stringContaining('1 of 1 faults struck\nEvery check holds')]);
});
