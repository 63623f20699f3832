import { clusterReader } from '../drivers/kubernetes/reader.ts';
import { Worker } from '../engine/worker.ts';
import { AppliedKind } from '../features/applied/kind.ts';
import type { SurroundingsOf } from '../features/delivery/granted.ts';
import { RepositoryKind } from '../features/delivery/repository.ts';
import { checkKind } from '../features/doctor/checks.ts';
import { sourceExaminers } from '../features/doctor/sources.ts';
import { eventKinds } from '../features/events/kinds.ts';
import { FlowKind } from '../features/flows/kind.ts';
import type { FetchingServices } from '../features/observers/fetching.ts';
import { ObserverKind } from '../features/observers/kind.ts';
import { ruleKind } from '../features/policies/bindings.ts';
import { withPreviews } from '../features/previews/index.ts';
import { proposalKinds } from '../features/proposals/kind.ts';
import { registryKinds } from '../features/registry/index.ts';
import { inert } from '../features/registry/inert.ts';
import { suiteKind } from '../features/sentinels/suite-kind.ts';
import { signInKinds } from '../features/sign-in/kinds.ts';
import type { Git } from '../git/index.ts';
import { Scm } from '../scm/api/index.ts';
import type { Outside } from '../sources/index.ts';
import { connectionsOf } from './connections.ts';
import type { Host } from './host.ts';
import { referencesOf } from './references.ts';
import { servicesOf } from './services.ts';

/** The kinds of the `sources` queue. */
export function sourceWorker(host: Host, git: Git, outside: Outside): Worker {
  const references = referencesOf(host);
  const services = { ...servicesOf(host), references };
  const connections = connectionsOf(host);
  const surroundingsOf: SurroundingsOf = (repository, target) => {
    const surroundings = outside.surroundings(repository, target, clusterReader(connections, target, host.clock));
    return { ...surroundings, ...references.keysOf(repository) };
  };
  const previewing = {
    ...services,
    git,
    surroundingsOf,
    scm: new Scm({ ...host, secrets: references.secrets }),
    bucket: host.bucket,
    url: () => host.url,
  };
  const fetching: FetchingServices = { ...services, sourcesFor: (repository) => outside.sources(repository) };
  return new Worker(services, {
    ...withPreviews(new RepositoryKind(services, git, surroundingsOf), previewing),
    Documents: new AppliedKind(services, host, surroundingsOf),
    Flow: new FlowKind(previewing),
    ComplianceReportGenerator: inert,
    Observer: new ObserverKind({
      ...fetching,
      listVersions: (...asked) => outside.versions(...asked),
      addonVersions: (name) => host.addonVersions(name),
    }),
    TestSuite: suiteKind(fetching),
    ...eventKinds(services),
    Backup: inert,
    Restore: inert,
    SourceCheck: checkKind(services, sourceExaminers(previewing)),
    ...proposalKinds({
      ...previewing,
      scm: new Scm({ ...host, secrets: references.secrets, opens: true }),
      outside,
      clusters: connections,
    }),
    ...registryKinds(services),
    ...signInKinds({ ...services, clusters: connections }),
    Policy: inert,
    BindingPolicy: ruleKind(services),
    NamespaceCredentials: ruleKind(services),
  });
}
