import { earliest } from '../../base/clock.ts';
import { fingerprint } from '../../base/digest.ts';
import { type Application, type ApplicationStatus, type Holdings, isForward, runsOf } from '../../model/application.ts';
import type { ChainSpec } from '../../model/chain.ts';
import { NO_CLAIMS } from '../../model/claims.ts';
import type { Delivery } from '../../model/driver.ts';
import type { Child, Kind, Reconciled, Turn } from '../../model/kind.ts';
import type { ChainBlock } from '../../model/render.ts';
import { SYSTEM } from '../../model/resource.ts';
import { FROM_BACKUP, pauseAfterRestore, RESTORED } from '../../model/restore.ts';
import type { Stages } from '../../model/stage.ts';
import { checkAfresh, markForCheck } from '../drift/schedule.ts';
import { tellFollowers } from '../notify/tell.ts';
import { dependenciesOf } from '../promotion/dependencies.ts';
import { freezeOf } from '../promotion/freeze.ts';
import { cronAt } from '../stacks/cron.ts';
import { Deployer } from './deployer.ts';
import { Intake } from './intake.ts';
import { isRepairDue } from './late-writes.ts';
import { findingsOf, healAt, NOT_COMPARED } from './observation.ts';
import { retryAt } from './retry.ts';
import { type DeliveryServices, settingOf } from './setting.ts';
import { recordChanges } from './sync-status.ts';

/** Runs an application's deployments, one at a time. */
export class ApplicationKind implements Kind<Application> {
  constructor(
    private readonly services: DeliveryServices,
    private readonly stages: Stages<Delivery>,
    private readonly watchMs: number,
  ) {}

  async reconcile(turn: Turn<Application>): Promise<Reconciled<ApplicationStatus>> {
    const { services } = this;
    const { resource } = turn;
    const { status } = resource;
    const loading = settingOf(services, resource);
    turn.follow(async (lines) => {
      const { repository, target } = await loading;
      await tellFollowers(services, resource, repository ?? target, lines);
    });
    if (resource.deleted) return loading.then(() => ({ status }));
    expectBlobs(services, resource);
    const noted = status.epoch === undefined || status.epoch === FROM_BACKUP ? undefined : fingerprint(status.holdings);
    const [epoch, setting, dependencies] = await Promise.all([
      services.installation.epoch(),
      loading,
      dependenciesOf(services, resource),
    ]);
    const freeze = freezeOf(setting.target, services.clock.now());
    const intake = new Intake(turn, services.clock.now(), () => recordChanges(turn));
    if ((status.epoch ?? 0) !== epoch) await this.recover(turn, intake);
    Object.assign(status, { epoch, blocked: setting.blocked, fault: dependencies.fault });
    intake.absorb(setting, { dependencies, freeze }, epoch);

    const deployer = new Deployer(services, this.stages, turn, setting, this.watchMs);
    const behindRollback = status.held && status.queued;
    let wakeAt = await deployer.work();
    if ((behindRollback && !status.queued) || (status.checkAsked && !status.active)) wakeAt = services.clock.now();
    const { desired, problem, target } = resource.spec;
    if (findingsOf(resource).observed === NOT_COMPARED && !status.active && !problem && target) {
      if (!desired?.terraform) await checkAfresh(services, resource);
      // The head may have moved on while the last plan was made.
      else if (status.last?.render !== desired.render) wakeAt = services.clock.now();
    }

    const neverRan = resource.spec.orphaned !== undefined && status.holdings.runs === 0;
    const deleted = !status.active && (neverRan || status.deletedAt === resource.sequence);
    if (deleted) await this.letGo(turn);
    else recordChanges(turn);
    markForCheck(turn);
    if (fingerprint(status.holdings) !== noted) {
      await turn.guard();
      await services.blobs.putNote(noteOf(resource), status.holdings);
    }
    const heal = isRepairDue(resource) ? services.clock.now() : healAt(resource);
    const times = [
      wakeAt,
      status.paused?.until,
      cronAt(resource),
      retryAt(resource),
      dependencies.wakeAt,
      status.held && freeze?.until,
      heal && Math.max(heal, freeze?.until ?? 0),
    ];
    const children = (status.chains ?? []).map((chain) => chainOf(resource, chain));
    // They are only emitted once the success that calls for them is saved.
    if (children.length > 0) await turn.checkpoint();
    return {
      status: { ...status, chains: undefined },
      children,
      watch: dependencies.watch,
      wakeAt: earliest(times),
      deleted,
    };
  }

  /** The table was lost or restored, so only the bucket knows what is on the target, and a person must look first. */
  private async recover(turn: Turn<Application>, intake: Intake): Promise<void> {
    const { status } = turn.resource;
    const holdings =
      status.epoch === FROM_BACKUP
        ? status.holdings
        : await this.services.blobs.getNote<Holdings>(noteOf(turn.resource));
    if (!holdings) return;
    // If no deployment was lost, resuming must start none: it could undo a rollback.
    const whole = !runsOf(status).some(isForward) && fingerprint(holdings) === fingerprint(status.holdings);
    for (const run of runsOf(status)) {
      intake.stop(run.id, { status: 'CANCELLED', reason: RESTORED, actor: SYSTEM, undo: false });
      for (const stage of run.stages) if (stage.status === 'RUNNING') stage.status = 'CANCELLED';
    }
    if (status.active) status.active.owed = [];
    const examined = whole ? status.examined : undefined;
    Object.assign(status, { holdings, examined, permitted: undefined, paused: pauseAfterRestore(status.paused) });
    turn.record({ type: 'APPLICATION_PAUSED', actor: SYSTEM, message: RESTORED });
  }

  private async letGo(turn: Turn<Application>): Promise<void> {
    const { id, name, spec, status, sequence } = turn.resource;
    const holdings = { runs: status.holdings.runs, releases: [], unsettled: false };
    Object.assign(status, {
      holdings,
      deletedAt: sequence,
      examined: undefined,
      last: undefined,
      cron: undefined,
      observed: undefined,
      told: undefined,
      health: { status: 'UNKNOWN' },
    });
    turn.record({ type: 'APPLICATION_DELETED', actor: SYSTEM, message: `${name} is no longer managed` });
    await turn.checkpoint();
    if (spec.target)
      await this.services.claims.put(spec.target, sequence, { application: id, name, claims: NO_CLAIMS });
  }
}

/** What a deployment would otherwise read one after another, and only once the setting has been read. */
function expectBlobs({ blobs }: DeliveryServices, { spec: { desired }, status }: Application): void {
  const render = status.active?.render ?? (desired?.revision.digest === status.examined ? undefined : desired?.render);
  if (render) blobs.expect(render, status.holdings.releases[0]?.render, status.holdings.inventory);
}

function noteOf({ id }: Application): string {
  return `applications/${id}`;
}

function chainOf({ id: application, name }: Application, { id, blocks }: { id: string; blocks: ChainBlock[] }): Child {
  const spec: ChainSpec = { application, blocks };
  return {
    kind: 'Chain',
    id,
    name: id,
    labels: { application: name },
    owner: `Application/${application}`,
    sequence: 0,
    spec,
    known: undefined,
  };
}
