import { randomUUID } from 'node:crypto';
import { fingerprint } from '../base/digest.ts';
import type { Item, Table } from './table.ts';

/** The key of an outbox entry whose value is a target. Copying it out renews the application's mark there. */
export const MARK = 'mark';

/** By `groupOf`. */
export type Marks = Record<string, string>;

/** A target's applications share sixteen marks, so one read unit covers them, however many there are or have been. */
export function groupOf(application: string): string {
  return fingerprint(application, 1);
}

/** No two are equal, so even a late or repeated write reads as a change. */
export function newMark(target: string, application: string): Item {
  return { pk: `Marks/${target}`, sk: groupOf(application), body: randomUUID() };
}

/** A mark is renewed when one of its applications has changed. It tells a check which of them to read again. */
export class MarkStore {
  constructor(private readonly table: Table) {}

  renew(target: string, application: string): Promise<void> {
    return this.table.put(newMark(target, application));
  }

  async all(target: string): Promise<Marks> {
    const marks: Marks = {};
    for await (const page of this.table.query({ partition: `Marks/${target}` })) {
      for (const { sk, body } of page) marks[sk] = body as string;
    }
    return marks;
  }
}
