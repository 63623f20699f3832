import { LRUCache } from 'lru-cache';
import picomatch from 'picomatch';
import * as z from 'zod';

/** Matching takes time that grows with the power of this number. */
const MAX_STARS = 6;

/** A glob from the repository's root, with `*`, `?`, `**` and `[]`. A leading `!` excludes. */
export const PathPattern = z
  .string()
  .min(1)
  .max(1000)
  .refine((pattern) => (pattern.match(/\*+/g) ?? []).length <= MAX_STARS, `must have at most ${MAX_STARS} wildcards`);

type Matcher = (path: string) => boolean;

const matchers = new LRUCache<string, Matcher>({ max: 1000 });

/** An escape or a `[]`, which stays; or else a character that picomatch would read as part of a regular expression. */
const SPECIAL = /(\\.|\[[^\]]*\])|[(){}|+$^@!"]/g;

function tidy(pattern: string): string {
  return pattern.replace(/^!/, '').replace(/^(\.?\/)+|^\.$|\/+$/g, '') || '**';
}

function globOf(pattern: string): string {
  return tidy(pattern).replace(SPECIAL, (character, kept) => kept ?? `\\${character}`);
}

/** All of it, or else the folder in which it first has a wildcard or an escape. */
function baseOf(pattern: string): string {
  const wildcard = pattern.search(/[*?[\\]/);
  return wildcard < 0 ? pattern : folderOf(pattern.slice(0, wildcard));
}

function anyOf(patterns: string[]): Matcher {
  // A folder covers what is in it.
  const globs = patterns.map(globOf).flatMap((glob) => [glob, `${glob}/**`]);
  return picomatch(globs, { dot: true, nobrace: true, noextglob: true, nonegate: true });
}

export function pathMatcher(patterns: string[]): Matcher {
  const key = patterns.join('\n');
  let matcher = matchers.get(key);
  if (!matcher) {
    const included = anyOf(patterns.filter((pattern) => !pattern.startsWith('!')));
    const excluded = anyOf(patterns.filter((pattern) => pattern.startsWith('!')));
    matcher = (path) => included(path) && !excluded(path);
    matchers.set(key, matcher);
  }
  return matcher;
}

/** The files or folders under which all matches lie. */
export function basesOf(patterns: string[]): string[] {
  return patterns.filter((pattern) => !pattern.startsWith('!')).map((pattern) => baseOf(tidy(pattern)));
}

/** A path and each folder above it, up to the root, which is ''. */
export function ancestryOf(path: string): string[] {
  const parts = path ? path.split('/') : [];
  return ['', ...parts.map((_, index) => parts.slice(0, index + 1).join('/'))];
}

export function folderOf(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf('/'), 0));
}
