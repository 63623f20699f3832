interface Results<Key, Value> {
  get(key: Key): Promise<Value> | undefined;
  set(key: Key, result: Promise<Value>): unknown;
  delete(key: Key): unknown;
}

/** Shares one result among the callers with a key, but forgets a failure so that the next call tries again. */
export function oncePer<Key, Value>(
  results: Results<Key, Value>,
  key: Key,
  work: () => Promise<Value>,
): Promise<Value> {
  const known = results.get(key);
  if (known) return known;
  const result = work();
  results.set(key, result);
  result.catch(() => results.get(key) === result && results.delete(key));
  return result;
}

/** `oncePer`, for work that has no key. */
export function once<Value>(work: () => Promise<Value>): () => Promise<Value> {
  const results = new Map<undefined, Promise<Value>>();
  return () => oncePer(results, undefined, work);
}
