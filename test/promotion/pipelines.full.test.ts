import { HOUR, timestamp } from '../../lib/base/clock.ts';
import { chart, documentsIn, post } from '../carvel/support.ts';
import { chartRepository } from '../render/chart-servers.ts';
import { dieAtEachWrite } from '../support/crashes.ts';
import { eventually } from '../support/davit.ts';
import { secret, yaml } from '../support/manifests.ts';
import { APPROVAL, startShop } from './shop.ts';
import { eventsOf, heldBy, pipeline, plural, repeatMessages, stage } from './support.ts';

const STAGES = [stage('dev'), stage('live', 'dev')];
const through = (...gates) => [{ from: 'dev', to: 'live', gates }];
const jobsMade = ({ davit }) =>
  davit.writes().filter(({ action, detail }) => action !== 'DELETE' && detail.path.includes('/jobs'));

test("a gate's Job runs once for each promotion, within the grant, and its failure closes the gate", async () => {
  const shop = await startShop({ grant: (ns) => ({ namespaces: [ns] }) });
  const { davit } = shop;
  repeatMessages(davit);
  const commit = await davit.push({
    ...shop.documents(STAGES, through(shop.job('smoke', 'ok', 'default'))),
    ...shop.release('1'),
  });
  const refused = await shop.gate('smoke', 'CLOSED', commit);
  expect([refused.reason, jobsMade(shop)]).toEqual([expect.stringMatching(/default.*grant/), []]);

  await davit.push(shop.documents(STAGES, through(shop.job('smoke', 'crash'))));
  const failed = await shop.gate('smoke', 'CLOSED', commit, refused.digest);
  expect(failed.reason).toMatch(/Job.*smoke-/);
  await shop.retry(failed);
  await shop.gate('smoke', 'CLOSED', commit, failed.digest);
  expect([jobsMade(shop).length, await shop.data('live')]).toEqual([2, undefined]);

  await davit.push(shop.documents(STAGES, through(shop.job('smoke'))));
  await shop.runs('live', '1');
  await davit.push(shop.release('2'));
  await shop.runs('live', '2');
  expect(jobsMade(shop)).toHaveLength(4);
  await eventually(async () => expect(await shop.jobs()).toHaveLength(1));
}, 120_000);

test('a stage where two ways meet waits for the same revision by both, and for its window', async () => {
  const shop = await startShop();
  const { davit } = shop;
  const stages = [stage('dev'), stage('east', 'dev'), stage('west', 'dev'), stage('live', 'east')];
  const windows = [{ start: timestamp(Date.now() + HOUR), end: timestamp(Date.now() + 9 * HOUR) }];
  const edges = [
    { from: 'dev', to: 'east' },
    { from: 'dev', to: 'west', gates: [APPROVAL] },
    { from: 'east', to: 'live', gates: [{ name: 'night', type: 'WINDOW', spec: { windows } }] },
    { from: 'west', to: 'live' },
  ];
  const first = await davit.push({ ...shop.documents(stages, edges), ...shop.release('1') });
  await shop.approve(await shop.gate('sign-off', 'PENDING', first));
  expect((await shop.gate('night', 'PENDING', first)).reason).toBe(`The window opens at ${windows[0].start}`);
  await shop.runs('west', '1');

  const second = await davit.push(shop.release('2'));
  await shop.gate('night', 'PENDING', second);
  await davit.poll(HOUR);
  await shop.gate('night', 'OPEN', second);
  expect((await shop.view()).edges[2].waiting).toBe('Waiting for the same revision by the other ways to live');
  expect(await shop.data('live')).toBeUndefined();

  await shop.approve(await shop.gate('sign-off', 'PENDING', second));
  await shop.runs('live', '2');
}, 120_000);

test('a context runs the gates again, a router hears of them, and a rolled-back revision goes no further', async () => {
  const documents = [
    { kind: 'NotificationSink', metadata: { name: 'inbox' }, spec: { inApp: {} } },
    ...['web', 'other'].map((name) =>
      plural('NotificationRouter', name, {
        events: [name === 'web' ? 'pipeline.update' : '*'],
        filters: [{ pipelineRef: { name } }],
        sinks: [{ name: 'inbox' }],
      }),
    ),
  ];
  const shop = await startShop({ documents });
  const { davit } = shop;
  const first = await davit.push({ ...shop.documents(STAGES, through(APPROVAL)), ...shop.release('1') });
  const asked = await shop.gate('sign-off', 'PENDING', first);
  await eventually(async () =>
    expect((await davit.call('GET /v1/notifications')).items).toMatchObject([
      {
        title: 'web to live: promotion waiting for approval',
        approve: expect.stringContaining(`pipeline approve web --digest ${asked.digest}`),
      },
    ]),
  );
  await shop.approve(asked);
  await shop.runs('live', '1');

  await davit.push({
    '.davit/context.yaml': yaml(
      plural('PipelineContext', 'again', { pipelineRef: { name: 'web' }, context: { ticket: 42 } }),
    ),
  });
  await shop.approve(await shop.gate('sign-off', 'PENDING', first, null));
  await eventually(async () =>
    expect((await shop.view()).stages[1].received.context).toEqual({ name: 'again', values: { ticket: 42 } }),
  );

  const second = await davit.push(shop.release('2'));
  const next = await shop.gate('sign-off', 'PENDING', second);
  await davit.command('rollback', 'dev');
  await shop.approve(next);
  await shop.gate('sign-off', 'OPEN', second);
  expect((await shop.view()).edges[0]).toMatchObject({
    promotedAt: null,
    waiting: 'dev on prod has been rolled back from this revision',
  });
}, 120_000);

test('a service stays as it is when its pipeline is broken or removed, until it says that it follows its branch', async () => {
  const shop = await startShop();
  const { davit } = shop;
  const first = await davit.push({ ...shop.documents(STAGES, through(APPROVAL)), ...shop.release('1') });
  await shop.approve(await shop.gate('sign-off', 'PENDING', first));
  await shop.runs('live', '1');

  await davit.push({ ...shop.documents(STAGES, through({ ...APPROVAL, type: 'APROVAL' })), ...shop.release('2') });
  await shop.runs('dev', '2');
  await davit.push({ '.davit/pipeline.yaml': 'apiVersion: deployments.plural.sh/v1alpha1\nkind: Pipeline\nspec: {' });
  await eventually(async () => (await davit.app('live')).sync.status === 'INVALID_CONFIG');
  expect((await shop.data('live')).round).toBe('1');

  await davit.push({ '.davit/pipeline.yaml': null, ...shop.release('3') });
  await shop.runs('dev', '3');
  await shop.refused('live', /^\.davit\/services\.yaml:\d+: Pipeline web no longer promotes to it/);
  expect((await shop.data('live')).round).toBe('1');

  const restored = await davit.push({ ...shop.documents(STAGES, through(APPROVAL)), ...shop.release('4') });
  const asked = await shop.gate('sign-off', 'PENDING', restored);
  expect((await shop.data('live')).round).toBe('1');
  await shop.approve(asked);
  await shop.runs('live', '4');

  const [dev, live] = documentsIn(shop.documents(STAGES, [])['.davit/services.yaml']);
  live.metadata.annotations = { 'davit.dev/follow-branch': 'true' };
  await davit.push({ '.davit/pipeline.yaml': null, '.davit/services.yaml': yaml(dev, live), ...shop.release('5') });
  await shop.runs('live', '5');
}, 120_000);

test('a service that has had no promotion yet is not let go by the loss of its criteria, nor by a new name', async () => {
  const shop = await startShop();
  const { davit } = shop;
  const first = await davit.push({ ...shop.documents(STAGES, through(APPROVAL)), ...shop.release('1') });
  await heldBy(davit, 'live', first, 'its first promotion');

  const documents = shop.documents([stage('dev'), stage('live')], through(APPROVAL));
  await davit.push({ ...documents, ...shop.release('2') });
  await shop.refused('live', /no longer promotes to it/);
  const [dev, live] = documentsIn(documents['.davit/services.yaml']);
  await davit.push({ '.davit/services.yaml': yaml(dev, { ...live, metadata: { name: 'renamed' } }) });
  await shop.refused('renamed', /no longer promotes to it/);
  expect(await shop.data('live')).toBeUndefined();
}, 120_000);

test('a revision is not promoted while its stage is being rolled back from it', async () => {
  const shop = await startShop();
  const { davit } = shop;
  await davit.finished('dev', await davit.push({ ...shop.documents(STAGES, through(APPROVAL)), ...shop.release('1') }));
  const second = await davit.push(shop.release('2'));
  const asked = await shop.gate('sign-off', 'PENDING', second);

  let proceed;
  const slow = new Promise((resolve) => (proceed = resolve));
  davit.fault = (call, go) => (call.service === 'cluster' ? slow.then(go) : go());
  await davit.call('POST /v1/applications/{app}/rollback', { app: 'dev', body: {} });
  await shop.approve(asked);
  const edge = await eventually(async () => {
    const [found] = (await shop.view()).edges;
    return found.gates[0].state === 'OPEN' && found;
  }).finally(proceed);
  expect(edge).toMatchObject({ promotedAt: null, waiting: 'dev on prod is being rolled back' });
  await eventually(async () => expect((await shop.view()).edges[0].waiting).toContain('has been rolled back'));
  expect(await shop.data('live')).toBeUndefined();
}, 120_000);

test('the context that was written last counts, whichever reaches the pipeline last', async () => {
  const shop = await startShop();
  const { davit } = shop;
  const context = (name) => ({
    [`.davit/${name}.yaml`]: yaml(plural('PipelineContext', name, { pipelineRef: { name: 'web' }, context: {} })),
  });
  const commit = await davit.push({ ...shop.documents(STAGES, through(APPROVAL)), ...shop.release('1') });
  await shop.gate('sign-off', 'PENDING', commit);

  const isHint = ({ service, detail }) => service === 'bus' && JSON.stringify(detail).includes('PipelineContext');
  davit.fault = (call, go) => (isHint(call) ? Promise.resolve({}) : go());
  await davit.examined(await davit.push(context('older')));
  davit.fault = undefined;
  await davit.push(context('newer'));
  await eventually(async () => expect((await shop.view()).context.name).toBe('newer'));

  await davit.poll();
  const { id } = await shop.view();
  await eventually(async () => {
    const events = await eventsOf(davit, 'Pipeline', id);
    expect(events.filter(({ type }) => type === 'PIPELINE_CONTEXT_GIVEN').map(({ message }) => message)).toEqual([
      expect.stringContaining('newer'),
      expect.stringContaining('older'),
    ]);
  });
  await shop.approve(await shop.gate('sign-off', 'PENDING', commit));
  await eventually(async () => expect((await shop.view()).stages[1].received.context.name).toBe('newer'));
}, 120_000);

test("an applied pipeline promotes applied services, and cannot name a repository's", async () => {
  const shop = await startShop();
  const { davit } = shop;
  const { '.davit/services.yaml': services, '.davit/pipeline.yaml': written } = shop.documents(
    STAGES,
    through(APPROVAL),
  );
  const commit = await davit.push({
    ...shop.release('1'),
    '.davit/own.yaml': shop.documents([stage('own')], [])['.davit/services.yaml'],
  });
  const login = secret('login', { username: 'git', password: davit.repo.token });
  const source = plural('GitRepository', 'shop', { url: davit.repo.url, credentialsRef: { name: 'login' } });
  await post(
    davit,
    login,
    source,
    ...documentsIn(services),
    ...documentsIn(written),
    plural('Pipeline', 'grab', { stages: [stage('own')] }),
  );

  await shop.approve(await shop.gate('sign-off', 'PENDING', commit));
  await shop.runs('live', '1');
  expect((await davit.call('GET /v1/pipelines')).items.map(({ name }) => name)).toEqual(['web']);
}, 120_000);

test("the chart's version that was healthy is promoted, though the range has a newer one", async () => {
  const shop = await startShop();
  const { davit } = shop;
  const charts = await chartRepository();
  const publish = (version) =>
    charts.publish('shop', version, { ...chart('ConfigMap', version), 'values.yaml': `greeting: v${version}` });
  await publish('1.0.0');
  const helm = { url: charts.url, chart: 'shop', version: '1.x' };
  const services = ['dev', 'live'].map((name) =>
    plural('ServiceDeployment', name, { cluster: 'prod', namespace: davit.ns, helm }),
  );
  await davit.push({ '.davit/all.yaml': yaml(...services, pipeline(STAGES, through(APPROVAL))) });
  await shop.approve(await shop.gate('sign-off', 'PENDING', '1.0.0'));
  await eventually(async () => expect(await shop.data('live')).toEqual({ greeting: 'v1.0.0' }));

  await publish('1.1.0');
  await davit.poll(600_000);
  const newer = await shop.gate('sign-off', 'PENDING', '1.1.0');
  expect(await shop.data('live')).toEqual({ greeting: 'v1.0.0' });
  await shop.approve(newer);
  await eventually(async () => expect(await shop.data('live')).toEqual({ greeting: 'v1.1.0' }));
}, 120_000);

test.each(['before', 'after'])(
  "a worker that dies %s any one of a pipeline's writes promotes once, and runs one Job",
  async (when) => {
    const shop = await startShop();
    const { davit } = shop;
    await davit.push({ ...shop.documents(STAGES, through(shop.job('smoke'))), ...shop.release('0') });
    await shop.runs('live', '0');
    const isPipelines = ({ service, detail }) =>
      service === 'table' && (detail.pk.startsWith('Pipeline/') || detail.body?.includes('"watcher/Pipeline'));

    // The two tests share the first 24 writes, since to die after one write is much like dying before the next.
    let writes = 0;
    const rounds = await dieAtEachWrite(davit, {
      when,
      counts: (call) => isPipelines(call) && ++writes % 2 === (when === 'before' ? 1 : 0) && writes <= 24,
      prepare(round) {
        writes = 0;
        return davit.repo.commit(shop.release(`${round}`));
      },
      isOver: async (round) => (await shop.data('live')).round === `${round}`,
      check: (round) => shop.runs('live', `${round}`),
    });

    // How many writes a promotion takes depends on how its turns overlap.
    expect(rounds).toBeGreaterThan(1);
    const events = await eventsOf(davit, 'Pipeline', (await shop.view()).id);
    expect(events.filter(({ type }) => type === 'PIPELINE_PROMOTED')).toHaveLength(rounds + 1);
    expect(new Set(jobsMade(shop).map(({ detail }) => detail.path)).size).toBe(rounds + 1);
  },
  300_000,
);
