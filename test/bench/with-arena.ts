import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startArena } from './arena.ts';

/**
 * Runs `work` with a cluster, a git remote and a copy of the build, which may then be rebuilt meanwhile. The folder
 * is kept if it fails.
 */
export async function withArena(root, bundles, work) {
  const dir = mkdtempSync(join(tmpdir(), 'davit-bench-'));
  cpSync(join(root, 'dist'), join(dir, 'dist'), { recursive: true });
  cpSync(join(root, 'package.json'), join(dir, 'package.json'));
  symlinkSync(join(root, 'node_modules'), join(dir, 'node_modules'));
  mkdirSync(join(dir, 'tmp'));
  const arena = await startArena(dir, { remote: join(bundles, 'remote.mjs') });
  const plan = { davit: join(dir, 'dist/davit.js'), env: { TMPDIR: join(dir, 'tmp') } };
  const result = await work(arena, plan)
    .catch((error) => {
      console.error(`The logs are in ${dir}`);
      throw error;
    })
    .finally(() => arena.stop());
  rmSync(dir, { recursive: true, force: true });
  return result;
}
