import { timestamp } from '../../base/clock.ts';
import type { Resource } from '../../model/resource.ts';
import { type Sentinel, type SentinelTrigger, titleOfLeftover } from '../../model/sentinel.ts';
import type { TestSuite } from '../../model/test-suite.ts';

export const SENTINELS_SHOWN = {
  Sentinel(resource: Resource) {
    const { spec, status } = resource as Sentinel;
    const { last, runs, cron, leftovers = {} } = status;
    const stuck = Object.values(leftovers).find(({ failure }) => failure);
    return {
      spec: { repository: spec.repository, file: spec.file, checks: spec.checks.map(({ name }) => name) },
      status: {
        verdict: last?.status,
        reason: last?.reason,
        running: runs[0]?.id,
        nextRunAt: cron && timestamp(cron.next),
        problem: stuck && `${titleOfLeftover(stuck)} cannot be deleted yet: ${stuck.failure?.reason}`,
      },
    };
  },
  TestSuite(resource: Resource) {
    const { spec, status } = resource as TestSuite;
    const { url, ref, folder } = spec.source;
    return { spec: { url, ref, folder }, status: { commit: status.fetched?.commit, problem: status.fault } };
  },
  SentinelTrigger(resource: Resource) {
    const { spec, status } = resource as SentinelTrigger;
    const { asked, fault } = status;
    return { spec: { sentinel: spec.sentinel }, status: { run: asked?.accepted && asked.run.id, problem: fault } };
  },
};
