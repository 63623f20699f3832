import * as z from 'zod';
// Through `z.core`, a bundle would hold all of zod's locales.
import { toDotPath } from 'zod/v4/core';
import { InvalidInput } from '../../base/errors.ts';
import type { YamlDocument } from '../../base/yaml/index.ts';
import type { Definition, Removal } from '../../model/definition.ts';
import type { Labels } from '../../model/names.ts';
import type { Render } from '../../model/render.ts';
import type { Ref } from '../../model/resource.ts';
import type { ScmConnectionSpec } from '../../model/scm.ts';
import type { SecretRef } from '../../model/secret.ts';
import type { EcrAccess } from '../../model/target.ts';
import type { Filed } from '../filed.ts';
import type { ConfigMapKeySelector, Reference, SecretKeySelector, SecretReference } from './references.ts';

/** The field that holds a reference, which a fault names. */
export interface At {
  document: Pick<YamlDocument, 'placeOf'>;
  path: PropertyKey[];
}

export function at(document: At['document'], ...path: PropertyKey[]): At {
  return { document, path };
}

export function faultAt({ document, path }: At, problem: string): InvalidInput {
  return new InvalidInput(`${toDotPath(path)}: ${problem}`, document.placeOf(path));
}

export const Distro = z.enum(['GENERIC', 'EKS', 'AKS', 'GKE', 'RKE', 'K3S', 'OPENSHIFT']);
export type Distro = z.infer<typeof Distro>;

/** A granted Target, with what a Cluster document says of it. */
export interface Cluster {
  /** The Target's name. */
  handle: string;
  /** The Cluster document's name, or else the handle. */
  name: string;
  tags: Labels;
  metadata: Record<string, unknown>;
  distro: Distro;
  project: string;
  management: boolean;
  terraform: boolean;
}

/** A repository. `secret` is for a source's `secret` or `secretRef.name`: the render's `configs` then gives its login. */
export interface Remote {
  url: string;
  secret?: string | undefined;
  /** Present for the repository that the document is in. True for the ref whose commit is being read. */
  isHead?(ref: string): boolean;
}

/**
 * All that a document may know beyond itself. What is asked is noted, and the document is read again when the answer
 * changes. A name is looked for among the documents beside it, and then among the operator's. What is missing or beyond
 * the grant is `InvalidInput`. Each secret value that is given out is masked in faults, diffs and logs.
 */
export interface Resolver {
  /** The repository, or the applied documents, as a resource. */
  readonly owner: Ref;
  /** It is the operator's, or a repository with `admin: true`. */
  readonly admin: boolean;
  /** Nothing can be reached, as in `davit validate`: what is not among the documents is `NeedsNetwork`. */
  readonly offline: boolean;

  document(kind: string, ref: Reference, at: At): Promise<Filed>;
  /** Only those beside it. A change to any of them, or a new one, has it read again. */
  documents(kind: string): Promise<Filed[]>;
  /** The same, but it passes over a file that cannot be read. So that one is missing does not mean that it is gone. */
  readable(kind: string): Promise<Filed[]>;

  /** By a Target's name, or by a Cluster document's. */
  cluster(ref: { handle: string } | Reference, at: At): Promise<Cluster>;
  /** The granted Kubernetes targets, by handle: with `labels`, those whose grants cover an application that has them. */
  clusters(labels?: Labels): Promise<Cluster[]>;
  /** Where Secrets are read, and where a GeneratedSecret goes. */
  management(at: At): Promise<Cluster>;

  gitRepository(ref: Reference | { url: string }, at: At): Promise<Remote>;
  /** By its name, or by a URL, which needs no document. */
  helmRepository(ref: Reference | { url: string }, at: At): Promise<Remote>;
  /** A ServiceContext's configuration, with its ConfigMaps and its Secret merged in. */
  context(name: string, at: At): Promise<Record<string, unknown>>;

  secret(ref: SecretReference, at: At): Promise<Record<string, string>>;
  /** Undefined only for an `optional` one. */
  secretKey(ref: SecretKeySelector, at: At): Promise<string | undefined>;
  configMap(ref: Reference, at: At): Promise<Record<string, string>>;
  configMapKey(ref: ConfigMapKeySelector, at: At): Promise<string | undefined>;

  /** Throws unless a stack, on the target that it names if any, can ask that provider for its alerts. */
  alertProvider(name: string, target: string | undefined, at: At): Promise<void>;
  /** A stack's outputs by name. Throws `Awaited` until it has been applied. */
  outputs(ref: Reference, at: At): Promise<Record<string, unknown>>;
  /** What has been left on `owner` with `edits.post`, such as a promotion's pin. Whoever posts also wakes it. */
  posted<Value>(key: string): Promise<Value | undefined>;
  /** The values that a post keeps in the bucket. Each is a secret. */
  stored(ref: string): Promise<Record<string, string>>;
  /** This application's last render, which is not noted. */
  previous(): Promise<Render | undefined>;
}

/** What the registries may ask besides. */
export interface RegistryResolver extends Resolver {
  /** A repository with its login, by its name or by a URL. */
  site(kind: 'GitRepository' | 'HelmRepository', ref: Reference | { url: string }, at: At): Promise<Site>;
  /** For `declare`: a reference that stands for a secret value in the spec. The value goes to the bucket. */
  keep(value: string): SecretRef;
  connection(name: string, at: At): Promise<ScmConnectionSpec>;
  /** A Secret as a target has it, if it has it. */
  liveSecret(target: string, namespace: string, name: string, at: At): Promise<Record<string, string> | undefined>;
}

/** What a GitRepository or a HelmRepository comes to. `login` has the keys that a source's Secret would. */
export interface Site {
  url: string;
  login?: Record<string, string> | undefined;
  ecr?: EcrAccess | undefined;
}

/** The document is right, and what it reads is not there yet. */
export class Awaited extends Error {}

/** An application that a document has become. */
export interface Emitted {
  id: string;
  name: string | undefined;
  target: string | undefined;
  /** For one that is deployed in waves: the digest of its revision, if it could be rendered. */
  revision?: string | undefined;
}

/** One of the applications of a document that yields several. */
export interface Member {
  target: string;
  /** A document whose application on that target it takes over, with its id and its objects. */
  succeeds?: Filed | undefined;
  /** Tells it from the others on its target. Such a one has a namespace to itself, so no objects move to or from it. */
  instance?: string | undefined;
  /** What `define` is given for it. It is read again when this changes. */
  facts?: unknown;
}

/** How one of Plural's kinds is read. Each function throws `InvalidInput` with its place. */
export interface PluralKind {
  /** Of the whole document, for editors. */
  schema: z.ZodObject;
  /** Checks what needs no other document. */
  check(document: Filed): unknown;
  /**
   * For a kind with zero or many applications. It is called in every pass, so it should ask only for clusters and
   * documents. If it throws, the applications that there are show the fault.
   */
  members?(document: Filed, resolver: Resolver): Promise<Member[]>;
  /** Beside `members`: what becomes of one that it no longer lists. */
  removal?(document: Filed, resolver: Resolver): Promise<Removal | undefined>;
  /** For a kind that yields applications. `target` and `facts` are the member's. Each call has a resolver of its own. */
  define?(
    document: Filed,
    resolver: RegistryResolver,
    target: string | undefined,
    facts?: unknown,
  ): Promise<Definition>;
  /** For a registry: what its readers are given. */
  resolve?(document: Filed, resolver: RegistryResolver): Promise<unknown>;
  /** The fields of its spec that say when it is deployed, and not what. */
  operational?: string[];
  /**
   * For a kind that is a resource of its own: its spec, which holds no secret. It is called in every pass, once the
   * applications have their ids. The resource has the document's kind and name, and goes when the document does.
   */
  declare?(
    document: Filed,
    resolver: RegistryResolver,
    applicationsOf: (document: Filed) => Emitted[],
  ): Promise<unknown>;
}
