import { access, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { HOUR, MINUTE } from '../../lib/base/clock.ts';
import { nextTimeOf } from '../../lib/model/crontab.ts';
import { PASSWORD, startPrometheus } from '../analysis/prometheus-server.ts';
import { servers } from '../analysis/support.ts';
import { startShop } from '../promotion/shop.ts';
import { eventsOf, plural, repeatMessages, stage } from '../promotion/support.ts';
import { startStack } from '../stacks/support.ts';
import { eventually } from '../support/davit.ts';
import { yaml } from '../support/manifests.ts';
import { lokiWith, monitor, parameterOf } from './support.ts';

const serve = servers();
const secret = (name, stringData) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData });
const DAY = 24 * HOUR;
/** Half a day from now, so that only the test's clock reaches it. */
const evaluationCron = `0 ${(new Date().getUTCHours() + 12) % 24} * * *`;

let prometheus;
beforeAll(async () => {
  const rules = [
    { alert: 'Down', expr: 'vector(1)' },
    { alert: 'Calm', expr: 'vector(0) > 1' },
  ];
  prometheus = await startPrometheus(rules);
}, 60_000);
afterAll(() => prometheus.stop());

const statusOf = async (davit, name) =>
  (await davit.call('GET /v1/resources/{kind}/{name}', { kind: 'Monitor', name })).status;

/** Moves the clock to the monitor's next time, and gives what it found. */
async function evaluated(davit, name) {
  const { nextEvaluationAt } = await eventually(async () => {
    const status = await statusOf(davit, name);
    expect(status.nextEvaluationAt).toBeDefined();
    return status;
  });
  await davit.advance(Date.parse(nextEvaluationAt) - davit.clock.now());
  return eventually(async () => {
    const status = await statusOf(davit, name);
    expect(Date.parse(status.nextEvaluationAt)).toBe(Date.parse(nextEvaluationAt) + DAY);
    return status;
  });
}

test('an alert fires once and resolves once, and no data resolves nothing', async () => {
  const notices = [];
  const sink = await serve(async (request, response) => {
    const notice = await json(request);
    // A jump of the clock ends the sender's lease, and so may repeat the attempt that was under way.
    if (!notices.some(({ id }) => id === notice.id)) notices.push(notice);
    response.end();
  });
  const config = { address: prometheus.url, username: 'davit', password: { file: 'password' } };
  const shop = await startShop({
    target: { analysisProviders: [{ name: 'metrics', type: 'PROMETHEUS', config }] },
    documents: [
      { kind: 'NotificationSink', metadata: { name: 'ops' }, spec: { webhook: { url: sink.url } } },
      plural('NotificationRouter', 'alerts', {
        events: ['alert.fired', 'alert.resolved'],
        filters: [{ serviceRef: { name: 'dev' } }],
        sinks: [{ name: 'ops' }],
      }),
    ],
  });
  const { davit } = shop;
  await writeFile(join(davit.dir, 'password'), PASSWORD);
  repeatMessages(davit);
  // Prometheus takes no samples from the future, so the query itself gives each day its value.
  const firstAt = nextTimeOf(evaluationCron, Date.now());
  const onDay = (day, value) =>
    `(vector(${value}) and vector(time()) > ${(firstAt + day * DAY - HOUR) / 1000} < ${(firstAt + day * DAY + HOUR) / 1000})`;
  const query = [onDay(0, 5), onDay(1, 9), onDay(2, 7), onDay(5, 1), onDay(6, 1)].join(' or ');
  const alertTemplate = '{{ service }} on {{ cluster }} has {{ value }} errors';
  await davit.push({
    ...shop.documents([stage('dev')], []),
    ...shop.release('1'),
    '.davit/monitor.yaml': yaml(monitor('errors', { evaluationCron, alertTemplate, query: { metrics: { query } } })),
  });
  await shop.runs('dev', '1');
  const days = [];
  for (let day = 0; day <= 6; day++) {
    const { state, value, problem } = await evaluated(davit, 'errors');
    days.push(`${state} ${value ?? problem}`);
    // A notice that is a day old would be given up.
    await eventually(() => expect(notices).toHaveLength([0, 1, 1, 2, 2, 3, 3][day]));
  }
  const blind = 'FIRING there is no data for the last 1m';
  expect(days).toEqual(['OK 5', 'FIRING 9', 'FIRING 7', blind, blind, 'OK 1', 'OK 1']);
  expect(notices).toMatchObject([
    { type: 'ALERT_FIRED', title: 'errors on prod: alert firing', message: '[HIGH] dev on prod has 9 errors' },
    { type: 'MONITOR_UNKNOWN', message: expect.stringContaining('Its alert still fires') },
    { type: 'ALERT_RESOLVED', message: 'The MAX of the last 1m is 1, which is not above 5' },
  ]);
}, 120_000);

test("a monitor counts its service's lines in the operator's Loki, once its repository may use that", async () => {
  let down = false;
  const answer = lokiWith(() => 8);
  const loki = await serve((request, response) => (down ? response.writeHead(503).end() : answer(request, response)));
  const lokiConnection = { host: loki.url, user: 'davit', passwordSecretRef: { file: 'password' } };
  const shop = await startShop();
  const { davit } = shop;
  await writeFile(join(davit.dir, 'password'), 'marker-value');
  const file = (uses) => {
    const [target, repository] = davit.operatorFile();
    const settings = plural('DeploymentSettings', 'global', { lokiConnection });
    return [target, { ...repository, spec: { ...repository.spec, uses } }, settings];
  };
  await davit.start(file([]));
  const log = { query: 'error panic', bucketSize: '1m', duration: '2m' };
  await davit.push({
    ...shop.documents([stage('dev')], []),
    ...shop.release('1'),
    '.davit/monitor.yaml': yaml(monitor('lines', { evaluationCron, type: 'LOG', query: { log } })),
  });
  await shop.runs('dev', '1');
  expect((await evaluated(davit, 'lines')).problem).toContain(
    "list DeploymentSettings/global in the Repository's uses",
  );
  expect(loki.requests).toEqual([]);

  await davit.start(file(['DeploymentSettings/global']));
  expect(await evaluated(davit, 'lines')).toMatchObject({ state: 'FIRING', value: 8 });
  expect(parameterOf(loki.requests[0], 'query')).toContain(
    `{namespace=~"${davit.ns}", cluster="prod"} |~ "(?i)error|panic"`,
  );
  expect(loki.requests[0].headers.authorization).toBe(`Basic ${btoa('davit:marker-value')}`);
  down = true;
  expect(await evaluated(davit, 'lines')).toMatchObject({ state: 'FIRING', problem: 'Loki answered with HTTP 503' });
  const shown = await davit.call('GET /v1/resources/{kind}', { kind: 'DeploymentSettings' });
  const items = davit.calls.filter(({ service }) => service === 'table');
  expect(JSON.stringify([shown, items, await eventsOf(davit, 'Monitor', 'lines')])).not.toContain('marker-value');
}, 120_000);

test("an observable metric that fires cancels a stack's run, and one that cannot be read holds it back", async () => {
  let overall_state = 'OK';
  const datadog = await serve((_, response) => response.end(JSON.stringify([{ name: 'Errors', overall_state }])));
  const { davit, tf, stack } = await startStack({ repository: { admin: true } });
  const provider = plural('ObservabilityProvider', 'datadog', {
    type: 'DATADOG',
    credentials: { datadog: { name: 'keys' } },
  });
  const prometheusConnection = {
    host: prometheus.url,
    user: 'davit',
    passwordSecretRef: { name: 'keys', key: 'password' },
  };
  const documents = [
    { ...provider, metadata: { name: 'datadog', annotations: { 'davit.dev/address': datadog.url } } },
    plural('DeploymentSettings', 'global', { prometheusConnection }),
    secret('keys', { apiKey: 'marker-key', appKey: 'marker-app', password: PASSWORD }),
  ];
  await davit.push({ '.davit/providers.yaml': yaml(...documents) });
  const watching = (name, identifier, script = undefined) =>
    stack.push(
      { manageState: true, observableMetrics: [{ identifier, observabilityProviderRef: { name } }] },
      {
        'main.tf': 'resource "terraform_data" "first" {}',
        ...(script && {
          'slow.tf': `resource "terraform_data" "slow" {\n provisioner "local-exec" { command = "${script}" }\n}`,
        }),
      },
    );
  await eventually(async () => {
    const headers = { authorization: `Basic ${btoa(`davit:${PASSWORD}`)}` };
    const { data } = await (await fetch(`${prometheus.url}/api/v1/rules`, { headers })).json();
    expect(data.groups[0].rules).toMatchObject([{ state: 'firing' }, { health: 'ok' }]);
  });

  expect(await tf.finished(await watching('prometheus', 'Down'))).toMatchObject({
    status: 'CANCELLED',
    reason: 'The observable metric "Down" of prometheus is firing',
  });
  const held = await davit.reach('infra', await watching('prometheus', 'Typo'), ({ reason }) =>
    reason.includes('no alerting rule'),
  );
  expect(held.stages).toMatchObject([{ status: 'NOT_STARTED_YET' }]);
  await watching('datadgo', 'Errors');
  await eventually(async () =>
    expect((await davit.app('infra')).sync).toMatchObject({
      status: 'INVALID_CONFIG',
      reason: expect.stringMatching(/stack.yaml:\d+: .*no analysis provider "datadgo".*the operator's are: .*datadog/),
    }),
  );
  await stack.succeeds(await watching('prometheus', 'Calm'));

  const began = join(davit.dir, 'began');
  const endless = await watching('datadog', 'Errors', `touch ${began}; sleep 600`);
  await eventually(() => access(began).then(() => true), 90_000);
  overall_state = 'Alert';
  await davit.advance(MINUTE);
  expect(await tf.finished(endless)).toMatchObject({
    status: 'CANCELLED',
    reason: expect.stringContaining('is firing'),
  });
  expect(datadog.requests[0].headers['dd-application-key']).toBe('marker-app');
}, 300_000);
