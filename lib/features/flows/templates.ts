import { keyOf } from '../../dialects/plural/documents.ts';
import { type Environment, type Flow, type FlowTemplate, partsOfInstance } from '../../model/flow.ts';
import type { DocumentRecord } from '../../model/registry.ts';
import type { Emitter } from '../../model/repository.ts';
import { type RosterEntry, recordsOf, rosterOf } from '../delivery/roster.ts';
import type { Services } from '../services.ts';

/** What a flow's source has made of its templates in its last pass. */
export class Emissions {
  static async of({ blobs }: Services, source: Emitter): Promise<Emissions> {
    const [roster, records] = await Promise.all([rosterOf(blobs, source), recordsOf(blobs, source)]);
    return new Emissions(
      roster.filter(({ gone }) => !gone),
      records,
    );
  }

  private constructor(
    private readonly roster: RosterEntry[],
    private readonly records: DocumentRecord[],
  ) {}

  applicationOf({ booking }: Environment): Environment['application'] {
    const all = this.entriesOf(booking.template).map(({ id, document }) => ({
      id,
      ...partsOfInstance(document?.plural?.instance ?? ''),
    }));
    const found = all.findLast(({ preview }) => preview === booking.preview);
    return found && { id: found.id, namespace: found.namespace };
  }

  /** The flow's templates, each with its fault. One that its spec has lost through a fault is as it last was. */
  templatesOf({ spec, status, deleted }: Flow): FlowTemplate[] {
    const declared = deleted ? [] : spec.templates;
    const isInUse = (key: string): boolean =>
      status.environments.some(({ state, booking }) => state === 'active' && booking.template === key);
    const lost = (status.templates ?? []).filter(
      ({ key }) => !declared.some((each) => each.key === key) && (!deleted || isInUse(key)),
    );
    // The roster is saved before the spec is written, and the records only after it.
    const isHeld = (key: string): boolean =>
      this.entriesOf(key).some(({ document }) => document?.faulty || document?.awaits);
    return [
      ...declared.map((template) => ({ ...template, problem: this.faultOf(template.key) })),
      ...lost.flatMap((template) => {
        const problem = this.faultOf(template.key) ?? (isHeld(template.key) && 'Its template cannot be read');
        return problem ? { ...template, problem } : [];
      }),
    ];
  }

  private faultOf(template: string): string | undefined {
    const record = this.records.find((each) => keyOf(each) === template);
    return record?.obscured ? `Its template's file, ${record.file}, cannot be read` : record?.problem;
  }

  private entriesOf(template: string): RosterEntry[] {
    return this.roster.filter(({ document }) => document?.plural?.document === template);
  }
}
