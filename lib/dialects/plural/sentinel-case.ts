import { MINUTE, SECOND } from '../../base/clock.ts';
import { groupKindOf, type Manifest, type Metadata, NAMESPACE } from '../../model/manifest.ts';
import { clusterScopedKinds } from '../../model/scope.ts';
import type { TestCase } from '../../model/sentinel.ts';
import { jobOf } from './pipeline-job.ts';
import { type Retrying, retriesOf, type WrittenCase } from './sentinel-case-schema.ts';
import type { IntegrationTest } from './sentinel-schema.ts';

/** Not busybox, whose nslookup does not search the cluster's domains for a name such as `web.shop`. */
const IMAGE = 'alpine:3.22.1@sha256:4bcff63911fcb4448bd4fdacec207030997caf25e9bea4045fa6c8c44de311d1';
const NOBODY = 65534;
const READY_WITHIN = 15 * MINUTE;

const WRITE_AND_READ = 'echo davit > /data/probe && sync && grep -qx davit /data/probe';

/**
 * Takes a delay, a number of retries, and names. With `ADDRESSES` set, each name must lead to one of those. Its exit code
 * is the position of the name that fails, since that is shown and its log is not.
 */
const RESOLVE = `delay=$1 retries=$2 position=0; shift 2
lookup() { for host; do getent ahosts "$host" | cut -d' ' -f1; done; }
resolves() {
  found=$(lookup "$1")
  [ -n "$found" ] && { [ -z "$ADDRESSES" ] || lookup $ADDRESSES | grep -qxF "$found"; }
}
for name; do
  position=$((position + 1))
  until resolves "$name"; do
    [ "$retries" -gt 0 ] || exit "$position"
    retries=$((retries - 1)); sleep "$delay"
  done
done`;

const PORT = 8080;
const SERVE = ['nc', '-lk', '-p', String(PORT), '-e', 'echo', 'davit'];
/** Gives the Deployment five minutes. */
const REACH = `for _ in $(seq 60); do nc -w 3 "$SERVICE" ${PORT} </dev/null | grep -qx davit && exit 0; sleep 5; done; exit 1`;

/** What the restricted Pod Security Standard asks of a container. */
export const RESTRICTED = {
  ...{ runAsNonRoot: true, runAsUser: NOBODY, seccompProfile: { type: 'RuntimeDefault' } },
  ...{ allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
};

/** One of Docker Hub's official images, from the test's mirror if it has one. */
export function imageFor({ default: { registry = 'docker.io/library' } }: IntegrationTest, image: string): string {
  return `${registry.replace(/\/$/, '')}/${image}`;
}

/** The objects of one of an integration test's `cases`. */
export function caseOf(written: WrittenCase, test: IntegrationTest): TestCase {
  switch (written.type) {
    case 'RAW': {
      const manifests = written.raw.yaml as Manifest[];
      const clusterScoped = clusterScopedKinds(manifests);
      const { namespace } = test.jobSpec;
      const objects = manifests.map((each) =>
        clusterScoped.has(groupKindOf(each)) ? each : { ...each, metadata: { namespace, ...each.metadata } },
      );
      return { type: 'RAW', timeout: READY_WITHIN, objects, expected: written.raw.expectedResult };
    }
    case 'PVC':
      return apart(test, (placed) => volumeCase(placed, written.pvc));
    case 'LOADBALANCER':
      return apart(test, (placed) => balancerCase(placed, written.loadbalancer));
    case 'COREDNS':
      return { type: 'COREDNS', ...resolverOf(test, written.name, written.coredns.dialFqdns, written.coredns) };
  }
}

/** By name. No case of a user's has a space in its name. */
export function builtInCasesOf(test: IntegrationTest): Record<string, TestCase> {
  return {
    'built-in workload': apart(test, workloadCase),
    'built-in volume': apart(test, (placed) => volumeCase(placed, { namePrefix: 'volume', size: '1Gi' })),
  };
}

/** Gives a case a namespace of its own, if `default` describes one. The service account of `jobSpec` is not there. */
function apart(test: IntegrationTest, make: (placed: IntegrationTest) => TestCase): TestCase {
  const { namespaceLabels: labels, namespaceAnnotations: annotations } = test.default;
  if (!labels && !annotations) return make(test);
  const { serviceAccount: _, ...jobSpec } = test.jobSpec;
  const metadata = {
    name: `${jobSpec.namespace.slice(0, 47)}-test`,
    labels: { ...labels },
    annotations: { ...annotations },
  };
  return { ...make({ ...test, jobSpec }), namespace: { apiVersion: 'v1', kind: NAMESPACE, metadata } };
}

function volumeCase(test: IntegrationTest, pvc: { namePrefix: string; size: string; storageClass?: string }): TestCase {
  const { namePrefix, size, storageClass: storageClassName } = pvc;
  const spec = { accessModes: ['ReadWriteOnce'], storageClassName, resources: { requests: { storage: size } } };
  const claim = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: metadataOf(test, namePrefix), spec };
  const volumeMounts = [{ name: 'data', mountPath: '/data' }];
  const job = probeOf(test, namePrefix, { command: ['sh', '-c', WRITE_AND_READ], volumeMounts });
  return { type: 'PVC', timeout: READY_WITHIN, claim, job };
}

function balancerCase(
  test: IntegrationTest,
  { namePrefix, dnsProbe, ...own }: (WrittenCase & { type: 'LOADBALANCER' })['loadbalancer'],
): TestCase {
  const spec = { type: 'LoadBalancer', ports: [{ name: 'http', port: 80 }] };
  const service = { apiVersion: 'v1', kind: 'Service', metadata: metadataOf(test, `${namePrefix}-svc`, own), spec };
  const probe = dnsProbe && resolverOf(test, namePrefix, [dnsProbe.fqdn], dnsProbe);
  return { type: 'LOADBALANCER', timeout: READY_WITHIN, service, ...probe };
}

function workloadCase(test: IntegrationTest): TestCase {
  const metadata = metadataOf(test, 'workload');
  const { template } = probeOf(test, metadata.name, { command: SERVE }).spec;
  template.spec.restartPolicy = 'Always';
  return {
    ...{ type: 'WORKLOAD', timeout: READY_WITHIN },
    deployment: { apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec: { template } },
    service: { apiVersion: 'v1', kind: 'Service', metadata, spec: { ports: [{ port: PORT }] } },
    job: probeOf(test, metadata.name, { command: ['sh', '-c', REACH] }),
  };
}

function metadataOf(
  test: IntegrationTest,
  name: string,
  own: Pick<IntegrationTest['jobSpec'], 'labels' | 'annotations'> & { namespace?: string | undefined } = {},
): Metadata {
  return {
    name,
    namespace: own.namespace ?? test.jobSpec.namespace,
    labels: { ...test.default.resourceLabels, ...own.labels },
    annotations: { ...test.default.resourceAnnotations, ...own.annotations },
  };
}

function resolverOf(test: IntegrationTest, name: string, hosts: string[], retrying: Retrying) {
  const retries = retriesOf(retrying);
  const args = [String(retrying.delay / SECOND), String(retries), ...hosts];
  const job = probeOf(test, name, { command: ['sh', '-c', RESOLVE, 'resolve'], args });
  return { job, timeout: READY_WITHIN + retrying.delay * retries };
}

/** A Job that is placed as `jobSpec` says, and that the restricted Pod Security Standard admits. */
export function alpineJobOf(test: IntegrationTest, name: string, container: object): Manifest {
  const { labels, annotations } = metadataOf(test, name, test.jobSpec);
  const probe = { name: 'probe', image: imageFor(test, IMAGE), securityContext: RESTRICTED, ...container };
  const spec = { automountServiceAccountToken: false, securityContext: { fsGroup: NOBODY }, containers: [probe] };
  const raw = { template: { metadata: { labels, annotations }, spec } };
  return jobOf(name, { ...test.jobSpec, labels, annotations, raw });
}

function probeOf(test: IntegrationTest, name: string, container: object): Manifest {
  const job = alpineJobOf(test, name, container);
  if (test.rerunFailures) job.spec.backoffLimit = test.rerunFailuresCount;
  // A Job that may remove itself counts as finished once it is gone.
  delete job.spec.ttlSecondsAfterFinished;
  return job;
}
