import { fingerprint } from '../base/digest.ts';
import { APPLIED } from './applied.ts';
import type { Credits } from './authors.ts';
import type { Labels } from './names.ts';
import type { Ref, Resource } from './resource.ts';

/** The one resource on which each source of Plural's documents posts a `Notice`, under its own `Kind/id`. */
export const REGISTRY = { kind: 'Registry', id: '@all' };

export interface Notice {
  /** Orders one source's notices, so that a stale worker's is refused. */
  sequence: number;
  /** A blob of the `Shared` entries that it offers to others. */
  shared?: string | undefined;
  /** The repositories that its applications take files from, each as `placeOfUrl` gives it. */
  sources: string[];
  /** It offers nothing any more. Its clusters stand until another source has them, so that no fleet shrinks. */
  retired?: true | undefined;
}

export type Registry = Resource<unknown, { told?: string; read?: boolean }>;

/** What a document of the operator's comes to, with its references resolved. It is kept only in the bucket. */
export interface Shared {
  kind: string;
  namespace: string;
  /** As its document has it, and as others ask for it. */
  name: string;
  alias: string;
  value: unknown;
  secrets: string[];
}

/** What a source remembers of one document, and `davit get` shows. */
export interface DocumentRecord {
  kind: string;
  namespace: string;
  name: string;
  file: string;
  labels: Labels;
  digest: string;
  spec?: unknown;
  problem?: string | undefined;
  applications?: string[] | undefined;
  /** For one that has Jobs, if its source has a target with `forbidSelf`. */
  credits?: Credits | undefined;
  /** The resource that it declares, and a digest of what was last written there. */
  resource?: (Ref & { written?: string | undefined }) | undefined;
  /** Resolving it asks a target or a secret store. */
  outside?: true | undefined;
  /** Its file cannot be read, and this is what it last had. */
  obscured?: true | undefined;
}

/** The key under which a Repository lists the sources whose applications take files from it. */
export const READERS = 'readers';

export function readersOf({ posts }: Pick<Resource, 'posts'>): Ref[] {
  return (posts?.[READERS] as Ref[] | undefined) ?? [];
}

export function ownerOf({ kind, id }: Ref): string {
  return `${kind}/${id}`;
}

export function refOfOwner(owner: string): Ref {
  const [kind = '', id = ''] = owner.split('/');
  return { kind, id };
}

export function noticesOf(registry: Registry | undefined): [Ref, Notice][] {
  return Object.entries(registry?.posts ?? {}).map(([owner, notice]) => [refOfOwner(owner), notice as Notice]);
}

/** The operator's file comes first, then what was applied, and then the repositories by name. */
export function rankedOffersOf(registry: Registry | undefined): { owner: Ref; shared: string; retired: boolean }[] {
  const rankOf = ({ owner, retired }: { owner: Ref; retired: boolean }): string =>
    `${retired ? 1 : 0} ${owner.kind} ${owner.id === APPLIED ? '~' : owner.id}`;
  return noticesOf(registry)
    .flatMap(([owner, { shared, retired = false }]) => (shared ? { owner, shared, retired } : []))
    .sort((a, b) => (rankOf(a) < rankOf(b) ? -1 : 1));
}

/** The same for a repository's https and SSH URLs. */
export function placeOfUrl(url: string): string {
  const bare = url.replace(/^(\w+:\/\/)?([^/@]*@)?|(\.git)?\/*$/g, '').toLowerCase();
  return /^https?:/i.test(url) ? bare : bare.replace(/:(\d+\/|\/)?/, '/');
}

/** Changes when any source offers something else. */
export function offersOf(registry: Registry | undefined): string {
  return fingerprint(noticesOf(registry).flatMap(([, { shared, retired }]) => (shared ? [shared, retired] : [])));
}

/** The id of a document, and of the resource that it is, if it is one. */
export function documentId(
  owner: string,
  { kind, namespace, name }: Pick<DocumentRecord, 'kind' | 'namespace' | 'name'>,
): string {
  return fingerprint([owner, `${kind} ${namespace}/${name}`], 16);
}
