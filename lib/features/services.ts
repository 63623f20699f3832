import type { Measure } from '../base/log.ts';
import type { Edits } from '../engine/edits.ts';
import type { EngineServices } from '../engine/services.ts';
import type { Blobs } from '../store/blobs.ts';
import type { ClaimStore } from '../store/claims.ts';
import type { InboxStore } from '../store/inbox.ts';
import type { Installation } from '../store/installation.ts';
import type { MarkStore } from '../store/marks.ts';
import type { StateStore } from '../store/states.ts';
import type { Table } from '../store/table.ts';
import type { Timelines } from '../store/timelines.ts';

/** What every function has. */
export interface Services extends EngineServices {
  edits: Edits;
  blobs: Blobs;
  claims: ClaimStore;
  marks: MarkStore;
  states: StateStore;
  inbox: InboxStore;
  timelines: Timelines;
  installation: Installation;
  measure?: Measure | undefined;
  /** For a backup and a restore, which copy items whatever they are. */
  table: Table;
}
