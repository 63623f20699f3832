import { randomUUID } from 'node:crypto';

// Spelled out, because V8 skips through text faster for sixteen classes than for one class with a count.
const LONG_NUMBER = new RegExp(`${'\\d'.repeat(16)}(?<=(?:^|[\\s:,[])-?\\d{16})`);

/** `JSON.stringify`, with a bigint written as its digits. */
export function toJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, undefined, indent);
  } catch {
    const mark = randomUUID();
    const marked = JSON.stringify(value, (_key, item) => (typeof item === 'bigint' ? `${mark}${item}` : item), indent);
    return marked.replace(new RegExp(`"${mark}(-?\\d+)"`, 'g'), '$1');
  }
}

/** `JSON.parse`, with an integer beyond 2^53 read as a bigint. Its `SyntaxError` never quotes the text. */
export function fromJson(text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    const where = / at position \d+/.exec((error as Error).message)?.[0] ?? '';
    throw new SyntaxError(`not valid JSON${where}`);
  }
  return LONG_NUMBER.test(text) ? withExactIntegers(text, value) : value;
}

/** Undefined if the text is not JSON. */
export function parseIfJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The index after the JSON string that opens at `start`, or the text's length if it never closes. */
export function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote !== -1; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text[quote - backslashes - 1] === '\\') backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return text.length;
}

/** Node 20 does not show a reviver the source of a number, so long integers pass through as marked strings. */
function withExactIntegers(text: string, rounded: unknown): unknown {
  const mark = randomUUID();
  const token = /"|-?\d[\d.eE+-]*/g;
  let marked = '';
  let copied = 0;
  for (let match = token.exec(text); match; match = token.exec(text)) {
    const [found] = match;
    if (found === '"') {
      token.lastIndex = endOfString(text, match.index);
    } else if (/^-?\d{16,308}$/.test(found) && !Number.isSafeInteger(Number(found))) {
      marked += `${text.slice(copied, match.index)}"${mark}${found}"`;
      copied = token.lastIndex;
    }
  }
  if (!marked) return rounded;
  return JSON.parse(marked + text.slice(copied), (_key, item) =>
    typeof item === 'string' && item.startsWith(mark) ? BigInt(item.slice(mark.length)) : item,
  );
}
