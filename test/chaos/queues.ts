import { FUNCTIONS, MAX_RECEIVES } from '../../infra/topology.ts';
import { SECOND } from '../../lib/base/clock.ts';
import { QUEUES } from '../../lib/model/hint.ts';
import type { Functions } from './functions.ts';
import type { Timeline } from './timeline.ts';

/** SQS and its event source mappings, on the timeline. A message that is not dealt with comes again, as on AWS. */
export function simulatedQueues(timeline: Timeline, functions: Functions) {
  function deliver(queue: string, body: string, receives = 1) {
    const [name, { timeoutSeconds }] = Object.entries(FUNCTIONS).find(([, { source }]) => source.queue === queue);
    void functions.invoke(name, { Records: [{ messageId: '1', body }] }).answer.then((answer) => {
      if (answer?.batchItemFailures.length !== 0 && receives < MAX_RECEIVES)
        timeline.after(timeoutSeconds * SECOND, () => deliver(queue, body, receives + 1));
    });
  }

  /** Equal messages that are due together race each other. */
  const waiting = new Map<string, string[]>();
  async function send({ input: { QueueUrl, Entries } }) {
    for (const { MessageBody, DelaySeconds } of Entries) {
      const key = `${timeline.now() + DelaySeconds * SECOND} ${MessageBody}`;
      waiting.set(key, [...(waiting.get(key) ?? []), MessageBody]);
      timeline.after(DelaySeconds * SECOND, () => {
        for (const body of waiting.get(key) ?? []) deliver(QueueUrl, body);
        waiting.delete(key);
      });
    }
    return {};
  }

  return { sqs: { send }, queueUrls: Object.fromEntries(QUEUES.map((queue) => [queue, queue])) };
}
