import { fingerprint } from '../../base/digest.ts';
import { InvalidInput } from '../../base/errors.ts';
import type { Manifest } from '../../model/manifest.ts';
import type { Sentinel, SentinelRun } from '../../model/sentinel.ts';
import {
  type FetchedSuite,
  SUITE_FILE,
  SUITE_VOLUME,
  type SuiteSource,
  type TestSuite,
} from '../../model/test-suite.ts';
import type { Services } from '../services.ts';

/** Asks for a run's suite, and gives it once it has been fetched. */
export async function suiteOf(
  { edits }: Services,
  sentinel: Sentinel,
  run: SentinelRun,
  source: SuiteSource,
): Promise<FetchedSuite | undefined> {
  const key = fingerprint([source]);
  if (run.suites?.[key]) return run.suites[key];
  const { kind, id, name, owner } = sentinel;
  const spec: TestSuite['spec'] = { source, sentinel: { kind, id } };
  const declared = {
    kind: 'TestSuite',
    id: fingerprint([id, run.id, key]),
    name,
    labels: {},
    owner,
    spec,
    sequence: 0,
  };
  const { fetched, fault } = ((await edits.declare(declared, (current) => !current)) as TestSuite).status;
  if (fault) throw new InvalidInput(`its tests cannot be fetched: ${fault}`);
  if (fetched) run.suites = { ...run.suites, [key]: fetched };
  return fetched;
}

/** A Secret with a suite's archive, since its repository may be private, and the Job with that as a volume. */
export function withSuite(given: Manifest, archive: string): [secret: Manifest, job: Manifest] {
  const job = structuredClone(given);
  const { name } = job.metadata;
  const pod = job.spec.template.spec;
  pod.volumes = [...(pod.volumes ?? []), { name: SUITE_VOLUME, secret: { secretName: name } }];
  return [{ apiVersion: 'v1', kind: 'Secret', metadata: given.metadata, data: { [SUITE_FILE]: archive } }, job];
}
