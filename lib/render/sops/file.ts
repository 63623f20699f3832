import * as z from 'zod';
import { InvalidInput } from '../../base/errors.ts';
import { toJson } from '../../base/json.ts';
import { validate } from '../../base/validate.ts';
import { childOf, isMap, type PlainMap, setKey } from '../../base/yaml/plain.ts';
import { documentsIn } from '../output.ts';
import { DECRYPT_ANNOTATION, MARK, operatorMayDecrypt } from './ciphertext.ts';

const Text = z.union([z.string(), z.number().transform(String)]);
const keys = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z
    .array(z.object({ ...shape, enc: z.string() }))
    .max(100)
    .default([]);

const KeyGroup = z.object({
  age: keys({ recipient: z.string() }),
  pgp: keys({ fp: Text, created_at: z.string() }),
  kms: keys({ arn: z.string(), context: z.record(z.string(), Text).optional() }),
});
export type KeyGroup = z.infer<typeof KeyGroup>;

/** All of a file's metadata that is ever passed on. It leaves out Vault and each other service that sops would call. */
const Metadata = KeyGroup.extend({
  key_groups: z.array(KeyGroup).max(20).default([]),
  shamir_threshold: z.coerce.number().optional(),
  lastmodified: z.string(),
  mac: z.string(),
  mac_only_encrypted: z.union([z.boolean(), z.stringbool()]).optional(),
  unencrypted_suffix: z.string().optional(),
  encrypted_suffix: z.string().optional(),
  unencrypted_regex: z.string().optional(),
  encrypted_regex: z.string().optional(),
  unencrypted_comment_regex: z.string().optional(),
  encrypted_comment_regex: z.string().optional(),
  version: Text,
});
export type Metadata = z.infer<typeof Metadata>;

/** What was encrypted in one go. */
export interface Encrypted {
  format: 'yaml' | 'json' | 'dotenv' | 'binary';
  metadata: Metadata;
  /** The rest, as YAML. Its order counts towards the MAC. */
  body: string;
}

const YAML_METADATA = /(?<=^|\n)sops:.*?(?:\n(?=[^ \n])|$)/s;
const JSON_METADATA = /,\s*"sops"\s*:\s*\{/g;

/**
 * The parts of a SOPS file, with any plain documents between them as text. Undefined for any other file. A custom resource
 * counts as plain, unless `all` is to be decrypted.
 */
export function partsOf(content: Buffer, file: string, all = false): (Encrypted | string)[] | undefined {
  if (!content.includes(MARK)) return undefined;
  const text = String(content)
    .replace(/^\uFEFF/, '')
    .replace(/\r\n?/g, '\n');
  if (/^sops_mac=/m.test(text)) return [dotenvPart(text, file)];
  if (/^\[sops\]$/m.test(text)) throw new InvalidInput('SOPS files in the INI format are not supported', { file });
  if (YAML_METADATA.test(text)) return yamlParts(text, file, all);
  return /^\s*\{/.test(text) ? jsonParts(text, file, all) : undefined;
}

/** What sops is given. Ours is the first key of all, and sops refuses a second, so it can read no other metadata. */
export function joined({ format, body }: Encrypted, metadata: object): string {
  const first = `"sops": ${toJson(metadata)}`;
  return format === 'yaml' ? `${first}\n${body}` : `{${first},${body.slice(body.indexOf('{') + 1)}`;
}

function metadataIn(value: unknown, file: string): Metadata {
  return validate(Metadata, { value, placeOf: () => ({ file }) }, { at: ['sops'] });
}

function isForOperator(apiVersion: unknown, text: string): boolean {
  return operatorMayDecrypt(apiVersion) && !text.includes(DECRYPT_ANNOTATION);
}

/** Each document of one file repeats its metadata. Files may have been joined since. */
function yamlParts(text: string, file: string, all: boolean): (Encrypted | string)[] | undefined {
  const documents = text.split(/(?<=^|\n)---(?: +#[^\n]*| *)\n/).map((document) => {
    const [block = ''] = YAML_METADATA.exec(document) ?? [];
    // It may be a chart's template, which is not YAML yet.
    const [, apiVersion] = /^apiVersion: *["']?([^\s"']+)/m.exec(document) ?? [];
    const ours = block.includes(MARK) && (all || !isForOperator(apiVersion, document));
    return { document, block, ours, mac: /^ +mac: .*/m.exec(block)?.[0] ?? block };
  });
  // Documents that were encrypted together can only be decrypted together.
  const macs = new Set(documents.flatMap(({ ours, mac }) => (ours ? mac : [])));
  if (macs.size === 0) return undefined;
  const parts: (Encrypted | string)[] = [];
  for (const { document, block, mac } of documents) {
    const last = parts.at(-1);
    if (!macs.has(mac)) {
      if (document.trim()) parts.push(document);
      continue;
    }
    const metadata = metadataIn(documentsIn(block, file)[0], file);
    const body = document.replace(YAML_METADATA, '');
    if (typeof last === 'object' && last.metadata.mac === metadata.mac) last.body += `---\n${body}`;
    else parts.push({ format: 'yaml', metadata, body });
  }
  return parts;
}

/** sops writes its metadata last. Any file that it has no format for becomes JSON with one field. */
function jsonParts(text: string, file: string, all: boolean): Encrypted[] | undefined {
  const start = [...text.matchAll(JSON_METADATA)].at(-1)?.index;
  if (start === undefined) return undefined;
  const [value] = documentsIn(text, file);
  if (!childOf(value, 'sops') || (!all && isForOperator(childOf(value, 'apiVersion'), text))) return undefined;
  const binary = !/\.(json|ya?ml)$/i.test(file) && Object.keys(value as object).join() === 'data,sops';
  return [{ format: binary ? 'binary' : 'json', metadata: metadataIn(value, file), body: `${text.slice(0, start)}}` }];
}

/** Its metadata is flattened into names such as `sops_age__list_0__map_enc`. */
function dotenvPart(text: string, file: string): Encrypted {
  const pairs = Array.from(text.matchAll(/^([^#=\n][^=\n]*)=(.*)$/gm), ([, name = '', value = '']) => ({
    name,
    value: value.replaceAll('\\n', '\n'),
  }));
  const sops: PlainMap = {};
  const fields: string[] = [];
  for (const { name, value } of pairs) {
    if (!name.startsWith('sops_')) fields.push(`${toJson(name)}: ${toJson(value)}`);
    else setDeep(sops, name.slice('sops_'.length).split(/__(?:map_|(?=list_))/, 8), value);
  }
  return { format: 'dotenv', metadata: metadataIn({ sops: withLists(sops) }, file), body: `{${fields.join(', ')}}` };
}

function setDeep(map: PlainMap, [key = '', ...rest]: string[], value: string): void {
  if (!isMap(childOf(map, key))) setKey(map, key, rest.length > 0 ? {} : value);
  if (rest.length > 0) setDeep(map[key] as PlainMap, rest, value);
}

function withLists(value: unknown): unknown {
  if (!isMap(value)) return value;
  const entries = Object.entries(value).map(([key, child]) => [key, withLists(child)] as const);
  return 'list_0' in value ? entries.map(([, child]) => child) : Object.fromEntries(entries);
}
