import { json } from 'node:stream/consumers';
import { webhookSignature } from '../../lib/base/standard-webhooks.ts';
import { secret } from '../plural/documents.ts';
import { basic, serve } from '../render/chart-servers.ts';
import { bump, plural, startProposals } from './support.ts';

/** `answer` gives a status and a body. */
const serveJson = (answer) =>
  serve(async (request, response) => {
    const body = request.method === 'GET' ? undefined : await json(request);
    const [status, result] = answer(request, body);
    response.writeHead(status).end(JSON.stringify(result));
  });

async function startGoverned(spec, more = []) {
  const shop = await startProposals({ type: 'github', repository: { admin: true } });
  const governance = plural('PrGovernance', 'board', { connectionRef: { name: 'hub' }, ...spec });
  await shop.declare([governance, bump({ message: '{{ context.tag }}\n\nPlural governance: board' }), ...more]);
  const stateOf = (number) => shop.host.statuses(shop.host.world.pull(number).head)[0]?.state;
  return { ...shop, reaches: (number, state) => shop.until(() => expect(stateOf(number)).toBe(state)) };
}

test('a webhook is told of a pull request, approves each of its commits, and hears of its end', async () => {
  const calls = [];
  let approves = false;
  const { url } = await serveJson(({ url: path, headers }, body) => {
    const signature = webhookSignature(
      'shared',
      headers['webhook-id'],
      headers['webhook-timestamp'],
      JSON.stringify(body),
    );
    if (headers['webhook-signature'] !== signature) return [401, {}];
    calls.push({ path, ...body });
    return path.endsWith('confirm') && !approves ? [403, {}] : [200, { ticket: 7 }];
  });
  const webhook = { url: `${url}/hook/`, secretKeyRef: { name: 'hook', key: 'secret' } };
  const shop = await startGoverned({ type: 'WEBHOOK', configuration: { webhook } }, [
    secret('hook', { secret: 'shared' }),
  ]);
  const { host } = shop;
  host.world.approvesOwn = true;
  const { id, branch, commit } = await shop.run({ tag: 'v2' });
  await shop.reaches(1, 'pending');
  expect([calls[0], host.details(1).approved]).toEqual([
    {
      path: '/hook/v1/open',
      pr: expect.objectContaining({ id, ref: branch, head: commit, title: 'Bump to v2', status: 'open' }),
      state: null,
    },
    undefined,
  ]);

  approves = true;
  await shop.until(() => expect(host.details(1).approved).toBe(commit));
  approves = false;
  calls.length = 0;
  const later = await host.push(1, { 'more.txt': '1' });
  await shop.reaches(1, 'pending');
  expect(calls.slice(0, 2)).toMatchObject([
    { path: '/hook/v1/close', pr: { id, head: commit, status: 'closed' }, state: { ticket: 7 } },
    { path: '/hook/v1/open', pr: { id: `${id}-1`, head: later, status: 'open' }, state: null },
  ]);
  expect([host.details(1).approved, host.comments(1).length]).toEqual([commit, 1]);

  await host.merge(1);
  await shop.until(() =>
    expect(calls.at(-1)).toMatchObject({ path: '/hook/v1/close', pr: { status: 'merged' }, state: { ticket: 7 } }),
  );
}, 120_000);

test('ServiceNow gets one change for each commit of a pull request, which follows it and is never authorized by Davit', async () => {
  const changes = [];
  let loses = true;
  const shown = (change) =>
    Object.fromEntries(Object.entries(change).map(([name, value]) => [name, { value, display_value: `${value}` }]));
  const { url } = await serveJson(({ method, url: target, headers }, body) => {
    if (headers.authorization !== basic('davit', 'snow-password')) return [401, {}];
    const { pathname, searchParams } = new URL(target, url);
    const change = changes.find(({ sys_id }) => pathname === `/api/sn_chg_rest/change/${sys_id}`);
    if (change) {
      if (body?.state !== undefined) change.passed.push(body.state);
      return [200, { result: shown(Object.assign(change, body)) }];
    }
    if (method === 'GET')
      return [
        200,
        {
          result: changes
            .filter((each) => searchParams.get('sysparm_query') === `correlation_id=${each.correlation_id}`)
            .map(shown),
        },
      ];
    const made = {
      ...body,
      sys_id: `id${changes.length}`,
      number: `CHG${changes.length}`,
      state: -3,
      model: searchParams.get('chg_model'),
      passed: [],
    };
    changes.push(made);
    const lost = loses;
    loses = false;
    return lost ? [502, {}] : [200, { result: shown(made) }];
  });
  const serviceNow = {
    url,
    username: 'davit',
    passwordSecretKeyRef: { name: 'snow', key: 'password' },
    changeModel: 'Normal',
    attributes: { risk: '4' },
  };
  const shop = await startGoverned({ type: 'SERVICE_NOW', configuration: { serviceNow } }, [
    secret('snow', { password: 'snow-password' }),
  ]);
  const { host } = shop;
  const { id } = await shop.run({ tag: 'v2' });
  await shop.reaches(1, 'pending');
  expect(changes).toMatchObject([{ short_description: 'Bump to v2', risk: '4', model: 'Normal', passed: [] }]);

  changes[0].state = -2;
  await shop.reaches(1, 'success');
  await shop.until(async () =>
    expect(await shop.proposal(id)).toMatchObject({
      governance: 'CHG0 is authorized',
      notes: [expect.stringContaining('your own')],
    }),
  );
  await shop.run({ tag: 'v3' });
  await shop.reaches(2, 'pending');
  await host.merge(1);
  await host.close(2);
  await shop.until(() => expect(changes.map(({ passed }) => passed)).toEqual([[-1, 0, 3], [4]]));

  await shop.run({ tag: 'v4' });
  await shop.reaches(3, 'pending');
  changes[2].state = -2;
  await shop.reaches(3, 'success');
  loses = true;
  const later = await host.push(3, { 'more.txt': '1' });
  await shop.reaches(3, 'pending');
  expect(changes.slice(2)).toMatchObject([
    { passed: [-1, 4] },
    { passed: [], description: expect.stringContaining(later) },
  ]);

  changes[3].state = -2;
  await shop.reaches(3, 'success');
  await host.push(3, { 'more.txt': '2' });
  await host.merge(3);
  await shop.until(() =>
    expect(changes.slice(3)).toMatchObject([
      { passed: [-1, 4] },
      { passed: [], work_notes: expect.stringContaining('merged before this change was authorized') },
    ]),
  );
  expect(JSON.stringify([shop.davit.calls, shop.davit.logged])).not.toContain('snow-password');
}, 120_000);
