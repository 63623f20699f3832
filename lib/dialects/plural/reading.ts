import { fingerprint, sha256 } from '../../base/digest.ts';
import { InvalidInput } from '../../base/errors.ts';
import { toJson } from '../../base/json.ts';
import { masker } from '../../base/mask.ts';
import type { ConfigReader, ConfigRef } from '../../model/config.ts';
import type { Labels } from '../../model/names.ts';
import { placeOfUrl } from '../../model/registry.ts';
import type { SecretRef } from '../../model/secret.ts';
import type { Filed } from '../filed.ts';
import type { Asker } from './documents.ts';
import type { Inquiry, Lookups, Trail } from './lookups.ts';
import type { ConfigMapKeySelector, Reference, SecretKeySelector, SecretReference } from './references.ts';
import { type At, type Cluster, faultAt, type RegistryResolver, type Remote, type Site } from './resolver.ts';
import type { World } from './world.ts';

type Name = Exclude<keyof Lookups, 'own'>;
type Arguments<N extends Name> = Lookups[N] extends (inquiry: Inquiry, ...rest: infer Rest) => unknown ? Rest : never;

export type Question = [name: Name, ...rest: unknown[]];

export interface Answer extends Trail {
  value?: unknown;
  error?: unknown;
  /** Changes with the value, or with the fault. */
  id: string;
}

/** A question that an application asked, and a digest of the answer. It is kept only in the bucket. */
export interface Read {
  question: Question;
  id: string;
  outside?: true | undefined;
}

/** The resolver of one document or application. It notes what is asked, and the secrets that are given out. */
export class Reading implements RegistryResolver, Trail {
  readonly secrets = new Set<string>();
  /** The values that `keep` was given, by the names of their notes. */
  readonly literals: Record<string, string> = {};
  outside = false;
  private readonly noted = new Map<string, Read>();
  private readonly lent = new Map<string, Site>();

  constructor(
    private readonly world: World,
    private readonly asker: Asker & { key: string; document: string },
    private readonly answer: (asker: Asker, question: Question) => Promise<Answer>,
  ) {}

  get owner() {
    return this.world.owner;
  }

  get admin() {
    return this.world.admin;
  }

  get offline() {
    return !this.world.targets;
  }

  reads(): Read[] {
    return [...this.noted].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, read]) => read);
  }

  /** Serves the logins of the repositories that were asked for, and nothing else. */
  readonly configs: ConfigReader = async ({ name }) => {
    const site = this.lent.get(name);
    if (!site) throw new InvalidInput(`the Secret ${name} cannot be read here`);
    const login = site.ecr ? await this.world.ecr(site.ecr) : site.login;
    return { data: new Map(Object.entries(login ?? {}).map(([key, value]) => [key, Buffer.from(value)])) };
  };

  /** An error, with no secret in its words. */
  masked(error: unknown): unknown {
    const mask = masker(this.secrets);
    if (!(error instanceof Error) || mask(error.message) === error.message) return error;
    return error instanceof InvalidInput
      ? new InvalidInput(mask(error.problem), error.place)
      : Object.assign(error, { message: mask(error.message) });
  }

  document(kind: string, ref: Reference, at: At): Promise<Filed> {
    return this.ask(at, 'document', kind, bare(ref));
  }

  documents(kind: string): Promise<Filed[]> {
    return this.ask(undefined, 'documents', kind);
  }

  readable(kind: string): Promise<Filed[]> {
    return this.ask(undefined, 'readable', kind);
  }

  cluster(ref: { handle: string } | Reference, at: At): Promise<Cluster> {
    return this.ask(at, 'cluster', 'handle' in ref ? { handle: ref.handle } : bare(ref));
  }

  clusters(labels?: Labels): Promise<Cluster[]> {
    return labels ? this.ask(undefined, 'clusters', labels) : this.ask(undefined, 'clusters');
  }

  management(at: At): Promise<Cluster> {
    return this.ask(at, 'management');
  }

  async gitRepository(ref: Reference | { url: string }, at: At): Promise<Remote> {
    const remote = await this.remote('GitRepository', ref, at);
    const { home } = this.world;
    if (!home || placeOfUrl(home.url) !== placeOfUrl(remote.url)) return remote;
    return { ...remote, isHead: (name) => home.branches.includes(name.replace(/^refs\/heads\//, '')) };
  }

  helmRepository(ref: Reference | { url: string }, at: At): Promise<Remote> {
    return this.remote('HelmRepository', ref, at);
  }

  async context(name: string, at: At): Promise<Record<string, unknown>> {
    return (await this.ask(at, 'entry', 'ServiceContext', { name })) as Record<string, unknown>;
  }

  async secret(ref: SecretReference, at: At): Promise<Record<string, string>> {
    if ('name' in ref) return this.whole('Secret', ref, at);
    return (await this.ask(at, 'kept', ref, 'map')) as Record<string, string>;
  }

  async secretKey(ref: SecretKeySelector, at: At): Promise<string | undefined> {
    return 'name' in ref ? this.key('Secret', ref, at) : ((await this.ask(at, 'kept', ref, 'text')) as string);
  }

  configMap(ref: Reference, at: At): Promise<Record<string, string>> {
    return this.whole('ConfigMap', ref, at);
  }

  configMapKey(ref: ConfigMapKeySelector, at: At): Promise<string | undefined> {
    return this.key('ConfigMap', ref, at);
  }

  alertProvider(name: string, target: string | undefined, at: At): Promise<void> {
    return this.ask(at, 'alertProvider', name, target ?? '');
  }

  async outputs(ref: Reference, at: At): Promise<Record<string, unknown>> {
    const path = await this.ask(at, 'waits', bare(ref), this.asker.document);
    if (path) throw faultAt(at, `the import makes a cycle: ${[path.at(-1), ...path].join(' -> ')}`);
    return this.ask(at, 'outputs', bare(ref));
  }

  async posted<Value>(key: string): Promise<Value | undefined> {
    return (await this.ask(undefined, 'posted', key)) as Value | undefined;
  }

  stored(ref: string): Promise<Record<string, string>> {
    return this.ask(undefined, 'stored', ref);
  }

  previous() {
    return this.world.previous(this.asker);
  }

  async site(kind: string, ref: Reference | { url: string }, at: At): Promise<Site> {
    return (await ('url' in ref
      ? this.ask(at, 'site', kind, ref.url)
      : this.ask(at, 'entry', kind, bare(ref)))) as Site;
  }

  keep(value: string): SecretRef {
    const stored = sha256(`${this.asker.key} ${value}`);
    this.literals[stored] = value;
    return { stored } as unknown as SecretRef;
  }

  connection(name: string, at: At) {
    return this.ask(at, 'connection', name);
  }

  async liveSecret(target: string, namespace: string, name: string, at: At) {
    return (await this.ask(at, 'live', target, { kind: 'Secret', name }, namespace)) ?? undefined;
  }

  private async whole(kind: ConfigRef['kind'], { name, namespace }: Reference, at: At) {
    const data = await this.ask(at, 'config', { kind, name }, namespace ?? '');
    if (data) return data;
    const title = `${kind} ${namespace || this.asker.namespace}/${name}`;
    throw faultAt(at, `the ${title} is not among the documents, nor on the management cluster`);
  }

  private async key(kind: ConfigRef['kind'], ref: ConfigMapKeySelector & Reference, at: At) {
    const { name, namespace = '', key, optional } = ref;
    const data = optional ? await this.ask(at, 'config', { kind, name }, namespace) : await this.whole(kind, ref, at);
    if (data && Object.hasOwn(data, key)) return data[key];
    if (optional) return undefined;
    throw faultAt(at, `the ${kind} ${name} has no key ${key}`);
  }

  private async remote(kind: string, ref: Reference | { url: string }, at: At): Promise<Remote> {
    const site = await this.site(kind, ref, at);
    if (!site.login && !site.ecr) return { url: site.url };
    const secret = `${'name' in ref ? ref.name.slice(0, 200) : kind.toLowerCase()}-${fingerprint(site.url, 8)}`;
    this.lent.set(secret, site);
    return { url: site.url, secret };
  }

  private async ask<N extends Name>(
    at: At | undefined,
    name: N,
    ...rest: Arguments<N>
  ): Promise<Awaited<ReturnType<Lookups[N]>>> {
    const question: Question = [name, ...rest];
    const { value, error, id, secrets, outside } = await this.answer(this.asker, question);
    this.noted.set(toJson(question), { question, id, outside: outside || undefined });
    this.outside ||= outside;
    for (const secret of secrets) this.secrets.add(secret);
    if (!error) return value as Awaited<ReturnType<Lookups[N]>>;
    throw at && error instanceof InvalidInput ? faultAt(at, error.message) : error;
  }
}

function bare({ name, namespace }: Reference): Reference {
  return namespace ? { name, namespace } : { name };
}
