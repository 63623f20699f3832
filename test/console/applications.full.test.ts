import pMap from 'p-map';
import { servicesOf } from '../../lib/app/services.ts';
import { approvalPipeline, send } from '../api/support.ts';
import { startPreviews } from '../previews/support.ts';
import { expectAccessible, openConsole, PHONE } from '../support/browser.ts';
import { kube } from '../support/cluster.ts';
import { startDavit } from '../support/davit.ts';
import { startKubelet } from '../support/kubelet.ts';
import { configMap, deployment } from '../support/manifests.ts';
import { button, confirm, heading, marked, panel, sees } from './support.ts';

test('drift is shown side by side with who made it, and a sync mends it', async () => {
  const davit = await startDavit();
  await davit.deploy('web', [configMap('web', { level: 'info' })]);
  const page = await openConsole(davit, '/applications/web');
  await marked(page, 'Synced');

  await kube('PATCH', `${davit.pathOf('ConfigMap', 'web')}?fieldManager=kubectl-edit`, { data: { level: 'debug' } });
  await button(page, 'Refresh').click();
  await marked(page, 'Out of Sync');
  await button(page, 'See the differences').click();
  await sees(page, 'Changed by kubectl-edit');
  const [live, wanted] = [page.locator('del'), page.locator('ins')];
  expect([await live.textContent(), await wanted.textContent()]).toEqual(['"debug"', '"info"']);
  expect((await live.boundingBox()).y).toBe((await wanted.boundingBox()).y);
  await expectAccessible(page);

  await confirm(page, 'Sync');
  await marked(page, 'Succeeded');
  expect((await davit.live('ConfigMap', 'web')).data).toEqual({ level: 'info' });
});

test('an application is paused, rolled back to a chosen success, and resumed', async () => {
  const davit = await startDavit();
  for (const version of ['1', '2'])
    await davit.finished(
      'web',
      await davit.push(davit.files('web', [configMap('web', { version })]), `Release ${version}`),
    );
  const page = await openConsole(davit, '/applications/web?tab=history', { colorScheme: 'dark' });
  await confirm(page, 'Pause', (dialog) => dialog.getByLabel('Reason').fill('An incident'));
  await sees(page.getByRole('status'), 'An incident');
  await button(page, 'Resume').and(page.locator(':focus')).waitFor();

  await confirm(page, 'Roll back', async (dialog) => {
    await dialog.getByLabel('Release 1').check();
    await expectAccessible(page);
  });
  await heading(page, 'Rollback to “Release 1”').waitFor();
  await marked(page, 'Succeeded');
  expect((await davit.live('ConfigMap', 'web')).data).toEqual({ version: '1' });

  await page.goBack();
  await sees(page.getByRole('list', { name: 'Deployments' }), 'Rollback to');
  await confirm(page, 'Resume');
  expect((await davit.app('web')).paused).toBeNull();
});

test("the tree leads to a pod's events and log, and markup from git or the cluster stays text", async () => {
  const MARKUP = '<img src=x onerror=alert(1)><b>bold</b>';
  const davit = await startDavit();
  const { placed, stop } = await startKubelet(davit.ns);
  try {
    const files = davit.files('web', [placed('web'), configMap('web', { page: MARKUP })], { description: MARKUP });
    const { id } = await davit.finished('web', await davit.push(files, MARKUP));
    const [{ metadata }] = (await kube('GET', `/api/v1/namespaces/${davit.ns}/pods`)).body.items;
    await kube('POST', `/api/v1/namespaces/${davit.ns}/events`, {
      metadata: { name: 'odd' },
      involvedObject: { apiVersion: 'v1', kind: 'Pod', namespace: davit.ns, name: metadata.name, uid: metadata.uid },
      ...{ type: 'Warning', reason: 'Odd', message: MARKUP },
    });

    const page = await openConsole(davit, '/applications/web');
    const expectText = async (within) => {
      await sees(within, MARKUP);
      expect(await page.locator('img[src=x], b').count()).toBe(0);
    };
    await expectText(page);
    await panel(page, 'Resource tree').getByRole('button', { name: metadata.name }).click();
    await expectText(panel(page, 'Warning events'));
    await sees(page.getByRole('log'), `/containerLogs/${davit.ns}/${metadata.name}/main`);
    await expectAccessible(page);

    await page.goto(`/deployments/${id}`);
    for (const place of [page.locator('h1'), panel(page, 'Changes'), panel(page, 'Log')]) await expectText(place);
    await page.goto(`/applications/${encodeURIComponent(MARKUP)}`);
    await expectText(page.getByRole('alert'));
  } finally {
    await stop();
  }
});

test('among 5,000 applications few rows are drawn, filters live in the URL, and the keyboard finds one', async () => {
  const davit = await startDavit();
  await davit.deploy('web', [configMap('web')]);
  const { store } = servicesOf(davit.host);
  const [model] = await store.all('Application');
  const copy = (_, n) => ({
    ...{ ...model, version: 1, dueAt: undefined, lease: undefined, outbox: [] },
    ...{ id: n.toString(16).padStart(16, '0'), name: `app-${n}`, labels: { team: `t${n % 10}` } },
  });
  await pMap(Array.from({ length: 4999 }, copy), (each) => store.put(each), { concurrency: 50 });

  const page = await openConsole(davit);
  const { headers } = await send(davit, 'GET', '/v1/applications?limit=500');
  expect(headers.get('content-encoding')).toBe('gzip');
  const count = page.locator('h1 + [role=status]');
  await sees(count, /^5,000$/);
  expect(await page.locator('tbody a').count()).toBeLessThan(60);
  await page.keyboard.press('End');
  await page.getByRole('link', { name: 'web', exact: true }).waitFor();

  await page.getByLabel('Labels').first().fill('team=t7');
  await page.getByRole('option', { name: 'team=t7' }).click();
  await sees(count, /^500 of 5,000$/);
  await heading(page, 'Applications').click();
  await page.keyboard.press('/');
  await page.keyboard.type('app-499');
  await sees(count, /^1 of 5,000$/);
  expect(new URL(page.url()).search).toBe('?label=team%3Dt7&q=app-499');
  await expectAccessible(page);
  for (const key of ['Enter', 'j', 'Enter']) await page.keyboard.press(key);
  await heading(page, 'app-4997').waitFor();

  // From here on, only the changes are answered.
  await page.route(/\/v1\/applications\?(?!.*changedSince)/, () => {});
  await confirm(page, 'Pause');
  await page.goBack();
  await sees(page.getByRole('row', { name: 'app-4997' }), /^Paused$/);
  await davit.push(davit.files('zeta', [configMap('zeta')], approvalPipeline()));
  await button(page, '1 Waiting for you').waitFor();
});

test("a pull request's commit status leads to its preview, where a fork's commit is allowed", async () => {
  const { davit, previews } = await startPreviews();
  const number = await previews.open(davit.files('web', [deployment('web')]), { fork: true });
  const { head } = await previews.reach(number, { status: 'WAITING_ALLOWANCE' });
  const { url } = await previews.status(head);
  expect(url).toBe(`${davit.url}/previews/shop%3A1`);
  const page = await openConsole(davit, url, PHONE);
  await confirm(page, 'Allow');
  await sees(panel(page, 'web on prod'), 'image: shop:v1');
  await expectAccessible(page);
});
