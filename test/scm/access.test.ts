import { validate } from '../../lib/base/validate.ts';
import { RepositorySpec } from '../../lib/model/repository.ts';
import { accessTo } from '../../lib/scm/api/access.ts';
import { identitiesUrl } from '../../lib/scm/api/azure-devops.ts';
import { HOSTS } from '../../lib/scm/api/hosts.ts';

const token = { env: 'TOKEN' };
const other = { env: 'OTHER' };
const githubApp = { appId: 1, privateKey: { env: 'KEY' } };
const ssh = { ssh: { privateKey: { env: 'KEY' }, knownHosts: 'key' } };

function located(url, scm = {}, clues = {}) {
  const { type, place } = accessTo(validate(RepositorySpec, { value: { url, scm: { token, ...scm } } }), clues);
  return `${type} ${place.api}/${place.repository}`;
}

const GITHUB = 'github https://api.github.com/repos/acme/shop';
const GITLAB = 'gitlab https://gitlab.com/api/v4/projects/acme%2Fteam%2Fshop';
const CLOUD = 'bitbucket-cloud https://api.bitbucket.org/2.0/repositories/acme/shop';
const azure = (project) => `azure-devops https://${project}/_apis/git/repositories/shop`;

test.each([
  ['https://github.com/acme/shop.git', GITHUB],
  ['https://GitHub.com/acme/shop/', GITHUB],
  ['git@github.com:acme/shop.git', GITHUB],
  ['ssh://git@ssh.github.com:443/acme/shop.git', GITHUB],
  ['acme@acme.ghe.com:acme/shop.git', 'github https://api.acme.ghe.com/repos/acme/shop'],
  ['https://gitlab.com/acme/team/shop.git', GITLAB],
  ['ssh://git@altssh.gitlab.com:443/acme/team/shop.git', GITLAB],
  ['https://bitbucket.org/acme/shop.git', CLOUD],
  ['git@bitbucket.org:acme/shop.git', CLOUD],
  ['https://dev.azure.com/acme/My%20Project/_git/shop', azure('dev.azure.com/acme/My%20Project')],
  ['https://dev.azure.com/acme/_git/shop', azure('dev.azure.com/acme/shop')],
  ['git@ssh.dev.azure.com:v3/acme/retail/shop', azure('dev.azure.com/acme/retail')],
  ['acme@vs-ssh.visualstudio.com:v3/acme/retail/shop', azure('dev.azure.com/acme/retail')],
  ['https://acme.visualstudio.com/retail/_git/shop', azure('acme.visualstudio.com/retail')],
  ['https://acme.visualstudio.com/_git/shop', azure('acme.visualstudio.com/shop')],
  ['https://acme.visualstudio.com/DefaultCollection/_git/shop', azure('acme.visualstudio.com/DefaultCollection/shop')],
  ['https://codeberg.org/acme/shop.git', 'gitea https://codeberg.org/api/v1/repos/acme/shop'],
])('%s is known by its name, whatever a delivery claims', (url, expected) => {
  expect(located(url)).toBe(expected);
  expect(located(url, {}, { delivered: 'bitbucket-data-center' })).toBe(expected);
});

test.each([
  ['https://git.test:8443/acme/shop.git', 'github https://git.test:8443/api/v3/repos/acme/shop'],
  ['ssh://git@git.test:2222/acme/team/shop.git', 'gitlab https://git.test/api/v4/projects/acme%2Fteam%2Fshop'],
  ['git@[2001:db8::1]:acme/shop.git', 'gitea https://[2001:db8::1]/api/v1/repos/acme/shop'],
  ['https://git.test/gitea/acme/shop.git', 'gitea https://git.test/gitea/api/v1/repos/acme/shop'],
  [
    'https://git.test/bb/scm/acme/shop.git',
    'bitbucket-data-center https://git.test/bb/rest/api/1.0/projects/acme/repos/shop',
  ],
  [
    'ssh://git@git.test:7999/~ann/shop.git',
    'bitbucket-data-center https://git.test/rest/api/1.0/projects/~ann/repos/shop',
  ],
  ['https://git.test/acme/shop.git', 'bitbucket-cloud https://git.test/2.0/repositories/acme/shop'],
  ['ssh://git.test:22/tfs/Main/retail/_git/shop', azure('git.test/tfs/Main/retail')],
  ['https://git.test/tfs/Main/_git/shop', azure('git.test/tfs/Main/shop')],
])('%s is known by a delivery, and its API is on the same host', (url, expected) => {
  expect(located(url, {}, { delivered: expected.split(' ')[0] })).toBe(expected);
});

test.each([
  ['https://git.test/lab/acme/shop.git', { type: 'gitlab', apiUrl: 'https://git.test/lab/api/v4/' }],
  ['git@ssh.git.test:acme/shop.git', { type: 'gitlab', apiUrl: 'https://git.test/lab' }],
  ['git@ssh.git.test:acme/shop.git', { connection: 'lab' }],
  ['https://git.test/lab/acme/shop.git', { connection: 'lab' }],
])('%s with %j reaches a GitLab that is served under a path', (url, scm) => {
  const connection = scm.connection && { type: 'gitlab', baseUrl: 'https://git.test/lab' };
  expect(located(url, scm, { delivered: 'github', connection })).toBe(
    'gitlab https://git.test/lab/api/v4/projects/acme%2Fshop',
  );
});

test.each([
  ['no token', { url: 'https://github.com/acme/shop.git' }],
  ['an SSH key alone', { url: 'git@github.com:acme/shop.git', auth: ssh, scm: { type: 'github' } }],
  ['a host of unknown type', { url: 'https://git.test/acme/shop.git', auth: { token } }],
  ['a name that only looks known', { url: 'https://github.com.git.test/acme/shop.git', auth: { token } }],
])('%s gives no client', (_, repository) => {
  expect(accessTo(repository, {})).toBeUndefined();
});

test.each([
  [{ auth: { token, username: 'ann' } }, undefined, { token, username: 'ann' }],
  [{ auth: { token, username: 'ann' }, scm: { username: 'a@b' } }, undefined, { token, username: 'a@b' }],
  [{ auth: { token, username: 'ann' }, scm: { token: other } }, undefined, { token: other }],
  [{ auth: { githubApp } }, undefined, { githubApp }],
  [{ auth: { token } }, { type: 'github', githubApp }, { githubApp }],
  [{ auth: ssh, scm: { token } }, { type: 'github', token: other }, { token }],
])('%j with the connection %j calls with %j', (repository, connection, auth) => {
  expect(accessTo({ url: 'https://github.com/acme/shop', ...repository }, { connection }).auth).toEqual(auth);
});

test.each([
  [{ scm: { connection: 'hub' } }, undefined, 'there is no ScmConnection "hub"'],
  [{}, { type: 'github', token }, 'is for the public github, and the repository is at https://git.test'],
  [{ auth: { githubApp }, scm: { type: 'gitlab' } }, undefined, 'a GitHub App cannot call a host of type gitlab'],
  [{ scm: { type: 'azure-devops', token } }, undefined, 'must end in /_git/ and its name'],
  [
    { url: 'https://git.test/shop.git', scm: { type: 'gitea', token } },
    undefined,
    'must end in its owner and its name',
  ],
])('%j with the connection %j is refused', (repository, connection, message) => {
  expect(() => accessTo({ url: 'https://git.test/acme/shop', ...repository }, { connection })).toThrow(message);
});

test.each(['http://git.test/api', 'https://ann:secret@git.test', 'https://git.test/?token=1', 'git@git.test:api'])(
  'the apiUrl %s is refused',
  (apiUrl) =>
    expect(() => located('https://git.test/acme/shop', { apiUrl })).toThrow('scm.apiUrl must be an https URL'),
);

test.each([
  ['bitbucket-cloud', 'x-token-auth', 'Bearer t'],
  ['bitbucket-cloud', 'x-bitbucket-api-token-auth', 'Bearer t'],
  ['bitbucket-cloud', 'ann@example.com', `Basic ${btoa('ann@example.com:t')}`],
  ['bitbucket-data-center', 'ann', `Basic ${btoa('ann:t')}`],
  ['gitlab', 'ann', 'Bearer t'],
  ['azure-devops', undefined, `Basic ${btoa(':t')}`],
])('%s with the user name %s sends %s', (type, username, header) => {
  expect(HOSTS[type].authorization({ token: 't', username })).toBe(header);
});

test.each([
  ['https://dev.azure.com/acme', 'https://vssps.dev.azure.com/acme'],
  ['https://acme.visualstudio.com/DefaultCollection', 'https://vssps.dev.azure.com/acme'],
  ['https://git.test/tfs/Main', 'https://git.test/tfs/Main'],
])('the identities of %s are at %s', (collection, expected) => {
  expect(identitiesUrl(collection)).toBe(expected);
});
