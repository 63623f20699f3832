import { clientOf } from '../cli/support.ts';
import { account, credential, refused, startSignIn } from '../sign-in/support.ts';
import { eventually } from '../support/davit.ts';
import { configMap } from '../support/manifests.ts';
import { project, user } from './support.ts';

const GROUPS = { ann: ['shop', 'leads'], bo: ['shop', 'leads'], cy: ['shop', 'leads'], di: ['shop'], eve: ['bank'] };
const authorOf = (login) => `${login} <${login}@example.com>`;

/** Two teams with a folder each in one repository. The shop's target needs a lead's approval, and the bank's none. */
async function startTeams() {
  const world = await startSignIn({}, 'RS256');
  const { davit, idp } = world;
  const [prod, repository] = davit.operatorFile();
  const vault = { ...prod, metadata: { name: 'vault' } };
  const approvals = { required: true, approvers: ['leads'], forbidSelf: true };
  repository.spec.targets = [
    { target: 'prod', paths: ['web/**'], project: 'shop' },
    { target: 'vault', paths: ['ledger/**'], project: 'bank' },
  ];
  await davit.start([
    ...[{ ...prod, spec: { ...prod.spec, approvals } }, vault, repository],
    project('shop', { write: [{ groupName: 'shop' }, user('ci')] }),
    project('bank', { write: [{ groupName: 'bank' }] }),
    account({ assumeBindings: [{ groupName: 'shop' }] }),
  ]);
  const people = {};
  for (const [login, groups] of Object.entries(GROUPS)) {
    idp.users[login] = { email: `${login}@example.com`, email_verified: true, groups };
    people[login] = await world.signIn(login);
  }
  const push = async (login, value) =>
    davit.awaitingApproval(
      'web',
      await davit.push(davit.files('web', [configMap('web', { value })]), value, authorOf(login)),
    );
  return { ...world, ...people, push };
}

const approve = ({ client }, { id, stage }) =>
  client.call('POST /v1/deployments/{id}/approve', { id, body: { digest: stage.digest } });

test("two teams sign in, a lead approves another's change, and each team's audit log and insights have its own", async () => {
  const { davit, idp, apply, mint, exchange, push, ann, bo, di, eve } = await startTeams();
  await davit.deploy('ledger', [configMap('ledger')]);
  const waiting = await push('ann', '1');

  await expect(approve(eve, waiting)).rejects.toMatchObject(refused(404));
  await expect(approve(di, waiting)).rejects.toMatchObject(refused(403, "not one of this stage's approvers"));
  await expect(approve(ann, waiting)).rejects.toMatchObject(refused(403, 'needs someone else'));
  expect((await clientOf(davit, ann.token).cli('status', 'web')).stdout).toContain('You cannot approve it');
  await clientOf(davit, bo.token).json('approve', waiting.id, '--digest', waiting.stage.digest);
  expect((await davit.finished('web', waiting.id)).status).toBe('SUCCESS');

  await apply(credential(idp.issuer));
  const [assumed, job] = [
    await mint(di, { serviceAccount: 'ci' }),
    await exchange(await idp.jobToken({ aud: davit.url })),
  ];
  await assumed.client.call('POST /v1/applications/{app}/pause', { app: 'web', body: {} });
  await job.client.call('POST /v1/applications/{app}/resume', { app: 'web' });

  const told = async ({ client }, query = {}) =>
    (await client.call('GET /v1/audit', { query })).items.map(({ actor, type }) => `${actor} ${type}`).reverse();
  await eventually(async () =>
    expect(await told(di, { kind: 'Application' })).toEqual([
      'git:ann DEPLOYMENT_TRIGGERED',
      'bo@example.com DEPLOYMENT_APPROVED',
      'davit DEPLOYMENT_SUCCEEDED',
      'serviceaccount:ci APPLICATION_PAUSED',
      'serviceaccount:ci APPLICATION_RESUMED',
    ]),
  );
  expect((await clientOf(davit, ann.token).cli('audit', '--actor', di.name)).stdout).toMatch(
    /di@example.com as serviceaccount:ci +APPLICATION_PAUSED/,
  );
  expect(await told(ann, { actor: job.id })).toEqual(['serviceaccount:ci APPLICATION_RESUMED']);

  const banks = await clientOf(davit, eve.token).json('audit');
  expect(JSON.stringify(banks)).toContain('ledger');
  expect(JSON.stringify(banks)).not.toMatch(/web|shop|example\.com/);
  const counts = async ({ token }) => (await clientOf(davit, token).json('insights')).deployments;
  await eventually(async () => expect(await Promise.all([ann, eve, davit].map(counts))).toEqual([1, 1, 2]));
});

test("another's commit on top of one's own does not let one approve it, until a deployment with it has succeeded", async () => {
  const { davit, push, ann, bo, cy } = await startTeams();
  await push('ann', '1');
  const covered = await push('bo', '2');
  await expect(approve(ann, covered)).rejects.toMatchObject(refused(403, 'needs someone else'));

  await bo.client.call('POST /v1/deployments/{id}/reject', { id: covered.id, body: {} });
  await davit.finished('web', covered.id);
  // The API server refuses this one.
  const broken = await davit.awaitingApproval(
    'web',
    await davit.push(davit.files('web', [configMap('web', { '!': '3' })]), '3', authorOf('di')),
  );
  for (const author of [ann, bo]) await expect(approve(author, broken)).rejects.toMatchObject(refused(403));
  await approve(cy, broken);
  expect((await davit.finished('web', broken.id)).status).toBe('FAILURE');

  const mended = await push('bo', '4');
  await expect(approve(ann, mended)).rejects.toMatchObject(refused(403, 'needs someone else'));
  await approve(cy, mended);
  expect((await davit.finished('web', mended.id)).status).toBe('SUCCESS');
  await approve(ann, await push('bo', '5'));
});
