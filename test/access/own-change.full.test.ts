import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { PERMISSIONS } from '../../lib/model/principal.ts';
import { newUser, targetDocument } from '../api/support.ts';
import { manifests, plural, secret } from '../plural/documents.ts';
import { startPlural } from '../plural/support.ts';
import { APPROVAL, startShop } from '../promotion/shop.ts';
import { stage } from '../promotion/support.ts';
import { eventually, startDavit } from '../support/davit.ts';
import { configMap, yaml } from '../support/manifests.ts';

const NAMES = ['ann', 'bo', 'cy', 'di'];
const target = { approvals: { required: true, forbidSelf: true } };
const by = (name) => `${name} <${name}@example.com>`;

/** Gives functions that say whose approval is refused, and why. */
async function reviewers(davit) {
  const users = await Promise.all(NAMES.map((name) => newUser(davit, name)));
  const refusals = async (ask) => {
    const answers = await Promise.all(users.map(ask));
    return Object.fromEntries(NAMES.flatMap((name, index) => (answers[index] ? [[name, answers[index]]] : [])));
  };
  const ofDeployment = ({ id }) =>
    refusals(async (user) => {
      const { stages } = await user.call('GET /v1/deployments/{id}', { id });
      return stages.find(({ status }) => status === 'WAITING_APPROVAL').approval.refusal;
    });
  const ofGate = (name) =>
    refusals(async (user) => {
      const { edges } = await user.call('GET /v1/pipelines/{pipeline}', { pipeline: 'web' });
      return edges.flatMap(({ gates }) => gates).find((gate) => gate.name === name).refusal;
    });
  return {
    refusals,
    ofDeployment,
    barred: async (deployment) => Object.keys(await ofDeployment(deployment)),
    barredAt: async (gate) => Object.keys(await ofGate(gate)),
  };
}

async function pass(davit, app, waiting) {
  await davit.approve(waiting);
  expect((await davit.finished(app, waiting.id)).status).toBe('SUCCESS');
}

const waitingAfter = (davit, app, earlier) =>
  eventually(async () => {
    const [newest] = await davit.deployments(app);
    const stage = newest.stages.find(({ status }) => status === 'WAITING_APPROVAL');
    expect([newest.id === earlier?.id, !!stage]).toEqual([false, true]);
    return { ...newest, stage };
  });

test("all of a push's authors are barred, but not one who changed another application, and a force push needs an administrator", async () => {
  const davit = await startDavit({ target });
  const { barred, ofDeployment } = await reviewers(davit);
  const web = (value) => davit.files('web', [configMap('web', { value })]);
  await pass(davit, 'web', await davit.awaitingApproval('web', await davit.push(web('0'), 'Begin', by('di'))));

  await davit.repo.commit(web('1'), 'One', by('ann'));
  await davit.repo.commit(web('2'), 'Two', by('bo'));
  const commit = await davit.push(davit.files('api', [configMap('api')]), 'Elsewhere', by('cy'));
  expect(await barred(await davit.awaitingApproval('web', commit))).toEqual(['ann', 'bo']);
  expect(await barred(await davit.awaitingApproval('api', commit))).toEqual(['cy']);

  await davit.awaitingApproval('web', await davit.push(web('0'), 'Revert', by('bo')));
  expect(await barred(await davit.awaitingApproval('web', await davit.push(web('3'), '3', by('di'))))).toEqual(['di']);

  const amended = await davit.repo.amend(web('4'));
  await davit.webhook();
  const forced = await davit.awaitingApproval('web', amended);
  expect(await ofDeployment(forced)).toMatchObject({
    ann: expect.stringMatching(/force-pushed. An administrator can approve it/),
    di: expect.stringContaining('needs someone else'),
  });
  await pass(davit, 'web', forced);
  expect(await barred(await davit.awaitingApproval('web', await davit.push(web('5'), '5', by('cy'))))).toEqual(['cy']);

  await davit.command('rollback', 'web');
  expect(await barred(await davit.awaitingApproval('web', await davit.push(web('6'), '6', by('bo'))))).toEqual(NAMES);
});

test('a target without forbidSelf has no history fetched, and once it is set the waiting deployment has its authors', async () => {
  const davit = await startDavit({ target: { approvals: { required: true } } });
  const { barred } = await reviewers(davit);
  const web = (value) => davit.files('web', [configMap('web', { value })]);
  const caches = () =>
    readdirSync(join(davit.dir, 'data'), { recursive: true }).filter((path) => /\w{20}\.git$/.test(path));
  await pass(davit, 'web', await davit.awaitingApproval('web', await davit.push(web('0'), 'Begin', by('di'))));
  await davit.repo.commit(web('1'), 'One', by('ann'));
  const waiting = await davit.awaitingApproval('web', await davit.push(web('2'), 'Two', by('bo')));
  expect(caches()).toHaveLength(1);

  const [prod, repository] = davit.operatorFile();
  await davit.start([{ ...prod, spec: { ...prod.spec, ...target } }, repository]);
  await davit.poll();
  await eventually(async () => expect(await barred(waiting)).toEqual(['ann', 'bo']));
  expect(caches()).toHaveLength(2);
});

test('a service is the change of those who wrote its document, what that names, and its files in another repository', async () => {
  const davit = await startPlural({ target });
  const { barred } = await reviewers(davit);
  const other = await davit.repo.sibling('other');
  await other.commit(manifests('web', 'contexts.colours.main'), 'Begin', by('ann'));
  const file = ({ colour = 'red', api = '0' }) => ({
    '.davit/all.yaml': yaml(
      davit.service('web', {
        repositoryRef: undefined,
        git: { url: other.url, ref: 'main', folder: 'web' },
        contexts: ['colours'],
      }),
      davit.service('api', { configuration: { api } }),
      plural('ServiceContext', 'colours', { configuration: { main: colour } }),
    ),
  });
  await davit.push({ ...file({}), ...manifests('api', 'configuration.api') }, 'Begin', by('bo'));
  const first = await waitingAfter(davit, 'web');
  expect(await barred(first)).toEqual(['ann', 'bo']);
  await pass(davit, 'web', first);

  await davit.repo.commit(file({ colour: 'blue' }), 'Blue', by('cy'));
  await davit.push(file({ colour: 'blue', api: '1' }), 'Another service', by('di'));
  const second = await waitingAfter(davit, 'web', first);
  expect(await barred(second)).toEqual(['cy']);
  await pass(davit, 'web', second);

  await other.commit(manifests('web', '2'), 'Two', by('di'));
  await other.commit({ 'README.md': 'other' }, 'Elsewhere', by('ann'));
  await davit.poll();
  const third = await waitingAfter(davit, 'web', second);
  expect(await barred(third)).toEqual(['di']);
  await pass(davit, 'web', third);

  await davit.push(
    { '.davit/all.yaml': yaml(davit.service('api', { configuration: { api: '1' } })) },
    'Remove',
    by('bo'),
  );
  expect(await barred(await waitingAfter(davit, 'web', third))).toEqual(['bo']);
});

test("a promotion is the change of all who wrote it since the last, at its gate, at its Job and at the target's own approval", async () => {
  const shop = await startShop({ target });
  const { davit } = shop;
  const [prod, repository] = davit.operatorFile();
  repository.spec.targets.push({ target: 'lab' });
  await davit.start([prod, targetDocument('lab'), repository]);
  const { barred, barredAt } = await reviewers(davit);
  const documents = (tag, gates) => {
    const stages = [stage('dev'), stage('live', 'dev')];
    stages[1].services[0].criteria.secrets = ['tag'];
    const files = shop.documents(stages, [{ from: 'dev', to: 'live', gates }], { dev: { tag } });
    return { ...files, '.davit/services.yaml': files['.davit/services.yaml'].replace('prod', 'lab') };
  };
  await shop.approve(
    await shop.gate(
      'sign-off',
      'PENDING',
      await davit.push({ ...documents('a', [APPROVAL]), ...shop.release('1') }, '1', by('di')),
    ),
  );
  const first = await waitingAfter(davit, 'live');
  await pass(davit, 'live', first);
  await eventually(async () => expect((await shop.view()).stages[1].waiting).toBeFalsy());

  await shop.gate('sign-off', 'PENDING', await davit.push(documents('b', [APPROVAL]), 'A value', by('ann')));
  const gate = await shop.gate('sign-off', 'PENDING', await davit.push(shop.release('2'), '2', by('bo')));
  expect(await barredAt('sign-off')).toEqual(['ann', 'bo']);
  await shop.approve(gate);
  expect(await barred(await waitingAfter(davit, 'live', first))).toEqual(['ann', 'bo']);

  await davit.push(documents('b', [shop.job('smoke')]), 'A Job', by('cy'));
  await shop.gate('smoke', 'PENDING', await davit.push(shop.release('3'), '3', by('bo')));
  expect(await barredAt('smoke')).toEqual(['ann', 'bo', 'cy']);
});

test("an applied service is the change of each who applied it, and a sentinel's Job of whoever wrote the sentinel", async () => {
  const davit = await startPlural({ target });
  const { barred, refusals } = await reviewers(davit);
  const jobSpec = { namespace: davit.ns, containers: [{ image: 'smoke:ok' }] };
  const check = {
    name: 'job',
    type: 'INTEGRATION_TEST',
    configuration: { integrationTest: { format: 'PLAINTEXT', jobSpec } },
  };
  const other = await davit.repo.sibling('other');
  await other.commit(manifests('web', 'configuration.name'));
  await davit.apply(
    secret('login', { password: davit.repo.token }),
    plural('GitRepository', 'shop', { url: other.url, credentialsRef: { name: 'login' } }),
  );
  const applyAs = async (name, document) =>
    (await newUser(davit, name, { permissions: PERMISSIONS })).call('POST /v1/documents', {
      body: { documents: [document] },
    });
  await davit.ready('GitRepository', 'shop');
  // The pass that first sees the service sees the sentinel too.
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  davit.fault = (call, go) => (call.caller === 'trigger' ? opened.then(go) : go());
  for (const name of ['ann', 'bo']) await applyAs(name, davit.service('web', { configuration: { name } }));
  await applyAs('cy', plural('Sentinel', 'smoke', { checks: [check] }));
  open();
  await eventually(async () => expect(await barred(await waitingAfter(davit, 'web'))).toEqual(['ann', 'bo']));

  const sentinel = 'smoke';
  const { id: run } = await eventually(() => davit.call('POST /v1/sentinels/{sentinel}/runs', { sentinel }));
  const refusalFor = async (user) =>
    (await user.call('GET /v1/sentinels/{sentinel}/runs/{run}', { sentinel, run })).approval.refusal;
  await eventually(async () => expect(Object.keys(await refusals(refusalFor))).toEqual(['cy']));
});
