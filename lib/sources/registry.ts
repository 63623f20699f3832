import * as z from 'zod';
import { sha256 } from '../base/digest.ts';
import { InvalidInput, Unavailable } from '../base/errors.ts';
import { DIGEST } from '../model/image.ts';
import { bodyOf, type Download, download, type Site, urlOf } from './download.ts';

const MANIFESTS = [
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.oci.image.index.v1+json',
  'application/vnd.docker.distribution.manifest.v2+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
].join(', ');
/** Registries refuse access to what they do not have, and deny having what they refuse. */
const REFUSALS = [401, 403, 404];
const MAX_PAGES = 100;
/** The most that ECR allows. Unasked, some registries give a tenth of that. */
const TAGS_PER_PAGE = 1000;

const Annotations = z.record(z.string(), z.string()).nullish();
const Descriptor = z.object({
  mediaType: z.string().optional(),
  digest: z.string().regex(DIGEST),
  size: z.number().optional(),
  annotations: Annotations,
  platform: z.object({ os: z.string(), architecture: z.string() }).nullish(),
});
export type Descriptor = z.infer<typeof Descriptor>;

const Manifest = z.union([
  z.object({ config: Descriptor.optional(), layers: z.array(Descriptor), annotations: Annotations }),
  z.object({ manifests: z.array(Descriptor) }),
]);
export type Manifest = z.infer<typeof Manifest>;

const Tags = z.object({ tags: z.array(z.string()).nullable() });
const Token = z.object({ token: z.string().optional(), access_token: z.string().optional() });

/** Whether a registry's login may go to the token service that it names: its own, Docker Hub's or GitLab's. */
export function sharesLogin(registry: URL, realm: URL): boolean {
  if (registry.origin === realm.origin) return true;
  const pair = registry.host === 'registry-1.docker.io' ? 'auth.docker.io' : registry.host.replace(/^registry\./, '');
  return realm.protocol === 'https:' && [pair, registry.hostname].includes(realm.host);
}

/** One repository of an OCI registry. Whatever is asked for by digest is checked against it. */
export class Registry {
  /** What the registry has asked for. */
  private authorization: string | undefined;

  constructor(
    private readonly site: Site,
    private readonly name: string,
  ) {}

  async tags(): Promise<string[]> {
    const pages: string[][] = [];
    for (let next: string | undefined = `tags/list?n=${TAGS_PER_PAGE}`; next; ) {
      if (pages.length === MAX_PAGES) throw new InvalidInput(`${this.name} has too many tags to choose from: name one`);
      const answer = await this.get(next);
      const what = `the tags of ${this.name}`;
      pages.push(parse(Tags, bodyOf(answer, what), what).tags ?? []);
      const link = /<([^>]+)>;\s*rel="?next/.exec(String(answer.headers.link))?.[1];
      next = link && urlOf(link, answer.url).href;
    }
    return pages.flat();
  }

  /** By HEAD, which registries do not count as a pull. */
  async digestOf(tag: string, what: string): Promise<string> {
    const answer = await this.get(`manifests/${tag}`, 'HEAD');
    bodyOf(answer, what);
    const digest = DIGEST.exec(answer.headers['docker-content-digest'] ?? '')?.[0];
    return digest ?? `sha256:${sha256(bodyOf(await this.get(`manifests/${tag}`), what))}`;
  }

  async has(reference: string): Promise<boolean> {
    const answer = await this.get(`manifests/${reference}`, 'HEAD');
    if (REFUSALS.includes(answer.status)) return false;
    bodyOf(answer, `${this.name} ${reference}`);
    return true;
  }

  async manifest(reference: string, what: string): Promise<Manifest> {
    return parse(Manifest, await this.content('manifests', reference, what), what);
  }

  blob(digest: string, what: string): Promise<Buffer> {
    return this.content('blobs', digest, what);
  }

  private async content(kind: string, reference: string, what: string): Promise<Buffer> {
    const body = bodyOf(await this.get(`${kind}/${reference}`), what);
    if (DIGEST.test(reference) && reference !== `sha256:${sha256(body)}`)
      throw new Unavailable(`${what} does not match its digest`);
    return body;
  }

  /** A login is not sent unasked: GHCR refuses one outright, and then does not say where to trade it for a token. */
  private async get(path: string, method: 'GET' | 'HEAD' = 'GET'): Promise<Download> {
    const { site, name } = this;
    const url = urlOf(path, `${site.origin}/v2/${name}/`);
    const send = (authorization: string | undefined) =>
      download(url, { ...site, authorization }, { accept: `${MANIFESTS}, */*` }, method);
    // A token that was given is for the registry itself.
    if (site.authorization?.startsWith('Bearer ')) return send(site.authorization);

    const sent = this.authorization;
    const answer = await send(sent);
    if (!REFUSALS.includes(answer.status) || answer.url.origin !== site.origin) return answer;
    const challenge = answer.headers['www-authenticate'] ?? '';
    if (answer.status === 401 && /^Bearer /i.test(challenge))
      this.authorization = `Bearer ${await this.token(challenge)}`;
    else if (!sent && site.authorization) this.authorization = site.authorization;
    else return answer;
    return send(this.authorization);
  }

  private async token(challenge: string): Promise<string | undefined> {
    const { site, name } = this;
    const field = (key: string): string => new RegExp(`\\b${key}="([^"]*)"`).exec(challenge)?.[1] ?? '';
    const realm = urlOf(field('realm'));
    realm.searchParams.set('service', field('service'));
    // To list tags, Azure's registry wants another scope than `pull`.
    realm.searchParams.set('scope', field('scope') || `repository:${name}:pull`);
    const shared = sharesLogin(urlOf(site.origin), realm);
    const withheld = site.authorization && !shared ? " (without the login, which is only for the registry's host)" : '';
    const what = `a token for ${name}${withheld}`;
    const answer = await download(realm, shared ? { ...site, origin: realm.origin } : site);
    const { token, access_token } = parse(Token, bodyOf(answer, what), what);
    return token ?? access_token;
  }
}

export function parse<T>(schema: z.ZodType<T>, body: Buffer, what: string): T {
  try {
    return schema.parse(JSON.parse(String(body)));
  } catch {
    throw new Unavailable(`cannot fetch ${what}: the answer is not an OCI registry's`);
  }
}
