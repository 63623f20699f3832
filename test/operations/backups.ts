import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { clientOf } from '../cli/support.ts';

export const fileOf = (davit) => join(davit.dir, 'backup');
export const backUp = (davit) => clientOf(davit).json('backup', fileOf(davit), '--no-encrypt', '--force');
export const restore = (davit, ...flags) => clientOf(davit).json('restore', fileOf(davit), ...flags);

/** Leaves the cluster and the repository as they are. */
export async function reinstall(davit, start = () => davit.start()) {
  await davit.stop();
  await rm(join(davit.dir, 'data'), { recursive: true });
  await start();
}
