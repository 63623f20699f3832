import { systemClock } from '../../lib/base/clock.ts';
import { Discovery } from '../../lib/drivers/kubernetes/discovery.ts';

test("an API that lists no verbs, as KubeVirt's does, adds nothing to a namespace's contents", async () => {
  const answers = {
    '/apis': { groups: [{ name: 'virt.example.com', versions: [{ groupVersion: 'virt.example.com/v1' }] }] },
    '/api/v1': { resources: [{ name: 'pods', kind: 'Pod', namespaced: true, verbs: ['list', 'delete'] }] },
    '/apis/virt.example.com/v1': { resources: [{ name: 'expand', kind: '', namespaced: true, verbs: null }] },
  };
  const answer = async ({ path }) => answers[path];
  const discovery = new Discovery({ call: answer, find: answer }, systemClock);
  expect(await discovery.namespaceContents()).toMatchObject([{ kind: 'Pod' }]);
});
