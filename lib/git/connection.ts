import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { keepAlive, kill, start } from '../base/exec.ts';
import { CutShort, DELIMITER, FLUSH, PacketReader, packet, RESPONSE_END, textOf } from './packets.ts';

const PACK_FOLLOWS = Buffer.from(packet('packfile'));

/**
 * git's own HTTP helper, kept running so that its connection, with the proxy and the handshake, outlasts one fetch. It
 * carries version 2 of the protocol, one exchange at a time. When an exchange fails, the helper says why and exits.
 */
export class Connection {
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly answers: PacketReader;
  private readonly complaint: Promise<string>;
  /** Undefined if the host is one that `git fetch` has to talk to by itself. */
  private readonly capabilities: Promise<Buffer | undefined>;
  private failure = '';

  constructor(url: string, env: NodeJS.ProcessEnv) {
    this.child = start('git', [`remote-${new URL(url).protocol.slice(0, -1)}`, 'origin', url], { env });
    this.child.on('error', (error) => {
      this.failure = error.message;
    });
    this.answers = new PacketReader(this.child.stdout);
    this.complaint = text(this.child.stderr);
    this.capabilities = this.greet();
  }

  get alive(): boolean {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  async usable(): Promise<boolean> {
    return (await this.capabilities) !== undefined;
  }

  /** What each ref that starts with one of these leads to, by its full name. An annotated tag gives its commit. */
  async list(prefixes: string[]): Promise<Map<string, string>> {
    const asked = ['peel', ...prefixes.map((prefix) => `ref-prefix ${prefix}`)].map(packet);
    const refs = new Map<string, string>();
    for await (const line of this.exchange([packet('command=ls-refs'), DELIMITER, ...asked, FLUSH].join(''))) {
      const [, id, name, peeled] = /^(\w+) (\S+)(?:.* peeled:(\w+))?/.exec(textOf(line)) ?? [];
      if (id && name) refs.set(name, peeled ?? id);
    }
    return refs;
  }

  /** What a server would say to a `git fetch` that makes these requests, up to the end of its pack. */
  async *answer(requests: PacketReader): AsyncGenerator<Buffer> {
    yield (await this.capabilities) as Buffer;
    for (let last = false; !last; ) {
      const request = await requests.message();
      if (request.length === FLUSH.length) return;
      for await (const part of this.exchange(request)) {
        last ||= part.equals(PACK_FOLLOWS);
        yield part;
      }
    }
  }

  /** Says whether the helper keeps this process from exiting. */
  hold(held: boolean): void {
    keepAlive(this.child, held);
  }

  /** Ends the helper, and returns what it had to say. */
  async close(): Promise<string> {
    if (this.alive) kill(this.child);
    return (await this.complaint) + this.failure;
  }

  private async greet(): Promise<Buffer | undefined> {
    this.child.stdin.write('stateless-connect git-upload-pack\n');
    // An empty line, or "fallback" for a host without version 2.
    const agreed = String(await this.answers.bytes(1)) === '\n';
    const capabilities = agreed ? await this.answers.message() : undefined;
    return /object-format=(?!sha1)/.test(String(capabilities)) ? undefined : capabilities;
  }

  private async *exchange(request: string | Buffer): AsyncGenerator<Buffer> {
    this.child.stdin.write(request);
    let whole = false;
    for await (const part of this.answers.until(RESPONSE_END)) {
      whole = part.length === FLUSH.length && String(part) === FLUSH;
      yield part;
    }
    // The helper marks the end of an answer even when its request has failed.
    if (!whole) throw new CutShort('git gave no whole answer');
  }
}
