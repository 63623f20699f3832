import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import * as z from 'zod';
import { InvalidInput, unreadableFile } from '../base/errors.ts';
import { type Source, validate } from '../base/validate.ts';
import { readYaml, type YamlDocument } from '../base/yaml/index.ts';
import { childOf, isMap } from '../base/yaml/plain.ts';
import { GroupSpec, ProjectSpec } from '../model/access.ts';
import { Labels, Name } from '../model/names.ts';
import { RouterSpec, SinkDocumentSpec } from '../model/notify.ts';
import { RepositorySpec } from '../model/repository.ts';
import { ScmConnectionSpec } from '../model/scm.ts';
import { SIGN_IN, SignInSpec } from '../model/sign-in.ts';
import { TargetSpec } from '../model/target.ts';
import { DECLARED_KINDS, type Declaration, type DocumentReader, sinkDeclaration } from './declaration.ts';
import { type Filed, filed } from './filed.ts';
import { mapSecretRefs } from './plural/anchors.ts';
import { keyOf } from './plural/documents.ts';
import { PLURAL_READERS, PLURAL_VERSION } from './plural/index.ts';
import { isReadTogether, kindOf } from './plural/known.ts';
import { FILE_KINDS } from './plural/states.ts';

export type { Declaration };

export const API_VERSION = 'davit.dev/v1';

export const OwnDocument = z.strictObject({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.strictObject({ name: Name, labels: Labels.default({}) }),
  spec: z.unknown(),
});

function readOwn<Spec>(schema: z.ZodType<Spec>, source: Source): { name: string; labels: Labels; spec: Spec } {
  return { ...validate(OwnDocument, source).metadata, spec: validate(schema, source, { at: ['spec'] }) };
}

/** Every document that Davit reads, by its apiVersion and its kind. */
const READERS: Record<string, Record<string, DocumentReader>> = {
  [API_VERSION]: {
    Target: (source) => ({ kind: 'Target', ...readOwn(TargetSpec, source) }),
    Project: (source) => ({ kind: 'Project', ...readOwn(ProjectSpec.default({}), source) }),
    Group: (source) => ({ kind: 'Group', ...readOwn(GroupSpec.default({}), source) }),
    Repository: (source) => ({ kind: 'Repository', ...readOwn(RepositorySpec, source) }),
    ScmConnection: (source) => ({ kind: 'ScmConnection', ...readOwn(ScmConnectionSpec, source) }),
    NotificationRouter: (source) => ({ kind: 'NotificationRouter', ...readOwn(RouterSpec, source) }),
    SignIn(source) {
      const read = readOwn(SignInSpec, source);
      const problem = `metadata.name must be ${SIGN_IN.id}, since an installation has one SignIn`;
      if (read.name !== SIGN_IN.id) throw new InvalidInput(problem, source.placeOf?.(['metadata', 'name']));
      return { kind: 'SignIn', ...read };
    },
    NotificationSink(source) {
      const { spec, ...metadata } = readOwn(SinkDocumentSpec, source);
      return sinkDeclaration(metadata, spec);
    },
  },
  [PLURAL_VERSION]: PLURAL_READERS,
};

const Versioned = z.looseObject({ apiVersion: z.enum(Object.keys(READERS)) });

/** Any document, as the API describes it. `readDeclaration` checks the rest. */
export const DavitDocument = z.looseObject({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.looseObject({ name: z.string() }),
});
export type DavitDocument = z.infer<typeof DavitDocument>;

/** Whether a value that was found among other files is Davit's to read. */
export function isDocument(value: unknown): boolean {
  if (!isMap(value)) return false;
  const { apiVersion, kind } = value;
  if (typeof apiVersion !== 'string') return false;
  return (
    apiVersion.startsWith('davit.dev/') || (typeof kind === 'string' && !!childOf(childOf(READERS, apiVersion), kind))
  );
}

export function readDeclaration(source: Source): Declaration {
  const readers = READERS[validate(Versioned, source).apiVersion] as Record<string, DocumentReader>;
  const { kind } = validate(z.looseObject({ kind: z.enum(Object.keys(readers)) }), source);
  return (readers[kind] as DocumentReader)(source);
}

export interface ReadDocument {
  declaration: Declaration;
  /** As it was written, but for `{file}` references. */
  document: DavitDocument;
}

/** Reads documents, in the order in which they are applied. A `{file}` reference is taken from `folder`. */
export function declarationsIn(written: YamlDocument[], folder: string): ReadDocument[] {
  const seen = new Set<string>();
  const documents = written.map(({ value, placeOf }) => {
    const source = filed({ value, placeOf }, placeOf([]).file);
    const document = (
      isReadTogether(source) ? anchoredPlural(value, folder) : anchored(value, folder)
    ) as DavitDocument;
    const declaration = isReadTogether(source)
      ? registryOf(source, document)
      : readDeclaration({ value: document, placeOf });
    const id = `${declaration.kind} ${declaration.name}`;
    if (seen.has(id)) throw new InvalidInput(`${id} is declared twice`, placeOf(['metadata', 'name']));
    seen.add(id);
    return { declaration, document };
  });
  const rank = ({ declaration }: ReadDocument): number => DECLARED_KINDS.indexOf(declaration.kind);
  return documents.sort((a, b) => rank(a) - rank(b));
}

function registryOf(source: Filed, spec: DavitDocument): Declaration {
  kindOf(source).check(source);
  if (![...FILE_KINDS, 'ScmConnection'].includes(spec.kind))
    throw new InvalidInput(`a ${spec.kind} goes in a repository, or to davit apply -f`, source.placeOf(['kind']));
  return { kind: 'Document', name: keyOf(source), labels: {}, spec };
}

/** One of Plural's documents, with each `{file}` reference taken from `folder`. */
export function anchoredPlural(value: unknown, folder: string): unknown {
  return mapSecretRefs(value, (ref) => ('file' in ref ? { file: resolve(folder, ref.file) } : ref));
}

export function readDeclarations(content: Buffer | string, file: string, folder: string): Declaration[] {
  return declarationsIn(readYaml(content, file), folder).map(({ declaration }) => declaration);
}

export function contentOfFile(path: string): Promise<Buffer> {
  return readFile(path).catch((error) => {
    throw unreadableFile(path, error);
  });
}

export async function readOperatorFile(path: string): Promise<Declaration[]> {
  return readDeclarations(await contentOfFile(path), path, dirname(resolve(path)));
}

function anchored(value: unknown, folder: string): unknown {
  if (Array.isArray(value)) return value.map((item) => anchored(item, folder));
  if (!isMap(value)) return value;
  const { file } = value;
  if (typeof file === 'string' && file && Object.keys(value).length === 1) return { file: resolve(folder, file) };
  return Object.fromEntries(
    Object.entries(value).map(([key, each]) => [
      key,
      /^(labels|ignoreLabels|annotations)$/.test(key) ? each : anchored(each, folder),
    ]),
  );
}
