import { clip } from '../base/text.ts';
import type { Delivery } from '../model/driver.ts';
import { commandsOf } from '../model/own-commands.ts';
import { maskerOf } from '../model/render.ts';
import { awaitApproval, done, type Stage } from '../model/stage.ts';
import type { ApprovalOptions } from '../model/stage-options.ts';
import { approvalStage } from './approval.ts';

const MAX_ITEMS = 50;

/** No pipeline can list these two. The target puts them in front of it. */
export const policyStage: Stage<Delivery> = {
  execute: async (slice, _options, { oversight }) => (await oversight?.judgeStart(slice)) ?? done,
};

export const targetApprovalStage: Stage<Delivery> = {
  async execute(slice, _options, { oversight, cause, digest, load }) {
    const render = digest === undefined ? undefined : await load(digest);
    const commands = render && cause !== 'unlock' ? commandsOf(render, cause === 'delete').map(maskerOf(render)) : [];
    const items = commands.slice(0, MAX_ITEMS).map((command) => clip(`run ${command}`, 300));
    if (commands.length > MAX_ITEMS) items.push(`and ${commands.length - MAX_ITEMS} more`);
    const short = digest?.slice(0, 12);
    const deeds: Record<string, string> = {
      delete: 'delete the application and its objects',
      custom: `run ${render?.terraform?.stack?.custom?.name}`,
      unlock: `remove a lock, by planning the render ${short}`,
    };
    const request = {
      ...oversight?.demands.approval,
      subject: `${cause} ${digest}`,
      summary: `${deeds[cause] ?? `deploy the render ${short}`} (its target requires approval)`,
      items,
    };
    return slice.approved(request) ? done : awaitApproval;
  },
};

/** A repository's own approval stage. If it names nobody, a policy's approval of the saved plan will do. */
export const reviewStage: Stage<Delivery, ApprovalOptions> = {
  async execute(slice, options, delivery) {
    const { waiver } = delivery.oversight?.demands ?? {};
    const anyoneWillDo = options.approvers.length === 0 && options.minApproverNum <= 1;
    if (!waiver || !anyoneWillDo || !delivery.terraform.proposal(delivery.run))
      return approvalStage.execute(slice, options, delivery);
    slice.log(waiver);
    return done;
  },
};
