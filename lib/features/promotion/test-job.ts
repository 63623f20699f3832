import { HOUR } from '../../base/clock.ts';
import { InvalidInput } from '../../base/errors.ts';
import { newApplicationStatus } from '../../model/application.ts';
import type { Driver, Goal } from '../../model/driver.ts';
import type { Manifest } from '../../model/manifest.ts';
import type { Policy } from '../../model/policy.ts';
import { quickSyncOnly } from '../../model/quick-sync.ts';
import { type Render, syncOptionsOf } from '../../model/render.ts';
import type { Resource } from '../../model/resource.ts';
import type { Sandbox } from '../../model/scope.ts';
import type { Outcome, Slice } from '../../model/stage.ts';
import type { JobHoldings, JobOrigin } from '../../model/test-job.ts';
import { type DeliveryServices, neighboursOf, type Setting, writeFault } from '../delivery/setting.ts';
import { clearGateJob } from '../policies/oversight.ts';

/** With the wait for its approval. */
export const JOB_TIMEOUT = 6 * HOUR;

export interface TrialOrder {
  /** The id under which it owns its objects, so that each run prunes those of the one before. */
  id: string;
  /** How messages name it. */
  title: string;
  target: string;
  sandbox?: Sandbox | undefined;
}

type Owner = Resource<JobOrigin, { jobs: Record<string, JobHoldings> }>;

export function renderOf(manifests: Manifest | Manifest[], file: string, policy: Policy = {}): Render {
  const objects = [manifests].flat().map((manifest) => ({ manifest, file, policy }));
  return { objects, ...quickSyncOnly({}, { prune: true }) };
}

/** The attempt ends the name, so a slice that is repeated finds the object there. */
export function suffixed(manifest: Manifest, attempt: string): Manifest {
  return { ...manifest, metadata: { ...manifest.metadata, name: `${manifest.metadata.name}-${attempt.slice(0, 10)}` } };
}

/** What a gate or a sentinel applies as a test. All that its target demands of a deployment holds for it. */
export class Trial {
  readonly driver: Driver;
  private readonly held: JobHoldings;

  constructor(
    private readonly services: DeliveryServices,
    private readonly owner: Owner,
    private readonly setting: Setting,
    { id, title, target, sandbox }: TrialOrder,
    readonly render: Render,
  ) {
    const fault = writeFault(setting, 'commit');
    if (fault || !setting.target) throw new InvalidInput(`The Job may not run on ${target}. ${fault}`);
    owner.status.jobs[id] ??= newApplicationStatus();
    this.held = owner.status.jobs[id];
    this.driver = services.driverFor({
      application: id,
      name: title,
      target: setting.target.spec,
      namespaces: setting.grant?.namespaces,
      sandbox,
      neighbours: neighboursOf(services, id, target),
      status: this.held,
    });
  }

  /** What the stage should return, or undefined once the Job may run. */
  withheld(slice: Slice): Promise<Outcome | undefined> {
    return clearGateJob(this.services, slice, this.owner, this.setting, this.render);
  }

  run(slice: Slice<{ number: number }>, goal?: Partial<Goal>): Promise<Outcome> {
    const { render, held } = this;
    slice.state.number ??= ++held.holdings.runs;
    return this.driver.apply(slice, { ...syncOptionsOf(render), render, ...goal, run: slice.state.number });
  }
}
