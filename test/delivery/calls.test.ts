import { servicesOf } from '../../lib/app/services.ts';
import { eventually, gate, startDavit } from '../support/davit.ts';
import { configMap } from '../support/manifests.ts';

const isStageReading = (service) => (call) =>
  call.caller === 'stage' && call.service === service && call.action === 'get';

test('a cold stage reads its renders and inventory, once each, while it waits for the target', async () => {
  const davit = await startDavit();
  await davit.deploy('web', [configMap('web', { value: 'v1' })]);
  const { store } = servicesOf(davit.host);
  await eventually(async () => (await store.all('Application')).every(({ dueAt }) => dueAt === undefined));
  await davit.start();
  davit.calls.length = 0;

  const target = gate(davit, (call) => isStageReading('table')(call) && call.detail.pk === 'Target/prod');
  const commit = await davit.push(davit.files('web', [configMap('web', { value: 'v2' })]));
  await target.reached;
  const blobsRead = () =>
    davit.calls.filter((call) => isStageReading('bucket')(call) && call.detail.startsWith('blobs/'));
  expect(blobsRead()).toHaveLength(3);
  target.open();
  expect((await davit.finished('web', commit)).status).toBe('SUCCESS');
  expect(blobsRead()).toHaveLength(3);
});

test('equal hints that are sent together are one message, and others are all sent', async () => {
  const davit = await startDavit();
  const bodies = [];
  const sqs = {
    async send({ input }) {
      bodies.push(...input.Entries.map(({ MessageBody }) => JSON.parse(MessageBody).id));
      return {};
    },
  };
  const { bus } = servicesOf({ ...davit.host, sqs });
  await Promise.all(['a', 'b', 'a', 'c', 'b'].map((id) => bus.send('checks', { kind: 'Drift', id })));
  expect(bodies).toEqual(['a', 'b', 'c']);
  await bus.send('checks', { kind: 'Drift', id: 'a' });
  expect(bodies).toEqual(['a', 'b', 'c', 'a']);
});
