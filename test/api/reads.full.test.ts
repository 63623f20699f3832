import { jest } from '@jest/globals';
import pMap from 'p-map';
import { downloadReport } from '../../lib/api/download.ts';
import { servicesOf } from '../../lib/app/services.ts';
import { DAY, HOUR, MINUTE } from '../../lib/base/clock.ts';
import { journalEntries } from '../../lib/engine/journal.ts';
import { plural } from '../plural/documents.ts';
import { eventually, startDavit } from '../support/davit.ts';
import { configMap, yaml } from '../support/manifests.ts';
import { reading } from './reading.ts';
import { approvalPipeline, newToken, newUser } from './support.ts';

const OTHERS = Array.from({ length: 9 }, (_, number) => `other-${number}`);
const RITA = 'rita@example.com';
const readBindings = [{ userEmail: RITA }];
const REPORT = {
  '.davit/report.yaml': yaml(plural('ComplianceReportGenerator', 'all', { format: 'JSON', readBindings })),
};

const names = ({ items }) => items.map(({ name }) => name);

/** Makes each request run out of time at once. */
function hurry() {
  let now = performance.now();
  jest.spyOn(performance, 'now').mockImplementation(() => {
    now += MINUTE;
    return now;
  });
}

afterEach(() => jest.restoreAllMocks());

/** A label puts `web` alone in the project `small`, and `front` depends on the first of the others. */
async function startTeams() {
  const targets = ['small', 'large'].map((team) => ({ target: 'prod', labels: { team }, project: team }));
  const davit = await startDavit({
    repository: { targets, admin: true },
    documents: [
      { kind: 'NotificationSink', metadata: { name: 'inbox' }, spec: { inApp: {} } },
      { kind: 'NotificationRouter', metadata: { name: 'all' }, spec: { sinks: ['inbox'] } },
    ],
  });
  const commit = await davit.push(
    Object.assign(
      davit.files('web', [configMap('web')], { labels: { team: 'small' } }),
      davit.files('front', [configMap('front')], { labels: { team: 'large' }, dependsOn: [OTHERS[0]] }),
      ...OTHERS.map((name) => davit.files(name, [configMap(name)], { labels: { team: 'large' } })),
      REPORT,
    ),
  );
  const [web, front, other] = await pMap(['web', 'front', ...OTHERS], (name) => davit.finished(name, commit));
  await eventually(async () => expect((await davit.call('GET /v1/insights')).deployments).toBe(11));
  await eventually(async () =>
    expect((await davit.call('GET /v1/audit', { query: { kind: 'Application' } })).items).toHaveLength(22),
  );
  const { token } = await newToken(davit, 'rita', { permissions: ['read'], projects: ['small'] });
  return { davit, token, web: web.application, front: front.application, other: other.application };
}

test('a list reads only the applications and the events that it can show', async () => {
  const { davit, token, web, front, other } = await startTeams();
  for (const [query, caller, found] of [
    [{}, token, [web]],
    [{ project: 'small' }, davit.token, [web]],
    [{ selector: 'team=small' }, davit.token, [web]],
    [{ target: 'dev' }, davit.token, []],
    [{ repository: 'blog' }, davit.token, []],
  ]) {
    const { items, read } = await reading(davit, 'GET /v1/applications', { query }, caller);
    expect([query, items.map(({ id }) => id), read()]).toEqual([query, found, found]);
  }
  expect((await reading(davit, 'GET /v1/dependencies')).read()).toEqual([front, other]);

  for (const [query, caller, lines] of [
    [{}, token, 2],
    [{ project: 'SMALL' }, davit.token, 2],
    [{ name: 'WEB' }, davit.token, 2],
    [{ name: web, type: 'deployment_succeeded' }, davit.token, 1],
    [{ actor: 'nobody' }, davit.token, 0],
    [{ kind: 'Sentinel' }, davit.token, 0],
  ]) {
    const { items, read } = await reading(davit, 'GET /v1/audit', { query }, caller);
    expect([query, items.length, [...new Set(read('journal/'))]]).toEqual([query, lines, lines ? [web] : []]);
  }
  expect((await reading(davit, 'GET /v1/audit', { query: { type: 'TOKEN_CREATED' } })).read('')).toEqual([]);

  await eventually(async () => {
    const { items } = await davit.call('GET /v1/notifications');
    expect(items.map(({ application }) => application.id)).toEqual(expect.arrayContaining([web, other]));
  });
  expect((await reading(davit, 'GET /v1/notifications', {}, token)).read()).toEqual([web]);

  const ofAll = await reading(davit, 'GET /v1/insights');
  expect([ofAll.deployments, ofAll.shortened, ofAll.read('')]).toEqual([11, false, []]);
  const ofOne = await reading(davit, 'GET /v1/insights', {}, token);
  expect([ofOne.deployments, ofOne.read(), ofOne.queried('Deployments/')]).toEqual([1, [web], 0]);
  const ofMost = await reading(davit, 'GET /v1/insights', { query: { project: 'large' } });
  expect([ofMost.deployments, ofMost.read().includes(web), ofMost.queried('Application/')]).toEqual([10, false, 0]);

  const report = await reading(davit, 'GET /v1/reports/{report}', { report: 'all' });
  expect([JSON.parse(report.content).length, report.queried('Application/')]).toEqual([11, 0]);
});

test('what an earlier version stored is still found, with no summary in its roster and no facts in its index', async () => {
  const { davit, token, web } = await startTeams();
  const { store, blobs } = servicesOf(davit.host);
  await eventually(async () => {
    const repository = await store.get({ kind: 'Repository', id: 'shop' });
    const index = await blobs.put((await blobs.get(repository.status.index)).map(({ summary, ...entry }) => entry));
    const status = { ...repository.status, index };
    return !repository.lease && store.put({ ...repository, status, version: repository.version + 1 });
  });
  const [entry] = journalEntries(1000, [{ at: davit.clock.now(), type: 'NOTED', actor: 'olga', message: 'Old' }]);
  await store.copyOut({ kind: 'Application', id: web }, [
    { ...entry, listing: { ...entry.listing, facts: undefined } },
  ]);

  expect(names(await reading(davit, 'GET /v1/applications', {}, token))).toEqual(['web']);
  expect(names(await davit.call('GET /v1/applications', { query: { selector: 'team=small' } }))).toEqual(['web']);
  expect((await davit.call('GET /v1/dependencies')).items).toMatchObject([{ application: { name: 'front' } }]);
  expect((await davit.call('GET /v1/audit', { query: { actor: 'olga' } })).items).toMatchObject([{ message: 'Old' }]);
});

test('the changes of a list are what has begun to wait, and only that is read', async () => {
  const davit = await startDavit();
  await davit.deploy('quiet', [configMap('quiet')]);
  await davit.deploy('web', [configMap('web')]);
  const changes = (query) => reading(davit, 'GET /v1/applications', { query: { changedSince: '30m', ...query } });
  await eventually(async () => expect(names(await changes())).toEqual(['web', 'quiet']));
  const paged = davit.client.all('GET /v1/applications', { query: { changedSince: '30m', limit: 1 } });
  const seen = new Set();
  for await (const { name } of paged) seen.add(name);
  expect([...seen]).toEqual(['web', 'quiet']);

  // The approval is asked for long after the deployment's start, which is the last that the audit log has.
  const { planner, pipeline } = approvalPipeline();
  const stages = [{ name: 'WAIT', with: { duration: '10m' } }, ...pipeline.stages];
  const commit = await davit.push(
    davit.files('web', [configMap('web', { a: '1' })], { planner, pipeline: { stages } }),
  );
  await davit.reach('web', commit, (deployment) => deployment.stages[0]?.status === 'RUNNING');
  await eventually(async () => !(await servicesOf(davit.host).store.all('Application')).some(({ lease }) => lease));
  await davit.advance(HOUR);
  const { application } = await davit.awaitingApproval('web', commit);
  await eventually(async () => {
    const { items, read } = await changes();
    expect([items, read()]).toMatchObject([[{ name: 'web', awaitsMe: true }], [application]]);
  });
  const outsider = await newUser(davit, 'olga', { permissions: ['read'], projects: ['other'] });
  expect((await outsider.call('GET /v1/applications', { query: { changedSince: '30m' } })).items).toEqual([]);
});

test("a search that runs out of time among others' applications goes on from there, and names none of them", async () => {
  const targets = [
    { target: 'prod', paths: ['web/**'], project: 'small' },
    { target: 'prod', paths: ['hidden/**'], project: 'large' },
  ];
  const davit = await startDavit({ repository: { targets, admin: true } });
  await davit.finished('web', await davit.push({ ...davit.files('web', [configMap('web')]), ...REPORT }));
  const { store } = servicesOf(davit.host);
  const [web] = await store.all('Application');
  // As those of a removed repository are, they are in no roster.
  for (const name of ['hidden-1', 'hidden-2'])
    await store.put({
      ...web,
      id: name,
      name,
      dueAt: undefined,
      spec: { ...web.spec, file: 'hidden/app.pipecd.yaml' },
    });
  const reader = await newUser(davit, RITA, { permissions: ['read'], projects: ['small'] });
  hurry();

  const pages = [];
  do pages.push(await reader.call('GET /v1/applications', { query: { cursor: pages.at(-1)?.next } }));
  while (pages.at(-1).next);
  expect(pages.map(names)).toEqual([[], [], ['web'], []]);
  expect(pages.map(({ next }) => Buffer.from(next ?? '', 'base64url')).join()).not.toContain('hidden');
  expect(JSON.parse((await downloadReport(reader, 'all')).content)).toMatchObject([{ application: 'web' }]);
});

test('insights that run out of time leave out what is older than they reached, and say from when', async () => {
  const davit = await startDavit();
  await davit.deploy('web', [configMap('web', { a: '1' })]);
  await davit.advance(2 * DAY);
  await davit.deploy('web', [configMap('web', { a: '2' })]);
  await eventually(async () => expect((await davit.call('GET /v1/insights')).deployments).toBe(2));
  const [last] = await davit.deployments('web');
  hurry();

  for (const query of [{}, { application: last.application }]) {
    expect(await davit.call('GET /v1/insights', { query })).toMatchObject({
      shortened: true,
      deployments: 0,
      since: new Date(Date.parse(last.finishedAt) + 1).toISOString(),
    });
  }
});
