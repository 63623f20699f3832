import { unicodeEscape } from '../lib/base/text.ts';

/** Control codes but tab and line feed, and the marks that reorder text on a line. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Text from a repository or a cluster must not steer the terminal. The escapes are those of JSON and quoted YAML. */
export function inert(text: string): string {
  return text.replace(UNSAFE, unicodeEscape);
}

/** Writes a command's result. */
export function print(text: string): void {
  process.stdout.write(`${inert(text)}\n`);
}

/** Writes what is not the result: progress, advice and errors. */
export function tell(text: string): void {
  process.stderr.write(`${inert(text)}\n`);
}

export function oneLine(text: string): string {
  return text.trim().replace(/\s*[\n\t]\s*/g, ' ');
}

/** Reports an error, and makes the command fail once it has done the rest. */
export function complain(problem: string): void {
  tell(`error: ${oneLine(problem)}`);
  process.exitCode ||= 1;
}
