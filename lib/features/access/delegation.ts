import { Forbidden } from '../../base/errors.ts';
import { childOf, isMap } from '../../base/yaml/plain.ts';
import { checkAppliable } from '../../dialects/appliable.ts';
import { type Filed, titleOf } from '../../dialects/filed.ts';
import { permissionsEverywhere, permissionsIn } from '../../model/access.ts';
import { APPLIED_DOCUMENTS } from '../../model/applied.ts';
import { isBound, type SettingsBindings } from '../../model/bindings.ts';
import { PERMISSIONS } from '../../model/principal.ts';
import { ownerOf, placeOfUrl } from '../../model/registry.ts';
import { isImplied } from '../../model/repository.ts';
import { AppliedShelf, type DocumentName, fileOf } from '../applied/shelf.ts';
import { Directory, type Entry } from '../registry/directory.ts';
import type { Services } from '../services.ts';
import type { Access } from './access.ts';

/**
 * An applied document is the operator's, and so may read any secret and give any access. These are the fields that do
 * neither. `true` allows all that is below one.
 */
type Fields = { [field: string]: Fields | true };

const allOf = (names: string): Fields => Object.fromEntries(names.split(' ').map((name) => [name, true]));

const SERVICE_FIELDS: Fields = {
  ...allOf('name namespace cluster repositoryRef git sources renderers kustomize configuration templated'),
  ...allOf('syncConfig protect detach reconciliation docsPath version agentId'),
  helm: {
    ...allOf('url repository chart version repositoryRef git release values valuesFiles'),
    ...allOf('ignoreHooks ignoreCrds luaScript luaFile luaFolder kustomizePostrender'),
  },
};
const REPOSITORY_FIELDS: Fields = { url: true, reconciliation: true, credentialsRef: { name: true } };

/** With a GitRepository's name, the only Secret that it may name. */
const SECRET_PREFIX = 'git-repository-';

type Delegated = 'create' | 'git';
type Refers = (field: string, value: unknown) => boolean;

/** What DeploymentSettings' bindings let the caller apply. A token that was made for a name has no use of bindings. */
export async function delegatedTo({ caller, domains }: Access): Promise<Delegated[]> {
  if (caller.permissions.length > 0) return [];
  const bindings: SettingsBindings[] = (await domains.installation()).bindings;
  return (['create', 'git'] as const).filter((list) => bindings.some((each) => isBound(caller, each[list])));
}

/** Checks what someone who is no administrator applies or deletes. Each method throws `Forbidden`. */
export class Delegation {
  private entries: Promise<Entry[]> | undefined;

  constructor(
    private readonly services: Services,
    private readonly access: Access,
  ) {}

  async checkApplying(documents: Filed[]): Promise<void> {
    for (const document of checkAppliable(documents)) {
      await this.check(document, document.value);
      await this.checkStored(document);
    }
  }

  async checkDeleting(named: DocumentName): Promise<void> {
    await this.checkBound(named);
    await this.checkStored(named);
  }

  /** What they could not have applied is not theirs to replace or delete. */
  private async checkStored(named: DocumentName): Promise<void> {
    const stored = await new AppliedShelf(this.services).read(fileOf(named));
    if (!stored) return;
    await this.check(named, stored.value).catch((error) => {
      throw error instanceof Forbidden
        ? this.refusal(named, 'one of that name exists, and is not theirs to change')
        : error;
    });
  }

  private async check(named: DocumentName, value: unknown): Promise<void> {
    await this.checkBound(named);
    const [spec, metadata] = [childOf(value, 'spec'), childOf(value, 'metadata')];
    const marks = ['labels', 'annotations'].flatMap((field) => Object.keys(childOf(metadata, field) ?? {}));
    const own = marks.find((key) => key.startsWith('davit.dev/'));
    if (own) throw this.refusal(named, `only an administrator may set ${own}`);
    if (named.kind === 'ServiceDeployment') return this.checkService(named, spec);
    if (named.kind === 'Secret') return this.checkRepository(named, named.name.slice(SECRET_PREFIX.length));

    this.checkFields(named, spec, REPOSITORY_FIELDS);
    const [secret, expected] = [childOf(childOf(spec, 'credentialsRef'), 'name'), SECRET_PREFIX + named.name];
    if ((secret ?? expected) !== expected) throw this.refusal(named, `its Secret must be named ${expected}`);
    return this.checkRepository(named, named.name, childOf(spec, 'url'));
  }

  private async checkBound(named: DocumentName): Promise<void> {
    const { kind, name } = named;
    const isOfRepository = kind === 'GitRepository' || (kind === 'Secret' && name.startsWith(SECRET_PREFIX));
    if (!isOfRepository && kind !== 'ServiceDeployment') throw this.refusal(named, 'only an administrator may');
    const list = isOfRepository ? 'git' : 'create';
    if (!(await delegatedTo(this.access)).includes(list))
      throw this.refusal(named, `they are not in the ${list} bindings of DeploymentSettings`);
    const mayWriteAnything = permissionsEverywhere({ ...this.access.caller, permissions: PERMISSIONS }).includes(
      'write',
    );
    if (isOfRepository && !mayWriteAnything) throw this.refusal(named, 'this token is limited to less');
  }

  private async checkService(named: DocumentName, spec: unknown): Promise<void> {
    const { caller, domains } = this.access;
    this.checkFields(named, spec, SERVICE_FIELDS);
    const cluster = childOf(spec, 'cluster');
    if (!cluster) throw this.refusal(named, 'it must name its Target in spec.cluster');
    const there = (await domains.ofTarget(String(cluster))).map((domain) => ({ ...domain, sort: 'service' as const }));
    if (!permissionsIn(caller, there).includes('write')) throw this.refusal(named, `they may not write on ${cluster}`);
    const applied = (await this.documents()).filter(({ owner }) => owner === ownerOf(APPLIED_DOCUMENTS));
    const refers: Refers = (field, value) => /serviceRef$/i.test(field) && childOf(value, 'name') === named.name;
    await this.checkReaders(named, applied, refers);
  }

  /** Every source can name an applied GitRepository, so it must take no other's place. It also lends its login to its URL. */
  private async checkRepository(named: DocumentName, name: string, url?: unknown): Promise<void> {
    const [entries, repository] = await Promise.all([
      this.documents(),
      this.services.store.getLive({ kind: 'Repository', id: name }),
    ]);
    const file = fileOf({ kind: 'GitRepository', namespace: named.namespace, name });
    const namesakes = entries.filter((entry) => entry.kind === 'GitRepository' && entry.name === name);
    const isRival = (entry: Entry): boolean => entry.owner !== ownerOf(APPLIED_DOCUMENTS) || entry.file !== file;
    if (namesakes.some(isRival) || (repository && !isImplied(repository)))
      throw this.refusal(named, `another repository is named ${name}`);
    const place = placeOfUrl(String(url ?? childOf(namesakes[0]?.spec, 'url') ?? name));
    const refers: Refers = (field, value) =>
      (/repositoryRef$/i.test(field) && childOf(value, 'name') === name) ||
      (field === 'git' && placeOfUrl(String(childOf(value, 'url'))) === place);
    await this.checkReaders(named, entries, refers);
  }

  /** To change a document is to change all that refer to it. */
  private async checkReaders(named: DocumentName, entries: Entry[], refers: Refers): Promise<void> {
    for (const entry of entries.filter(({ spec }) => hasField(spec, refers))) {
      if (!(await this.access.permissionsOnDocument(entry)).includes('write'))
        throw this.refusal(named, 'something that they may not write refers to it');
    }
  }

  private checkFields(named: DocumentName, spec: unknown, fields: Fields): void {
    const [beyond] = fieldsBeyond(spec, fields);
    if (beyond) throw this.refusal(named, `only an administrator may set spec.${beyond}`);
  }

  private documents(): Promise<Entry[]> {
    this.entries ??= new Directory(this.services).all();
    return this.entries;
  }

  private refusal(named: DocumentName, why: string): Forbidden {
    return new Forbidden(`${this.access.caller.name} may not change ${titleOf(named)}: ${why}`);
  }
}

function fieldsBeyond(value: unknown, fields: Fields): string[] {
  return Object.entries(isMap(value) ? value : {}).flatMap(([field, below]) => {
    const allowed = Object.hasOwn(fields, field) && fields[field];
    if (!allowed) return field;
    return allowed === true ? [] : fieldsBeyond(below, allowed).map((each) => `${field}.${each}`);
  });
}

function hasField(value: unknown, refers: Refers): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return Object.entries(value).some(([field, below]) => refers(field, below) || hasField(below, refers));
}
