import { type Matcher, RE2JS } from 're2js';
import { InvalidInput, messageOf } from './errors.ts';

/** A user's regular expression, in Go's syntax. It matches in linear time. */
export function compileRegex(source: string): RE2JS {
  try {
    return RE2JS.compile(source);
  } catch (error) {
    throw new InvalidInput(`${source} is not a regular expression: ${messageOf(error)}`);
  }
}

export function isRegex(source: string): boolean {
  try {
    return !!RE2JS.compile(source);
  } catch {
    return false;
  }
}

/** Undefined if nothing matches. */
export function replaceMatches(text: string, regex: RE2JS, replace: (match: Matcher) => string): string | undefined {
  const match = regex.matcher(text);
  const parts: string[] = [];
  let done = 0;
  while (match.find()) {
    // Go passes over an empty match that touches the one before.
    if (parts.length > 0 && match.end() === done) continue;
    parts.push(text.slice(done, match.start()), replace(match));
    done = match.end();
  }
  return parts.length > 0 ? parts.join('') + text.slice(done) : undefined;
}

/** Fills in `$1`, `${name}` and `$$`. Where Go would put nothing for a group that the regex lacks, this refuses. */
export function withGroups(replacement: string, match: Matcher): string {
  const regex = match.pattern();
  return replacement.replace(/\$(?:\$|\{(\w+)\}|(\w+))/g, (written, braced, bare) => {
    const name: string | undefined = braced ?? bare;
    if (name === undefined) return '$';
    const index = /^\d+$/.test(name)
      ? Number(name)
      : Object.entries(regex.namedGroups()).find(([key]) => key === name)?.[1];
    if (index !== undefined && index <= regex.groupCount()) return match.group(index) ?? '';
    throw new InvalidInput(
      `the replacement has ${written}, and the regex has no such group: write $$ for a dollar sign`,
    );
  });
}
