import { targetApprovalStage } from '../../lib/stages/oversight.ts';

/** What an approver is shown for a render whose pipeline runs these scripts. */
async function itemsFor(scripts) {
  const pipeline = scripts.map((run) => ({ name: 'SCRIPT_RUN', options: { run } }));
  const render = { objects: [], pipelines: { pipeline, quickSync: [] } };
  const requests = [];
  const slice = { approved: (request) => requests.push(request) > 0 };
  await targetApprovalStage.execute(slice, {}, { cause: 'commit', digest: 'a'.repeat(64), load: async () => render });
  return requests[0].items;
}

const scripts = (length) => Array.from({ length }, (_, n) => `echo ${n}`);

test('an approval lists fifty commands, and says how many more there are', async () => {
  const fifty = scripts(50).map((script) => `run ${script}`);
  expect(await itemsFor(scripts(50))).toEqual(fifty);
  expect(await itemsFor(scripts(53))).toEqual([...fifty, 'and 3 more']);
});

test('an approval marks a command that it has cut', async () => {
  expect(await itemsFor(['x'.repeat(400)])).toEqual([`run ${'x'.repeat(295)}…`]);
});
