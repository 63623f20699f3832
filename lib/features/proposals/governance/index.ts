import { InvalidInput } from '../../../base/errors.ts';
import type { Governance } from '../../../model/automation.ts';
import type { Turn } from '../../../model/kind.ts';
import type { Draft, Governed, Proposal } from '../../../model/proposal.ts';
import { SYSTEM } from '../../../model/resource.ts';
import type { PullRequest } from '../../../model/scm.ts';
import { hostThrough } from '../destination.ts';
import type { ProposalServices } from '../services.ts';
import type { Case } from './authority.ts';
import { serviceNowAuthority } from './service-now.ts';
import { webhookAuthority } from './webhook.ts';

const STATUS_NAME = 'davit/governance';

/**
 * Takes a pull request one look further with its PrGovernance. Each step is saved before the next. A case is about one
 * commit, so a push closes it and opens another, which has no verdict yet.
 */
export async function govern(
  services: ProposalServices,
  turn: Turn<Proposal>,
  governed: Governed,
  pull: PullRequest,
): Promise<void> {
  const { store, blobs, references } = services;
  const { id, status } = turn.resource;
  const ended = pull.state !== 'open';
  if (!ended && governed.phase === 'confirmed' && governed.head === pull.head) return;
  const governance = await store.getLive<Governance>({ kind: 'PrGovernance', id: governed.by });
  if (ended && (!governance || (governed.phase === 'new' && !governed.commit))) {
    governed.phase = 'closed';
    return;
  }
  if (!governance) throw new InvalidInput('its PrGovernance has been removed');

  const { spec } = governance;
  const authority =
    'webhook' in spec
      ? webhookAuthority(
          spec.webhook.url,
          spec.webhook.secret && (await references.secrets.read(spec.webhook.secret)),
          services.clock,
        )
      : serviceNowAuthority(spec.serviceNow, await references.secrets.read(spec.serviceNow.password));
  const { body, labels } = await blobs.get<Draft>(status.draft as string);
  const { title, url, branch, state, number, head } = pull;
  governed.commit ??= governed.head ?? head;
  const subject = (): Case => ({
    ...{ title, url, branch, state, body, labels },
    id: governed.superseded ? `${id}-${governed.superseded}` : id,
    head: governed.commit as string,
  });
  const reach = (phase: Governed['phase'], fields: Partial<Governed>): Promise<void> => {
    Object.assign(governed, { phase, ...fields });
    turn.record({ type: `GOVERNANCE_${phase.toUpperCase()}`, actor: SYSTEM, message: `${spec.alias}: ${url}` });
    return turn.checkpoint();
  };

  await turn.checkpoint();
  if (governed.phase === 'new') await reach('opened', { state: await authority.open(subject()) });
  if (head && head !== governed.commit && state !== 'closed') {
    await authority.close({ ...subject(), state: 'closed' }, governed.state);
    await reach('new', { commit: head, superseded: (governed.superseded ?? 0) + 1, state: undefined });
    await reach('opened', { state: await authority.open(subject()) });
  }
  if (ended) {
    await authority.close(subject(), governed.state);
    return reach('closed', {});
  }
  const { approved, summary, state: kept = governed.state } = await authority.confirm(subject(), governed.state);
  if (!approved && governed.summary === summary && governed.head === head) return;

  const host = await hostThrough(services, spec.connection, status.url as string);
  await host.setStatus(head, {
    name: STATUS_NAME,
    state: approved ? 'success' : 'pending',
    description: summary,
    pullRequest: pull,
  });
  await host.putComment(number, 'governance', {
    blocks: [{ type: 'text', text: [{ strong: `${spec.alias}:` }, summary] }],
  });
  Object.assign(governed, { phase: 'opened', summary, head });
  if (!approved) return;
  // The status says the same, so a connection that may not approve its own pull request holds nothing up.
  await host.approve(number, head).catch((error) => {
    if (!(error instanceof InvalidInput)) throw error;
    status.notes = [...new Set([...(status.notes ?? []), `The host took no approval: ${error.message}`])];
  });
  await reach('confirmed', { state: kept });
}
