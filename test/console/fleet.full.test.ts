import pMap from 'p-map';
import { servicesOf } from '../../lib/app/services.ts';
import { newToken } from '../api/support.ts';
import { clientOf } from '../cli/support.ts';
import { deployed, ONE_BY_ONE, web } from '../fleet/support.ts';
import { router, sink } from '../notify/support.ts';
import { APPROVAL, startShop } from '../promotion/shop.ts';
import { stage } from '../promotion/support.ts';
import { expectAccessible, openConsole, PHONE } from '../support/browser.ts';
import { eventually, startDavit } from '../support/davit.ts';
import { configMap } from '../support/manifests.ts';
import { button, confirm, heading, panel, sees } from './support.ts';

const link = (page, name) => page.getByRole('link', { name });

test("a stopped rollout's notification leads to its waves, where it is retried", async () => {
  const inbox = [sink('inbox', { inApp: {} }), router('failures', { sinks: ['inbox'], events: ['ROLLOUT_FAILED'] })];
  const davit = await deployed(ONE_BY_ONE, inbox);
  await davit.push(web('v2', 'b'));
  const failed = await davit.rollout('FAILURE');
  const unread = async () => (await davit.call('GET /v1/notifications', { query: { unread: true } })).items.length;
  await eventually(async () => (await unread()) === 1);
  const { items } = await davit.call('GET /v1/fleets');
  expect(items).toMatchObject([failed]);
  expect(await clientOf(davit).json('fleets')).toEqual(items);

  const page = await openConsole(davit, '/notifications', { colorScheme: 'dark' });
  await link(page, 'Notifications 1').waitFor();
  await link(page, 'web: rollout failed').waitFor();
  await expectAccessible(page);
  await link(page, 'web: rollout failed').click();
  await sees(panel(page, 'Rollouts'), 'b has not deployed its revision');
  await eventually(async () => (await unread()) === 0);
  expect(await page.getByRole('list', { name: 'Waves of web' }).getByRole('listitem').allTextContents()).toEqual([
    'Wave canarySucceeded1 cluster: a',
    'Wave 2Failed1 cluster: b',
    'Wave restCancelled1 cluster: c',
  ]);
  await link(page, 'web on b: Out of Sync').waitFor();
  await link(page, 'web on c: Held').waitFor();
  await expectAccessible(page);

  const { token } = await newToken(davit, 'rita', { permissions: ['read'] });
  const reader = await openConsole(davit, '/fleets', { token, ...PHONE });
  await sees(reader, 'Wave canary');
  await link(reader, /^web on a/).waitFor();
  expect(await button(reader, 'Retry').count()).toBe(0);
  await expectAccessible(reader);

  await confirm(page, 'Retry');
  await eventually(async () => (await davit.view()).rollout.startedAt > failed.rollout.startedAt);
});

test('of 200 clusters few cells are drawn, and the keyboard reaches one', async () => {
  const davit = await startDavit();
  await davit.deploy('web', [configMap('web')]);
  const { store } = servicesOf(davit.host);
  const [model] = await store.all('Application');
  const copy = (_, n) => ({
    ...{ ...model, version: 1, dueAt: undefined, lease: undefined, outbox: [] },
    ...{ id: n.toString(16).padStart(16, '0'), name: `agent-${n % 5}` },
    spec: { ...model.spec, target: `edge-${Math.floor(n / 5)}` },
  });
  await pMap(Array.from({ length: 995 }, copy), (each) => store.put(each), { concurrency: 50 });

  const page = await openConsole(davit, '/fleets');
  await sees(page, /^6 services on 200 clusters$/);
  await link(page, 'agent-0 on edge-0:').focus();
  expect(await page.locator('tbody a').count()).toBeLessThan(400);
  await expectAccessible(page);
  for (const key of ['ArrowRight', 'ArrowRight', 'ArrowDown']) await page.keyboard.press(key);
  await link(page, 'agent-1 on edge-2:').and(page.locator(':focus')).waitFor();

  await page.keyboard.press('/');
  await page.keyboard.type('edge-198');
  await sees(page, /^5 services on 1 cluster$/);
  await link(page, 'agent-4 on edge-198:').click();
  await heading(page, 'agent-4').waitFor();
});

test('on a phone a gate is rejected, retried and approved, but not by a reader', async () => {
  const shop = await startShop();
  const { davit } = shop;
  const documents = shop.documents(
    [stage('dev'), stage('live', 'dev')],
    [{ from: 'dev', to: 'live', gates: [APPROVAL] }],
  );
  const commit = await davit.push({ ...documents, ...shop.release('1') });
  await shop.gate('sign-off', 'PENDING', commit);

  const { token } = await newToken(davit, 'rita', { permissions: ['read'] });
  const reader = await openConsole(davit, '/pipelines', { token, colorScheme: 'dark' });
  await sees(reader, 'sign-off, before live');
  await expectAccessible(reader);
  await link(reader, 'web').click();
  await sees(reader, 'You cannot approve this: rita lacks the approve permission');
  expect(await button(reader, 'Approve').count()).toBe(0);
  await expectAccessible(reader);

  const page = await openConsole(davit, '/pipelines/web', PHONE);
  const promotion = panel(page, 'dev → live');
  await sees(promotion, commit.slice(0, 7));
  await expectAccessible(page);
  await confirm(page, 'Reject', (dialog) => dialog.getByLabel('Reason').fill('Not today'));
  await sees(promotion, 'Rejected by admin: Not today');
  await confirm(page, 'Retry');
  await confirm(page, 'Approve');
  await shop.runs('live', '1');
});

test('the dependency graph leads to each application, and shows a reference that leads nowhere', async () => {
  const davit = await startDavit();
  const app = (name, ...dependsOn) => davit.files(name, [configMap(name)], { dependsOn });
  const commit = await davit.push({
    ...app('db'),
    ...app('api', 'db'),
    ...app('web', 'api', 'db'),
    ...app('stray', 'gone'),
  });
  await davit.finished('web', commit);
  const needs = ({ application, dependencies }) => [
    application.name,
    dependencies.map((each) => each.application?.name),
  ];
  await eventually(async () =>
    expect((await clientOf(davit).json('dependencies')).map(needs)).toEqual([
      ['api', ['db']],
      ['stray', [undefined]],
      ['web', ['api', 'db']],
    ]),
  );

  const page = await openConsole(davit, '/dependencies');
  await page.getByRole('button', { name: /^gone Not found/ }).waitFor();
  await expectAccessible(page);
  await page.getByRole('button', { name: /^web .*Needs api, db/ }).press('Enter');
  await heading(page, 'web').waitFor();
});
