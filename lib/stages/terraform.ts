import { clip } from '../base/text.ts';
import { onlyLooks } from '../model/application.ts';
import type { Delivery, TerraformGoal } from '../model/driver.ts';
import { hasJob } from '../model/job.ts';
import { maskerOf } from '../model/render.ts';
import { commandLineOf, type Tuning } from '../model/stack.ts';
import { awaitApproval, failed, type Stage } from '../model/stage.ts';
import type { ApprovalOptions, PlanOptions } from '../model/stage-options.ts';
import { approversOf } from './approval.ts';

/** A stack's cron run may have its own. */
type Tuned = { tuning?: Tuning | undefined };

async function goalOf(
  { load, run, oversight }: Delivery,
  render: string,
  purpose: TerraformGoal['purpose'],
  tuning?: Tuning,
): Promise<TerraformGoal> {
  const { terraform, pipelines } = await load(render);
  // Whoever must approve the pipeline must approve what it did not foresee, too.
  const last = pipelines.pipeline.findLast(({ name }) => name === 'WAIT_APPROVAL')?.options as
    | ApprovalOptions
    | undefined;
  const approvers = last ? approversOf(last) : {};
  const workspace = terraform?.workspace as string;
  return { run, render, purpose, approvers, tuning, workspace, ...(purpose !== 'rollback' && { oversight }) };
}

export const planStage: Stage<Delivery, PlanOptions & Tuned> = {
  busy: hasJob,
  async execute(slice, { tuning, ...options }, delivery) {
    const goal = await goalOf(delivery, delivery.digest as string, 'deploy', tuning);
    return delivery.terraform.plan(slice, goal, { ...options, readOnly: onlyLooks(delivery) });
  },
};

export const applyStage: Stage<Delivery, Tuned> = {
  busy: hasJob,
  undo: { name: 'TERRAFORM_ROLLBACK', options: {} },
  delivers: true,
  execute: async (slice, { tuning }, delivery) =>
    delivery.terraform.apply(slice, await goalOf(delivery, delivery.digest as string, 'deploy', tuning)),
};

export const terraformRollbackStage: Stage<Delivery> = {
  busy: hasJob,
  alwaysFinishes: true,
  delivers: true,
  async execute(slice, _options, delivery) {
    if (!delivery.release) return failed('there is no earlier success to go back to, and nothing has been destroyed');
    return delivery.terraform.apply(slice, await goalOf(delivery, delivery.release.render, 'rollback'));
  },
};

export const terraformDestroyStage: Stage<Delivery> = {
  busy: hasJob,
  execute: async (slice, _options, delivery) =>
    delivery.terraform.apply(slice, await goalOf(delivery, delivery.digest as string, 'destroy')),
};

export const unlockStage: Stage<Delivery> = {
  busy: hasJob,
  execute: async (slice, _options, delivery) =>
    delivery.terraform.unlock(slice, await goalOf(delivery, delivery.digest as string, 'deploy')),
};

/** What is approved is the run's render, which has its commands, its inputs and the stack's files. */
export const customRunStage: Stage<Delivery> = {
  busy: hasJob,
  async execute(slice, _options, delivery) {
    const digest = delivery.digest as string;
    const render = await delivery.load(digest);
    const { name, programs = [], inputs = [], approval } = render.terraform?.stack?.custom ?? {};
    const lines = [
      ...programs.map((program) => `run ${commandLineOf(program)}`),
      ...inputs.map((input) => `with ${input}`),
    ];
    const items = lines.map((line) => clip(maskerOf(render)(line), 300));
    if (approval && !slice.approved({ subject: digest, summary: `run ${name}`, items })) return awaitApproval;
    return delivery.terraform.custom(slice, await goalOf(delivery, digest, 'deploy'));
  },
};
