import type { Commit } from '../../git/index.ts';
import { placeOfUrl } from '../../model/registry.ts';
import type { Remote } from '../../model/remote.ts';
import type { RemoteSource, Sources } from '../../model/surroundings.ts';
import type { Targets } from '../delivery/granted.ts';
import type { RosterEntry } from '../delivery/roster.ts';

function isOwnBranch(source: RemoteSource, { url, branch }: Remote): boolean {
  if (!('git' in source) || placeOfUrl(source.git.url) !== placeOfUrl(url)) return false;
  return source.git.ref === branch || source.git.ref === `refs/heads/${branch}`;
}

/** Whether an application fetches its own repository's branch by its URL, as a Carvel App does. */
export function followsOwnBranch({ pins = [], gone }: RosterEntry, remote: Remote): boolean {
  return !gone && pins.some(({ source }) => isOwnBranch(source, remote));
}

/** The same targets, as if the repository's branch were at a commit. */
export function withOwnBranchAt(targets: Targets, remote: Remote, { id, tree }: Commit): Targets {
  const fetched = { id, content: tree, floats: true };
  const redirected = (sources: Sources): Sources => {
    const own: Pick<Sources, 'git' | 'tree'> = {
      git: async (git) => (isOwnBranch({ git }, remote) ? fetched : sources.git(git)),
      tree: async (source, configs) => (isOwnBranch(source, remote) ? fetched : sources.tree(source, configs)),
    };
    return Object.setPrototypeOf(own, sources);
  };
  return new Map([...targets].map(([name, target]) => [name, { ...target, sources: redirected(target.sources) }]));
}

/** The entry of an application that a pass renders whatever has changed. */
export function touchedByAll(entry: RosterEntry): RosterEntry {
  return entry.document ? { ...entry, document: { ...entry.document, stamp: '' } } : { ...entry, inputs: [''] };
}
