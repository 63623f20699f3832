import * as z from 'zod';
import { isExposedHttp } from './loopback.ts';
import { SecretRef } from './secret.ts';

export interface GitAddress {
  scheme: 'https' | 'http' | 'ssh';
  /** Lower case, with an IP address in its canonical form. */
  hostname: string;
  /** Empty for the scheme's own port. */
  port: string;
}

const URL_FORM = /^(?<scheme>https?|ssh):\/\/(?:(?<user>[^/]*)@)?(?<host>[^/]+)\/./;
const SCP_FORM = /^(?:(?<user>[^/@]*)@)?(?<host>\[[^\]]+\]|[^/:@]+):(?!\/\/|[:-])./;
// Narrower than what a URL may hold, so that git, curl and ssh cannot read another host or an option out of it.
const HOST = /^(\w[\w.-]*|\[[\da-f:.]+\])(:\d+)?$/i;
const USER = /^\w[\w.-]*$/;

/** Where a repository's URL leads, or why it is refused. The reason never quotes the URL, which may hold a password. */
export function parseGitUrl(url: string): GitAddress | { problem: string } {
  const { scheme = 'ssh', user, host = '' } = (URL_FORM.exec(url) ?? SCP_FORM.exec(url))?.groups ?? {};
  if (user !== undefined && (scheme !== 'ssh' || !USER.test(user))) {
    return { problem: 'must not hold credentials: give them under auth' };
  }
  const parsed =
    HOST.test(host) && !/[\s\p{Cc}?#\\]/u.test(url) && URL.parse(`${scheme === 'http' ? scheme : 'https'}://${host}`);
  if (!parsed) return { problem: 'must be https://HOST/PATH, ssh://USER@HOST/PATH or USER@HOST:PATH' };
  if (isExposedHttp(parsed)) {
    return { problem: 'must use https: plain http is for loopback only' };
  }
  return { scheme: scheme as GitAddress['scheme'], hostname: parsed.hostname, port: parsed.port };
}

export const GitUrl = z
  .string()
  .max(2000)
  .superRefine((url, context) => {
    const address = parseGitUrl(url);
    if ('problem' in address) context.addIssue({ code: 'custom', message: address.problem });
  });

/** What `git check-ref-format` forbids after `refs/heads/`. */
const BAD_REF = /[\0-\x20\x7f~^:?*[\\]|\.\.|@\{|(^|\/)(\.|\/|$)|\.lock(\/|$)|\.$/;

export const GitBranch = z
  .string()
  .max(250)
  .refine((branch) => !BAD_REF.test(branch), 'must be the name of a git branch');

const GitHubId = z.union([z.int().positive(), z.string().regex(/^[\w.]+$/)]);

export const GitHubApp = z.strictObject({
  /** The app's id, or its client id. */
  appId: GitHubId,
  installationId: GitHubId.optional(),
  privateKey: SecretRef,
  apiUrl: z
    .url({ protocol: /^https?$/, abort: true })
    .refine(
      (url) => !('problem' in parseGitUrl(`${url}/app`)),
      'must use https (or plain http on loopback) and hold no credentials',
    )
    .optional(),
});
export type GitHubApp = z.infer<typeof GitHubApp>;

const SshAuth = z.strictObject({ privateKey: SecretRef, knownHosts: z.union([z.string().min(1), SecretRef]) });

export const Username = z.string().regex(/^[^:]+$/, 'must be a user name with no colon');

export const GitAuth = z.union(
  [
    z.strictObject({ token: SecretRef, username: Username.optional() }),
    z.strictObject({ ssh: SshAuth }),
    z.strictObject({ githubApp: GitHubApp }),
  ],
  { error: 'must be {token, username?}, {ssh: {privateKey, knownHosts}} or {githubApp: {appId, privateKey}}' },
);
export type GitAuth = z.infer<typeof GitAuth>;

export interface Remote {
  url: string;
  branch: string;
  auth?: GitAuth | undefined;
}
