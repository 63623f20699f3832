import pMap from 'p-map';
import { some } from '../../base/collections.ts';
import { Conflict, InvalidInput, NotFound } from '../../base/errors.ts';
import { writeYaml } from '../../base/yaml/index.ts';
import { childOf } from '../../base/yaml/plain.ts';
import { type Appliable, checkAppliable } from '../../dialects/appliable.ts';
import { readApplication } from '../../dialects/catalogue.ts';
import { type Filed, filedIn, titleOf } from '../../dialects/filed.ts';
import { APPLIED_DOCUMENTS, type AppliedDocuments, type Shelf } from '../../model/applied.ts';
import type { Removal } from '../../model/definition.ts';
import { type RosterEntry, rosterOf } from '../delivery/roster.ts';
import type { Applied } from '../registry/declare.ts';
import type { Services } from '../services.ts';
import { noteEdit } from './history.ts';

const MAX_DOCUMENTS = 5000;
/** A pass sees to a removal within seconds, so only the newest have to be remembered. */
const MAX_REMOVED = 1000;

export type DocumentName = Pick<Appliable, 'kind' | 'namespace' | 'name'>;

export function fileOf({ kind, namespace, name }: DocumentName): string {
  return `${namespace}/${name}.${kind}.yaml`;
}

function nameOf(file: string): DocumentName {
  const [, namespace = '', name = '', kind = ''] = /^(.+)\/(.+)\.(\w+)\.yaml$/.exec(file) ?? [];
  return { kind, namespace, name };
}

/** The documents of `davit apply -f`. Their texts are in the bucket, and the table has one pointer to them all. */
export class AppliedShelf {
  constructor(
    private readonly services: Services,
    private readonly ref = APPLIED_DOCUMENTS,
  ) {}

  async list(): Promise<DocumentName[]> {
    return Object.keys((await this.load()).shelf.files).map(nameOf);
  }

  async read(file: string): Promise<Filed | undefined> {
    const ref = (await this.load()).shelf.files[file];
    return ref ? filedIn(await this.services.blobs.get<string>(ref), file)[0] : undefined;
  }

  /** Stores all of them or none, so that an application and its values change together. With `only`, all others go. */
  async apply(documents: Filed[], actor: string, only = false): Promise<(DocumentName & { result: Applied })[]> {
    const stored = await pMap(
      checkAppliable(documents),
      async ({ value, kind, namespace, name }) => ({
        kind,
        namespace,
        name,
        ref: await this.services.blobs.put(writeYaml(value)),
      }),
      { concurrency: 32 },
    );
    let results: (DocumentName & { result: Applied })[] = [];
    await this.edit(actor, 'RESOURCE_UPDATED', async ({ files, removed }) => {
      const kept = new Set(stored.map(fileOf));
      const dropped = only ? Object.keys(files).filter((file) => !kept.has(file)) : [];
      for (const file of dropped) delete files[file];
      results = stored.map(({ ref, ...named }) => {
        const file = fileOf(named);
        const before = files[file];
        files[file] = ref;
        delete removed[file];
        return { ...named, result: before === ref ? 'unchanged' : before ? 'updated' : 'created' };
      });
      if (Object.keys(files).length > MAX_DOCUMENTS)
        throw new InvalidInput(`at most ${MAX_DOCUMENTS} documents can be applied: keep more in a repository`);
      const changed = results.filter(({ result }) => result !== 'unchanged');
      if (changed.length > 0) return `Apply ${some(changed.map(titleOf))}`;
      return dropped.length > 0 ? `Delete ${some(dropped.map(nameOf).map(titleOf))}` : undefined;
    });
    return results;
  }

  /** Says what becomes of its objects, if it is an application. With `cascade` they are deleted, whatever it says. */
  async remove(file: string, cascade: boolean, actor: string): Promise<Removal | undefined> {
    let removal: Removal | undefined;
    await this.edit(actor, 'RESOURCE_DELETED', async ({ files, removed }) => {
      const [ref, title] = [files[file], titleOf(nameOf(file))];
      if (!ref) throw new NotFound(`${title} has not been applied`);
      // The application itself may not have heard of the last change yet.
      const [document] = filedIn(await this.services.blobs.get<string>(ref), file);
      if (childOf(childOf(document?.value, 'spec'), 'protect') === true)
        throw new Conflict(`${title} is protected: apply it without protect first`);
      delete files[file];
      if (document?.plural && !cascade) {
        removed[file] = { digest: document.digest };
        removal = (await this.entriesOf(file))[0]?.document?.removal;
      } else if (document?.plural || document?.reader) {
        removed[file] = cascade ? 'delete' : (readApplication(document).removal as Removal);
        removal = document.reader || (await this.entriesOf(file)).length > 0 ? removed[file] : undefined;
      }
      for (const old of Object.keys(removed).slice(0, -MAX_REMOVED)) delete removed[old];
      return `Delete ${title}`;
    });
    return removal;
  }

  private async entriesOf(file: string): Promise<RosterEntry[]> {
    const roster = await rosterOf(this.services.blobs, (await this.load()).resource);
    return roster.filter((entry) => entry.file === file && !entry.gone);
  }

  private async load(): Promise<{ resource: AppliedDocuments | undefined; shelf: Shelf }> {
    const { store, blobs } = this.services;
    const resource = await store.get<AppliedDocuments>(this.ref);
    return { resource, shelf: resource ? await blobs.get<Shelf>(resource.spec.shelf) : { files: {}, removed: {} } };
  }

  /** `change` edits a copy and says what it did, if anything. It is called again after a lost race. */
  private async edit(
    actor: string,
    type: string,
    change: (shelf: Shelf) => Promise<string | undefined>,
  ): Promise<void> {
    const { blobs, edits } = this.services;
    for (let won = false; !won; ) {
      const { resource, shelf } = await this.load();
      const copy = structuredClone(shelf);
      const subject = await change(copy);
      if (!subject) return;
      noteEdit(shelf, copy, resource?.spec.shelf, [actor, edits.signature.person ?? []].flat());
      const spec = { shelf: await blobs.put(copy), actor, subject };
      await edits.declare(
        {
          ...this.ref,
          name: this.ref.id,
          labels: {},
          owner: this.ref === APPLIED_DOCUMENTS ? 'api' : 'file',
          sequence: 0,
          spec,
        },
        (current) => {
          won = (current as AppliedDocuments | undefined)?.spec.shelf === resource?.spec.shelf;
          return won && { type, actor, message: subject };
        },
        { resource },
      );
    }
  }
}
