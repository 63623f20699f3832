import { toJson } from '../base/json.ts';
import { ancestryOf } from '../model/patterns.ts';
import type { Fetched, Pin, RemoteSource } from '../model/surroundings.ts';
import type { Tree, TreeEntry } from '../model/tree.ts';

type Used = Pin & Omit<Fetched<unknown>, 'content'> & { view?: Workspace };

/** One application's view of a commit. It notes what is looked at, so that a change to any of it is noticed. */
export class Workspace {
  private looked: Set<string>;
  private readonly remotes = new Map<string, Used>();

  constructor(
    /** The commit's files, until templates are expanded over them. */
    public tree: Tree,
    readonly folder: string,
    looked = [folder],
  ) {
    this.looked = new Set(looked);
  }

  /** What a path from the application's folder names, once links are followed. */
  find(path: string): Promise<TreeEntry | undefined> {
    return this.findFromRoot(this.folder ? `${this.folder}/${path}` : path);
  }

  async findFromRoot(path: string): Promise<TreeEntry | undefined> {
    const resolved = await this.tree.resolve(path);
    for (const each of [resolved.path, ...resolved.links]) this.looked.add(each);
    return resolved.entry;
  }

  /** Another folder, of a tree that is made from this one. What is looked at there is noted here. */
  over(tree: Tree, folder: string): Workspace {
    const view = new Workspace(tree, folder);
    view.looked = this.looked;
    return view;
  }

  /** Notes a download that the result depends on. */
  use<T>(source: RemoteSource, { content, ...found }: Fetched<T>): T {
    this.remotes.set(toJson(source), { source, ...found });
    return content;
  }

  /** A view of another repository's commit, which notes what is looked at in the same way. */
  mount(source: RemoteSource, { content, ...found }: Fetched<Tree>): Workspace {
    const view = this.remotes.get(toJson(source))?.view ?? new Workspace(content, '', []);
    this.remotes.set(toJson(source), { source, ...found, view });
    return view;
  }

  /** All that came from outside the commit, in a fixed order. */
  outside(): Used[] {
    return [...this.remotes].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, remote]) => remote);
  }

  /** The files and folders that the result depends on, leaving out those inside another. */
  inputs(more: string[] = []): string[] {
    const all = new Set([...this.looked, ...more]);
    return [...all].filter((path) => !ancestryOf(path).some((above) => above !== path && all.has(above))).sort();
  }
}
