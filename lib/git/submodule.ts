import { lookup } from 'node:dns/promises';
import { posix } from 'node:path';
import { InvalidInput } from '../base/errors.ts';
import { addressFault, portFault } from '../base/http.ts';
import { isLoopback } from '../model/loopback.ts';
import type { GitAuth } from '../model/remote.ts';
import { runGit } from './environment.ts';
import { addressOf, type Source } from './transport.ts';

/** The scheme, user, host and port with their separator; then the path. */
const PARTS = /^(\w+:\/\/[^/]+\/|[^[:]*(?:\[.*?\])?:)(.*)$/;

/** The URLs in a `.gitmodules` file, by path. */
export async function parseGitmodules(content: Buffer): Promise<Map<string, string>> {
  const args = ['config', '--file=-', '--no-includes', '--null', '--list'];
  const { code, stdout } = await runGit('/dev/null', args, content);
  if (code !== 0) throw new InvalidInput('.gitmodules is malformed');
  const settings = new Map(
    String(stdout)
      .split('\0')
      .map((entry) => entry.split('\n') as [string, string | undefined]),
  );
  const urls = new Map<string, string>();
  for (const [key, path] of settings) {
    const url = /^submodule\..*\.path$/.test(key) && settings.get(key.replace(/path$/, 'url'));
    if (path && url) urls.set(path, url);
  }
  return urls;
}

/** Where to fetch a submodule from, with its parent's credentials only if they belong there. */
export function submoduleSource(parent: Source, declared: string): Source {
  const url = locate(parent.url, declared);
  return { url, auth: parent.auth && mayUse(parent.auth, parent.url, url) ? parent.auth : undefined };
}

function locate(parentUrl: string, declared: string): string {
  const [, origin = '', parentPath = ''] = PARTS.exec(parentUrl) ?? [];
  if (/^\.\.?\//.test(declared)) {
    const path = posix.join(parentPath, declared);
    if (path.startsWith('..')) throw new InvalidInput('the relative URL climbs above the host');
    return origin + path;
  }
  const [from, to] = [addressOf(parentUrl), addressOf(declared)];
  // People declare the SSH URL that they push to. A parent that is read by HTTPS has no key for that.
  const sameHostBySsh = to.scheme === 'ssh' && from.scheme !== 'ssh' && to.hostname === from.hostname;
  return sameHostBySsh ? origin + declared.replace(PARTS, '$2').replace(/^\//, '') : declared;
}

function mayUse(auth: GitAuth, parentUrl: string, url: string): boolean {
  const [from, to] = [addressOf(parentUrl), addressOf(url)];
  // SSH never sends the key, and reaches only the hosts in knownHosts.
  if ('ssh' in auth) return to.scheme === 'ssh';
  if (from.scheme !== to.scheme || from.hostname !== to.hostname || from.port !== to.port) return false;
  const owner = (of: string) => new URL(of).pathname.split('/')[1]?.toLowerCase();
  return 'token' in auth || owner(parentUrl) === owner(url);
}

/** Refuses an address that a repository on `parentHost` has no business sending Davit to. */
export function checkAddress(ip: string, parentHost: string): void {
  const fault = addressFault(ip, false);
  if (fault) throw new InvalidInput(`the URL leads to ${ip}, which ${fault}`);
  if (addressFault(ip, !isLoopback(parentHost))) throw new InvalidInput(`the URL leads to the loopback address ${ip}`);
}

/**
 * A name that does not resolve passes, since a proxy may know it. One that resolves differently for git gains
 * nothing but a handshake: beyond loopback there is only TLS and SSH, and both verify the host.
 */
export async function checkHost(url: string, parentUrl: string): Promise<void> {
  const [{ hostname: host, port }, parentHost] = [addressOf(url), addressOf(parentUrl).hostname];
  const own = isLoopback(host) && portFault('127.0.0.1', Number(port));
  if (own) throw new InvalidInput(`the URL leads to ${host}, which ${own}`);
  if (host === parentHost) return;
  // curl takes these names for loopback without asking any resolver.
  const name = /(^|\.)localhost\.?$/.test(host) ? '127.0.0.1' : host.replace(/^\[|\]$/g, '');
  for (const { address } of await lookup(name, { all: true }).catch(() => [])) checkAddress(address, parentHost);
}
