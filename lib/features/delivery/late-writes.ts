import type { Application, Deployment, Holdings, Order } from '../../model/application.ts';
import { keyOf, type ObjectRef } from '../../model/manifest.ts';
import { SYSTEM } from '../../model/resource.ts';
import type { Services } from '../services.ts';
import { isFreeToHeal } from './observation.ts';

/** A worker that has lost its lease cannot put right what it wrote, so it asks as anyone else would. */
export async function reportLateWrite(
  { edits, store }: Services,
  { id }: Application,
  object: ObjectRef,
): Promise<void> {
  const application = await store.getLive<Application>({ kind: 'Application', id });
  if (!application) return;
  await edits.request(application, SYSTEM, () => ({
    command: { type: 'late-write' as const, object },
    event: { type: 'LOG', message: `${keyOf(object)} may have been written by a worker that had been replaced` },
  }));
}

export function isRepairDue(application: Application): boolean {
  const { spec, status } = application;
  const observing = status.observed && !status.observed.writable;
  return !!status.holdings.lateWrites && !!spec.desired && isFreeToHeal(application) && !observing;
}

/** A self-heal that makes the objects that were written late as the last success has them, and touches no other. */
export function repairOf(application: Application, id: string): Order | undefined {
  if (!isRepairDue(application)) return undefined;
  const { releases, lateWrites = [] } = application.status.holdings;
  const { commit, render = application.spec.desired?.render } = releases[0] ?? {};
  return { id, cause: 'heal', commit, render, repairs: lateWrites.map(keyOf) };
}

/** A repair is tried once, unless a newer deployment took its place. More may have been reported meanwhile. */
export function forgetRepaired(holdings: Holdings, { repairs, stop }: Deployment): void {
  if (!repairs || stop?.superseded) return;
  const rest = holdings.lateWrites?.slice(repairs.length);
  holdings.lateWrites = rest?.length ? rest : undefined;
}
