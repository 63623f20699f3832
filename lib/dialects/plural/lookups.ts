import { InvalidInput } from '../../base/errors.ts';
import { toJson } from '../../base/json.ts';
import { readYaml } from '../../base/yaml/index.ts';
import { childOf, isMap } from '../../base/yaml/plain.ts';
import { type ConfigRef, configOf } from '../../model/config.ts';
import type { Manifest } from '../../model/manifest.ts';
import type { Labels } from '../../model/names.ts';
import type { Shared } from '../../model/registry.ts';
import { grantFault } from '../../model/scope.ts';
import type { SecretRef } from '../../model/secret.ts';
import { NeedsNetwork } from '../../render/index.ts';
import type { Catalogue } from '../catalogue.ts';
import { checkedConfig } from '../configs.ts';
import { type Filed, filed } from '../filed.ts';
import { checkAlertProvider } from './alert-providers.ts';
import { Clusters } from './clusters.ts';
import { pathOfWaits } from './cycles.ts';
import { type Asker, Documents, keyOf } from './documents.ts';
import { generates } from './generated-secret.ts';
import type { Reference } from './references.ts';
import { Awaited, type Site } from './resolver.ts';
import type { World } from './world.ts';

/** What an answer was made from. */
export interface Trail {
  secrets: Set<string>;
  /** A target or a secret store was asked. */
  outside: boolean;
}

export interface Inquiry extends Asker {
  trail: Trail;
}

const ONLY_ADMIN = "is only for the operator's documents, and those of a Repository with admin: true";

/** The texts and numbers at the leaves of a value. */
function leavesOf(value: unknown): string[] {
  if (typeof value === 'object') return Object.values(value ?? {}).flatMap(leavesOf);
  return typeof value === 'boolean' || value === undefined ? [] : [String(value)];
}

/**
 * The questions that a document may ask. Each takes only JSON, so that it can be stored and asked again in a later pass.
 * A fault with no place is the fault of the field that asked.
 */
export class Lookups {
  readonly own: Documents;
  private readonly fleet: Clusters;

  constructor(
    private readonly catalogue: Catalogue,
    private readonly world: World,
    /** Gives what a registry's document comes to, and adds to the trail. */
    private readonly resolve: (document: Filed, trail: Trail) => Promise<unknown>,
  ) {
    this.own = new Documents(catalogue);
    this.fleet = new Clusters(this.own, world);
  }

  document(inquiry: Inquiry, kind: string, ref: Reference): Filed {
    const own = this.own.find(kind, ref, inquiry);
    if (own) return own;
    const file = `the operator's ${kind} ${ref.name}`;
    return filed({ value: this.shared(inquiry, kind, ref), placeOf: () => ({ file }) }, file);
  }

  documents(_: Inquiry, kind: string): Filed[] {
    this.own.checkReadable(kind);
    return this.own.ofKind(kind);
  }

  readable(_: Inquiry, kind: string): Filed[] {
    return this.own.ofKind(kind);
  }

  cluster({ file }: Inquiry, ref: { handle: string } | Reference) {
    return this.fleet.one(ref, file);
  }

  clusters({ file }: Inquiry, labels?: Labels) {
    return this.fleet.all(file, labels);
  }

  management({ file }: Inquiry) {
    return this.fleet.management(file);
  }

  /** What a GitRepository, a HelmRepository or a ServiceContext comes to. */
  async entry(inquiry: Inquiry, kind: string, ref: Reference): Promise<unknown> {
    const own = this.own.find(kind, ref, inquiry);
    if (own) return this.resolve(own, inquiry.trail);
    const { home } = this.world;
    const itself = kind === 'GitRepository' && home?.name === ref.name;
    return itself ? { url: home.url } : this.shared(inquiry, kind, ref);
  }

  /** A URL, with the login of the closest GitRepository or HelmRepository that covers it and may be used. */
  async site(inquiry: Inquiry, kind: string, url: string): Promise<Site> {
    const folderOf = (address: unknown): string => `${address}`.replace(/(\.git)?\/*$/, '/');
    const covers = (folder: string) =>
      kind === 'GitRepository' ? folderOf(url) === folder : folderOf(url).startsWith(folder);
    const closest = <T>(all: T[], siteOf: (each: T) => unknown): T | undefined =>
      all
        .map((each) => ({ each, folder: folderOf(childOf(siteOf(each), 'url')) }))
        .filter(({ folder }) => covers(folder))
        .sort((a, b) => b.folder.length - a.folder.length)[0]?.each;
    const own = closest(this.own.ofKind(kind), ({ value }) => childOf(value, 'spec'));
    if (own) return { ...((await this.resolve(own, inquiry.trail)) as Site), url };
    const usable = this.world.shared.filter((entry) => entry.kind === kind && this.mayUse(entry));
    const shared = closest(usable, ({ value }) => value);
    return { ...(shared && (this.take(inquiry, shared) as Site)), url };
  }

  /** The data of a Secret or ConfigMap: a document, or else one on the management cluster. Null if there is none. */
  async config(inquiry: Inquiry, { kind, name }: ConfigRef, within?: string): Promise<Record<string, string> | null> {
    const namespace = within || inquiry.namespace;
    const asker = { file: inquiry.file, namespace };
    const document = await this.catalogue.configs.find({ kind, name }, asker, this.world.keys);
    if (document) return this.dataOf(inquiry, kind, checkedConfig(document));
    const absent = `the ${kind} ${namespace}/${name} is not among the documents`;
    if (!this.world.targets) throw new NeedsNetwork(`${absent}, and would have to be read from the management cluster`);
    const read = async () => this.live(inquiry, this.fleet.management(inquiry.file).handle, { kind, name }, namespace);
    const maker =
      kind === 'Secret' && this.own.ofKind('GeneratedSecret').find((each) => generates(each, namespace, name));
    if (maker) await this.world.watch({ file: maker.file, key: keyOf(maker) });
    const data = await read().catch((error) => {
      throw error instanceof InvalidInput ? new InvalidInput(`${absent}, and ${error.message}`) : error;
    });
    if (maker && !data) throw new Awaited(`Waiting for the GeneratedSecret ${maker.name}`);
    return data;
  }

  async live(
    inquiry: Inquiry,
    target: string,
    ref: ConfigRef,
    namespace: string,
  ): Promise<Record<string, string> | null> {
    const object = { apiVersion: 'v1', ...ref, namespace };
    const reader = this.world.targets?.get(target)?.cluster;
    const grant = this.world.grantsFor(inquiry.file).find((each) => each.target === target);
    if (!reader || !grant) return null;
    const fault = grantFault(grant.namespaces, object);
    if (fault) throw new InvalidInput(`on ${target} it ${fault}`);
    inquiry.trail.outside = true;
    const live = await reader.object(object);
    return live ? this.dataOf(inquiry, ref.kind, live) : null;
  }

  /** One of Davit's own references. As a `map`, it holds JSON or YAML. */
  async kept({ trail }: Inquiry, ref: SecretRef, form: 'text' | 'map'): Promise<string | Record<string, string>> {
    if (!this.world.admin) throw new InvalidInput(`a reference to one of Davit's own secrets ${ONLY_ADMIN}`);
    trail.outside = true;
    const text = await this.world.secret(ref);
    const value = this.hidden(trail, toJson(ref), form === 'text' ? text : mapIn(text));
    return value as string | Record<string, string>;
  }

  async connection(_: Inquiry, name: string) {
    if (!this.world.admin) throw new InvalidInput(`an ScmConnection ${ONLY_ADMIN}`);
    const spec = await this.world.connection(name);
    if (!spec) throw new InvalidInput(`there is no ScmConnection ${name}`);
    return spec;
  }

  alertProvider({ file }: Inquiry, name: string, target: string): void {
    checkAlertProvider(this.world, this.catalogue.plural, file, name, target || undefined);
  }

  /** How a stack waits for the document with a key, if it does. */
  waits(inquiry: Inquiry, ref: Reference, key: string): string[] | undefined {
    const stack = this.own.find('InfrastructureStack', ref, inquiry);
    return stack && pathOfWaits(this.catalogue.plural, stack, key);
  }

  async outputs(inquiry: Inquiry, ref: Reference): Promise<Record<string, unknown>> {
    const own = this.own.find('InfrastructureStack', ref, inquiry);
    const stack = await this.world.stack(ref.name, own && { file: own.file, key: keyOf(own) });
    if (!own && !stack) throw new InvalidInput(`there is no InfrastructureStack ${ref.name}`);
    if (!stack?.outputs) throw new Awaited(`Waiting for the outputs of the stack ${ref.name}`);
    return Object.fromEntries(
      stack.outputs.map(({ name, value, sensitive }) => [
        name,
        sensitive ? this.hidden(inquiry.trail, `${ref.name}.${name}`, value) : value,
      ]),
    );
  }

  async stored({ trail }: Inquiry, ref: string): Promise<Record<string, string>> {
    return this.hidden(trail, ref, await this.world.blob(ref)) as Record<string, string>;
  }

  posted(_: Inquiry, key: string): unknown {
    return this.world.posts[key];
  }

  private shared(inquiry: Inquiry, kind: string, { name, namespace }: Reference): unknown {
    const entry = this.world.shared.find((each) => each.kind === kind && each.alias === name);
    if (!entry) {
      if (this.world.targets) throw new InvalidInput(`there is no ${kind} ${namespace ? `${namespace}/` : ''}${name}`);
      throw new NeedsNetwork(`the ${kind} ${name} is not among the documents, and would have to be the operator's`);
    }
    if (!this.mayUse(entry))
      throw new InvalidInput(
        `the operator's ${kind} ${name} holds a secret: list ${kind}/${name} in the Repository's uses`,
      );
    return this.take(inquiry, entry);
  }

  private mayUse({ kind, alias, secrets, value }: Shared): boolean {
    const guarded = secrets.length > 0 || (kind === 'HelmRepository' && !!(value as Site).ecr);
    return !guarded || this.world.mayUse(kind, alias);
  }

  private take({ trail }: Inquiry, { kind, alias, secrets, value }: Shared): unknown {
    // A login reaches only its own server, and so a preview may have it.
    if (kind === 'ServiceContext') return this.hidden(trail, alias, value, secrets);
    for (const secret of secrets) trail.secrets.add(secret);
    return value;
  }

  /** Notes the secrets in a value. Where none may be given out, each is replaced by a stand-in named after its path. */
  private hidden(trail: Trail, label: string, value: unknown, secrets = leavesOf(value)): unknown {
    const { standIn } = this.world.keys;
    if (!standIn) {
      for (const secret of secrets) trail.secrets.add(secret);
      return value;
    }
    const below = (key: string | number, each: unknown) => this.hidden(trail, `${label}.${key}`, each, secrets);
    if (Array.isArray(value)) return value.map((each, index) => below(index, each));
    if (isMap(value)) return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, below(key, each)]));
    return secrets.includes(String(value)) ? standIn(`ENC[${label}]`) : value;
  }

  private dataOf({ trail }: Inquiry, kind: string, object: Manifest): Record<string, string> {
    const entries = Array.from(configOf(object, false).data, ([key, value]) => [key, String(value)] as const);
    if (kind === 'Secret') for (const [, value] of entries) trail.secrets.add(value);
    return Object.fromEntries(entries);
  }
}

/** A parser's fault would quote the text. */
function mapIn(text: string): Record<string, string> {
  let value: unknown;
  try {
    value = readYaml(text, '')[0]?.value;
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
  }
  if (!isMap(value)) throw new InvalidInput('that secret must hold a JSON or YAML map');
  return Object.fromEntries(
    Object.entries(value).map(([key, each]) => [key, typeof each === 'string' ? each : toJson(each)]),
  );
}
