import { refOfOwner } from '../../model/registry.ts';
import type { Remote } from '../../model/remote.ts';
import type { Repository } from '../../model/repository.ts';
import type { Sources } from '../../model/surroundings.ts';
import type { PassServices } from '../registry/world.ts';

/** For a document that fetches something between passes. */
export interface FetchingServices extends PassServices {
  /** `repository` is the one that the document is in. */
  sourcesFor(repository: Remote | undefined): Sources;
}

/** The repository that a document is in, by its resource's owner. One that was applied is in none. */
export async function remoteOf({ store }: PassServices, owner: string): Promise<Remote | undefined> {
  const source = refOfOwner(owner);
  return source.kind === 'Repository' ? (await store.get<Repository>(source))?.spec : undefined;
}
