import { readFile } from 'node:fs/promises';
import fc from 'fast-check';
import { namedArns, registryArns } from '../../infra/aws/references.ts';
import { Catalogue } from '../../lib/dialects/catalogue.ts';
import { readDeclarations } from '../../lib/dialects/davit.ts';
import { PLURAL_READERS } from '../../lib/dialects/plural/index.ts';
import { PLURAL_KINDS } from '../../lib/dialects/plural/kinds.ts';
import { Library } from '../../lib/dialects/plural/library.ts';
import { at } from '../../lib/dialects/plural/resolver.ts';
import { REFUSED_KINDS } from '../../lib/dialects/plural/states.ts';
import { memoryTree } from '../../lib/git/memory-tree.ts';
import { placeOfUrl } from '../../lib/model/registry.ts';
import { ecrLogin } from '../../lib/secrets/ecr.ts';
import { secretOf, webAuthorization } from '../../lib/sources/credentials.ts';
import { basic } from '../render/chart-servers.ts';
import { ecrStandIn } from '../support/ecr.ts';
import { yaml } from '../support/manifests.ts';
import { plural, secret } from './documents.ts';

const ECR = 'oci://123456789012.dkr.ecr.eu-west-1.amazonaws.com/charts';
const targetOf = (labels = {}) => ({ terraform: false, about: { labels, management: false, eks: false } });

/** The resolver of the first document, and the place of a field in it. */
async function open(documents, world = {}, files = {}) {
  const all = Object.entries({ 'all.yaml': yaml(...documents), ...files });
  const catalogue = await Catalogue.of(memoryTree(all.map(([path, content]) => [path, Buffer.from(content)])), ['']);
  const library = new Library(catalogue, {
    ...{ admin: false, keys: {}, shared: [], mayUse: () => false },
    targets: new Map([
      ['dev', targetOf({ env: 'dev' })],
      ['prod', targetOf({ env: 'prod' })],
      ['other', targetOf()],
    ]),
    grantsFor: () => [{ target: 'dev' }, { target: 'prod' }],
    ...world,
  } as never);
  const [first] = catalogue.plural;
  return { library, first, resolver: library.readingOf(first), field: at(first, 'spec') };
}

test('the manual lists each kind with the state that it has', async () => {
  const rows = (await readFile('docs/plural.md', 'utf8')).matchAll(/^\| (.+) \| (Runs|Refused: [^|]+).*\|$/gm);
  const listed = [...rows].flatMap(([, kinds, state]) => kinds.match(/\w+/g).map((kind) => `${kind} ${state.trim()}`));
  const run = Object.keys({ ...PLURAL_KINDS, ...PLURAL_READERS }).map((kind) => `${kind} Runs`);
  expect(listed.sort()).toEqual(
    [...run, ...Array.from(REFUSED_KINDS, ([kind, why]) => `${kind} Refused: ${why}`)].sort(),
  );
});

const keyed = { name: 'login', key: 'value' };
const login = secret('login', { value: 'hunter22', password: 'whole-one' });
const charts = (spec) => plural('HelmRepository', 'charts', { url: 'https://charts.example.com', ...spec });

test.each([
  [{ basic: { username: 'ci', passwordSecretKeyRef: keyed } }, basic('ci', 'hunter22')],
  [{ basic: { username: 'ci', passwordSecretRef: { name: 'login' } } }, basic('ci', 'whole-one')],
  [{ bearer: { tokenSecretKeyRef: keyed } }, 'Bearer hunter22'],
  [{ azure: { clientId: 'app', tenantId: 't', clientSecretSecretKeyRef: keyed } }, basic('app', 'hunter22')],
  [{ gcp: { applicationCredentialsSecretKeyRef: keyed } }, basic('_json_key', 'hunter22')],
])('a HelmRepository with %j signs in, to its own URL alone', async (auth, header) => {
  const { resolver, field } = await open([charts({ auth }), login]);
  const { secret: name } = await resolver.helmRepository({ url: 'https://charts.example.com/stable' }, field);
  expect(webAuthorization(secretOf(name, await resolver.configs({ kind: 'Secret', name })))).toBe(header);
  expect(
    (await resolver.helmRepository({ url: 'https://charts.example.com.evil.test' }, field)).secret,
  ).toBeUndefined();
  await expect(resolver.configs({ kind: 'Secret', name: 'login' })).rejects.toThrow('cannot be read here');
});

test('the provider AWS assumes its role with its key, and asks ECR for a login as that role', async () => {
  const aws = await ecrStandIn();
  const auth = {
    aws: {
      accessKey: 'OWNKEY',
      secretAccessKeySecretKeyRef: keyed,
      assumeRoleArn: 'arn:aws:iam::123456789012:role/charts',
    },
  };
  const { resolver, field } = await open([charts({ url: ECR, provider: 'AWS', auth }), login], {
    ecr: (access) => ecrLogin(access, { endpoint: aws.url }),
  });
  const { secret: name } = await resolver.helmRepository({ name: 'charts' }, field);
  expect(secretOf(name, await resolver.configs({ kind: 'Secret', name })).values).toEqual({
    username: 'AWS',
    password: 'from-ecr',
  });
  expect(aws.requests.map(({ authorization }) => authorization)).toEqual([
    expect.stringMatching(/OWNKEY.*eu-west-1\/sts/),
    expect.stringMatching(/ROLEKEY.*eu-west-1\/ecr/),
  ]);
});

test.each([
  [charts({ url: ECR, provider: 'AWS' }), "only the operator's documents may sign in as Davit itself"],
  [charts({ provider: 'AWS' }), 'spec.url: must be in ECR'],
  [charts({ provider: 'GCP' }), 'spec.auth.gcp: needs applicationCredentialsSecretKeyRef'],
  [charts({ auth: { azure: { tenantId: 't' } } }), 'only what runs in Azure has a managed identity'],
  [charts({ auth: { azure: { clientSecretSecretKeyRef: keyed } } }), 'spec.auth.azure: needs a clientId'],
  [charts({ provider: 'BEARER', auth: { basic: { username: 'ci' } } }), 'does not go with the provider BEARER'],
  [charts({ auth: { proxy: { url: 'http://proxy' } } }), 'spec.auth.proxy is not supported'],
  [charts({ auth: { bearer: { tokenSecretKeyRef: { name: 'login', key: 'no' } } } }), 'the Secret login has no key no'],
  [charts({ auth: { bearer: { tokenSecretKeyRef: { env: 'HOME' } } } }), 'admin: true'],
  [plural('GitRepository', 'a', { url: 'https://example.com/a', connectionRef: { name: 'hub' } }), 'admin: true'],
  [plural('GitRepository', 'a', { url: 'git@example.com:a', credentialsRef: { name: 'login' } }), 'needs a privateKey'],
  [plural('ServiceContext', 'a', { secretRef: { name: 'absent' } }), 'there is no one management cluster'],
  [plural('Cluster', 'a', { nodePools: [] }), 'spec.nodePools is not supported'],
  [{ ...plural('Cluster', 'a', {}), apiVersion: 'deployment.plural.sh/v1alpha1' }, 'did you mean'],
  [plural('Cluster', 'a', { tagz: {} }), 'tags'],
  [plural('DeploymentSettings', 'global', { ai: { enabled: true } }), 'spec.ai.enabled is not supported'],
  [plural('Dashboard', 'a', {}), 'the kind Dashboard is not supported'],
  [plural('ServiceDeploymnt', 'a', {}), 'ServiceDeployment'],
])('%j is refused with its line: %s', async (document, problem) => {
  const { library, first } = await open([document, login]);
  const { message } = (await library.resolve(first)).error as Error;
  expect(message).toMatch(/^all.yaml:\d+: /);
  expect(message).toContain(problem);
});

test('a GitRepository is found whichever namespace it is asked for in, and another kind only in its own', async () => {
  const inDefault = (document) => ({ ...document, metadata: { name: 'infra', namespace: 'default' } });
  const url = 'https://git.example.com/infra';
  const { resolver, field } = await open([plural('GitRepository', '', { url }), charts({})].map(inDefault));
  const ref = { name: 'infra', namespace: 'infra' };
  expect(await resolver.gitRepository(ref, field)).toMatchObject({ url });
  await expect(resolver.helmRepository(ref, field)).rejects.toThrow('there is no HelmRepository infra/infra');
});

test('a context is overlaid by its ConfigMaps and then its Secret, whose values are masked', async () => {
  const map = (name, data) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data });
  const spec = {
    name: 'Shared',
    configuration: { a: 1, b: 1, value: 1 },
    secretRef: { name: 'login' },
    configMapRefs: [{ name: 'flat' }, { name: 'flat', scope: 'in' }],
  };
  const { resolver, field } = await open([plural('ServiceContext', 'shared', spec), map('flat', { b: '2' }), login]);
  expect(await resolver.context('Shared', field)).toEqual({
    a: 1,
    b: '2',
    in: { b: '2' },
    value: 'hunter22',
    password: 'whole-one',
  });
  expect(resolver.masked(new Error('it says hunter22'))).toMatchObject({ message: 'it says ***' });
});

test("a preview gets stand-ins for sensitive outputs and for the operator's secret context", async () => {
  const outputs = [
    { name: 'host', value: 'db', sensitive: false },
    { name: 'login', value: { key: 'hunter22' }, sensitive: true },
  ];
  const { resolver, field } = await open([plural('Cluster', 'dev', {})], {
    ...{ keys: { standIn: () => 'stand-in' }, mayUse: () => true, stack: async () => ({ outputs }) },
    shared: [{ kind: 'ServiceContext', alias: 'db', value: { port: 1, key: 'hunter22' }, secrets: ['hunter22'] }],
  });
  expect(await resolver.outputs({ name: 'infra' }, field)).toEqual({ host: 'db', login: { key: 'stand-in' } });
  expect(await resolver.context('db', field)).toEqual({ port: 1, key: 'stand-in' });
});

test('clusters are the granted targets, and one that cannot be read fails the list and no other cluster', async () => {
  const dev = plural('Cluster', 'development', { handle: 'dev', tags: { tier: 'a' }, mergeTags: true, distro: 'K3S' });
  const { resolver, field } = await open([dev, plural('Cluster', 'other', {})]);
  expect(await resolver.clusters()).toMatchObject([
    { handle: 'dev', name: 'development', tags: { env: 'dev', tier: 'a' }, distro: 'K3S' },
    { handle: 'prod', name: 'prod', tags: { env: 'prod' }, distro: 'GENERIC' },
  ]);
  await expect(resolver.cluster({ name: 'other' }, field)).rejects.toThrow('among the targets that are granted');

  const slip = plural('Cluster', 'prod', { tags: 'gold' });
  for (const broken of [await open([dev, slip]), await open([dev], {}, { 'b.yaml': `${yaml(slip)}\n: [` })]) {
    await expect(broken.resolver.clusters()).rejects.toThrow(/\.yaml:\d+/);
    expect(await broken.resolver.cluster({ name: 'development' }, field)).toMatchObject({ handle: 'dev' });
  }
});

test('an answer has moved exactly if what was read has changed', async () => {
  const contexts = (values) =>
    values.map((value, index) => plural('ServiceContext', `c${index}`, { configuration: { value } }));
  const three = fc.array(fc.nat(2), { minLength: 3, maxLength: 3 });
  const property = fc.asyncProperty(three, three, fc.nat(2), async (before, after, read) => {
    const [old, now] = [await open(contexts(before)), await open(contexts(after))];
    await old.resolver.context(`c${read}`, old.field);
    const moved = await now.library.hasMoved({ file: 'all.yaml', namespace: 'default' }, old.resolver.reads()[0]);
    expect(moved).toBe(before[read] !== after[read]);
  });
  await fc.assert(property, { numRuns: 25 });
});

test("the operator's file takes registries, and AWS grants only the secrets that they refer to", () => {
  const read = (...documents) => readDeclarations(yaml(...documents), 'davit.yaml', '/etc');
  const context = plural('ServiceContext', 'a', {
    configuration: { aRef: { env: 'prod' } },
    secretRef: { ssm: 'shop/a' },
  });
  const documents = read(context, charts({ url: ECR, provider: 'AWS' }));
  const home = { partition: 'aws', region: 'eu-west-1', account: '1' };
  expect(namedArns(documents, home).decryption).toEqual(['arn:aws:ssm:eu-west-1:1:parameter/shop/a']);
  expect(registryArns(documents, home)).toContain('arn:aws:ecr:eu-west-1:123456789012:repository/charts/*');
  const generated = plural('GeneratedSecret', 'a', { template: { a: 'b' }, destinations: [{ name: 'a' }] });
  const run = plural('CustomStackRun', 'a', { commands: [{ cmd: 'true' }] });
  for (const document of [generated, run])
    expect(() => read(document)).toThrow('goes in a repository, or to davit apply -f');
});

test("a repository's URLs are one place, and another port is another", () => {
  const same = ['https://Host.test/a/b.git', 'git@host.test:a/b', 'ssh://git@host.test:22/a/b.git/'];
  expect(new Set(same.map(placeOfUrl)).size).toBe(1);
  expect(placeOfUrl('http://127.0.0.1:1/a')).not.toBe(placeOfUrl('http://127.0.0.1:2/a'));
});

test('GeneratedSecrets that read one another are a cycle, which is named', async () => {
  const made = (name, from) =>
    plural('GeneratedSecret', name, {
      template: { a: 'b' },
      destinations: [{ name }],
      configurationRef: { name: from },
    });
  const { library } = await open([made('a', 'b'), made('b', 'a')], { grantsFor: () => [{ target: 'dev' }] });
  const [first] = await library.list(() => []);
  await expect(first.plural.open().define()).rejects.toThrow(/all.yaml:\d+: spec.configurationRef: .* a -> b -> a$/);
});

test('importing from a stack that waits for the importer is a cycle, which is named', async () => {
  const stack = (name, awaited) =>
    plural('InfrastructureStack', name, {}, { annotations: { 'davit.dev/depends-on': awaited } });
  const documents = [
    plural('ServiceDeployment', 'web', {}),
    stack('db', 'net'),
    stack('net', 'web'),
    stack('dns', 'gone'),
  ];
  const { resolver, field } = await open(documents, { stack: async () => ({}) });
  await expect(resolver.outputs({ name: 'db' }, field)).rejects.toThrow('cycle: web -> db -> net -> web');
  await expect(resolver.outputs({ name: 'dns' }, field)).rejects.toThrow('Waiting for the outputs of the stack dns');
});
