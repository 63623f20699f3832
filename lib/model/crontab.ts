import { Cron } from 'croner';

const WITH_YEAR = 'with year ';

/** Marks a crontab whose sixth field is the year. Unmarked, six fields are refused, since many take the first for seconds. */
export const withYear = (crontab: string): string => WITH_YEAR + crontab;

/** The first time after another that a crontab of five fields names. Undefined if it is none, or never comes true. */
export function nextTimeOf(crontab: string, after: number, timezone = 'UTC'): number | undefined {
  // The library takes a text with a colon for a date.
  if (crontab.includes(':')) return undefined;
  try {
    const mode = crontab.startsWith(WITH_YEAR) ? '7-part' : '5-part';
    return new Cron(crontab.replace(WITH_YEAR, '0 '), { timezone, mode }).nextRun(new Date(after))?.getTime();
  } catch {
    return undefined;
  }
}

export interface Schedule {
  crontab: string;
  next: number;
}

/** Whether a schedule's time has come, and the schedule from now on. Times that were missed count as one. */
export function scheduleAt(
  last: Schedule | undefined,
  crontab: string | undefined,
  now: number,
): { due: boolean; schedule: Schedule | undefined } {
  const current = last?.crontab === crontab ? last : undefined;
  if (current && current.next > now) return { due: false, schedule: current };
  const next = crontab && nextTimeOf(crontab, now);
  return { due: !!current, schedule: next ? { crontab, next } : undefined };
}
