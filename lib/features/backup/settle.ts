import * as z from 'zod';
import type { Token } from '../../access/token.ts';
import { InvalidInput } from '../../base/errors.ts';
import type { Application } from '../../model/application.ts';
import type { Chain } from '../../model/chain.ts';
import type { Event } from '../../model/event.ts';
import type { Fleet } from '../../model/fleet.ts';
import type { Flow } from '../../model/flow.ts';
import type { Job } from '../../model/job.ts';
import { KINDS } from '../../model/kinds.ts';
import type { Follower } from '../../model/notify.ts';
import type { Preview } from '../../model/preview.ts';
import type { Proposal } from '../../model/proposal.ts';
import { type Resource, SYSTEM } from '../../model/resource.ts';
import { FROM_BACKUP } from '../../model/restore.ts';
import { isFinished, type Run } from '../../model/run.ts';
import type { Item } from '../../store/table.ts';

const Envelope = z.looseObject({
  kind: z.string(),
  id: z.string(),
  version: z.int(),
  status: z.looseObject({}),
  outbox: z.array(z.unknown()),
});

export function resourceIn({ pk, body }: Item): Resource {
  let resource: Resource;
  try {
    resource = Envelope.parse(JSON.parse(body as string)) as unknown as Resource;
  } catch {
    throw new InvalidInput(`${pk} in the backup is not a resource`);
  }
  if (!Object.hasOwn(KINDS, resource.kind))
    throw new InvalidInput(`the backup has a ${resource.kind}, which this Davit does not know: upgrade it`);
  return resource;
}

/** If the installation has one of these too, it knows better whether that has ended or been revoked. */
export function isKept({ kind }: Resource): boolean {
  return ['Token', 'User', 'Job', 'Backup', 'Restore'].includes(kind);
}

function recover({ status }: Resource<unknown, { epoch?: number }>): void {
  status.epoch = FROM_BACKUP;
}

function stop(run: Run | undefined): void {
  if (run && !isFinished(run.status))
    run.stop ??= { status: 'CANCELLED', reason: 'It was restored from a backup', actor: SYSTEM, undo: false };
}

const stopRollout = ({ status }: Fleet): void => stop(status.rollout);

/** The work that a backup shows under way went on in the old installation, so none of it may go on here. */
const SETTLE: Record<string, (resource: never, now: number) => void> = {
  Application(application: Application) {
    if (!application.deleted) recover(application);
    application.status.chains = undefined;
  },
  Repository: recover,
  Documents: recover,
  Pipeline: recover,
  Sentinel: recover,
  Observer: recover,
  GlobalService: stopRollout,
  ManagedNamespace: stopRollout,
  Chain(chain: Chain) {
    if (!chain.status.run) chain.deleted = true;
    stop(chain.status.run);
  },
  Job({ status }: Job, at) {
    Object.assign(status, { tokenHash: undefined, handle: undefined, stopAskedAt: status.stopAskedAt ?? at });
    status.end ??= { at, result: { fault: 'outcome unknown: it had not ended when the backup was taken' }, lost: true };
  },
  Follower(follower: Follower) {
    follower.status = { cursor: follower.spec.marks.at(-1) };
  },
  Preview({ status }: Preview) {
    status.allowed = undefined;
  },
  Proposal({ status }: Proposal) {
    status.restored = true;
    // The old installation may have written it since, and another proposal after that.
    status.heldSecret &&= 'unsure';
  },
  Flow({ status }: Flow) {
    for (const environment of status.environments) environment.told = undefined;
  },
  Event({ spec }: Event) {
    spec.epoch = FROM_BACKUP;
  },
  Token({ spec }: Token) {
    spec.epoch = FROM_BACKUP;
  },
};

/** A resource from a backup, with no commands, approvals, credentials or unsent notifications. */
export function settled(saved: Resource, now: number): Resource {
  const resource = { ...structuredClone(saved), requests: [], outbox: [], lease: undefined, failures: undefined };
  SETTLE[saved.kind]?.(resource as never, now);
  return resource;
}
