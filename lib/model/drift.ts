import * as z from 'zod';
import type { Change } from './change.ts';
import type { Health } from './health.ts';
import { groupOf, type Metadata, type ObjectRef } from './manifest.ts';
import { NamespaceName } from './names.ts';
import type { Resource } from './resource.ts';

/** What an application asks of drift checks. */
export interface DriftSettings {
  /** Its target is checked at least this often, unless the target's checks are off. */
  interval?: number | undefined;
  /** For a stack, in place of its target's interval: how often it is planned, or 0 for only on demand. */
  planEvery?: number | undefined;
  /** Restore the last success when the target departs from it, no sooner than this after any deployment. */
  heal?: { minWindow: number } | undefined;
}

const IGNORE_DRIFT = 'pipecd.dev/ignore-drift-detection';

const IGNORED_FIELD = /^([^:#\s]+):([^:#\s]+):([^:#\s]*):([^#]+)#(.+)$/;

/** A field of one object that is not drift, and that a sync leaves as it is. */
export const IgnoredField = z
  .string()
  .regex(IGNORED_FIELD, 'must look like apps/v1:Deployment:default:web#spec.replicas')
  .transform((text) => {
    const [, apiVersion = '', kind = '', namespace, name = '', path = ''] = IGNORED_FIELD.exec(text) ?? [];
    return { apiVersion, kind, namespace: namespace || 'default', name, path };
  });
export type IgnoredField = z.infer<typeof IgnoredField>;

const Matchers = z.array(z.strictObject({ apiVersion: z.string().min(1), kind: z.string().optional() })).optional();

/** Which of a target's objects count for drift. Every kind does by default, so `includeResources` adds none. */
export const Informer = z.strictObject({
  namespace: NamespaceName.or(z.literal('')).optional(),
  includeResources: Matchers,
  excludeResources: Matchers,
});
export type Informer = z.infer<typeof Informer>;

/** Whether an object can drift. The annotation counts on any copy of it: the one in git, or the live one. */
export function isWatched(informer: Informer | undefined, ref: ObjectRef, copies: (Metadata | undefined)[]): boolean {
  if (copies.some((metadata) => metadata?.annotations?.[IGNORE_DRIFT] === 'true')) return false;
  if (informer?.namespace && ref.namespace && ref.namespace !== informer.namespace) return false;
  return !informer?.excludeResources?.some(
    (excluded) => groupOf(excluded) === groupOf(ref) && (excluded.kind || ref.kind) === ref.kind,
  );
}

/** One comparison of a render with its target. */
export interface Inspection {
  changes: Change[];
  /** Absent if none of the objects is on the target. */
  health: Health | undefined;
  /** It also depends on what other applications claim. */
  contested?: boolean;
  /** The driver's own, by which the next inspection does only what has changed. It holds no field's value. */
  memory: unknown;
}

/** How a target compared with an application's desired render. */
export interface Observation {
  status: 'SYNCED' | 'OUT_OF_SYNC' | 'UNKNOWN';
  reason: string;
  at: number;
  /** It holds only while the application's `basisOf` is this. */
  basis?: string;
  /** The grant did more than observe. */
  writable?: true | undefined;
  /** Restoring the last success would change something. */
  healable?: true | undefined;
}

export interface DriftStatus {
  /** When the last whole check began and ended, and when the one before it began. */
  checkedAt?: number | undefined;
  endedAt?: number;
  earlierAt?: number | undefined;
  /** A digest of the note that holds the inspections. */
  memory?: string;
}

/** The checks of one target, whose name is its id. */
export type Drift = Resource<object, DriftStatus>;
