import { groupBy } from '../../base/collections.ts';
import type { Catalogue } from '../../dialects/catalogue.ts';
import type { Filed } from '../../dialects/filed.ts';
import { aliasOf, keyOf } from '../../dialects/plural/documents.ts';
import { scalarsIn } from '../../model/field-patterns.ts';

/** What documents take from one another, judged by the names that they mention. It errs towards too much. */
export class RelatedDocuments {
  private readonly byKey: Map<string, Filed[]>;
  private readonly byName: Map<string, Filed[]>;
  private readonly inPipelines: Set<string>;

  constructor(catalogue: Catalogue) {
    const all = catalogue.documents();
    this.byKey = groupBy(all, keyOf);
    this.byName = groupBy(all, aliasOf);
    this.inPipelines = new Set(all.flatMap((each) => (each.kind === 'Pipeline' ? mentionsIn(each) : [])));
  }

  isInPipeline(name: string): boolean {
    return this.inPipelines.has(name);
  }

  /** Tells whether a document, as it is or once was, is the one with this key or one that it takes something from. */
  behind(key: string): (document: Filed) => boolean {
    const own = this.byKey.get(key) ?? [];
    // Another of its own kind is only ever waited for, and a pipeline gives nothing but pins.
    const gives = ({ kind }: Filed): boolean => kind !== own[0]?.kind && kind !== 'Pipeline';
    const names = new Set(own.flatMap(mentionsIn));
    for (const name of names) {
      for (const mentioned of (this.byName.get(name) ?? []).filter(gives).flatMap(mentionsIn)) names.add(mentioned);
    }
    // A fleet selects its clusters without naming them, and SOPS may hide a Secret's name.
    const isUnnamed = ({ kind, encrypted }: Filed): boolean =>
      encrypted === 'wholly' || (kind === 'Cluster' && !!own[0]?.plural);
    return (document) =>
      keyOf(document) === key || isUnnamed(document) || (gives(document) && names.has(aliasOf(document)));
  }
}

function mentionsIn({ value }: Filed): string[] {
  return scalarsIn((value as { spec?: unknown } | null)?.spec);
}
