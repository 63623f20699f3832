import { InvalidInput, type Place } from '../errors.ts';
import { type JsonObject, parseJsonStream } from './json-stream.ts';
import { MAX_FILE_BYTES } from './limits.ts';
import { type LineFinder, lineAt, lineFinder } from './lines.ts';
import { parseYaml } from './parse.ts';

export { MAX_DEPTH, MAX_FILE_BYTES } from './limits.ts';
export { writeYaml } from './write.ts';

export interface YamlDocument {
  /** A plain tree with no shared references. An integer beyond 2^53 is a bigint. */
  value: unknown;
  /** The line of the deepest key of the path that exists. The first call parses the file again. */
  placeOf(path: PropertyKey[]): Place;
}

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** Files that were joined together keep a byte order mark at the start of each document. */
const BYTE_ORDER_MARK = /\uFEFF(?<=^\uFEFF|(?:^\uFEFF?|\n)---.*\r?\n\uFEFF)/g;

/** Lines that a YAML parser could take for part of a key or a string. */
const STRAY_LINE = /(?:^|\n)(?:(<{7}|>{7})(?!\S)|---[^\s#])/;

/**
 * Reads YAML or JSON as kubectl does, without the empty documents. Throws `InvalidInput`, which never quotes the content:
 * it may be a Secret.
 */
export function readYaml(content: Buffer | string, file: string): YamlDocument[] {
  if (Buffer.byteLength(content) > MAX_FILE_BYTES) {
    throw new InvalidInput(`the file is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB`, { file });
  }
  const text = textOf(content, file).replace(BYTE_ORDER_MARK, '');
  const objects = parseJsonStream(text, file);
  return objects ? jsonDocuments(text, file, objects) : yamlDocuments(text, file);
}

function textOf(content: Buffer | string, file: string): string {
  try {
    return typeof content === 'string' ? content : utf8.decode(content);
  } catch {
    throw new InvalidInput('the file is not UTF-8 text', { file });
  }
}

function jsonDocuments(text: string, file: string, objects: JsonObject[]): YamlDocument[] {
  let lineOf: LineFinder | undefined;
  // Each separator moves what follows down by two lines.
  const asYaml = () =>
    objects.map(({ start }, index) => text.slice(index && start, objects[index + 1]?.start)).join('\n---\n');
  return objects.map(({ value }, index) => ({
    value,
    placeOf(path) {
      try {
        lineOf ??= lineFinder(asYaml());
      } catch {
        // JSON may break a line before a colon, and YAML may not.
        return { file };
      }
      return { file, line: lineOf(index, path) - 2 * index };
    },
  }));
}

function yamlDocuments(written: string, file: string): YamlDocument[] {
  // kubectl needs no space between a separator and its comment.
  const text = written.replace(/(^|\n)---#/g, '$1--- #');
  const stray = STRAY_LINE.exec(text);
  if (stray) {
    const problem = stray[1] ? 'the file has an unresolved merge conflict' : 'a document separator must be exactly ---';
    throw new InvalidInput(problem, { file, line: lineAt(text, stray.index + 1) });
  }
  let lineOf: LineFinder | undefined;
  return parseYaml(text, file)
    .map((value, index) => ({
      value,
      placeOf(path: PropertyKey[]) {
        lineOf ??= lineFinder(text);
        return { file, line: lineOf(index, path) };
      },
    }))
    .filter(({ value }) => value !== null);
}
