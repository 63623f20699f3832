import { put, targetDocument } from '../api/support.ts';
import { manifests, plural, secret } from '../plural/documents.ts';
import { startPlural } from '../plural/support.ts';
import { eventually } from '../support/davit.ts';
import { bound, project, user } from './support.ts';

test('create and git bindings let their people apply services and GitRepositories, and nothing more', async () => {
  const davit = await startPlural({ target: { project: 'shop' } });
  await put(davit, targetDocument('bank'));
  await put(davit, project('shop', { write: [user('dev'), user('writer')] }));
  await davit.repo.commit(manifests('web', '1'));
  const service = (name, spec = {}) => davit.service(name, { repositoryRef: { name: 'code' }, ...spec });
  const repository = (name, spec = {}) => plural('GitRepository', name, { url: davit.repo.url, ...spec });
  const tills = (await davit.repo.sibling('tills')).url;
  const settings = { bindings: { create: [user('dev'), user('idle')], git: [user('keeper')] } };
  await davit.apply(
    plural('DeploymentSettings', 'global', settings),
    service('ledger', { cluster: 'bank', repositoryRef: { name: 'books' } }),
    service('tills', { cluster: 'bank', repositoryRef: undefined, git: { url: tills, ref: 'main', folder: '.' } }),
    plural('GlobalService', 'everywhere', { serviceRef: { name: 'model' } }),
  );
  await davit.ready('DeploymentSettings', 'global');
  const [dev, keeper, writer, idle] = await Promise.all(
    ['dev', 'keeper', 'writer', 'idle'].map((name) => bound(davit, name)),
  );
  const reading = await bound(davit, 'keeper', { permissions: ['read'] });
  const apply = (who, ...documents) => who.call('POST /v1/documents', { body: { documents } });
  const remove = (who, kind, name) =>
    who.call('DELETE /v1/documents/{kind}/{namespace}/{name}', { kind, namespace: 'default', name });
  const refused = (text) => ({ status: 403, message: expect.stringContaining(text) });

  const login = secret('git-repository-code', { password: davit.repo.token });
  await eventually(() => apply(keeper, login, repository('code', { credentialsRef: { name: login.metadata.name } })));
  await apply(dev, service('web'));
  await davit.shows('web', '1');

  for (const [who, document, why] of [
    [writer, service('web'), 'lacks the admin permission'],
    [idle, service('new'), 'may not write on prod'],
    [keeper, service('new'), 'not in the create bindings'],
    [dev, repository('new'), 'not in the git bindings'],
    [dev, service('new', { cluster: 'bank' }), 'may not write on bank'],
    [dev, service('new', { cluster: undefined }), 'must name its Target'],
    [dev, service('ledger'), 'is not theirs to change'],
    [dev, service('model'), 'refers to it'],
    [dev, service('new', { bindings: { write: [user('idle')] } }), 'spec.bindings'],
    [dev, service('new', { configurationRef: { env: 'UNSET' } }), 'spec.configurationRef'],
    [dev, service('new', { contexts: ['keys'] }), 'spec.contexts'],
    [dev, service('new', { helm: { valuesFrom: { name: 'keys' } } }), 'spec.helm.valuesFrom'],
    [dev, plural('DeploymentSettings', 'global', settings), 'only an administrator may'],
    [keeper, secret('keys', { a: 'b' }), 'only an administrator may'],
    [keeper, repository('new', { credentialsRef: { name: 'keys' } }), 'must be named git-repository-new'],
    [keeper, repository('new', { credentialsRef: { env: 'UNSET' } }), 'spec.credentialsRef.env'],
    [keeper, repository('new', { connectionRef: { name: 'hub' } }), 'spec.connectionRef'],
    [keeper, repository('shop'), 'another repository is named shop'],
    [keeper, repository('books'), 'refers to it'],
    [keeper, repository('new', { url: tills }), 'refers to it'],
    [reading, repository('new'), 'this token is limited'],
  ])
    await expect(apply(who, document)).rejects.toMatchObject(refused(why));

  await expect(remove(dev, 'ServiceDeployment', 'ledger')).rejects.toMatchObject(refused('is not theirs to change'));
  await remove(dev, 'ServiceDeployment', 'web');
  await eventually(() => remove(keeper, 'GitRepository', 'code'));
  expect((await davit.call('GET /v1/documents')).items.map(({ name }) => name).sort()).toEqual([
    'everywhere',
    'git-repository-code',
    'global',
    'ledger',
    'tills',
  ]);
});
