import { HOUR } from '../base/clock.ts';
import type { Binding } from './bindings.ts';
import { areLike, type Claims, type ClaimsLike } from './claims-like.ts';
import type { Allowance } from './principal.ts';
import type { Resource } from './resource.ts';

export const DEFAULT_TOKEN_EXPIRY = HOUR;

export interface ServiceAccountSpec {
  email: string;
  /** The most that its tokens may do. Bindings decide the rest. */
  scopes: Allowance[];
  tokenExpiry?: number | undefined;
  assumeBindings?: Binding[] | undefined;
  /** The Secret on the management cluster in which a token is kept. */
  tokenSecret?: SecretName | undefined;
}

interface SecretName {
  namespace: string;
  name: string;
}

export interface KeptSecret extends SecretName {
  target: string;
}

export type ServiceAccount = Resource<
  ServiceAccountSpec,
  { secret?: KeptSecret | undefined; problem?: string | undefined }
>;

export function nameOfSecret({ namespace, name }: SecretName): string {
  return `${namespace}/${name}`;
}

export interface FederatedCredentialSpec {
  issuer: string;
  aud?: string | undefined;
  claimsLike: ClaimsLike;
  /** The email of a service account. */
  user: string;
  scopes: Allowance[];
}
export type FederatedCredential = Resource<FederatedCredentialSpec>;

/** With a colon, which no user's name has. */
export function actorOf(account: string): string {
  return `serviceaccount:${account}`;
}

/** With no `aud`, the audience is Davit's URL, so that a token that was meant for another service is of no use here. */
export function accepts({ aud, claimsLike }: FederatedCredentialSpec, claims: Claims, url: string): boolean {
  const audiences = aud ? [aud] : [url, `${url}/`];
  return audiences.some((each) => [claims.aud].flat().includes(each)) && areLike(claimsLike, claims);
}

/** What two ceilings both allow. */
export function commonCeiling(some: Allowance[], others: Allowance[]): Allowance[] {
  return some.flatMap((one) =>
    others.flatMap((other) => {
      const permissions = one.permissions.filter((permission) => other.permissions.includes(permission));
      const projects = one.projects?.filter((project) => other.projects?.includes(project) ?? true) ?? other.projects;
      const apart =
        permissions.length === 0 || projects?.length === 0 || (one.sort && other.sort && one.sort !== other.sort);
      return apart ? [] : { permissions, projects, sort: one.sort ?? other.sort };
    }),
  );
}
