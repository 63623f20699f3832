import { fingerprint } from '../../base/digest.ts';
import { isForeseen } from '../../base/errors.ts';
import type { Git } from '../../git/index.ts';
import type { Repository } from '../../model/repository.ts';
import type { Services } from '../services.ts';
import type { Findings } from './pass.ts';
import { isApart, type RosterEntry } from './roster.ts';

/*
 * Where a pass depends on nothing but the commit, a poll only has to ask the remote for its head. That takes no lease,
 * no copy of the repository, no roster and no target, so it costs the same for any number of applications.
 */

/** Changes when anyone else writes to the repository or wakes it, as a Target does, and with each webhook. */
export function idleStampOf({ generation, deliveredAt }: Repository): string {
  return fingerprint([generation, deliveredAt], 8);
}

/** Of those that are gone, a preview environment has yet to be erased by a pass. */
function dependsOnCommitAlone(entry: RosterEntry): boolean {
  return entry.gone ? !isApart(entry) : !entry.document && !entry.pins?.length && !entry.waiting;
}

/** Whether a pass has found nothing to do, and the next would too, given the same commit and settings. */
export function isSettled({ roster, updates, retry, deferred, shelved }: Findings): boolean {
  const selfContained = shelved.roster.every(dependsOnCommitAlone);
  return selfContained && !shelved.library && !roster && !deferred && updates.length + retry.length === 0;
}

/** Whether the repository needs no pass. If the remote cannot be asked it does, and the pass reports why. */
export async function isIdle({ installation }: Services, git: Git, repository: Repository): Promise<boolean> {
  const { spec, status } = repository;
  // Only a pass clears a problem.
  if (status.problem) return false;
  if (status.idle !== idleStampOf(repository) || (status.epoch ?? 0) !== (await installation.epoch())) return false;
  const branch = `refs/heads/${spec.branch}`;
  try {
    return (await git.refs(spec, branch)).get(branch) === status.cursor?.commit;
  } catch (error) {
    if (isForeseen(error)) return false;
    throw error;
  }
}
