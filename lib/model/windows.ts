import * as z from 'zod';
import { earliest, MINUTE } from '../base/clock.ts';
import { Duration } from '../base/duration.ts';
import { nextTimeOf } from './crontab.ts';

/** How many windows that follow each other without a gap are added up at once. */
const MAX_JOINED = 50;

const Moment = z.iso.datetime({ offset: true, error: 'must be a time with its zone, such as 2027-12-24T00:00:00Z' });

function succeeds(attempt: () => unknown): boolean {
  try {
    return attempt() !== undefined;
  } catch {
    return false;
  }
}

/** A span of time that recurs or comes once. It is checked and left as written, since it may be parsed twice. */
export const Window = z
  .strictObject({
    reason: z.string().max(200).optional(),
    cron: z
      .string()
      .refine(
        (cron) => nextTimeOf(cron, 0),
        'must be a cron expression of five fields that comes true, such as "0 17 * * FRI"',
      )
      .optional(),
    duration: z
      .string()
      .refine((text) => (Duration.safeParse(text).data ?? 0) >= MINUTE, 'must be a duration of 1m or more, such as 63h')
      .optional(),
    timeZone: z
      .string()
      .refine(
        (timeZone) => succeeds(() => new Intl.DateTimeFormat('en', { timeZone })),
        'must be a time zone, such as Europe/Berlin',
      )
      .optional(),
    start: Moment.optional(),
    end: Moment.optional(),
  })
  .refine(
    ({ cron, duration, timeZone, start, end }) =>
      cron ? duration && !start && !end : start && end && !duration && !timeZone,
    'needs either cron and duration, with a timeZone unless that is UTC, or start and end',
  )
  .refine(({ start = '', end = '' }) => !(Date.parse(end) <= Date.parse(start)), {
    path: ['end'],
    error: 'must be after start',
  });
export type Window = z.infer<typeof Window>;

export const Windows = z.array(Window).max(50);

/** The first occurrence that ends after a time. */
function occurrence(
  { cron, duration, timeZone, start = '', end = '' }: Window,
  at: number,
): [number, number] | undefined {
  if (!cron) return Date.parse(end) > at ? [Date.parse(start), Date.parse(end)] : undefined;
  const length = Duration.parse(duration);
  const from = nextTimeOf(cron, at - length, timeZone);
  return from === undefined ? undefined : [from, from + length];
}

function covering(windows: Window[], at: number): { window: Window; until: number } | undefined {
  for (const window of windows) {
    const [from = Number.POSITIVE_INFINITY, until = 0] = occurrence(window, at) ?? [];
    if (from <= at && until > at) return { window, until };
  }
  return undefined;
}

/** The window that a time falls in, and a time before which there is no gap. */
export function windowAt(windows: Window[], at: number): { window: Window; until: number } | undefined {
  const first = covering(windows, at);
  for (let joined = 0; first && joined < MAX_JOINED; joined++) {
    const next = covering(windows, first.until);
    if (!next) break;
    first.until = next.until;
  }
  return first;
}

/** When the next of some windows begins, for a time that falls in none. */
export function nextWindow(windows: Window[], at: number): number | undefined {
  const starts = windows.flatMap((window) => occurrence(window, at)?.[0] ?? []);
  return earliest(starts);
}
