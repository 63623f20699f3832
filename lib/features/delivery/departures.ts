import { some } from '../../base/collections.ts';
import type { Application, ApplicationSpec } from '../../model/application.ts';
import type { Removal } from '../../model/definition.ts';
import type { Discovery } from './discovery.ts';
import type { Examined } from './entries.ts';
import { isApart, type RosterEntry } from './roster.ts';

/** An application that is no longer found is an orphan, or else has a problem until it is clear where it went. */
export interface Departure extends Pick<ApplicationSpec, 'orphaned' | 'removed' | 'problem'> {
  awaits?: string[] | undefined;
}

/** Decides what becomes of the applications that a pass no longer finds. */
export class Departures {
  private readonly broken: string[];
  private readonly lost: Set<string>;

  constructor(
    private readonly discovery: Discovery,
    private readonly roster: Map<string, RosterEntry>,
    examined: Examined[],
    lost: RosterEntry[],
  ) {
    this.broken = examined.flatMap(({ entry: { id, document }, before }) =>
      document?.faulty && !isApart({ document }) && (before?.gone || document.digest !== before?.document?.digest)
        ? id
        : [],
    );
    this.lost = new Set(lost.map(({ id }) => id));
  }

  /**
   * An error is never an empty list. A document may have turned into one that changed with it and cannot be rendered, or
   * its objects may have moved there, so it is not removed until that one is mended.
   */
  of({ file, name = '', document, gone }: RosterEntry, known: Application | undefined, removed?: Removal): Departure {
    if (!document) return { orphaned: 'Its file has been removed' };
    const orphaned = this.discovery.catalogue.covers(file)
      ? 'Its document has been removed'
      : "Its file is no longer under the repository's resources";
    // One of Plural's that was never rendered has nothing to leave behind.
    if (document.plural && !known?.spec.desired) return { orphaned, removed: 'forget' };
    if (gone || !removed || !this.discovery.isWanted({ file, document }) || !known?.status.holdings.runs)
      return { orphaned, removed };

    const awaits = [...new Set([...(document.awaits ?? []), ...this.broken])].filter((id) => {
      const other = this.roster.get(id);
      return other?.document?.faulty && !other.gone && !this.lost.has(id);
    });
    // A file has the name of an environment's template, and not the environment's own.
    const written = (isApart({ document }) && document.plural?.document.split('/').at(-1)) || name;
    const files = [...awaits.map((id) => this.roster.get(id)?.file), this.discovery.catalogue.mayHold(written)?.path];
    const suspects = [...new Set(files)].filter((each) => each !== undefined);
    if (suspects.length === 0) return { orphaned, removed };
    return {
      awaits,
      problem: `${file}: ${name} is gone from here, but stays until the faults in ${some(suspects)} are mended`,
    };
  }
}
