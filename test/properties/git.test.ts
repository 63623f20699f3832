import { Readable } from 'node:stream';
import fc from 'fast-check';
import { InvalidInput } from '../../lib/base/errors.ts';
import { parseCommit, parseTree } from '../../lib/git/objects.ts';
import { CutShort, FLUSH, PacketReader, packet, textOf } from '../../lib/git/packets.ts';
import { submoduleSource } from '../../lib/git/submodule.ts';
import { parseGitUrl } from '../../lib/model/remote.ts';
import { madeOf, unlessRefused } from './support.ts';

const id = fc.uint8Array({ minLength: 20, maxLength: 20 }).map((bytes) => Buffer.from(bytes).toString('hex'));
const text = fc.string({ unit: 'grapheme' });

describe('packets', () => {
  const lines = fc.array(text.map((line) => line.trimEnd()));
  const wireOf = (all) => Buffer.from(all.map(packet).join('') + FLUSH);
  const readerOf = (bytes, size) =>
    new PacketReader(
      Readable.from(
        Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) => bytes.subarray(n * size, (n + 1) * size)),
      ),
    );

  test('are read as they were written, however the stream is divided', () =>
    fc.assert(
      fc.asyncProperty(lines, fc.integer({ min: 1, max: 64 }), async (written, size) => {
        const reader = readerOf(Buffer.concat([wireOf(written), wireOf(['next'])]), size);
        const read = [];
        for await (const each of reader.until(FLUSH)) read.push(textOf(each));
        expect([read, await reader.message()]).toEqual([written, wireOf(['next'])]);
      }),
    ));

  test('that are cut short anywhere never pass for a whole message', () =>
    fc.assert(
      fc.asyncProperty(lines, fc.nat(), async (written, cut) => {
        const wire = wireOf(written);
        await expect(readerOf(wire.subarray(0, cut % wire.length), 16).message()).rejects.toThrow(CutShort);
      }),
    ));
});

describe('a tree', () => {
  const TYPES = {
    100644: 'file',
    100755: 'file',
    100664: 'file',
    120000: 'link',
    40000: 'directory',
    '040000': 'directory',
    160000: 'submodule',
  };
  const name = fc
    .oneof(text, madeOf('a', ' ', '.', '\n', 'é', '__proto__'))
    .filter((each) => /^(?!\.\.?$)[^/\0]+$/.test(each));
  const entries = fc.uniqueArray(fc.record({ name, id, mode: fc.constantFrom(...Object.keys(TYPES)) }), {
    selector: (entry) => entry.name,
  });
  const treeOf = (all) =>
    Buffer.concat(all.flatMap((each) => [Buffer.from(`${each.mode} ${each.name}\0`), Buffer.from(each.id, 'hex')]));

  test('gives each entry with its type and id, in the order of their names', () =>
    fc.assert(
      fc.property(entries, (all) => {
        const expected = all.map(({ mode, ...entry }) => ({ ...entry, type: TYPES[mode] }));
        expect([...parseTree(treeOf(all), '').values()]).toEqual(expected.sort((a, b) => (a.name < b.name ? -1 : 1)));
      }),
    ));

  test('that is damaged is refused, or gives whole ids and only names that stay in their folder', () =>
    fc.assert(
      fc.property(entries, fc.nat(), fc.nat(3), madeOf('\0', ' ', '/', '..', '.git'), (all, place, dropped, added) => {
        const whole = treeOf(all);
        const at = place % (whole.length + 1);
        const damaged = Buffer.concat([whole.subarray(0, at), Buffer.from(added), whole.subarray(at + dropped)]);
        for (const child of unlessRefused(() => parseTree(damaged, ''))?.values() ?? [])
          expect(`${child.id} ${child.name}`).toMatch(/^[\da-f]{40} (?!(\.\.?|\.git)$)[^/\0]+$/i);
      }),
    ));
});

test("a commit's tree, author and message are its own, whatever its other headers and its message say", () => {
  const lookalike = madeOf('author Other <other@example.com> 5 +0000', `tree ${'0'.repeat(40)}`, '\n', '\n\n', 'é');
  const word = text.map((each) => each.replace(/[<>\n\r\u2028\u2029]/g, '').trim());
  const commits = fc.record({
    treeId: id,
    author: word,
    email: word,
    message: lookalike.map((each) => each.trimEnd()),
  });
  fc.assert(
    fc.property(commits, fc.nat(), lookalike, (commit, seconds, signature) => {
      const headers = [
        `tree ${commit.treeId}`,
        `author ${commit.author} <${commit.email}> ${seconds} +0100`,
        'committer Other <other@example.com> 5 +0000',
        `gpgsig ${signature.replaceAll('\n', '\n ')}`,
      ];
      const content = Buffer.from(`${headers.join('\n')}\n\n${commit.message}\n`);
      expect(parseCommit(content)).toEqual({ ...commit, at: seconds * 1000 });
    }),
  );
  expect(() => parseCommit(Buffer.from(''))).toThrow(InvalidInput);
});

const url = fc
  .tuple(
    fc.constantFrom('https://', 'http://', 'ssh://', 'git@', '', '../', './'),
    madeOf('git.example.com', 'other.example', 'localhost', ':8443', 'me', ':', '@', '\\', '#', '?', '/', '..', '%2f'),
    fc.constantFrom('/', ':'),
    madeOf('acme', '/', '..', '@', 'other.example', '.git'),
  )
  .map((parts) => parts.join(''));

test('an HTTP URL that is accepted leads where a browser would go, with no login, and in the clear only to loopback', () =>
  fc.assert(
    fc.property(url, (given) => {
      const { scheme, hostname, port } = parseGitUrl(given);
      if (!scheme?.startsWith('http')) return;
      expect(new URL(given)).toMatchObject({ protocol: `${scheme}:`, hostname, port, username: '', password: '' });
      expect(scheme === 'https' || hostname === 'localhost').toBe(true);
    }),
    { numRuns: 2000 },
  ));

test("a submodule gets its parent's token only on its parent's own host", () => {
  const parent = { url: 'https://git.example.com/acme/shop.git', auth: { token: { env: 'TOKEN' } } };
  fc.assert(
    fc.property(url, (declared) => {
      const source = unlessRefused(() => submoduleSource(parent, declared));
      if (source?.auth) expect(new URL(source.url).origin).toBe('https://git.example.com');
    }),
    { numRuns: 1000 },
  );
});
