import { RANDOM, SALT } from './templates.ts';

export type Value = string | number;

/** A field's value, and what it is when chance is taken out. */
export interface Generated {
  value: Value;
  pattern: string;
}

/** What a field was. It has a pattern if Davit's own render generated it. */
export interface Before {
  value: Value;
  pattern: string | undefined;
  /** It was read from the cluster. */
  live: boolean;
}

const base64 = (text: string): string => Buffer.from(text, 'latin1').toString('base64');

/** The value that a field keeps, or undefined if it is to have its new one. */
export function keptValueOf({ value, pattern }: Generated, before: Before, secret: boolean): Value | undefined {
  if ([before.pattern, RANDOM, base64(RANDOM)].includes(pattern)) return before.value;
  const fresh = randomPartsOf(String(value), pattern);
  // A checksum or a salted hash follows its inputs, where those are known to have changed.
  if (!fresh)
    return (before.pattern === undefined ? secret || before.live : secret && !pattern.includes(SALT))
      ? before.value
      : undefined;

  const old = String(before.value);
  const exact = randomPartsOf(old, before.pattern ?? pattern);
  const fixed = pattern.split(RANDOM);
  const parts = exact?.length === fresh.length ? exact : partsByLine(old, fixed, fresh);
  if (parts) return fixed.map((text, index) => text + (parts[index] ?? '')).join('');
  // A password is better stale than lost.
  return secret ? before.value : undefined;
}

/** What a text has where a pattern has its stand-ins; undefined if it does not fit. */
function randomPartsOf(text: string, pattern: string): string[] | undefined {
  const [first = '', ...rest] = pattern.split(RANDOM);
  if (rest.length === 0 || !text.startsWith(first)) return undefined;
  const parts: string[] = [];
  let at = first.length;
  for (const [index, fixed] of rest.entries()) {
    const end = index === rest.length - 1 ? text.length - fixed.length : text.indexOf(fixed, at);
    if (end < at || !text.startsWith(fixed, end)) return undefined;
    parts.push(text.slice(at, end));
    at = end + fixed.length;
  }
  return parts;
}

/** In a text of another shape, each part is found by how its line begins. A line that is new in a file has a new part. */
function partsByLine(old: string, fixed: string[], fresh: string[]): string[] | undefined {
  const lines = old.split('\n');
  const parts = fresh.map((part, index) => {
    const [ahead = '', behind = ''] = fixed.slice(index);
    const start = ahead.slice(ahead.lastIndexOf('\n') + 1);
    if (!start.trim() || (index > 0 && !ahead.includes('\n'))) return undefined;
    const found = lines.findIndex((line) => line.startsWith(start));
    if (found < 0) return lines.length > 1 ? part : undefined;
    const rest = (lines.splice(found, 1, '')[0] as string).slice(start.length);
    return behind ? rest.split(behind.charAt(0), 1)[0] : rest;
  });
  return parts.every((part) => part !== undefined) ? parts : undefined;
}

/** A shorter value could be in another field by accident. */
const SHORTEST_SHARED = 8;

/** Each text that was made up for a field, with the one that it keeps instead. */
export function replacementsIn({ value, pattern }: Generated, kept: Value): [string, string][] {
  const [fresh, old] = [randomPartsOf(String(value), pattern), randomPartsOf(String(kept), pattern)];
  const pairs = fresh && old ? fresh.map((part, index) => [part, old[index]]) : [[String(value), String(kept)]];
  return pairs.flatMap(([from = '', to = '']): [string, string][] =>
    from.length < SHORTEST_SHARED
      ? []
      : [
          [from, to],
          [base64(from), base64(to)],
        ],
  );
}
