import type { Labels } from '../../model/names.ts';
import type { ProviderName } from '../../model/providers.ts';
import type { Shared } from '../../model/registry.ts';
import type { Render } from '../../model/render.ts';
import type { Grant } from '../../model/repository.ts';
import type { Ref } from '../../model/resource.ts';
import type { ScmConnectionSpec } from '../../model/scm.ts';
import type { SecretRef } from '../../model/secret.ts';
import type { ClusterReader, Login, Surroundings } from '../../model/surroundings.ts';
import type { EcrAccess } from '../../model/target.ts';

export interface TargetFacts {
  project?: string | undefined;
  labels: Labels;
  management: boolean;
  eks: boolean;
  /** Its own `analysisProviders`. */
  providers?: ProviderName[] | undefined;
}

export interface Output {
  name: string;
  value: unknown;
  sensitive: boolean;
}

/** What lies beyond one source's documents: a server's table and targets, or as much as a working folder has. */
export interface World {
  owner: Ref;
  admin: boolean;
  /** The repository that the documents are in. */
  home?: { name: string; url: string; branches: string[] } | undefined;
  /** How encrypted documents are opened. With `standIn`, no secret value may be given out. */
  keys: Surroundings;
  /** The granted targets that exist. Undefined if it is not known which there are. */
  targets?: Map<string, { about: TargetFacts; terraform: boolean; cluster?: ClusterReader }> | undefined;
  grantsFor(file: string): Pick<Grant, 'target' | 'namespaces' | 'labels'>[];
  /** The operator's entries, those that count most first. */
  shared: Shared[];
  /** Whether it may have one of those that holds a secret. */
  mayUse(kind: string, name: string): boolean;
  posts: Record<string, unknown>;

  secret(ref: SecretRef): Promise<string>;
  blob(ref: string): Promise<Record<string, string>>;
  connection(name: string): Promise<ScmConnectionSpec | undefined>;
  ecr(access: EcrAccess): Promise<Login>;
  /**
   * The outputs of the document at a place or, with none, of the Terraform application of that name. Undefined if there
   * is no such application, and it has no `outputs` until it has been applied.
   */
  stack(name: string, place?: { file: string; key: string }): Promise<{ outputs?: Output[] | undefined } | undefined>;
  /** Asks for another pass when the application at a place has news. */
  watch(place: { file: string; key: string }): Promise<void>;
  previous(place: { file: string; key: string }): Promise<Render | undefined>;
}
