import { kube, uniqueName } from '../support/cluster.ts';
import { eventually, gate, startDavit } from '../support/davit.ts';
import { claim, configMap, namespace, widget, widgetDefinition } from '../support/manifests.ts';
import { statefulSet } from './shapes.ts';

const PRUNE = { kubernetes: { quickSync: { prune: true } } };
const pruningIn = (name, more = {}) => ({
  kubernetes: { quickSync: { prune: true }, input: { namespace: name, ...more } },
});
const without = (folder) => ({ [`${folder}/app.pipecd.yaml`]: null, [`${folder}/objects.yaml`]: null });
const uidOf = async (davit, name) => (await davit.live('ConfigMap', name))?.metadata.uid;
const deletions = (davit) =>
  davit
    .writes()
    .filter(({ action }) => action === 'DELETE')
    .map(({ detail }) => detail.subject);
const remove = (davit, name, cascade) =>
  davit.call('DELETE /v1/resources/{kind}/{name}', { kind: 'Application', name, query: { cascade } });
const gone = (davit, name) => eventually(() => expect(davit.app(name)).rejects.toMatchObject({ status: 404 }));

test('what git drops is deleted only with prune, then or later', async () => {
  const davit = await startDavit();
  await davit.deploy('web', [configMap('a'), configMap('b')]);
  const { id } = await davit.deploy('web', [configMap('a')]);
  expect(deletions(davit)).toEqual([]);
  expect(await davit.logs(id)).toContain(`kept since prune is off: ConfigMap ${davit.ns}/b`);

  await davit.deploy('web', [configMap('a')], PRUNE);

  expect(deletions(davit)).toEqual([`ConfigMap ${davit.ns}/b`]);
});

test('an empty render deletes nothing, and a copy of our label makes nothing ours', async () => {
  const davit = await startDavit();
  await davit.deploy('web', [configMap('a'), configMap('b')], PRUNE);
  const { labels } = (await davit.live('ConfigMap', 'a')).metadata;
  await kube('POST', davit.pathOf('ConfigMap'), configMap('stray', {}, { labels }));
  await kube('DELETE', davit.pathOf('ConfigMap', 'b'));
  await kube('POST', davit.pathOf('ConfigMap'), configMap('b', {}, { labels }));

  await davit.push({ 'web/objects.yaml': '# nothing\n' });
  expect((await davit.app('web')).sync).toMatchObject({
    status: 'INVALID_CONFIG',
    reason: expect.stringContaining('no manifests'),
  });
  await davit.deploy('web', [configMap('a')], PRUNE);

  expect(deletions(davit)).toEqual([]);
});

test('Prune=false keeps an object', async () => {
  const davit = await startDavit();
  await davit.deploy(
    'web',
    [configMap('a'), configMap('b', {}, { annotations: { 'argocd.argoproj.io/sync-options': 'Prune=false' } })],
    PRUNE,
  );

  const { id } = await davit.deploy('web', [configMap('a')], PRUNE);

  expect([deletions(davit), await davit.logs(id)]).toEqual([[], expect.stringContaining('/b is kept')]);
});

describe('deletions that need an approval', () => {
  const maps = (length) => Array.from({ length }, (_, index) => configMap(`c${index}`));

  test('over half of the objects and over five wait, listed, and nothing changes until then', async () => {
    const davit = await startDavit();
    await davit.deploy('web', maps(16), PRUNE);
    await davit.deploy('web', maps(8), PRUNE);
    davit.calls.length = 0;

    const waiting = await davit.awaitingApproval(
      'web',
      await davit.push(davit.files('web', [configMap('c0', { v: '2' }), configMap('c1')], PRUNE)),
    );
    expect(waiting.stage.approval).toMatchObject({
      summary: 'delete 6 of 8 objects',
      items: expect.arrayContaining([`ConfigMap ${davit.ns}/c7`]),
    });
    expect(davit.writes()).toEqual([]);
    await davit.approve(waiting);

    expect((await davit.finished('web', waiting.id)).status).toBe('SUCCESS');
    expect(deletions(davit)).toHaveLength(6);
  });

  test('a claim waits even alone, and a rejection keeps it', async () => {
    const davit = await startDavit();
    await davit.deploy('web', [configMap('a'), claim('data')], PRUNE);

    const { id } = await davit.awaitingApproval('web', await davit.push(davit.files('web', [configMap('a')], PRUNE)));
    await davit.call('POST /v1/deployments/{id}/reject', { id });

    expect([(await davit.finished('web', id)).status, deletions(davit)]).toEqual(['CANCELLED', []]);
  });

  test('a StatefulSet that would take its claims with it waits, whether it is pruned or created again', async () => {
    const davit = await startDavit();
    const db = (storage) => ({
      ...statefulSet('db', 'v1', {
        replicas: 0,
        persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' },
        volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim('data', storage).spec }],
      }),
      metadata: { name: 'db', annotations: { 'pipecd.dev/force-sync-by-replace': 'enabled' } },
    });
    await davit.deploy('web', [configMap('a'), db('1Gi')], PRUNE);

    for (const objects of [[configMap('a'), db('2Gi')], [configMap('a')]]) {
      const { reason } = await davit.awaitingApproval('web', await davit.push(davit.files('web', objects, PRUNE)));
      expect([reason, deletions(davit)]).toEqual([expect.stringContaining('/db (with its data'), []]);
    }
  });

  test('a definition stays while another application uses it, and otherwise says what would go with it', async () => {
    const davit = await startDavit();
    const group = `${uniqueName('g')}.test`;
    await davit.deploy('a', [widgetDefinition(group), configMap('a')], PRUNE);
    await davit.deploy('b', [widget(group, 'w'), configMap('b')]);

    const { id } = await davit.deploy('a', [configMap('a')], PRUNE);
    expect(await davit.logs(id)).toContain('is kept: b (shop:b) uses it');

    await davit.deploy('b', [configMap('b')]);
    const again = await davit.call('POST /v1/applications/{app}/sync', { app: 'a' });
    expect((await davit.awaitingApproval('a', again.id)).stage.approval.items).toEqual([
      expect.stringContaining('with 1 object of its kind'),
    ]);
    expect(deletions(davit)).toEqual([]);
  });
});

describe('identity', () => {
  test('has no version: an object is kept across versions, and pruned in any', async () => {
    const davit = await startDavit();
    const group = `${uniqueName('g')}.test`;
    const definition = widgetDefinition(group, ['v1', 'v1beta1']);
    await davit.deploy(
      'web',
      [definition, widget(group, 'moved', 'v1beta1'), widget(group, 'dropped', 'v1beta1')],
      PRUNE,
    );
    const onlyV1 = widgetDefinition(group, ['v1']);

    await davit.deploy('web', [onlyV1, widget(group, 'moved', 'v1')], PRUNE);

    expect(deletions(davit)).toEqual([`Widget.${group} ${davit.ns}/dropped`]);
  });

  test('an object served under two groups is not pruned under its old one', async () => {
    const davit = await startDavit();
    const regarding = { kind: 'Pod', name: 'p', namespace: davit.ns };
    const common = {
      kind: 'Event',
      metadata: { name: 'e' },
      eventTime: '2027-01-01T00:00:00.000000Z',
      action: 'A',
      reason: 'R',
      type: 'Normal',
      reportingInstance: 'i',
    };
    await davit.deploy(
      'web',
      [{ ...common, apiVersion: 'v1', involvedObject: regarding, reportingComponent: 'c' }],
      PRUNE,
    );

    await davit.deploy(
      'web',
      [{ ...common, apiVersion: 'events.k8s.io/v1', regarding, reportingController: 'c' }],
      PRUNE,
    );

    expect(deletions(davit)).toEqual([]);
  });

  test.each([
    ['name', 'renamed', 'web', true],
    ['folder', 'web', 'moved', true],
    ['name and folder', 'renamed', 'moved', false],
  ])("an application's objects survive a new %s", async (_, name, folder, keepsId) => {
    const davit = await startDavit();
    await davit.deploy('web', [configMap('a')], PRUNE);
    const [{ id }, uid] = [await davit.app('web'), await uidOf(davit, 'a')];

    await davit.finished(
      name,
      await davit.push({ ...without('web'), ...davit.files(name, [configMap('a')], { ...PRUNE, folder }) }),
    );

    const after = await davit.app(name);
    expect([after.id === id, after.path, after.sync.status]).toEqual([keepsId, folder, 'SYNCED']);
    expect((await davit.live('ConfigMap', 'a')).metadata).toMatchObject({
      uid,
      labels: { 'davit.dev/application': after.id },
    });
  });
});

describe('between applications', () => {
  test.each(['a', 'b'])('an object that moves keeps its uid when %s runs last', async (last) => {
    const davit = await startDavit();
    await davit.deploy('a', [configMap('a'), configMap('moving')], PRUNE);
    await davit.deploy('b', [configMap('b')], PRUNE);
    const [uid, { id }] = [await uidOf(davit, 'moving'), await davit.app(last)];
    const held = gate(davit, ({ service, detail }) => service === 'bus' && detail.hint.id === id);

    const commit = await davit.repo.commit({
      ...davit.files('a', [configMap('a')], PRUNE),
      ...davit.files('b', [configMap('b'), configMap('moving')], PRUNE),
    });
    await davit.webhook();
    expect((await davit.finished(last === 'a' ? 'b' : 'a', commit)).status).toBe('SUCCESS');
    held.open();
    expect((await davit.finished(last, commit)).status).toBe('SUCCESS');

    expect((await davit.live('ConfigMap', 'moving')).metadata).toMatchObject({
      uid,
      labels: { 'davit.dev/application': (await davit.app('b')).id },
    });
  });

  test.each([
    ['a broken manifest', true, 'b/more.yaml'],
    ['a broken file of its own', true, 'b/app.pipecd.yaml'],
    ['a broken manifest, and is new', false, 'b/more.yaml'],
    ['a broken file of its own, and is new', false, 'b/app.pipecd.yaml'],
  ])('an object that moves to an application that has %s is kept until that is mended', async (_, exists, file) => {
    const davit = await startDavit();
    await davit.deploy('a', [configMap('a'), configMap('moving'), configMap('dropped')], PRUNE);
    if (exists) await davit.deploy('b', [configMap('b')], PRUNE);
    const uid = await uidOf(davit, 'moving');
    const b = davit.files('b', [configMap('b'), configMap('moving')], PRUNE);

    await davit.finished('a', await davit.push({ ...davit.files('a', [configMap('a')], PRUNE), ...b, [file]: 'a: [' }));
    await davit.push({ [file]: 'b: [' });
    await davit.command('sync', 'a');
    expect(deletions(davit)).toEqual([]);

    await davit.finished('b', await davit.push({ [file]: null, ...b }));
    await davit.command('sync', 'a');
    expect([await uidOf(davit, 'moving'), deletions(davit)]).toEqual([uid, [`ConfigMap ${davit.ns}/dropped`]]);
  });

  test('an application that is broken and stays untouched holds up no pruning', async () => {
    const davit = await startDavit();
    await davit.deploy('a', [configMap('a'), configMap('dropped')], PRUNE);
    await davit.push({ ...davit.files('b', []), 'b/objects.yaml': 'a: [' });

    await davit.deploy('a', [configMap('a')], PRUNE);

    expect(deletions(davit)).toEqual([`ConfigMap ${davit.ns}/dropped`]);
  });

  test('of two claimants in one commit exactly one fails, naming both', async () => {
    const davit = await startDavit();
    const commit = await davit.push({
      ...davit.files('a', [configMap('both', { from: 'a' })]),
      ...davit.files('b', [configMap('both', { from: 'b' })]),
    });

    const results = await Promise.all(['a', 'b'].map((name) => davit.finished(name, commit)));

    const [winner, loser] = results.toSorted((x, y) => y.status.localeCompare(x.status));
    expect([winner.status, loser.status]).toEqual(['SUCCESS', 'FAILURE']);
    for (const name of ['a (shop:a)', 'b (shop:b)']) expect(loser.reason).toContain(name);
    expect((await davit.live('ConfigMap', 'both')).data).toEqual({ from: winner.applicationName });
  });

  test('a shared namespace survives the deletion of the application that made it', async () => {
    const davit = await startDavit();
    const name = uniqueName('shared');
    await davit.deploy('a', [namespace(name), configMap('a')], pruningIn(name));
    const second = await davit.deploy('b', [namespace(name), configMap('b')], pruningIn(name));
    expect(await davit.logs(second.id)).toContain('shared with a (shop:a)');
    await davit.push(without('a'));

    const { deployment } = await remove(davit, 'a', true);
    await gone(davit, 'a');

    expect(deletions(davit)).toEqual([`ConfigMap ${name}/a`]);
    expect(await davit.logs(deployment.id)).toContain(`Namespace ${name} is kept: b (shop:b) wants it`);
  });

  test('a namespace that still holds wanted objects is never pruned', async () => {
    const davit = await startDavit();
    const name = uniqueName('swap');
    await davit.deploy('web', [namespace(name), configMap('a')], pruningIn(name));

    await davit.deploy('web', [configMap('a')], pruningIn(name, { autoCreateNamespace: true }));

    expect(deletions(davit)).toEqual([]);
  });
});

describe('an application that goes away', () => {
  test('leaves its objects until it is deleted with cascade, and keeps its id if it comes back', async () => {
    const davit = await startDavit();
    await davit.deploy('web', [configMap('a')], PRUNE);
    const { id } = await davit.app('web');
    await davit.push(without('web'));
    expect(await davit.app('web')).toMatchObject({ orphaned: true, sync: { status: 'UNKNOWN' } });
    await davit.push(davit.files('web', [configMap('a')], PRUNE));
    await eventually(async () =>
      expect(await davit.app('web')).toMatchObject({ id, orphaned: false, sync: { status: 'SYNCED' } }),
    );
    await davit.push(without('web'));
    expect(deletions(davit)).toEqual([]);

    await remove(davit, 'web', true);

    await gone(davit, 'web');
    expect(await davit.live('ConfigMap', 'a')).toBeUndefined();
  });

  test.each([
    ['grant', (file) => [file[0], { ...file[1], spec: { ...file[1].spec, targets: [] } }]],
    ['repository', (file) => [file[0]]],
    ['target', (file) => [file[1]]],
  ])('with its %s is orphaned, and carries on when that is back', async (_, edit) => {
    const davit = await startDavit();
    await davit.deploy('web', [configMap('a')], PRUNE);
    const { id } = await davit.app('web');

    await davit.start(edit(davit.operatorFile()));
    await eventually(async () => expect((await davit.app('web')).orphaned).toBe(true));
    await expect(davit.command('sync', 'web')).rejects.toMatchObject({ status: 409 });
    await davit.start();

    await eventually(async () =>
      expect(await davit.app('web')).toMatchObject({ id, orphaned: false, sync: { status: 'SYNCED' } }),
    );
    expect(davit.writes()).toHaveLength(1);
  });

  test('deleted without cascade leaves its objects, and returns only when its files change', async () => {
    const davit = await startDavit();
    await davit.deploy('web', [configMap('a')], PRUNE);

    await remove(davit, 'web', false);
    await gone(davit, 'web');
    await davit.start(davit.operatorFile({ namespaces: [davit.ns] }));
    await davit.push({ 'README.md': 'later' });
    await gone(davit, 'web');

    await davit.deploy('web', [configMap('a', { v: '2' })], PRUNE);
    expect(deletions(davit)).toEqual([]);
  });

  test('can be deleted if it never deployed, with no target at all', async () => {
    const davit = await startDavit({ grant: { target: 'absent' } });
    await davit.push(davit.files('web', [configMap('a')]));
    expect((await davit.app('web')).sync.reason).toContain('the target absent does not exist');

    expect(await remove(davit, 'web', true)).toMatchObject({ deployment: null });
    await gone(davit, 'web');
  });
});
