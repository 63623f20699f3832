import { symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { resolveTool } from '../../lib/tools/index.ts';
import { findOnPath } from '../../lib/tools/path.ts';
import { listen, newFolder, setEnv } from '../git/fixture.ts';
import { app } from '../render/fixture.ts';
import { eventually, startDavit } from '../support/davit.ts';

test('an application waits while its program is downloaded, and is invalid only if that fails', async () => {
  const davit = await startDavit();
  let fail;
  const failing = new Promise((resolve) => (fail = resolve));
  const mirror = await listen((_request, response) => failing.then(() => response.writeHead(404).end()));
  const bin = newFolder();
  await symlink((await findOnPath('git'))[0], join(bin, 'git'));
  setEnv({ PATH: bin, XDG_CACHE_HOME: newFolder(), DAVIT_TOOLS_MIRROR: mirror.origin });
  const syncIs = (status, reason) =>
    eventually(async () =>
      expect((await davit.app('web')).sync).toMatchObject({ status, reason: expect.stringContaining(reason) }),
    );

  await davit.push({ ...app(), 'web/kustomization.yaml': 'namePrefix: a' });
  await syncIs('OUT_OF_SYNC', 'Waiting for kustomize to be installed');

  fail();
  await expect(resolveTool('kustomize')).rejects.toThrow('HTTP 404');
  await davit.push({ 'unrelated.txt': '' });
  await syncIs('INVALID_CONFIG', 'is needed: put it on PATH');
});
