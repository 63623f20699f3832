import pMap from 'p-map';
import { servicesOf } from '../../lib/app/services.ts';
import { eventually, gate, startDavit } from '../support/davit.ts';
import { configMap } from '../support/manifests.ts';

test('1,000 webhooks for 20 commits that come during one pass are all accepted, and make one deployment', async () => {
  const davit = await startDavit();
  const commit = (value) => davit.repo.commit(davit.files('web', [configMap('web', { value })]));
  const rendering = gate(
    davit,
    ({ service, action, detail }) => service === 'bucket' && action === 'put' && /^blobs/.test(detail),
  );
  const first = await commit('first');
  await davit.webhook();
  await rendering.reached;

  const answers = [];
  let last;
  for (let push = 1; push <= 20; push++) {
    last = await commit(`push ${push}`);
    answers.push(...(await pMap(Array(50), async () => (await davit.webhook()).status, { concurrency: 25 })));
  }
  rendering.open();

  expect(answers).toEqual(Array(1000).fill(202));
  expect((await davit.finished('web', last)).status).toBe('SUCCESS');
  expect((await davit.live('ConfigMap', 'web')).data.value).toBe('push 20');
  const commits = (await davit.deployments('web')).map((deployment) => deployment.commit);
  expect(commits.filter((each) => each !== first)).toEqual([last]);
  expect(davit.logged).toEqual([]);
});

test('a repository whose passes keep being overtaken rests between them, and loses no commit', async () => {
  const davit = await startDavit();
  const { store } = servicesOf(davit.host);
  const stored = () => store.get({ kind: 'Repository', id: 'shop' });
  await davit.deploy('web', [configMap('web', { value: 'first' })]);
  await eventually(async () => !(await stored()).lease);

  // Each of the next four passes is overtaken while it reads its target.
  const rests = [];
  davit.fault = async (call, go) => {
    const { caller, action, detail } = call;
    if (caller === 'trigger' && detail?.pk === 'Target/prod' && rests.length < 4) {
      await davit.webhook();
      await eventually(async () => {
        const { generation, lease } = await stored();
        return generation > lease.generation;
      });
    }
    const written = await go();
    const left = written && action === 'putIf' && detail.pk === 'Repository/shop' && JSON.parse(detail.body);
    if (left && !left.lease && left.overtaken > rests.length) rests.push(left.dueAt - left.status.checkedAt);
    return written;
  };
  await davit.webhook();
  await eventually(() => rests.length === 4);
  const last = await davit.push(davit.files('web', [configMap('web', { value: 'last' })]));

  expect(rests[2]).toBeGreaterThanOrEqual(1000);
  expect(rests[3]).toBeGreaterThanOrEqual(2000);
  expect((await davit.finished('web', last)).status).toBe('SUCCESS');
  await eventually(async () => (await stored()).overtaken === undefined);
});
