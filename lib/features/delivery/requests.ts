import { approve } from '../../engine/run.ts';
import { type Command, isForward, type Order, runsOf } from '../../model/application.ts';
import type { Request } from '../../model/resource.ts';
import { waitingApproval } from '../../model/run.ts';
import { deploymentId } from './names.ts';
import { basisOf, deployingOf } from './observation.ts';
import { newDeployment, type Queue } from './queue.ts';

/** Carries out one thing that was asked of an application. */
export function obey(queue: Queue, { command, actor, at, number }: Request<Command>): void {
  const { status, sequence } = queue.turn.resource;
  const { active } = status;
  const cancel = (id: string | undefined, reason: string, rollback: boolean): void =>
    queue.stop(id, { status: 'CANCELLED', reason, actor, undo: rollback });
  switch (command.type) {
    case 'run':
      status.examined = command.examined;
      if (command.order.cause === 'adopt') status.paused = undefined;
      queue.enqueue(newDeployment(command.order, actor, at, number));
      break;
    case 'approve':
      if (active) approve(active, command.digest, command.person ?? actor);
      break;
    case 'reject':
      if (active && waitingApproval(active)?.digest === command.digest) cancel(active.id, command.reason, true);
      break;
    case 'cancel':
      cancel(command.deployment, `Cancelled by ${actor}`, command.rollback);
      break;
    case 'pause':
      status.paused = { actor, reason: command.reason, until: command.until };
      break;
    case 'resume':
      status.paused = undefined;
      break;
    case 'permit':
      status.permitted = command.revision;
      break;
    case 'withdraw':
      if (status.permitted === command.revision) withdraw(queue, command, actor, number);
      break;
    case 'override':
      for (const run of runsOf(status)) if (run.id === command.deployment) run.overridden = true;
      break;
    case 'check':
      status.checkAsked = true;
      break;
    case 'observed':
      if (!deployingOf(queue.turn.resource) && command.observed.basis === basisOf(queue.turn.resource))
        Object.assign(status, { observed: command.observed, health: command.health ?? status.health });
      break;
    case 'late-write':
      status.holdings.lateWrites = [...(status.holdings.lateWrites ?? []), command.object];
      break;
    case 'forget':
      for (const run of runsOf(status)) cancel(run.id, `The application was deleted by ${actor}`, false);
      status.deletedAt = sequence;
  }
}

/** Takes back the revision that has the permit, even if it is the first. A newer one that is held stays so. */
function withdraw(queue: Queue, { reason, to }: Command & { type: 'withdraw' }, actor: string, number: number): void {
  const { id: application, sequence, status } = queue.turn.resource;
  const { permitted, holdings, active } = status;
  status.permitted = undefined;
  const others = holdings.releases.filter(({ revision }) => revision !== permitted);
  const [latest] = holdings.releases;
  const nothing = latest && { ...latest, revision: undefined, number: 0 };
  const before = others.find(({ revision }) => to && revision === to) ?? others[0] ?? nothing;
  const running = !!active && isForward(active) && active.revision === permitted;
  for (const run of runsOf(status)) {
    if (isForward(run) && run.revision === permitted)
      queue.stop(run.id, { status: 'CANCELLED', reason, actor, undo: !before });
  }
  if (!before || !(running || holdings.unsettled || before !== latest)) return;
  const { commit, render, revision, number: backTo } = before;
  const id = deploymentId(application, sequence, number);
  const order: Order = { id, cause: 'rollback', commit, render, revision, backTo };
  queue.trigger(order, actor, `Roll back. ${reason}`, [status.queued]);
}
