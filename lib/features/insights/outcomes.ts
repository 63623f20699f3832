import { chunksOf } from '../../base/chunks.ts';
import { SECOND } from '../../base/clock.ts';
import type { Application } from '../../model/application.ts';
import { type Outcome, outcomeListing, outcomeOf } from '../../model/outcome.ts';
import { deploymentsOf } from '../delivery/deployments.ts';
import type { Services } from '../services.ts';

/** One answer has this long to read, and keeps at most so many outcomes in memory. */
const MAX_READING_MS = 20 * SECOND;
const MAX_OUTCOMES = 500_000;
const CHUNK = 1000;

/** Oldest first. `since` is later than was asked for if there were too many to read. */
export interface Outcomes {
  outcomes: Outcome[];
  since: number;
}

/** Those of all applications that are wanted, from the index alone. `isWanted` is asked once about each. */
export async function outcomesOfAll(
  { timelines }: Services,
  [since, until]: [number, number],
  isWanted: (application: string) => Promise<boolean>,
): Promise<Outcomes> {
  const deadline = performance.now() + MAX_READING_MS;
  const verdicts = new Map<string, boolean>();
  const outcomes: Outcome[] = [];
  const listed = timelines.between(['Deployments'], [since, until], { descending: true, pageSize: CHUNK });
  for await (const chunk of chunksOf(listed, (length) => length === CHUNK)) {
    const unknown = new Set(chunk.map(({ owner }) => owner.id).filter((id) => !verdicts.has(id)));
    await Promise.all([...unknown].map(async (id) => verdicts.set(id, await isWanted(id))));
    for (const { owner, at, facts } of chunk) {
      if (outcomes.length === MAX_OUTCOMES || performance.now() > deadline)
        return { outcomes: outcomes.filter((each) => each.at > at).reverse(), since: at + 1 };
      if (verdicts.get(owner.id)) outcomes.push(outcomeOf(owner.id, at, facts));
    }
  }
  return { outcomes: outcomes.reverse(), since };
}

/** Those of a few applications, from their own records, whatever others have deployed. */
export async function outcomesOfEach(
  services: Services,
  since: number,
  applications: Application[],
): Promise<Outcomes> {
  const deadline = performance.now() + MAX_READING_MS;
  const outcomes: Outcome[] = [];
  let reached = since;
  async function read(application: Application): Promise<void> {
    for await (const deployment of deploymentsOf(services, application)) {
      const { at, facts } = outcomeListing(deployment) ?? {};
      if (at === undefined || !facts) continue;
      if (performance.now() > deadline) reached = Math.max(reached, at + 1);
      if (at < reached) return;
      outcomes.push(outcomeOf(application.id, at, facts));
    }
  }
  await Promise.all(applications.map(read));
  return { outcomes: outcomes.filter(({ at }) => at >= reached).sort((a, b) => a.at - b.at), since: reached };
}
