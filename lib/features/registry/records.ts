import pMap from 'p-map';
import { groupBy } from '../../base/collections.ts';
import { InvalidInput, isForeseen } from '../../base/errors.ts';
import { MASK } from '../../base/mask.ts';
import { clip } from '../../base/text.ts';
import { childOf, isMap } from '../../base/yaml/plain.ts';
import { readDeclaration } from '../../dialects/davit.ts';
import type { Filed } from '../../dialects/filed.ts';
import { aliasOf, askerOf, keyOf } from '../../dialects/plural/documents.ts';
import { flowOf } from '../../dialects/plural/flow-ref.ts';
import { repositoryOf } from '../../dialects/plural/git-repository.ts';
import { isApplicationDocument, isReadTogether, kindOf } from '../../dialects/plural/known.ts';
import type { Library } from '../../dialects/plural/library.ts';
import { checkBindings, ownAccessOf } from '../../dialects/plural/own-access.ts';
import { Awaited } from '../../dialects/plural/resolver.ts';
import { namesSecret, resolveScmConnection } from '../../dialects/plural/scm-connection.ts';
import { SHARED_KINDS } from '../../dialects/plural/states.ts';
import { OPERATOR_DOCUMENTS } from '../../model/applied.ts';
import type { Credits } from '../../model/authors.ts';
import { Labels } from '../../model/names.ts';
import { type DocumentRecord, documentId, ownerOf, type Shared } from '../../model/registry.ts';
import type { RosterEntry } from '../delivery/roster.ts';
import type { Wanted } from './declare.ts';

/** What one document comes to. With a `problem`, or if it is `stale`, what it last declared and shared stands. */
export interface Outcome {
  record: DocumentRecord;
  wanted?: Wanted | undefined;
  shared?: Shared | undefined;
  stale?: true;
}

export function recordKey({
  file,
  kind,
  namespace,
  name,
}: Pick<DocumentRecord, 'file' | 'kind' | 'namespace' | 'name'>): string {
  return `${file}\0${kind} ${namespace}/${name}`;
}

/** Reads each of a source's documents but its Apps, Secrets and ConfigMaps. `isStale` spares one the outside. */
export function outcomesOf(
  library: Library,
  roster: RosterEntry[],
  isStale: (record: DocumentRecord) => boolean,
  creditsOf?: (document: Filed, record: DocumentRecord) => Promise<Credits | undefined> | undefined,
): Promise<Outcome[]> {
  const present = groupBy(
    roster.filter(({ gone, document }) => !gone && document?.plural),
    ({ file, document }) => `${file}\0${document?.plural?.document}`,
  );
  const applicationsOf = (document: Filed) =>
    (present.get(`${document.file}\0${keyOf(document)}`) ?? []).map(({ id, name, target, revision }) => ({
      id,
      name,
      target,
      revision,
    }));
  const { owner, admin } = library.world;

  const grantsAccess = (document: Filed): void => {
    const problem = `a ${document.kind} grants access, and so counts only in a Repository that has admin: true`;
    if (!admin) throw new InvalidInput(problem, document.placeOf(['kind']));
  };

  const read = async (document: Filed, record: DocumentRecord): Promise<Partial<Outcome>> => {
    const { kind, namespace, name, labels } = record;
    const reading = library.readingOf(document);
    // Without bindings a Project is only a name, which any repository may use. The operator's file declares its own.
    const declaresProjects = admin && owner.id !== OPERATOR_DOCUMENTS.id;
    if (kind === 'Project' && !declaresProjects && !ownAccessOf(document)) {
      readDeclaration(document);
      return {};
    }
    if (!isReadTogether(document) || namesSecret(document.value)) {
      grantsAccess(document);
      try {
        const declared =
          document.plural && namesSecret(document.value)
            ? await resolveScmConnection(document, reading)
            : readDeclaration(document);
        return { wanted: { ...declared, id: declared.name } };
      } finally {
        record.outside = reading.outside || undefined;
      }
    }
    if (isApplicationDocument(document)) record.applications = applicationsOf(document).map(({ id }) => id);
    const { check, members, declare } = kindOf(document);
    check(document);
    checkBindings(document, admin);
    record.spec = shownSpecOf(document);
    if (declare) {
      await flowOf(document, reading);
      await members?.(document, reading);
      const declared = await declare(document, reading, applicationsOf);
      const access = library.accessOf(document);
      const { credits } = record;
      const spec = declared && { ...declared, ...(access && { access }), ...(credits && { credits }) };
      const literals = Object.keys(reading.literals).length > 0 ? reading.literals : undefined;
      record.outside = (literals && reading.outside) || undefined;
      return {
        wanted: spec ? { kind, id: documentId(ownerOf(owner), record), name, labels, spec, literals } : undefined,
      };
    }
    if (!SHARED_KINDS.includes(kind)) return {};

    const { value, error, secrets, outside } = await library.resolve(document);
    record.outside = outside || undefined;
    if (error) throw error;
    const receiver = kind === 'GitRepository' ? repositoryOf(document, admin) : undefined;
    return {
      wanted: receiver && { ...receiver, id: name },
      shared: admin
        ? { kind, namespace, name, alias: aliasOf(document), value, secrets: [...secrets].sort() }
        : undefined,
    };
  };

  const documents = [...library.catalogue.plural, ...library.catalogue.declarations];
  return pMap(
    documents,
    async (document): Promise<Outcome> => {
      const { kind = '', name = '', digest, value } = document;
      const labels = Labels.safeParse(childOf(childOf(value, 'metadata'), 'labels')).data ?? {};
      const record: DocumentRecord = { kind, name, ...askerOf(document), labels, digest };
      if (isStale(record)) return { record, stale: true };
      record.credits = await creditsOf?.(document, record);
      try {
        return { record, ...(await read(document, record)) };
      } catch (error) {
        if (!isForeseen(error) && !(error instanceof Awaited)) throw error;
        return { record: { ...record, problem: clip(error.message) } };
      }
    },
    { concurrency: 100 },
  );
}

/** A GeneratedSecret's template may write a value out. */
function shownSpecOf({ kind, value }: Filed): unknown {
  const spec = childOf(value, 'spec');
  if (kind !== 'GeneratedSecret' || !isMap(spec)) return spec;
  return { ...spec, template: Object.fromEntries(Object.keys(spec.template as object).map((key) => [key, MASK])) };
}
