import DataLoader from 'dataloader';

/**
 * Gathers the calls of one turn of the event loop into batches. So requests that arrive together share a call to AWS,
 * and none waits for others to come.
 */
export function batched<Input, Output>(
  send: (inputs: readonly Input[]) => Promise<(Output | Error)[]>,
  maxBatchSize = Number.POSITIVE_INFINITY,
): (input: Input) => Promise<Output> {
  const loader = new DataLoader(send, { cache: false, maxBatchSize, batchScheduleFn: (go) => setImmediate(go) });
  return (input) => loader.load(input);
}
