import pMap from 'p-map';
import { gate, startDavit } from '../support/davit.ts';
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
