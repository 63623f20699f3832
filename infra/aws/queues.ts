import { Duration } from 'aws-cdk-lib';
import * as sqs from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import type { Queue } from '../../lib/model/hint.ts';
import { type FunctionSpec, MAX_RECEIVES } from '../topology.ts';
import { SPECS } from './specs.ts';

/** AWS advises six times the function's timeout. Less is enough, as `tick` re-drives what a dead worker held. */
const VISIBILITY_MARGIN_SECONDS = 60;

const PRIVATE = { encryption: sqs.QueueEncryption.SQS_MANAGED, enforceSSL: true };

/** They share a dead-letter queue, since an alarm is billed for each. A redrive returns a message to where it came from. */
export function createQueues(scope: Construct): { queues: Record<Queue, sqs.Queue>; dead: sqs.Queue } {
  const parent = new Construct(scope, 'Queues');
  const dead = new sqs.Queue(parent, 'dead', { ...PRIVATE, retentionPeriod: Duration.days(14) });
  const queues = SPECS.flatMap(([, { source, timeoutSeconds }]) => {
    if (!('queue' in source)) return [];
    const queue = new sqs.Queue(parent, source.queue, {
      ...PRIVATE,
      visibilityTimeout: Duration.seconds(timeoutSeconds + VISIBILITY_MARGIN_SECONDS),
      deadLetterQueue: { queue: dead, maxReceiveCount: MAX_RECEIVES },
    });
    return [[source.queue, queue]];
  });
  return { queues: Object.fromEntries(queues), dead };
}

/** Whether a message that the function sends can lead, by any number of queues, back to the function. */
export function isInCycle({ source, grants }: FunctionSpec): boolean {
  const reached = new Set(grants.send);
  for (const queue of reached) {
    const readers = SPECS.filter(([, spec]) => 'queue' in spec.source && spec.source.queue === queue);
    for (const next of readers.flatMap(([, spec]) => spec.grants.send)) reached.add(next);
  }
  return 'queue' in source && reached.has(source.queue);
}
