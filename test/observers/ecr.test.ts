import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Catalogue } from '../../lib/dialects/catalogue.ts';
import { Library } from '../../lib/dialects/plural/library.ts';
import { OBSERVER } from '../../lib/dialects/plural/observer.ts';
import { look } from '../../lib/features/observers/look.ts';
import { memoryTree } from '../../lib/git/memory-tree.ts';
import { ecrLogin } from '../../lib/secrets/ecr.ts';
import { Outside } from '../../lib/sources/index.ts';
import { plural, secret } from '../plural/documents.ts';
import { basic, serve } from '../render/chart-servers.ts';
import { ecrStandIn } from '../support/ecr.ts';
import { yaml } from '../support/manifests.ts';
import { observer } from './documents.ts';

const HOST = '123456789012.dkr.ecr.eu-west-1.amazonaws.com';
const aws = { accessKey: 'OWNKEY', secretAccessKeySecretKeyRef: { name: 'aws', key: 'key' } };
const assuming = { ...aws, assumeRoleArn: 'arn:aws:iam::123456789012:role/charts' };
const image = (login = {}) => ({ type: 'OCI', oci: { url: `oci://${HOST}/shop/web`, ...login } });
const chart = (login = {}) => ({ type: 'HELM', helm: { url: `oci://${HOST}/shop`, chart: 'web', ...login } });

/** One look, with stand-ins for AWS and for the registry. */
async function lookAt(target, beside = [], admin = false) {
  const documents = yaml(observer('web', target), secret('aws', { key: 'marker-key' }), ...beside);
  const catalogue = await Catalogue.of(memoryTree([['all.yaml', Buffer.from(documents)]]), ['']);
  const library = new Library(catalogue, { admin, keys: {}, shared: [], grantsFor: () => [] } as never);
  const document = catalogue.plural.find(({ kind }) => kind === 'Observer');
  const reading = library.readingOf(document);
  const spec = await OBSERVER.declare(document, reading, () => []);

  const ecr = await ecrStandIn();
  const registry = await serve(({ url, headers }, response) => {
    if (headers.authorization !== basic('AWS', 'from-ecr'))
      return response.writeHead(401, { 'www-authenticate': `Basic realm="https://${HOST}/"` }).end();
    response.writeHead(url.startsWith('/v2/shop/web/tags/list') ? 200 : 404).end('{"tags":["1.2.0","1.10.0"]}');
  });
  const cacheDir = await mkdtemp(join(tmpdir(), 'davit-ecr-'));
  const outside = new Outside({ cacheDir, clock: Date } as never);
  const services = {
    references: {
      secrets: { read: async ({ stored }) => reading.literals[stored] },
      ecr: (access) => ecrLogin(access, { endpoint: ecr.url }),
    },
    listVersions: (source, repository, login) =>
      outside.versions(JSON.parse(JSON.stringify(source).replace(HOST, registry.host)), repository, login),
  };
  try {
    const { found } = await look(services as never, { owner: 'Documents/applied', spec, status: {} } as never);
    return {
      spec,
      found,
      signers: ecr.requests.map(({ authorization }) =>
        /=(\w+)\/\d+\/(.*)\/aws4/.exec(authorization).slice(1).join(' '),
      ),
    };
  } finally {
    await outside.close();
    await rm(cacheDir, { recursive: true });
  }
}

test.each([
  ['its own key', image({ provider: 'AWS', auth: { aws } }), [], ['OWNKEY eu-west-1/ecr']],
  ['a role', chart({ auth: { aws: assuming } }), [], ['OWNKEY eu-west-1/sts', 'ROLEKEY eu-west-1/ecr']],
  [
    'the login of a HelmRepository that covers it',
    image(),
    [plural('HelmRepository', 'ecr', { url: `oci://${HOST}/shop`, provider: 'AWS', auth: { aws } })],
    ['OWNKEY eu-west-1/ecr'],
  ],
])('an observer signs in to ECR with %s, and its spec holds no key', async (_, target, beside, signers) => {
  const seen = await lookAt(target, beside);
  expect(seen).toMatchObject({ found: { value: '1.10.0' }, signers });
  expect(JSON.stringify(seen.spec)).not.toContain('marker-key');
});

test("only the operator's observers sign in to ECR as Davit itself", async () => {
  const target = image({ provider: 'AWS' });
  await expect(lookAt(target)).rejects.toThrow(/^all.yaml:\d+: .*only the operator's documents/);
  expect(await lookAt(target, [], true)).toMatchObject({ found: { value: '1.10.0' }, signers: ['test eu-west-1/ecr'] });
});
