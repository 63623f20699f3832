import fc from 'fast-check';
import { browserOf } from '../../cli/browser.ts';
import { callback, parametersIn } from '../../lib/access/callback.ts';
import { Issuers } from '../../lib/access/issuers.ts';
import { SECOND } from '../../lib/base/clock.ts';
import { readDeclarations } from '../../lib/dialects/davit.ts';
import { permissionsIn } from '../../lib/model/access.ts';
import { areLike } from '../../lib/model/claims-like.ts';
import { PERMISSIONS, SORTS } from '../../lib/model/principal.ts';
import { commonCeiling } from '../../lib/model/service-account.ts';
import { personIn, SignInSpec } from '../../lib/model/sign-in.ts';
import { yaml } from '../support/manifests.ts';
import { startProvider } from '../support/oidc.ts';
import { account, credential } from './support.ts';

const ISSUER = 'https://id.example.com';
const SPEC = { issuer: ISSUER, clientId: 'davit', allow: { domains: ['Example.com'] } };
const signIn = (spec, name = 'default') => ({
  apiVersion: 'davit.dev/v1',
  kind: 'SignIn',
  metadata: { name },
  spec: { ...SPEC, ...spec },
});
const person = (claims, spec = {}) =>
  personIn(SignInSpec.parse({ ...SPEC, ...spec }), { email: 'Alice@example.com', email_verified: true, ...claims });

test('the claims that the operator names give the name, the groups and the git author', () => {
  const claims = { name: 'login', email: 'mail', emailVerified: 'sure', groups: 'cognito:groups', gitAuthor: 'full' };
  expect(
    person({ login: 'Al', mail: 'al@example.com', sure: 'true', 'cognito:groups': 'ops', full: 'Al B' }, { claims }),
  ).toEqual({ name: 'al', email: 'al@example.com', groups: ['ops'], gitAuthors: ['Al B'] });
});

test.each([
  [{ email_verified: undefined }, {}, 'is verified'],
  [{ email_verified: 'false' }, {}, 'is verified'],
  [{ email: undefined }, {}, 'gave no email claim'],
  [{ email: 'admin' }, {}, 'cannot be used'],
  [{ email: '\u212Aim@example.com' }, {}, 'cannot be used'],
  [{ email: 'a@example.com@evil.invalid' }, {}, 'must be an email'],
  [{ email: 'a@evil-example.com' }, {}, 'not allowed'],
  [{ email: 'a@sub.example.com' }, {}, 'not allowed'],
  [{ hd: 'example.com.invalid' }, { claimsLike: { hd: 'example\\.com' } }, 'not allowed'],
  [{ login: 'bob@example.com' }, { claims: { name: 'login' } }, 'is not the verified one'],
  [{ login: 'serviceaccount:ci' }, { claims: { name: 'login' } }, 'cannot be used'],
  [{ login: 'Davit' }, { claims: { name: 'login' } }, 'is reserved'],
])('the claims %j under %j give no identity', (claims, spec, problem) => {
  expect(() => person(claims, spec)).toThrow(problem);
});

test.each([
  ['main', 'main', true],
  ['main', 'main2', false],
  ['main', 'main\n', false],
  ['main|dev', 'main-evil', false],
  ['main|dev', 'evil-dev', false],
  ['true', true, true],
  ['ops', ['dev', 'ops'], true],
  ['.*', undefined, false],
  ['.*', {}, false],
  ['(a+)+b', 'a'.repeat(5000), false],
])('the pattern %s is matched against a whole claim (%#)', (pattern, claim, matches) => {
  expect(areLike({ claim: pattern }, { claim })).toBe(matches);
});

test.each([
  ['issuer must use https', signIn({ issuer: 'http://id.example.com' })],
  ['needs domains, emails, groups or everyone', signIn({ allow: { domains: [] } })],
  ['must be a reference to a secret', signIn({ clientSecret: 'written out' })],
  ['must be default', signIn({}, 'okta')],
  ['must limit a claim', credential(ISSUER, { claimsLike: undefined })],
  ['must limit a claim', credential(ISSUER, { claimsLike: { aud: 'davit', sub: '.+' } })],
  ['RE2', credential(ISSUER, { claimsLike: { sub: '(?!x)' } })],
  ['at least 30m beside tokenSecretRef', account({ tokenSecretRef: { name: 'ci' }, tokenExpiry: '5m' })],
  ['such as service.write', account({ scopes: [{ api: 'updateService' }] })],
  ['needs an api', account({ scopes: [{ identifier: 'shop' }] })],
  ['name a Project', account({ scopes: [{ api: 'read', ids: ['0b6f8c5e-7d0a-4a53-9a43-1f6f3c2d9e10'] }] })],
])('a document is refused with its line and "%s"', (problem, document) => {
  expect(() => readDeclarations(yaml(document), 'davit.yaml', '.')).toThrow(
    new RegExp(`^davit.yaml:\\d+: .*${problem}`),
  );
});

test('two ceilings together allow exactly what each of them does', () => {
  const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
  const sort = maybe(fc.constantFrom(...SORTS));
  const ceiling = fc.array(
    fc.record({ permissions: fc.subarray([...PERMISSIONS]), projects: maybe(fc.subarray(['a', 'b'])), sort }),
    { maxLength: 3 },
  );
  const domain = fc.record({ project: maybe(fc.constantFrom('a', 'b')), sort, bindings: fc.constant([]) });
  fc.assert(
    fc.property(ceiling, ceiling, domain, (one, other, where) => {
      const under = (limit) => permissionsIn({ name: 'ci', permissions: PERMISSIONS, ceiling: limit }, [where]);
      expect(under(commonCeiling(one, other))).toEqual(under(one).filter((each) => under(other).includes(each)));
    }),
  );
});

test('the callback leads only to the console or to a port of loopback, and shows nothing that it is sent', async () => {
  const via = fc.oneof(fc.constantFrom('console', 'paste', '8123', '80', '1234@evil', '//evil'), fc.webUrl());
  await fc.assert(
    fc.asyncProperty(via, fc.string(), async (way, text) => {
      const query = new URLSearchParams({ state: `${way}.x`, code: `<${text}` });
      const response = callback(`https://davit.invalid/auth/callback?${query}`);
      const [location, page] = [response.headers.get('location'), await response.text()];
      expect(page).not.toContain('<');
      const start = { console: '/#sign-in=', 8123: 'http://127.0.0.1:8123/?answer=' }[way];
      if (!start) return expect(location).toBeNull();
      expect(parametersIn(location.replace(start, '')).toString()).toBe(query.toString());
    }),
  );
});

test('an issuer that is down, or that calls itself something else, is asked again only after a pause', async () => {
  const idp = await startProvider();
  let now = Date.now();
  const issuers = new Issuers({ now: () => now });
  try {
    idp.down = true;
    for (let count = 0; count < 5; count++) await expect(issuers.metadataOf(idp.issuer)).rejects.toThrow('failed');
    expect(idp.requests).toHaveLength(1);
    idp.down = false;
    now += 10 * SECOND;
    expect((await issuers.metadataOf(idp.issuer)).issuer).toBe(idp.issuer);
    await expect(issuers.metadataOf(`${idp.issuer}/`)).rejects.toThrow(`calls itself ${idp.issuer}:`);
  } finally {
    await idp.stop();
  }
});

test.each([
  [{}, 'darwin', 'open'],
  [{ DISPLAY: ':0' }, 'linux', 'xdg-open'],
  [{}, 'linux', undefined],
  [{ SSH_CONNECTION: 'x', BROWSER: 'firefox' }, 'darwin', undefined],
])('with %j on %s the browser is %s', (env, platform, browser) => {
  expect(browserOf(env, platform)).toBe(browser);
});
