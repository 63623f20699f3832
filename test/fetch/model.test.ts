import fc from 'fast-check';
import semver from 'semver';
import { basicAuth } from '../../lib/base/http.ts';
import { configOf } from '../../lib/model/config.ts';
import { parseImage } from '../../lib/model/image.ts';
import { select } from '../../lib/model/selection.ts';
import { registryAuthorization, secretOf } from '../../lib/sources/credentials.ts';
import { urlFault } from '../../lib/sources/download.ts';
import { configMap, secret } from '../support/manifests.ts';
import { attempt, filesOf, moved, PASSWORD, refusalOf } from './fixture.ts';

const inline = (paths, path = undefined) => ({ inline: { paths }, path });
const DIGEST = `sha256:${'a'.repeat(64)}`;
/** Nothing can be fetched, so any other refusal comes from the list alone. */
const OFFLINE = { offline: true, sources: undefined };

describe('a list of fetches', () => {
  test('puts each at its path or its index, and a lone one at the top', async () => {
    expect(await filesOf(inline({ './a/b.yml': '1' }))).toEqual({ 'a/b.yml': '1' });
    expect(await filesOf(inline({ a: '1' }, 'x/'))).toEqual({ 'x/a': '1' });
    expect(await filesOf([inline({ a: '1' }), inline({ a: '2' }, 'x/y'), inline({ a: '3' }, 'x/z')])).toEqual({
      '0/a': '1',
      'x/y/a': '2',
      'x/z/a': '3',
    });
  });

  test.each([
    [{}, /needs exactly one of inline, git, http/],
    [[inline({}, 'a'), inline({}, 'a/b')], /app.yaml:2: .*path overlaps the folder of fetch 0/],
    [[inline({}), inline({}, '0')], /overlaps/],
    [inline({}, 'a/../..'), /path must stay inside/],
    [inline({ '../a': '' }), /paths must name files inside/],
    [inline({ a: '', 'a/b': '' }), /app.yaml:1: a is a file or a link, and cannot hold files/],
    [{ git: { url: 'https://git.invalid/a' } }, /needs exactly one of ref and refSelection/],
    [{ git: { url: 'https://git.invalid/a', ref: 'main', subpath: 'a' } }, /subpath.*subPath/],
    [{ git: { url: `https://me:${PASSWORD}@git.invalid/a`, ref: 'main' } }, /must not hold credentials/],
    [{ git: { url: 'https://git.invalid/a', refSelection: { semver: { constraints: 'new' } } } }, /must be a range/],
    [{ http: { url: `https://me:${PASSWORD}@files.invalid/a` } }, /with no user name or password/],
    [{ http: { url: 'http://files.invalid/a' } }, /must use https, unless/],
    [{ http: { url: 'http://files.invalid/a', sha256: 'a'.repeat(64), secretRef: { name: 'a' } } }, /must use https/],
    [{ http: { url: 'https://files.invalid/a', sha256: 'abc' } }, /64 hex digits/],
    [{ image: { url: 'a:1', tagSelection: { semver: {} } } }, /needs an image with no tag/],
    [{ image: { url: 'Shop' } }, /must be an image/],
    [{ helmChart: { name: 'redis' } }, /needs a repository/],
    [{ http: { url: 'http://169.254.169.254/a' } }, /link-local/],
    [{ http: { url: 'https://0xa9fea9fe/a' } }, /link-local/],
    [{ git: { url: 'http://[fe80::1]/a', ref: 'main' } }, /link-local/],
    [{ git: { url: 'git@169.254.0.1:a.git', ref: 'main' } }, /link-local/],
    [{ imgpkgBundle: { image: '169.254.0.1:5000/a' } }, /link-local/],
    [{ helmChart: { name: 'a', repository: { url: 'oci://169.254.0.1/a' } } }, /link-local/],
  ])('is refused, with no network, if it is %j', async (fetches, expected) => {
    const refusal = await refusalOf(fetches, OFFLINE);
    expect(refusal).toMatch(/^InvalidInput /);
    expect(refusal).toMatch(expected);
    expect(refusal).not.toContain(PASSWORD);
  });

  test('asks no source when it is offline', async () => {
    expect(await refusalOf({ image: { url: 'registry.invalid/a' } }, { offline: true, sources: {} })).toBe(
      'NeedsNetwork app.yaml:1: the image source would have to be fetched',
    );
  });
});

describe('pathsFrom', () => {
  const pathsFrom = [{ configMapRef: { name: 'a' } }, { secretRef: { name: 'a', directoryPath: 'private' } }];
  const fetch = { inline: { paths: { 'b.yml': 'written', 'c.yml': 'kept' }, pathsFrom } };
  const world = (value, metadata = {}) => ({
    objects: [
      { ...configMap('a', { 'b.yml': 'read' }, metadata), binaryData: { bytes: btoa('binary') } },
      secret('a', undefined, { data: { 'values.yml': btoa(value) } }),
    ],
  });

  test('gives a file for each key, and a change to the data alone is noticed', async () => {
    const { files, pins, secrets, shown } = await attempt(fetch, world(PASSWORD));
    expect(files).toEqual({ 'b.yml': 'read', bytes: 'binary', 'c.yml': 'kept', 'private/values.yml': PASSWORD });
    expect([...secrets]).toEqual([PASSWORD]);
    expect(shown).toEqual([]);
    expect(await moved(pins, world(PASSWORD, { resourceVersion: '2' }))).toBe(false);
    expect(await moved(pins, world('another'))).toBe(true);
  });

  test('is read again once a missing object appears', async () => {
    const { refusal, pins } = await attempt(fetch);
    expect(refusal).toBe('InvalidInput app.yaml:1: there is no ConfigMap a');
    expect(await moved(pins, world(PASSWORD))).toBe(true);
  });

  test('refuses a key that is a path', async () => {
    const objects = [configMap('a', { '../a': '' }), secret('a', {})];
    expect(await refusalOf(fetch, { objects })).toMatch(/the ConfigMap a must have keys of letters/);
  });

  test("a Secret's id cannot be worked out from a guess at its data", () => {
    const idOf = (uid) => configOf(secret('a', { pin: '1234' }, { metadata: { name: 'a', uid } }), true).id;
    expect(idOf('one')).not.toBe(idOf('two'));
  });
});

describe('a selection', () => {
  const TAGS = ['latest', '1.0', 'v1.0.0', '1.9.0', 'v1.10.0', '1.11.0-beta.1', '1.11.0-rc.1', '2.0.0', '2.1.0-rc.1'];

  test.each([
    [{}, '2.0.0'],
    [{ constraints: '>=1.0.0 <2.0.0' }, 'v1.10.0'],
    [{ constraints: '1.x !=1.10.0' }, '1.9.0'],
    [{ constraints: '==1.0.0 || >5.0.0' }, 'v1.0.0'],
    [{ constraints: '>=1.11.0-beta.1 <2.0.0' }, undefined],
    [{ prereleases: {} }, '2.1.0-rc.1'],
    [{ constraints: '<2.0.0', prereleases: { identifiers: ['beta'] } }, '1.11.0-beta.1'],
    [{ prereleases: { identifiers: ['alpha'] } }, '2.0.0'],
  ])('of %j is %s', (rule, expected) => {
    expect(select(TAGS, { semver: rule })).toBe(expected);
  });

  test('is the highest release, in whatever order the tags come', () => {
    const version = fc.tuple(fc.constantFrom('', 'v'), fc.nat(11), fc.nat(2), fc.constantFrom('', '+2', '+10', '-rc'));
    const tags = fc.array(version.map(([v, major, minor, rest]) => `${v}${major}.${minor}.0${rest}`));
    fc.assert(
      fc.property(tags, (list) => {
        const chosen = select(list, { semver: {} });
        expect(select(list.toReversed(), { semver: {} })).toBe(chosen);
        for (const tag of list.filter((each) => !each.endsWith('-rc'))) expect(semver.gte(chosen, tag)).toBe(true);
      }),
    );
  });
});

test.each([
  ['nginx', { host: 'index.docker.io', name: 'library/nginx' }],
  ['docker.io/acme/shop:1.2', { host: 'index.docker.io', name: 'acme/shop', tag: '1.2' }],
  ['localhost/shop', { host: 'localhost', name: 'shop' }],
  [`registry:5000/a/b:c@${DIGEST}`, { host: 'registry:5000', name: 'a/b', tag: 'c', digest: DIGEST }],
  ['ghcr.io/a/../b', undefined],
  ['me:secret@ghcr.io/a', undefined],
  ['shop@sha256:abc', undefined],
])('the image %s is %j', (reference, expected) => {
  expect(parseImage(reference)).toEqual(expected);
});

describe("a Secret's login for a registry", () => {
  const login = (username) => ({ username, password: PASSWORD });
  const headerOf = (values, path) => registryAuthorization(secretOf('a', configOf(secret('a', values), false)), path);
  const auths = {
    'https://index.docker.io/v1/': { auth: btoa(`hub:${PASSWORD}`) },
    'ghcr.io': login('github'),
    'ghcr.io/acme': login('acme'),
    '*.example.com': login('any'),
  };

  test.each([
    ['index.docker.io/library/nginx', 'hub'],
    ['ghcr.io/acme/shop', 'acme'],
    ['ghcr.io/acme-two/shop', 'github'],
    ['one.example.com/shop', 'any'],
    ['one.example.com:5000/shop', undefined],
    ['ghcr.io.invalid/acme/shop', undefined],
  ])('from a Docker configuration, for %s, is that of %s', (path, user) => {
    expect(headerOf({ '.dockerconfigjson': JSON.stringify({ auths }) }, path)).toBe(user && basicAuth(login(user)));
  });

  test('keeps to its hostname', () => {
    expect(headerOf({ token: 't', hostname: 'ghcr.io' }, 'ghcr.io/a')).toBe('Bearer t');
    expect(headerOf({ token: 't', hostname: 'ghcr.io' }, 'quay.io/a')).toBeUndefined();
  });

  test('is the same from files with a BOM or a last line break', () => {
    expect(headerOf({ username: '\ufeffme\n', password: `${PASSWORD}\r\n` }, 'ghcr.io/a')).toBe(basicAuth(login('me')));
  });

  test.each([
    [{ user: 'me' }, /has the key user, but this fetch takes only username, password, token/],
    [{ password: PASSWORD }, /needs both username and password/],
    [{ '.dockerconfigjson': `{${PASSWORD}` }, /^the Secret a must have JSON with "auths" as its .dockerconfigjson$/],
    [
      { '.dockerconfigjson': '{"auths": {"ghcr.io": {"identitytoken": "t"}}}' },
      /identitytoken, which is not supported/,
    ],
  ])('is refused if it is %j', (values, expected) => {
    expect(() => headerOf(values, 'ghcr.io/a')).toThrow(expected);
  });
});

test.each([
  ['http://169.254.169.254/latest', /link-local/],
  ['https://[::ffff:169.254.170.2]/token', /link-local/],
  ['https://[fe80::1]/', /link-local/],
  ['https://127.0.0.1/', /loopback/],
  ['http://files.invalid/', /must be reached by https/],
])('a redirect or a token realm may not be %s', (url, expected) => {
  expect(urlFault(new URL(url), { origin: 'https://files.invalid', insecure: true, local: false })).toMatch(expected);
});
