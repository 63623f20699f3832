import pMap from 'p-map';
import { MAX_UPLOAD_BYTES } from '../../base/transfer.ts';
import type { Page, PagedPart } from '../../model/backup.ts';
import type { Stored } from '../../store/bucket.ts';
import { PULSE_KEY } from '../../store/installation.ts';
import { SELF } from '../../store/resources.ts';
import type { JobServices } from '../jobs/services.ts';

/** Notes that stay behind: runners' tokens, caches, and copies of the table that restored resources write again. */
const LEFT_BEHIND = /^notes\/(installation$|(jobs|applications|repositories|checks|baselines|cursors)\/)/;
const MAX_KEYS = 250;
const MAX_NOTE_BYTES = 2 ** 20;
/** Little enough to fetch before the URLs expire, and to hold in memory. */
const MAX_OBJECT_BYTES = 32 * 2 ** 20;

/** `last` is where to go on from. A page may be empty and not be the last. */
export async function readPage(
  { table, bucket }: JobServices,
  part: PagedPart,
  after: string | undefined,
): Promise<{ page: Partial<Page>; last: string | undefined }> {
  if (part === 'notes') {
    const listed = await bucket.list('notes', after, MAX_KEYS);
    const wanted = listed.map(({ key, size }) => ({ key, size: LEFT_BEHIND.test(key) ? 0 : size }));
    const taken = upTo(MAX_NOTE_BYTES, wanted);
    const notes = await pMap(
      taken.filter(({ size }) => size > 0),
      async ({ key }) => ({ key, content: String(await bucket.get(key)) }),
      { concurrency: 32 },
    );
    return { page: { notes }, last: taken.at(-1)?.key };
  }
  const [pk, sk = ''] = after?.split('\n') ?? [];
  const { items, last } = await table.scan([part === 'resources' ? '=' : '<>', SELF], pk ? { pk, sk } : undefined);
  return { page: { [part]: items.filter((item) => item.pk !== PULSE_KEY.pk) }, last: last && `${last.pk}\n${last.sk}` };
}

export async function readObjects(
  { bucket, signUrl }: JobServices,
  folder: string,
  after: string | undefined,
): Promise<{ objects: { key: string; url: string }[]; last: string | undefined }> {
  const taken = upTo(MAX_OBJECT_BYTES, await bucket.list(folder, after, MAX_KEYS));
  // A signed URL does not bound what a runner puts with it, but Davit never reads what is larger.
  const usable = taken.filter(({ size }) => size <= MAX_UPLOAD_BYTES);
  const objects = await Promise.all(usable.map(async ({ key }) => ({ key, url: await signUrl('GET', key) })));
  return { objects, last: taken.at(-1)?.key };
}

/** The first one, and as many after it as fit. */
function upTo(bytes: number, listed: Stored[]): Stored[] {
  let total = 0;
  return listed.filter(({ size }, index) => {
    total += size;
    return index === 0 || total <= bytes;
  });
}
