import { groupBy } from '../../base/collections.ts';
import { InvalidInput } from '../../base/errors.ts';
import { childOf } from '../../base/yaml/plain.ts';
import type { Catalogue } from '../catalogue.ts';
import { nearness } from '../configs.ts';
import { type Filed, titleOf } from '../filed.ts';
import type { Reference } from './references.ts';
import { PLURAL_GROUP } from './states.ts';

/** The document on whose behalf something is looked for. */
export interface Asker {
  file: string;
  namespace: string;
}

export function askerOf({ file, namespace = 'default' }: Pick<Filed, 'file' | 'namespace'>): Asker {
  return { file, namespace };
}

/** Such as `ServiceDeployment default/web`. */
export function keyOf(document: Pick<Filed, 'file' | 'kind' | 'namespace' | 'name'>): string {
  return titleOf({ ...document, ...askerOf(document) });
}

/** The name by which others ask for a document. */
export function aliasOf({ kind, name = '', value }: Filed): string {
  const alias = kind === 'ServiceContext' && childOf(childOf(value, 'spec'), 'name');
  return typeof alias === 'string' ? alias : name;
}

/** One source's Plural documents, by kind and name. */
export class Documents {
  private readonly byKind: Map<string | undefined, Filed[]>;
  private readonly byName: Map<string, Filed[]>;

  constructor(private readonly catalogue: Catalogue) {
    this.byKind = groupBy(catalogue.plural, ({ kind }) => kind);
    this.byName = groupBy(catalogue.plural, (document) => `${document.kind} ${aliasOf(document)}`);
  }

  ofKind(kind: string): Filed[] {
    return this.byKind.get(kind) ?? [];
  }

  /** One in the asker's namespace comes first, and then the nearest. */
  find(kind: string, { name, namespace }: Reference, asker: Asker): Filed | undefined {
    const rankOf = (document: Filed): number =>
      (askerOf(document).namespace === (namespace || asker.namespace) ? 1e6 : 0) + nearness(asker.file, document.file);
    // In Plural a GitRepository is in no namespace, whichever it is asked for in.
    const anywhere = !namespace || kind === 'GitRepository';
    // A document that names no namespace is in whichever it would have been applied to.
    const [only, other] = (this.byName.get(`${kind} ${name}`) ?? [])
      .filter((document) => anywhere || (document.namespace ?? namespace) === namespace)
      .sort((a, b) => rankOf(b) - rankOf(a));
    if (only && other && rankOf(only) === rankOf(other)) {
      const { file, line } = only.placeOf([]);
      throw new InvalidInput(`the ${kind} ${name} is also at ${file}:${line}`, other.placeOf([]));
    }
    if (!only) this.checkReadable(kind, name);
    return only;
  }

  /** Throws the fault of a file that cannot be read and may hold such a document: an error is never an absence. */
  checkReadable(kind: string, name = ''): void {
    const words = [PLURAL_GROUP, kind, name];
    const file = this.catalogue.unreadable.find(({ content }) =>
      words.every((word) => content?.includes(word) ?? true),
    );
    if (file) throw file.fault;
  }
}
