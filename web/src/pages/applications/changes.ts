import type { ApplicationView } from '../../../../lib/api/views.ts';

/** Applications as they were at a time, by this browser's clock. */
export interface Reading {
  items: ApplicationView[];
  askedAt: number;
}

/** Adds a look at what has changed to the earlier ones, and drops those that the whole list has since overtaken. */
export function withLook(looks: Reading[], latest: Reading, listedAt: number): Reading[] {
  const again = new Set(latest.items.map(({ id }) => id));
  const earlier = looks
    .map(({ items, askedAt }) => ({ items: items.filter(({ id }) => !again.has(id)), askedAt }))
    .filter(({ items, askedAt }) => items.length > 0 && askedAt >= listedAt);
  return [...earlier, latest];
}

/** Each application as it was last read, by name. */
export function latestOf(pages: Reading[], looks: Reading[]): ApplicationView[] {
  const listedAt = pages[0]?.askedAt ?? 0;
  const readings = [...pages, ...looks.filter(({ askedAt }) => askedAt >= listedAt)];
  const views = readings.sort((a, b) => a.askedAt - b.askedAt).flatMap(({ items }) => items);
  const keyOf = ({ name, id }: ApplicationView): string => `${name}\t${id}`;
  return [...new Map(views.map((view) => [view.id, view])).values()].sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
}
