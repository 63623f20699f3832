import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { chmod, mkdir, rename, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import { MINUTE } from '../base/clock.ts';
import { codeOf, InvalidInput, messageOf, Unavailable } from '../base/errors.ts';
import { notInstalled } from '../base/exec.ts';
import { isExposedHttp } from '../model/loopback.ts';
import type { Release, Tool } from './catalogue.ts';

const GO_ARCHITECTURES: Partial<Record<NodeJS.Architecture, string>> = { x64: 'amd64', arm64: 'arm64' };

/** The maker's build for one kind of machine, if there is one. */
export function releaseFor(
  tool: Tool,
  version: string,
  machine: Pick<NodeJS.Process, 'platform' | 'arch'>,
): Release | undefined {
  const release = tool.releases[machine.platform];
  const arch = GO_ARCHITECTURES[machine.arch];
  if (!release || !arch) return undefined;
  const fill = (text: string) =>
    text
      .replaceAll('{version}', version)
      .replaceAll('{os}', machine.platform)
      .replaceAll('{arch}', arch)
      .replaceAll('{cpu}', arch.replace('amd64', 'x86_64'))
      .replaceAll('{node}', machine.arch)
      .replaceAll('{bits}', arch === 'amd64' ? '64bit' : 'ARM64');
  return {
    ...release,
    url: fill(release.url),
    checksums: fill(release.checksums),
    member: release.member && fill(release.member),
  };
}

/** Puts the program at `destination`. Nothing is unpacked or made executable before its checksum matches. */
export async function downloadRelease(release: Release, destination: string, scratch: string): Promise<void> {
  const url = mirrored(release.url);
  const name = basename(url);
  const file = join(scratch, name);
  const checksums = await download(mirrored(release.checksums), (response) => response.text());
  const expected = digestIn(checksums, name);
  if (!expected) throw new Unavailable(`no checksum is published for ${url}`);
  await download(url, (response) => writeFile(file, response.body ?? ''));
  if ((await digestOf(file)) !== expected) throw new Unavailable(`${url} does not match its published checksum`);

  const { member, withSiblings } = release;
  const [from, to] = member && withSiblings ? [dirname(member), dirname(destination)] : [member ?? name, destination];
  if (member) await extract(file, from);
  await mkdir(dirname(to), { recursive: true });
  await rename(join(scratch, from), to);
  await chmod(destination, 0o755);
}

/** A mirror serves `https://HOST/PATH` as `MIRROR/HOST/PATH`. It supplies the checksums too, hence the need for TLS. */
export function mirrored(url: string, setting = process.env.DAVIT_TOOLS_MIRROR): string {
  if (!setting) return url;
  const mirror = URL.parse(setting);
  const secure = mirror && /^https?:$/.test(mirror.protocol) && !isExposedHttp(mirror);
  if (!secure || mirror.href !== mirror.origin + mirror.pathname) {
    throw new InvalidInput('DAVIT_TOOLS_MIRROR must be an https URL (or http on loopback) with no login or query');
  }
  return `${mirror.href.replace(/\/$/, '')}/${url.slice('https://'.length)}`;
}

async function download<T>(url: string, read: (response: Response) => Promise<T>): Promise<T> {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(15 * MINUTE) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return await read(response);
  } catch (error) {
    throw new Unavailable(`could not download ${url}: ${messageOf((error as Error).cause ?? error)}`);
  }
}

function digestIn(checksums: string, name: string): string | undefined {
  const lines = [...checksums.matchAll(/^([0-9a-f]{64})(?: +\*?(\S+))?\r?$/gm)];
  return lines.find(([, , file]) => file === undefined || file === name)?.[1];
}

async function digestOf(file: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(file)) hash.update(chunk);
  return hash.digest('hex');
}

async function extract(archive: string, member: string): Promise<void> {
  const [program, flags] = archive.endsWith('.zip') ? ['unzip', '-q'] : ['tar', '-xf'];
  const result = await execa(program, [flags, archive, member], { cwd: dirname(archive), reject: false });
  if (!result.failed) return;
  const cause = codeOf(result) === 'ENOENT' ? notInstalled(program) : result.stderr.split('\n')[0];
  throw new Unavailable(`could not unpack ${basename(archive)}: ${cause}`);
}
