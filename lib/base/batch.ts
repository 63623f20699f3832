import DataLoader from 'dataloader';

/**
 * Gathers the calls of one turn of the event loop into batches. So requests that arrive together share a call to AWS,
 * and none waits for others to come. With `keyOf`, equal inputs count once, but none joins a batch that has been sent.
 */
export function batched<Input, Output>(
  send: (inputs: readonly Input[]) => Promise<(Output | Error)[]>,
  maxBatchSize: number,
  keyOf?: (input: Input) => string,
): (input: Input) => Promise<Output> {
  const loader: DataLoader<Input, Output, string> = new DataLoader(
    (inputs) => {
      loader.clearAll();
      return send(inputs);
    },
    { maxBatchSize, batchScheduleFn: (go) => setImmediate(go), ...(keyOf ? { cacheKeyFn: keyOf } : { cache: false }) },
  );
  return (input) => loader.load(input);
}
