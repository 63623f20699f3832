import { InvalidInput } from '../base/errors.ts';
import { basicAuth } from '../base/http.ts';
import { DOCKER_HUB, registryHostOf } from '../model/image.ts';
import { isLoopback } from '../model/loopback.ts';
import type { Remote } from '../model/remote.ts';
import type { Secrets } from '../model/secret.ts';
import type { Fetched, Login } from '../model/surroundings.ts';
import { type ChartRegistry, type EcrRegistry, ecrOf, type KubernetesTarget } from '../model/target.ts';
import { registryAuthorization, type Secret } from './credentials.ts';
import { type Site, urlOf } from './download.ts';
import { asTransient } from './patience.ts';

export type SourceSettings = Pick<KubernetesTarget, 'chartRepositories' | 'chartRegistries' | 'knownHosts'>;

/** On whose behalf something is fetched. */
export interface Access {
  /** Absent for an application that is in no repository. */
  repository?: Omit<Remote, 'branch'> | undefined;
  settings: SourceSettings;
  /** URLs may lead to loopback. */
  local: boolean;
  secret?: Secret | undefined;
}

/** What a source is now. Finding that out may not need its content. */
export interface Found<T> extends Omit<Fetched<T>, 'content'> {
  load(): Promise<T>;
}

export interface LoginServices {
  secrets: Secrets;
  /** Only on AWS. */
  ecr?: ((registry: EcrRegistry) => Promise<Login>) | undefined;
}

/**
 * A chart repository or a registry, with all that decides what may be read from it. So it belongs in the key of whatever
 * is kept from there.
 */
export interface Server {
  address: string;
  /** The operator's entry for this place. */
  entry: Omit<ChartRegistry, 'type'> | undefined;
  /** From the application's Secret, which goes before the entry. */
  authorization: string | undefined;
  local: boolean;
}

/** The entry with the longest address that a path lies under. */
export function entryFor<T extends { address: string }>(
  entries: T[],
  path: string,
  pathOf: (address: string) => string,
): T | undefined {
  const fits = entries.filter(({ address }) => `${path}/`.startsWith(`${pathOf(address).replace(/\/$/, '')}/`));
  return fits.sort((a, b) => pathOf(b.address).length - pathOf(a.address).length)[0];
}

export function registryFor(written: string, name: string, { settings, secret, local }: Access): Server {
  const host = registryHostOf(written);
  const path = `${host}/${name}`;
  const entry = entryFor(settings.chartRegistries ?? [], path, (address) =>
    address.replace('oci://', '').replace(/^[^/]*/, registryHostOf),
  );
  const scheme = isLoopback(host.replace(/:\d+$/, '')) && !entry?.insecure ? 'http' : 'https';
  const address = `${scheme}://${host === DOCKER_HUB ? 'registry-1.docker.io' : host}`;
  return { address, entry, authorization: secret && registryAuthorization(secret, path), local };
}

export async function signIn({ address, entry, authorization, local }: Server, services: LoginServices): Promise<Site> {
  const { origin, hostname } = urlOf(address);
  const login = entry && !authorization ? await loginFor(entry, services) : undefined;
  return {
    origin,
    authorization: login ? basicAuth(login) : authorization,
    insecure: entry?.insecure,
    local: local || (!!entry && isLoopback(hostname)),
  };
}

async function loginFor(
  entry: Omit<ChartRegistry, 'type'>,
  { secrets, ecr }: LoginServices,
): Promise<Login | undefined> {
  const { username, password, address } = entry;
  if (username && password) return { username, password: await secrets.read(password).catch(asTransient) };
  const registry = ecrOf(entry);
  if (registry && !ecr) throw new InvalidInput(`${address} needs a username and password where Davit is not on AWS`);
  return registry && ecr?.(registry).catch(asTransient);
}
