import { Conflict, Forbidden } from '../../base/errors.ts';
import {
  type Application,
  appliedRenderOf,
  type Command,
  causeInForce,
  type Deployment,
  isBackground,
  type Order,
  type Pause,
} from '../../model/application.ts';
import type { Strategy } from '../../model/definition.ts';
import { type Principal, personOf } from '../../model/principal.ts';
import { pauseAfterRestore } from '../../model/restore.ts';
import { type Approval, currentStage, waitingApproval } from '../../model/run.ts';
import { hasNewRevision } from '../../model/standing.ts';
import { ownWorkFault, unlistedFault } from '../access/approvers.ts';
import { freezeOf, heedsFreeze } from '../promotion/freeze.ts';
import type { Services } from '../services.ts';
import { declaredPause } from './conduct.ts';
import { findDeployment, unfinishedOf } from './deployments.ts';
import { DEPLOYMENT_ID, deploymentId } from './names.ts';
import { deployingOf } from './observation.ts';
import { settingOf, writeFault } from './setting.ts';

export interface Commanded {
  application: Application;
  deployment: Deployment;
}

/** The pause in force, counting the commands that the worker has yet to read. */
export function pauseOf({ spec, status, requests }: Application, epoch: number): Pause | undefined {
  const restored = status.epoch !== undefined && status.epoch !== epoch;
  let pause: Pause | undefined = restored ? pauseAfterRestore(status.paused) : status.paused;
  for (const { command, actor, at } of requests) {
    if (at < epoch) continue;
    if (command.type === 'pause') pause = { actor, reason: command.reason, until: command.until };
    if (command.type === 'resume' || (command.type === 'run' && command.order.cause === 'adopt')) pause = undefined;
  }
  return pause && !pause.declared ? pause : declaredPause(spec);
}

/** What people can ask of applications. Each command is checked against the very version that it is added to. */
export class Commands {
  constructor(
    private readonly services: Services,
    private readonly caller: Principal,
  ) {}

  async sync(
    application: Application,
    cause: 'sync' | 'adopt' | 'chain',
    strategy: Strategy | undefined,
    chain?: string,
  ): Promise<Commanded> {
    const epoch = await this.services.installation.epoch();
    return this.order(application, cause, (current) => {
      const { desired } = current.spec;
      const problem = current.spec.problem ?? current.status.fault;
      const pause = cause === 'adopt' ? declaredPause(current.spec) : pauseOf(current, epoch);
      if (problem || !desired) throw new Conflict(`${current.name} has an invalid configuration: ${problem}`);
      if (pause) throw new Conflict(`${current.name} is paused (${pause.reason}): resume it first`);
      if (!desired.onCommand && cause === 'sync') throw new Conflict(`${current.name} has trigger.onCommand disabled`);
      const { last, examined } = current.status;
      const held = causeInForce(last) === 'rollback' && examined === desired.revision.digest;
      if (held && cause === 'chain')
        throw new Conflict(`${current.name} has been rolled back, and a chain does not undo that`);
      return {
        commit: desired.revision.commit,
        render: desired.render,
        revision: desired.revision.digest,
        skips: desired.revision.skips,
        strategy,
        chain,
      };
    });
  }

  /** Goes back to a successful deployment: by default, the last one before what is on the target now. */
  async rollback(application: Application, to: string | undefined): Promise<Commanded> {
    // Another application's is not looked for, so that the answer does not say whether it exists.
    const foreign = !!to && (DEPLOYMENT_ID.exec(to)?.[1] ?? application.id) !== application.id;
    const chosen = to && !foreign ? await findDeployment(this.services, to) : undefined;
    if (to && !chosen?.deployment.released)
      throw new Conflict(`${to} is not a successful deployment of ${application.name}`);
    return this.order(application, 'rollback', (current) => {
      const { name } = current;
      const { holdings } = current.status;
      // Which success is the one before the live one is not known until it has ended.
      const going = unfinishedOf(current).find(({ cause }) => cause === 'rollback');
      if (going && !chosen) throw new Conflict(`${going.id} is already rolling ${name} back`);
      const release = chosen?.deployment ?? holdings.releases[holdings.unsettled ? 0 : 1];
      if (!release) throw new Conflict(`${name} has no earlier successful deployment to go back to`);
      return { commit: release.commit, render: release.render, revision: release.revision, backTo: release.number };
    });
  }

  release(application: Application): Promise<Commanded> {
    if (application.spec.desired?.terraform)
      throw new Conflict('a Terraform application marks nothing as its own: pause it, and pull its state');
    return this.order(application, 'release', () => ({}));
  }

  /** There is a deployment only if a runner has died, and the state is in a backend that it may have left locked. */
  async unlock(application: Application): Promise<Commanded | undefined> {
    const [{ holdings }, active] = [application.status, deployingOf(application)];
    if (active) throw new Conflict(`${active.id} is under way: wait for it, or cancel it`);
    const render = application.spec.desired?.render ?? holdings.terraform?.render;
    return holdings.terraform?.lost ? this.order(application, 'unlock', () => ({ render })) : undefined;
  }

  /** Starts a stack's custom run, whose render was made from `base`. It supersedes nothing, so it needs an idle stack. */
  async custom(application: Application, base: string, render: string): Promise<Commanded> {
    const epoch = await this.services.installation.epoch();
    return this.order(application, 'custom', (current) => {
      const { name, spec } = current;
      const [pause, [busy]] = [pauseOf(current, epoch), unfinishedOf(current)];
      if (pause) throw new Conflict(`${name} is paused (${pause.reason}): resume it first`);
      if (busy) throw new Conflict(`${busy.id} is under way: wait for it, or cancel it`);
      if (spec.desired?.render !== base || hasNewRevision(current))
        throw new Conflict(`${name} has just changed: try again`);
      return { commit: spec.desired.revision.commit, render };
    });
  }

  /** Without `cascade` the objects stay as they are. There is a deployment only if there is something to delete. */
  async delete(application: Application, cascade: boolean): Promise<Commanded | undefined> {
    const { holdings, active } = application.status;
    const render = appliedRenderOf(application);
    if (cascade && (holdings.inventory || render || active))
      return this.order(application, 'delete', () => ({ render }));
    await this.ask(application, 'APPLICATION_DELETE_REQUESTED', 'Delete, and leave the objects', { type: 'forget' });
    return undefined;
  }

  pause(application: Application, reason = `Paused by ${this.caller.name}`, until?: number): Promise<Application> {
    return this.ask(application, 'APPLICATION_PAUSED', reason, { type: 'pause', reason, until });
  }

  resume(application: Application): Promise<Application> {
    const declared = declaredPause(application.spec);
    if (declared && pauseOf(application, application.status.epoch ?? 0)?.declared)
      throw new Conflict(`${declared.reason}, so ${application.name} can be resumed only there`);
    return this.ask(application, 'APPLICATION_RESUMED', `Resumed by ${this.caller.name}`, { type: 'resume' });
  }

  async approve(found: Commanded, digest: string): Promise<Commanded> {
    const { application, deployment: own } = found;
    const { target } = await settingOf(this.services, application);
    const fault = ownWorkFault(this.caller, application, own, target);
    if (fault) throw new Forbidden(fault);
    return this.signal(found, 'DEPLOYMENT_APPROVED', `Approved by ${this.caller.name}`, (deployment) => ({
      type: 'approve',
      person: personOf(this.caller),
      digest: this.approvalOf(deployment, digest).digest,
    }));
  }

  reject(found: Commanded, digest: string | undefined, why: string | undefined): Promise<Commanded> {
    const reason = `Rejected by ${this.caller.name}${why ? `: ${why}` : ''}`;
    return this.signal(found, 'DEPLOYMENT_REJECTED', reason, (deployment) => ({
      type: 'reject',
      digest: this.approvalOf(deployment, digest).digest,
      reason,
    }));
  }

  cancel(found: Commanded, rollback: boolean): Promise<Commanded> {
    const { id } = found.deployment;
    return this.signal(found, 'DEPLOYMENT_CANCEL_REQUESTED', `${this.caller.name} asked to cancel`, (deployment) => {
      const restoring = deployment.cause === 'rollback' && currentStage(deployment)?.status === 'RUNNING';
      if (restoring || (deployment.status === 'ROLLING_BACK' && !waitingApproval(deployment)))
        throw new Conflict(`${id} is rolling back, and a rollback always finishes`);
      return { type: 'cancel', deployment: id, rollback };
    });
  }

  /** Lets one deployment through its target's freezes. */
  async override(found: Commanded, why: string): Promise<Commanded> {
    const { services, caller } = this;
    const { id } = found.deployment;
    const { target } = await settingOf(services, found.application);
    return this.signal(found, 'FREEZE_OVERRIDDEN', `${caller.name} overrode the freeze: ${why}`, (deployment) => {
      if (!freezeOf(target, services.clock.now()) || !heedsFreeze(deployment) || deployment.touched)
        throw new Conflict(`no freeze holds ${id}`);
      return { type: 'override', deployment: id };
    });
  }

  private approvalOf(deployment: Deployment, digest: string | undefined): Approval {
    const approval = waitingApproval(deployment);
    if (!approval) throw new Conflict(`${deployment.id} is not waiting for an approval`);
    if ((digest ?? approval.digest) !== approval.digest)
      throw new Conflict(`${digest} is not the digest that ${deployment.id} is waiting on`);
    const fault = unlistedFault(this.caller, approval);
    if (fault) throw new Forbidden(fault);
    return approval;
  }

  private ask(application: Application, type: string, message: string, command: Command): Promise<Application> {
    return this.services.edits.request(application, this.caller.name, () => ({ command, event: { type, message } }));
  }

  private async order(
    known: Application,
    cause: Order['cause'],
    details: (current: Application) => Partial<Order>,
  ): Promise<Commanded> {
    const fault = writeFault(await settingOf(this.services, known), cause);
    if (fault) throw new Conflict(`${known.name} may not change its target. ${known.spec.problem ?? fault}`);
    const application = await this.services.edits.request(known, this.caller.name, (current) => {
      const id = deploymentId(current.id, current.sequence, current.version + 1);
      const order = { ...details(current), id, cause, person: this.caller.assumedBy && personOf(this.caller) };
      // The command was given knowing of this revision, which therefore starts no deployment of its own.
      const command: Command = {
        type: 'run',
        order,
        examined: isBackground({ cause }) ? current.status.examined : current.spec.desired?.revision.digest,
      };
      return {
        command,
        event: { type: 'DEPLOYMENT_TRIGGERED', message: `${this.caller.name} asked for: ${cause}`, run: order.id },
      };
    });
    return { application, deployment: unfinishedOf(application)[0] as Deployment };
  }

  private async signal(
    found: Commanded,
    type: string,
    message: string,
    decide: (deployment: Deployment) => Command,
  ): Promise<Commanded> {
    const { id } = found.deployment;
    await this.services.edits.request(found.application, this.caller.name, (current) => {
      const deployment = unfinishedOf(current).find((each) => each.id === id);
      if (!deployment) throw new Conflict(`${id} has already finished`);
      return { command: decide(deployment), event: { type, message, run: id } };
    });
    return found;
  }
}
