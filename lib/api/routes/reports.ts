import pLimit from 'p-limit';
import * as z from 'zod';
import { count } from '../../base/collections.ts';
import { filterAsync } from '../../base/filter.ts';
import type { Access } from '../../features/access/access.ts';
import { FORMATS } from '../../features/compliance/formats.ts';
import { rowOf } from '../../features/compliance/rows.ts';
import type { Application } from '../../model/application.ts';
import { isBound } from '../../model/bindings.ts';
import { ReportFormat, type ReportGenerator } from '../../model/compliance.ts';
import { soleAmong } from '../about.ts';
import { pageOfKind } from '../listing.ts';
import { Paging, pageByKey, pageOf } from '../paging.ts';
import { type Call, type Found, route } from '../route.ts';
import { sift } from '../sieve.ts';
import { applicationView } from '../views.ts';

/** Each row reads a render and a deployment, and the gateway waits 29 seconds. */
const ROWS_IN_PART = 500;
const CONCURRENCY = 50;
/** In front of a cursor, while the search has found no row, and so the file's start is still to come. */
const NOT_BEGUN = '~';

const ReportView = z.object({ id: z.string(), name: z.string(), format: ReportFormat });
export type ReportView = z.infer<typeof ReportView>;

/** `readBindings` say who may download. What is in it is still only what they may read. */
async function mayDownload(access: Access, generator: ReportGenerator): Promise<boolean> {
  const { readBindings } = generator.spec;
  if (!readBindings) return access.reads(generator);
  return isBound(access.caller, readBindings) || (await access.toInstallation()).permissions.includes('admin');
}

async function generatorsFor({ services, access }: Call<unknown, unknown>): Promise<ReportGenerator[]> {
  const all = await services.store.all<ReportGenerator>('ComplianceReportGenerator');
  return filterAsync(all, (generator) => mayDownload(access, generator));
}

async function aGenerator(call: Call<{ report: string }, unknown>): Promise<Found<ReportGenerator>> {
  const { report } = call.params;
  const named = (await generatorsFor(call)).filter(({ id, name }) => id === report || name === report);
  const found = named.map((subject): Found<ReportGenerator> => ({ subject, permissions: ['read'] }));
  return soleAmong(found, report, 'report', ({ id, owner }) => `${id} for that of ${owner}`);
}

export const reportRoutes = [
  route({
    key: 'GET /v1/reports',
    summary: 'List the compliance reports that the caller may download.',
    permission: 'read',
    about: 'items',
    query: Paging,
    response: pageOf(ReportView),
    async handle(call) {
      const views = (await generatorsFor(call)).map(({ id, name, spec }) => ({ id, name, format: spec.format }));
      return pageByKey(views, ({ name, id }) => `${name}\t${id}`, call.query);
    },
  }),
  route({
    key: 'GET /v1/reports/{report}',
    summary: 'Download one part of a compliance report. The parts, joined, are the file. Each is audited.',
    permission: 'read',
    about: aGenerator,
    query: Paging.pick({ cursor: true }).extend({
      format: ReportFormat.optional().describe("In place of the generator's own"),
    }),
    response: z.object({ filename: z.string(), type: z.string(), content: z.string(), next: z.string().nullable() }),
    async handle({ services, access, caller, query, subject: generator }) {
      const { format = generator.spec.format } = query;
      const epoch = await services.installation.epoch();
      const describe = async (application: Application) => {
        const { sync, health } = applicationView(application, epoch);
        const { project } = await access.to(application);
        return rowOf(services, application, { project, sync: sync.status, health: health.status });
      };
      const inTurn = pLimit(CONCURRENCY);
      const { items, next } = await pageOfKind(
        { services, access, query: { limit: ROWS_IN_PART, cursor: query.cursor?.replace(NOT_BEGUN, '') } },
        'Application',
        (application: Application) => inTurn(describe, application),
        { skip: (await sift({ services, access })).ruledOut },
      );

      const { type, write } = FORMATS[format];
      const file = { filename: `${generator.spec.name}.${format.toLowerCase()}`, type };
      const part = { first: !query.cursor || query.cursor.startsWith(NOT_BEGUN), last: !next };
      if (part.first && next && items.length === 0) return { ...file, content: '', next: NOT_BEGUN + next };
      const whole = part.first && part.last ? '' : ', as one part of the file';
      const message = `Downloaded ${count(items.length, 'application')} as ${format}${whole}`;
      await services.edits.note(generator, [{ type: 'REPORT_DOWNLOADED', actor: caller.name, message }]);
      return { ...file, content: write(items, part), next };
    },
  }),
];
