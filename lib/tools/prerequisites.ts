import { Unavailable } from '../base/errors.ts';
import { notInstalled } from '../base/exec.ts';
import { findOnPath, versionFits } from './path.ts';

/** An older git ignores the settings that it is given in the environment. */
const OLDEST_GIT = '2.31';

/** Checks the programs that Davit does not fetch by itself: git, and those named. */
export async function checkPrerequisites(others: string[] = [], oldestGit = OLDEST_GIT): Promise<void> {
  for (const program of ['git', ...others]) {
    if ((await findOnPath(program)).length === 0) throw new Unavailable(notInstalled(program));
  }
  if (!(await versionFits('git', ['--version'], `>=${oldestGit}`)))
    throw new Unavailable(`the git on PATH is too old: install git ${oldestGit} or later`);
}
