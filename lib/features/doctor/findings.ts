import { SECOND } from '../../base/clock.ts';
import { count } from '../../base/collections.ts';
import { messageOf } from '../../base/errors.ts';
import { settlesWithin } from '../../base/settle.ts';
import { clip } from '../../base/text.ts';
import type { Finding } from '../../model/checkup.ts';
import type { SecretRef, Secrets } from '../../model/secret.ts';

/** Well within a request to the API, and a lease. */
const PATIENCE = 15 * SECOND;

export type Verdict = Omit<Finding, 'check'>;

export const ok = (detail: string): Verdict => ({ status: 'ok', detail });
export const warning = (detail: string, fix: string): Verdict => ({ status: 'warning', detail, fix });
export const failed = (detail: string, fix: string): Verdict => ({ status: 'failed', detail, fix });

/** One check. If it throws or hangs it has failed, and `fix` says what to do. */
export async function attempt(check: string, fix: string, look: () => Promise<Verdict>): Promise<Finding> {
  const looking = look().catch((error) => failed(messageOf(error), fix));
  const late = failed(`there was no answer in ${PATIENCE / SECOND} s`, fix);
  const verdict = (await settlesWithin(PATIENCE, looking)) ? await looking : late;
  return { check, ...verdict, detail: clip(verdict.detail) };
}

/** Reads those of `values` that are references. `purpose` is the folder that the function may read on AWS. */
export async function secretFindings(
  secrets: Secrets,
  purpose: string,
  values: (SecretRef | string | undefined)[],
): Promise<Finding[]> {
  const refs = values.filter((value) => typeof value === 'object');
  if (refs.length === 0) return [];
  const fix = `Create the secret. On AWS, name it davit/${purpose}/NAME, or name it in the operator's file and deploy`;
  const finding = await attempt(`${purpose} secrets`, fix, async () => {
    const read = await Promise.allSettled(refs.map((ref) => secrets.read(ref)));
    const faults = new Set(read.flatMap((result) => (result.status === 'rejected' ? messageOf(result.reason) : [])));
    return faults.size > 0 ? failed([...faults].join('; '), fix) : ok(`${count(refs.length, 'secret')} can be read`);
  });
  return [finding];
}

export async function together(...checks: (Promise<Finding | Finding[]> | undefined)[]): Promise<Finding[]> {
  return (await Promise.all(checks)).flatMap((found) => found ?? []);
}
