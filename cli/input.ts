import { createReadStream } from 'node:fs';
import { InvalidInput, unreadableFile } from '../lib/base/errors.ts';
import { MAX_INPUT_LENGTH } from '../lib/model/inputs.ts';

/** A file, or standard input for `-`. */
export async function readInput(path: string, maxBytes: number): Promise<Buffer> {
  const place = { file: path === '-' ? 'stdin' : path };
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
      size += chunk.length;
      if (size > maxBytes) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw unreadableFile(place.file, error);
  }
  if (size > maxBytes) throw new InvalidInput(`is larger than the limit of ${maxBytes} bytes`, place);
  return Buffer.concat(chunks);
}

function pairOf(text: string): [name: string, value: string] {
  const at = text.indexOf('=');
  if (at < 1) throw new InvalidInput('an input must look like NAME=VALUE, or NAME=FILE for --input-file');
  return [text.slice(0, at), text.slice(at + 1)];
}

/** From options of the forms NAME=VALUE and NAME=FILE. */
export async function namedValues(values: string[] = [], files: string[] = []): Promise<Record<string, string>> {
  const pairs = values.map(pairOf);
  for (const [name, file] of files.map(pairOf)) {
    const text = new TextDecoder().decode(await readInput(file, MAX_INPUT_LENGTH));
    pairs.push([name, text.replace(/\r?\n$/, '')]);
  }
  return Object.fromEntries(pairs);
}
