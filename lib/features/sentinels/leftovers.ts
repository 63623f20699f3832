import { DAY, HOUR, SECOND } from '../../base/clock.ts';
import { isForeseen } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import { recordingBy } from '../../engine/run.ts';
import { plainContext, type RunContext, StageSlice } from '../../engine/slice.ts';
import type { Turn } from '../../model/kind.ts';
import { SYSTEM } from '../../model/resource.ts';
import type { StageRun } from '../../model/run.ts';
import { type Leftover, newSentinelRun, type Sentinel, titleOfLeftover } from '../../model/sentinel.ts';
import { type DeliveryServices, settingOf } from '../delivery/setting.ts';
import { renderOf, Trial } from '../promotion/test-job.ts';

const GIVE_UP_AFTER = 7 * DAY;

/** Deletes what checks could not when they ended, even if their sentinel is gone. Returns the times to try again. */
export async function deleteLeftovers(services: DeliveryServices, turn: Turn<Sentinel>): Promise<number[]> {
  const unrecorded = recordingBy(turn, () => {});
  const context = plainContext(unrecorded, services.clock);
  const { leftovers = {} } = turn.resource.status;
  const record = (type: string, message: string): void => turn.record({ type, actor: SYSTEM, message });
  for (const [id, leftover] of Object.entries(leftovers)) {
    const now = services.clock.now();
    const { failure } = leftover;
    if (failure && failure.retryAt > now) continue;
    const reason = await obstacleTo(services, turn.resource, context, id, leftover);
    const since = failure?.since ?? now;
    if (reason && now < since + GIVE_UP_AFTER) {
      const retryAt = now + Math.min(Math.max(now - since, 10 * SECOND), HOUR);
      leftover.failure = { reason: clip(reason, 300), since, retryAt };
      continue;
    }
    delete leftovers[id];
    if (reason) record('LEFTOVERS_ABANDONED', `${titleOfLeftover(leftover)} must be deleted by hand: ${clip(reason)}`);
    else record('LEFTOVERS_DELETED', `${titleOfLeftover(leftover)} has been deleted`);
  }
  return Object.values(leftovers).flatMap(({ failure }) => failure?.retryAt ?? []);
}

/** Tries once. Undefined if all is deleted. */
async function obstacleTo(
  services: DeliveryServices,
  sentinel: Sentinel,
  context: RunContext,
  id: string,
  leftover: Leftover,
): Promise<string | undefined> {
  const { spec, labels } = sentinel;
  const startedAt = services.clock.now();
  // No run shows this slice, and so nobody could give an approval that it asked for.
  const run = newSentinelRun(startedAt, id, { actor: SYSTEM, cause: 'Leftovers', authors: [] });
  const stage: StageRun = { name: 'TEST_CASE', options: {}, status: 'RUNNING', startedAt };
  const slice = new StageSlice(context, run, stage, {}, undefined);
  try {
    const setting = await settingOf(services, { spec: { ...spec, target: leftover.target }, labels });
    const { driver } = new Trial(services, sentinel, setting, { ...leftover, id }, renderOf([], spec.file));
    const outcome = await driver.destroy(slice, 'delete');
    if (outcome.result === 'approval') return `its next run will ask for an approval to ${stage.approval?.summary}`;
    return 'reason' in outcome ? outcome.reason : undefined;
  } catch (error) {
    if (!isForeseen(error)) throw error;
    return error.message;
  }
}
