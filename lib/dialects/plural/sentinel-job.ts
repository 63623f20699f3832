import type { Manifest } from '../../model/manifest.ts';
import { SUITE_FILE, SUITE_VOLUME } from '../../model/test-suite.ts';
import { jobOf } from './pipeline-job.ts';
import { alpineJobOf, imageFor, RESTRICTED } from './sentinel-case.ts';
import { hasJob, type IntegrationTest } from './sentinel-schema.ts';

const GO_IMAGE = 'golang:1.26.2-alpine';
const WORK_VOLUME = 'davit-work';
const [SUITE_FOLDER, WORK_FOLDER] = ['/davit/suite', '/davit/work'];

/** Takes an archive, and a script to run among its files. */
const UNPACK = `[ -w "$HOME" ] || export HOME="$PWD"
mkdir -p tests && cd tests && tar -xzf "$1" && exec sh -c "$2"`;

/** The report comes last in the log, whether or not the tests pass. */
const GO_TEST = `if ! command -v gotestsum >/dev/null; then
  export GOBIN="$PWD/../bin" PATH="$PATH:$PWD/../bin"
  GOFLAGS= go install gotest.tools/gotestsum@v1.13.0 || exit
fi
gotestsum --format testname --junitfile ../report.xml -- -count=1 -timeout=30m ./...
status=$?
cat ../report.xml
exit $status`;

interface Container {
  name?: string;
  env?: { name: string; value?: string }[];
  volumeMounts?: object[];
}

/** The Job of an integration test that has containers or `git`. */
export function testJobOf(name: string, test: IntegrationTest): Manifest {
  const { job, container } = podOf(name, test);
  if (test.git) runScript(test, job, container, GO_TEST);
  if (test.rerunFailures) job.spec.backoffLimit = test.rerunFailuresCount;
  return job;
}

/** Runs a script once, in a container like that of the tests. */
export function postrunJobOf(check: string, test: IntegrationTest, script: string): Manifest {
  const name = `postrun-${check}`;
  if (!hasJob(test)) return alpineJobOf(test, name, { command: ['sh', '-c', verbatim(script)] });
  const { job, container } = podOf(name, test);
  runScript(test, job, container, script);
  const { template, ttlSecondsAfterFinished } = job.spec;
  template.spec.containers = [container];
  return { ...job, spec: { backoffLimit: 0, template, ttlSecondsAfterFinished } };
}

/** The Job of `jobSpec`, and its container that runs the tests. Those of `git` get one if none is named `default`. */
function podOf(name: string, test: IntegrationTest): { job: Manifest; container: Container } {
  const job = structuredClone(jobOf(name, test.jobSpec));
  const { containers } = job.spec.template.spec;
  const isDefault = (each: Container): boolean => each.name === 'default';
  if (test.git && !containers.some(isDefault))
    containers.push({ name: 'default', resources: test.jobSpec.resources, securityContext: RESTRICTED });
  const container = containers.find(isDefault) ?? containers[0];
  if (test.git) container.image ??= imageFor(test, GO_IMAGE);
  addGoFlags(container, test.gotestsum);
  return { job, container };
}

/** `go test` reads GOFLAGS, whatever starts it. */
function addGoFlags(container: Container, flags: IntegrationTest['gotestsum']): void {
  const words = Object.entries(flags).flatMap(([flag, count]) => (count ? `-${flag}=${count}` : []));
  if (words.length === 0) return;
  const { env = [] } = container;
  const value = [env.find(({ name }) => name === 'GOFLAGS')?.value ?? [], words].flat().join(' ');
  container.env = [...env.filter(({ name }) => name !== 'GOFLAGS'), { name: 'GOFLAGS', value }];
}

function runScript({ git }: IntegrationTest, job: Manifest, container: Container, script: string): void {
  const command = git ? [UNPACK, 'unpack', `${SUITE_FOLDER}/${SUITE_FILE}`, script] : [script];
  Object.assign(container, { command: ['sh', '-c', ...command.map(verbatim)], args: undefined });
  if (!git) return;
  const pod = job.spec.template.spec;
  pod.volumes = [...(pod.volumes ?? []), { name: WORK_VOLUME, emptyDir: {} }];
  const mounts = [
    { name: SUITE_VOLUME, mountPath: SUITE_FOLDER },
    { name: WORK_VOLUME, mountPath: WORK_FOLDER },
  ];
  Object.assign(container, { workingDir: WORK_FOLDER, volumeMounts: [...(container.volumeMounts ?? []), ...mounts] });
}

/** In a command, Kubernetes expands `$(NAME)` and makes `$$` one `$`. */
function verbatim(text: string): string {
  return text.replace(/\$(?=[$(])/g, () => '$$');
}
