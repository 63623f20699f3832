import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { useEffect, useMemo } from 'react';
import { SECOND } from '../../../../lib/base/clock.ts';
import { pagesQuery } from '../../api/hooks.ts';
import { paced } from '../../api/pace.ts';
import { client } from '../../api/token.ts';
import { latestOf, type Reading, withLook } from './changes.ts';

const LIST = 'GET /v1/applications';
const PAGE = 500;
const LOOK_EVERY = 5 * SECOND;
/** A change is listed under its own time, but only when its turn ends. */
const OVERLAP = 30 * SECOND;

/** A list of several pages is kept current by its changes. Reading it all again finds what they leave out, such as a new label. */
const interval = (pages: number): number => (pages === 1 ? LOOK_EVERY : pages * 30 * SECOND);

/** Every application that the reader may see. Each page is shown as it arrives. */
export function useApplications() {
  const query = useInfiniteQuery(pagesQuery(LIST, { query: { limit: PAGE } }, interval));
  const { hasNextPage, isFetching, isError, fetchNextPage, error, refetch } = query;
  const pages = query.data?.pages;
  useEffect(() => {
    if (pages && hasNextPage && !isFetching && !isError) void fetchNextPage();
  }, [pages, hasNextPage, isFetching, isError, fetchNextPage]);
  const changes = useChanges(pages);
  const data = useMemo(() => pages && latestOf(pages, changes.data ?? []), [pages, changes.data]);
  return { data, error: error ?? changes.error, refetch, hasNextPage };
}

/** Looks at what has changed since the last look, or since the list was read. */
function useChanges(pages: Reading[] = []) {
  const listedAt = pages[0]?.askedAt ?? 0;
  return useQuery<Reading[]>({
    queryKey: [LIST, 'changes'],
    enabled: pages.length > 1,
    async queryFn({ client: queries, queryKey }) {
      const looks = queries.getQueryData<Reading[]>(queryKey) ?? [];
      const look: Reading = { items: [], askedAt: Date.now() };
      const ago = look.askedAt - Math.max(listedAt, looks.at(-1)?.askedAt ?? 0) + OVERLAP;
      for await (const item of client().all(LIST, { query: { changedSince: `${ago}ms` } })) look.items.push(item);
      return withLook(looks, look, listedAt);
    },
    refetchInterval: ({ state }) => paced(LOOK_EVERY * Math.ceil((state.data?.at(-1)?.items.length || 1) / PAGE)),
  });
}
