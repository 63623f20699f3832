import { HOUR, MINUTE } from '../../lib/base/clock.ts';
import { plural } from '../plural/documents.ts';
import { startPreviews } from '../previews/support.ts';
import { kube } from '../support/cluster.ts';
import { dieAtEachWrite } from '../support/crashes.ts';
import { eventually } from '../support/davit.ts';
import { Reply } from '../support/hosts/api.ts';
import { yaml } from '../support/manifests.ts';
import { environmentsOf, startFlow, webFiles } from './support.ts';

test.each(['gitlab', 'bitbucket-cloud'])(
  "on %s, a fork's environment has only the commit that was allowed",
  async (type) => {
    const { davit, host, previews, environments } = await startFlow({ type });
    const number = await previews.open(webFiles('allowed'), { fork: true });
    const { id, head } = await previews.reach(number, { status: 'WAITING_ALLOWANCE' });
    await environments.rested();
    expect(await environments.list()).toEqual([]);

    await davit.call('POST /v1/previews/{id}/allow', { id, body: { commit: head } });
    await environments.reach(number, { status: 'READY', commit: head });
    const later = await previews.push(number, webFiles('not allowed'));
    await previews.reach(number, { status: 'WAITING_ALLOWANCE', head: later });
    await environments.rested();
    await environments.reach(number, { status: 'READY', commit: head });
    await environments.says(number, /Ready/);
    expect((await environments.data(number)).value).toBe('allowed');
    await eventually(() => expect(host.comments(number)).toHaveLength(2));
  },
  120_000,
);

test('one waits for a place, and gets that of one that expires, which a push brings back', async () => {
  const { davit, previews, environments } = await startFlow({
    flow: { maxPreviews: 1 },
    template: { previewTtl: '1d' },
  });
  const first = await previews.open(webFiles('first'));
  await environments.reach(first, { status: 'READY' });
  const second = await previews.open(webFiles('second'));
  await environments.says(second, /Queued/);

  await environments.rested();
  await davit.advance(24 * HOUR);
  await environments.reach(second, { status: 'READY' });
  await environments.gone(first);
  await environments.says(first, /Removed.*has run out/);

  await previews.push(first, webFiles('again'));
  await environments.reach(first, { status: 'QUEUED' });
}, 120_000);

test('with no webhook the poll makes and removes one, and a host that refuses or hides it removes nothing', async () => {
  const { davit, host, previews, environments } = await startFlow();
  const number = await host.open({ branch: 'topic', files: webFiles('one') });
  await previews.poll();
  await environments.says(number, /Ready/);

  let refusal;
  const answer = (truly) => {
    host.override(answer);
    return refusal ? new Reply(refusal, { message: 'No' }) : truly();
  };
  host.override(answer);
  for (const [status, wanted] of [
    [403, { problem: expect.any(String) }],
    [404, { closed: true }],
  ]) {
    await environments.rested();
    refusal = status;
    await previews.changed(number);
    await previews.reach(number, wanted);
    await environments.rested();
    await environments.reach(number, { status: 'READY' });
  }

  refusal = undefined;
  await host.close(number);
  await davit.advance(10 * MINUTE);
  await environments.gone(number);
  await eventually(async () => expect(await environments.list()).toEqual([]));
  expect(davit.logged).toEqual([]);
}, 120_000);

test('a description chooses templates, and only a trusted author gives attributes, which stay text', async () => {
  const template = { template: { configuration: { tier: '{{ pr.attributes.tier }}' } } };
  const { host, previews, environments } = await startFlow({ template });
  const open = async (author, description) => {
    const number = await host.open({ branch: `topic-${host.world.pulls.length}`, files: webFiles('one'), author });
    host.world.pull(number).description = description;
    return number;
  };
  await eventually(async () => (await previews.item('PullRequests', 'shop')).status.checkedAt);
  const other = await open('writer', 'Plural Preview: other');
  const trusted = await open('writer', 'Plural Flow: shop\r\nPlural Preview: web\r\nPlural Attribute: tier={{x}}');
  const stranger = await open('stranger', 'Plural Attribute: tier=large');
  await previews.changed(other);
  for (const number of [trusted, stranger]) await environments.reach(number, { status: 'READY' });
  expect((await environments.data(trusted)).given).toBe('{"tier":"{{x}}"}');
  expect((await environments.data(stranger)).given).toBe('{"tier":""}');
  expect(await environments.list()).toHaveLength(2);
}, 120_000);

test('an environment moves with its template, and goes with it', async () => {
  const { davit, previews, environments } = await startFlow();
  const number = await previews.open(webFiles('one'));
  const { application } = await environments.reach(number, { status: 'READY' });
  await environments.declare(environments.documents({ previewTtl: 'soon' }));
  await environments.reach(number, { status: 'FAILED', reason: expect.stringContaining('previewTtl') });
  expect((await environments.data(number)).value).toBe('one');

  const namespace = `${davit.ns}-next-${number}`;
  await environments.declare(environments.documents({ template: { namespace: `${davit.ns}-next-{{ pr.number }}` } }));
  await environments.reach(number, { status: 'READY', namespace });
  await eventually(() => expect(davit.app(application)).rejects.toMatchObject({ status: 404 }));

  const [service] = environments.documents();
  await environments.declare([plural('ServiceDeployment', 'web', { ...service.spec, flowRef: undefined })]);
  await environments.gone(number);
  await environments.says(number, /Removed/);
  const { status, body } = await kube('GET', `/api/v1/namespaces/${namespace}`);
  expect(status === 404 || !!body.metadata.deletionTimestamp).toBe(true);
}, 120_000);

test("a flow in another repository follows the code's pull requests once it is granted, and comments through its connection", async () => {
  const { davit, host, previews } = await startPreviews();
  const { url } = davit.repo;
  const template = { configuration: { tag: '{{ pr.owner }}/{{ pr.repo }}@{{ commitSha }}' } };
  await davit.repo.commit({
    ...webFiles('config'),
    '.davit/all.yaml': yaml(
      plural('ServiceDeployment', 'web', { namespace: davit.ns, git: { url, ref: 'main', folder: 'web' } }),
      plural('Flow', 'shop', { repositories: [host.repo.url] }),
      plural('PreviewEnvironmentTemplate', 'web', {
        ...{ flowRef: { name: 'shop' }, referenceServiceRef: { name: 'web' } },
        ...{ scmConnectionRef: { name: 'bot' }, template },
      }),
    ),
  });
  const file = davit.operatorFile();
  const { token } = file[1].spec.auth;
  const declared = (kind, name, spec) => ({ apiVersion: 'davit.dev/v1', kind, metadata: { name }, spec });
  const grant = (more) =>
    davit.start([
      ...file,
      declared('ScmConnection', 'bot', { type: 'github', baseUrl: host.world.origin, token }),
      declared('Repository', 'config', {
        url,
        auth: { token: { file: 'token' } },
        targets: [{ target: 'prod' }],
        ...more,
      }),
    ]);
  const environments = environmentsOf(davit, host, previews, 'config');

  await grant({ writes: ['shop'] });
  const number = await previews.open(webFiles('code'));
  const { commit } = await environments.reach(number, { status: 'READY', problem: expect.stringContaining('uses') });
  expect(await environments.data(number)).toEqual({ value: 'config', given: `{"tag":"acme/shop@${commit}"}` });

  await grant({ writes: ['shop'], uses: ['ScmConnection/bot'] });
  await environments.rested();
  await davit.advance(HOUR);
  await environments.says(number, /Ready/);
}, 120_000);

test('whichever of its writes a flow dies at, the environment is made and removed, with one comment', async () => {
  const { davit, host, previews, environments } = await startFlow();
  const rounds = await dieAtEachWrite(davit, {
    counts: ({ service, detail }) => service === 'table' && JSON.stringify(detail).includes('"pk":"Flow/'),
    prepare: (round) => host.open({ branch: `topic-${round}`, files: webFiles(round) }),
    begin: (_, number) => previews.changed(number),
    isOver: async (round, number) => round > 4 || host.comments(number).some(({ body }) => body.includes('Ready')),
    async check(_, number) {
      await davit.advance(10 * MINUTE);
      await environments.says(number, /Ready/);
      await environments.close(number);
      await environments.gone(number);
      await environments.says(number, /Removed/);
      await environments.rested();
    },
  });
  expect(rounds).toBeGreaterThan(3);
}, 300_000);
