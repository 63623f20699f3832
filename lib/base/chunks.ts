/** Gathers a stream into chunks. One is handed on as soon as it `isFull`, with no further element asked for. */
export async function* chunksOf<T>(
  source: AsyncIterable<T> | Iterable<T>,
  isFull: (length: number) => boolean,
): AsyncGenerator<T[]> {
  let chunk: T[] = [];
  for await (const element of source) {
    if (!isFull(chunk.push(element))) continue;
    yield chunk;
    chunk = [];
  }
  if (chunk.length > 0) yield chunk;
}
