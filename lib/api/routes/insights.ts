import * as z from 'zod';
import { DAY, timestamp } from '../../base/clock.ts';
import { groupBy } from '../../base/collections.ts';
import { changesOf, figuresOf } from '../../features/insights/figures.ts';
import { type Outcomes, outcomesOfAll, outcomesOfEach } from '../../features/insights/outcomes.ts';
import type { Application } from '../../model/application.ts';
import { route } from '../route.ts';
import { type ApplicationFilter, type Asker, isWanted, letsAllThrough, sift } from '../sieve.ts';

const MOST_FAILING = 10;
/** A deployment's record costs several times its key in the index, so records are read only for a small share. */
const FEW = 500;
const FEW_AMONG = 8;

const Figures = z.object({
  deployments: z.number().describe('Of changes: those that succeeded or failed, but no rollback or self-heal.'),
  failures: z.number().describe('Those of them that failed, or that a rollback took back.'),
  failureRate: z.number().nullable(),
  leadTimeSeconds: z.number().nullable().describe('The median, from writing a commit to its first success.'),
  restoreTimeSeconds: z.number().nullable().describe('The median, from a failure to the next success or rollback.'),
});

const InsightsView = Figures.extend({
  since: z.iso.datetime(),
  shortened: z.boolean().describe('There were too many deployments to read, so since is later than was asked for.'),
  deploymentsPerDay: z.number(),
  days: z.array(Figures.extend({ date: z.iso.date() })).describe('Each day in UTC, oldest first.'),
  mostFailing: z.array(Figures.extend({ id: z.string(), name: z.string(), target: z.string().nullable() })),
});
export type InsightsView = z.infer<typeof InsightsView>;

const dateOf = (at: number): string => timestamp(at).slice(0, 10);

/** Tombstones too, since a deleted application's deployments still count. */
function applicationOf({ services }: Asker, id: string): Promise<Application | undefined> {
  return services.store.get<Application>({ kind: 'Application', id });
}

/** It reads either the deployments of the few applications that are wanted, or the index of all deployments. */
async function outcomesFor(
  call: Asker,
  times: [number, number],
  filter: ApplicationFilter,
  only: string | undefined,
): Promise<Outcomes> {
  const { services } = call;
  async function wanted(id: string): Promise<Application | undefined> {
    const application = await applicationOf(call, id);
    return application && (await isWanted(call, application, filter)) ? application : undefined;
  }
  async function ofEach(ids: string[]): Promise<Outcomes> {
    const found = await Promise.all(ids.map(wanted));
    return outcomesOfEach(
      services,
      times[0],
      found.filter((each) => each !== undefined),
    );
  }

  if (only !== undefined) return ofEach([only]);
  if (letsAllThrough(call, filter)) return outcomesOfAll(services, times, async () => true);
  const { ruledOut, left } = await sift(call, filter);
  if (left.length > FEW || ruledOut.size <= FEW_AMONG * left.length)
    return outcomesOfAll(services, times, async (id) => !ruledOut.has(id) && !!(await wanted(id)));
  // Those whose repository has been removed are in no roster.
  const ids = new Set(left);
  for await (const { id } of services.store.list('Application', {
    skip: new Set([...ruledOut, ...left]),
    pageSize: 1000,
  }))
    ids.add(id);
  return ofEach([...ids]);
}

export const insightRoutes = [
  route({
    key: 'GET /v1/insights',
    summary: 'Give deployment frequency, lead time, failure rate and time to restore, over what the caller may read.',
    permission: 'read',
    about: 'items',
    query: z.strictObject({
      days: z.coerce.number().int().min(1).max(366).default(30).describe('Today, and the days before it'),
      project: z.string().optional(),
      target: z.string().optional(),
      repository: z.string().optional(),
      application: z.string().max(200).optional().describe('Its id'),
    }),
    response: InsightsView,
    async handle(call) {
      const { days, application, ...filter } = call.query;
      const now = call.services.clock.now();
      const today = Math.floor(now / DAY);
      const asked = (today - days + 1) * DAY;
      const { outcomes, since } = await outcomesFor(call, [asked, now], filter, application);
      const applications = [...groupBy(outcomes, (outcome) => outcome.application)].map(([id, own]) => ({
        id,
        changes: changesOf(own),
      }));
      const changes = applications.flatMap((each) => each.changes);
      const byDay = groupBy(changes, ({ at }) => Math.floor(at / DAY));
      const firstDay = Math.floor(since / DAY);
      const mostFailing = applications
        .map(({ id, changes: own }) => ({ id, ...figuresOf(own) }))
        .filter(({ failures }) => failures > 0)
        .sort((a, b) => b.failures - a.failures)
        .slice(0, MOST_FAILING)
        .map(async (figures) => {
          const found = await applicationOf(call, figures.id);
          return { ...figures, name: found?.name ?? figures.id, target: found?.spec.target ?? null };
        });
      return {
        since: timestamp(since),
        shortened: since > asked,
        ...figuresOf(changes),
        deploymentsPerDay: changes.length / (today + 1 - since / DAY),
        days: Array.from({ length: today + 1 - firstDay }, (_, day) => ({
          date: dateOf((firstDay + day) * DAY),
          ...figuresOf(byDay.get(firstDay + day) ?? []),
        })),
        mostFailing: await Promise.all(mostFailing),
      };
    },
  }),
];
