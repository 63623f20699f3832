import { createPrivateKey } from 'node:crypto';
import { SignJWT } from 'jose';
import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import { type Clock, MINUTE, SECOND } from '../base/clock.ts';
import { fingerprint } from '../base/digest.ts';
import { InvalidInput, Unavailable } from '../base/errors.ts';
import { send } from '../base/http.ts';
import { parseIfJson } from '../base/json.ts';
import type { GitHubApp } from '../model/remote.ts';
import type { Secrets } from '../model/secret.ts';

const Installation = z.object({ id: z.int() });
const Token = z.object({ token: z.string(), expires_at: z.iso.datetime({ offset: true }) });

/** Longer than any fetch may take. */
const RENEW_BEFORE = 5 * MINUTE;
const MAX_ANSWER_BYTES = 2 ** 20;

export function defaultApiUrl({ hostname, origin }: URL): string {
  return hostname === 'github.com' || hostname.endsWith('.ghe.com') ? `https://api.${hostname}` : `${origin}/api/v3`;
}

/** Installation tokens for one repository, with the given permissions and no others. */
export class GitHubAppTokens {
  private readonly tokens = new LRUCache<string, z.infer<typeof Token>>({ max: 1000 });

  constructor(
    private readonly secrets: Secrets,
    private readonly clock: Clock,
    private readonly permissions: Record<string, 'read' | 'write'> = { contents: 'read' },
  ) {}

  async get(app: GitHubApp, repositoryUrl: string): Promise<string> {
    const key = fingerprint([app, repositoryUrl]);
    const known = this.tokens.get(key);
    if (known && Date.parse(known.expires_at) - this.clock.now() > RENEW_BEFORE) return known.token;
    const fresh = await this.create(app, new URL(repositoryUrl));
    this.tokens.set(key, fresh);
    return fresh.token;
  }

  forget(app: GitHubApp, repositoryUrl: string): void {
    this.tokens.delete(fingerprint([app, repositoryUrl]));
  }

  private async create(app: GitHubApp, repository: URL): Promise<z.infer<typeof Token>> {
    const [, owner, name] = /^\/([\w.-]+)\/([\w.-]+?)(?:\.git)?\/?$/.exec(repository.pathname) ?? [];
    if (!name) throw new InvalidInput(`${repository} is not the URL of a GitHub repository`);
    const api = app.apiUrl?.replace(/\/$/, '') ?? defaultApiUrl(repository);
    const jwt = await this.sign(app);
    const installation =
      app.installationId ?? (await call(`${api}/repos/${owner}/${name}/installation`, jwt, Installation)).id;
    return call(`${api}/app/installations/${installation}/access_tokens`, jwt, Token, {
      repositories: [name],
      permissions: this.permissions,
    });
  }

  private async sign(app: GitHubApp): Promise<string> {
    // GitHub allows ten minutes, and its clock may be behind ours.
    const issued = this.clock.now() - MINUTE;
    const jwt = new SignJWT()
      .setProtectedHeader({ alg: 'RS256', typ: 'JWT' })
      .setIssuer(String(app.appId))
      .setIssuedAt(new Date(issued))
      .setExpirationTime(new Date(issued + 10 * MINUTE));
    const pem = await this.secrets.read(app.privateKey);
    try {
      return await jwt.sign(createPrivateKey(pem));
    } catch {
      throw new InvalidInput('auth.githubApp.privateKey is not an RSA private key in PEM form');
    }
  }
}

async function call<T>(url: string, jwt: string, schema: z.ZodType<T>, body?: unknown): Promise<T> {
  const response = await send({
    url,
    method: body ? 'POST' : 'GET',
    body: JSON.stringify(body),
    headers: [
      ['accept', 'application/vnd.github+json'],
      ['authorization', `Bearer ${jwt}`],
      ['content-type', 'application/json'],
      ['user-agent', 'davit'],
    ],
    timeout: 15 * SECOND,
    maxBytes: MAX_ANSWER_BYTES,
  }).catch((error) => {
    throw error instanceof Unavailable ? new Unavailable(`cannot reach ${url}: ${error.message}`) : error;
  });
  const answer = parseIfJson(response.body);
  const expected = schema.safeParse(answer);
  if (response.status < 300 && expected.success) return expected.data;
  const reason = z.object({ message: z.string() }).safeParse(answer).data?.message ?? 'an unexpected answer';
  const Fault = [301, 401, 404, 422].includes(response.status) ? InvalidInput : Unavailable;
  throw new Fault(`the GitHub App got no token: ${url} gave ${response.status}, ${reason}`);
}
