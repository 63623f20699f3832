import { randomUUID } from 'node:crypto';
import { Conflict, Forbidden } from '../../base/errors.ts';
import { type Principal, personOf } from '../../model/principal.ts';
import { currentStage, waitingApproval } from '../../model/run.ts';
import { newSentinelRun, type Sentinel, type SentinelRun, type Step } from '../../model/sentinel.ts';
import type { Target } from '../../model/target.ts';
import { selfApprovalFault, unlistedFault } from '../access/approvers.ts';
import type { Services } from '../services.ts';
import { askFor, unfinishedRuns } from './runs.ts';

/** Why the target of the Job that waits needs someone other than the caller to approve it. */
export async function ownRunFault(
  { store }: Services,
  caller: Principal,
  run: SentinelRun,
): Promise<string | undefined> {
  const id = (currentStage(run)?.options as Step | undefined)?.target;
  if (!id) return undefined;
  const target = await store.getLive<Target>({ kind: 'Target', id });
  if (!target?.spec.approvals?.forbidSelf) return undefined;
  return selfApprovalFault(caller, run, 'this run', id);
}

function waitingOn({ name, status }: Sentinel, digest: string) {
  const [run] = status.runs;
  const approval = run && waitingApproval(run);
  if (!run || approval?.digest !== digest) throw new Conflict(`no run of ${name} is waiting on the digest ${digest}`);
  return { run, approval };
}

/** What people can ask of a sentinel. Each gives the run that it is about. */
export class SentinelCommands {
  constructor(
    private readonly services: Services,
    private readonly caller: Principal,
    private readonly sentinel: Sentinel,
  ) {}

  async run(): Promise<SentinelRun> {
    const { services, caller } = this;
    const order = {
      actor: caller.name,
      cause: `Asked for by ${caller.name}`,
      authors: [caller.name, personOf(caller)],
    };
    const run = newSentinelRun(services.clock.now(), randomUUID(), order);
    await askFor(services, this.sentinel, run);
    return run;
  }

  async approve(digest: string): Promise<SentinelRun> {
    const { services, caller, sentinel } = this;
    const { run, approval } = waitingOn(sentinel, digest);
    const fault = unlistedFault(caller, approval) ?? (await ownRunFault(services, caller, run));
    if (fault) throw new Forbidden(fault);
    await services.edits.request(sentinel, caller.name, (current) => ({
      command: { type: 'approve' as const, digest, person: personOf(caller) },
      event: {
        type: 'SENTINEL_APPROVED',
        message: `Approved by ${caller.name}`,
        run: waitingOn(current, digest).run.id,
      },
    }));
    return run;
  }

  async cancel(id: string): Promise<SentinelRun> {
    const { services, caller, sentinel } = this;
    const run = unfinishedRuns(sentinel).find((each) => each.id === id);
    if (!run) throw new Conflict(`${sentinel.name} has no run ${id} that has not finished`);
    await services.edits.request(sentinel, caller.name, () => ({
      command: { type: 'cancel' as const, run: id },
      event: { type: 'SENTINEL_CANCEL_ASKED', message: `${caller.name} asked to cancel it`, run: id },
    }));
    return run;
  }
}
