import type { Automation } from '../../model/automation.ts';
import type { Turn } from '../../model/kind.ts';
import type { Draft, Proposal } from '../../model/proposal.ts';
import { SYSTEM } from '../../model/resource.ts';
import type { PullRequest } from '../../model/scm.ts';
import { targetFor, titleOf, writeSecret } from './secret.ts';
import type { ProposalServices } from './services.ts';
import { originOf } from './stages.ts';

/** Changes the Secret that waits for a pull request once that is merged, under the grants and the rules of that time. */
export async function releaseSecret(
  services: ProposalServices,
  turn: Turn<Proposal>,
  pull: PullRequest,
): Promise<void> {
  const proposal = turn.resource;
  const { spec, status } = proposal;
  if (pull.state === 'open') {
    status.heldSecret = 'waiting';
    return;
  }
  const draft = await services.blobs.get<Draft>(status.draft as string);
  const secret = draft.secret as NonNullable<Draft['secret']>;
  const obstacle = [
    pull.state === 'closed' && 'the pull request was closed',
    pull.base !== draft.base && `the pull request was merged into another branch than ${draft.base}`,
    status.heldSecret === 'unsure' && 'the merge may be older than the restore. Run the automation again if need be',
  ].find(Boolean);
  if (!obstacle) {
    const { origin, automation } = await originOf({ services, proposal });
    const target = await targetFor(services, origin, automation as Automation, secret, spec.actor);
    await turn.checkpoint();
    await writeSecret(services, target, proposal, secret);
  }
  const message = obstacle ? `Did not change ${titleOf(secret)}: ${obstacle}` : `Changed ${titleOf(secret)}`;
  turn.record({ type: 'LOG', actor: SYSTEM, message });
  Object.assign(status, { heldSecret: undefined, notes: [...(status.notes ?? []), message] });
}
