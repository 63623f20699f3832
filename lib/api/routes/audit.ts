import * as z from 'zod';
import { timestamp } from '../../base/clock.ts';
import { Moment, timeOf } from '../../base/span.ts';
import { isForAdministrators } from '../../features/access/domains.ts';
import { type AuditLine, type AuditPosition, auditLog } from '../../features/audit/log.ts';
import type { RosterEntry } from '../../features/delivery/roster.ts';
import type { Ref } from '../../model/resource.ts';
import { decodeCursor, Paging, pageOf, takePage } from '../paging.ts';
import { type Call, route } from '../route.ts';
import { sift } from '../sieve.ts';
import { SIGNATURE } from '../views.ts';

const AuditView = z.object({
  id: z.string().describe('Unique, and the same each time that the event is listed.'),
  time: z.iso.datetime(),
  actor: z.string(),
  ...SIGNATURE,
  type: z.string(),
  message: z.string(),
  resource: z.object({ kind: z.string(), id: z.string(), name: z.string() }),
  project: z.string().nullable().describe('The one that the resource is in now.'),
  deployment: z.string().optional(),
});
export type AuditView = z.infer<typeof AuditView>;

const AuditQuery = Paging.extend({
  since: Moment.optional().describe('A time, a date, or how long ago, such as 24h'),
  until: Moment.optional(),
  actor: z.string().optional().describe("A name, or a token's id"),
  type: z.string().optional().describe('Such as DEPLOYMENT_APPROVED'),
  kind: z.string().optional().describe('Such as Application'),
  name: z.string().optional().describe("The resource's name or id"),
  project: z.string().optional(),
});
type AuditCall = Call<unknown, z.output<typeof AuditQuery>>;

const is = (wanted: string | undefined, ...values: (string | null | undefined)[]): boolean =>
  wanted === undefined || values.some((value) => value?.toLowerCase() === wanted.toLowerCase());

const idOf = ({ position }: Pick<AuditLine, 'position'>): string => position.join('-');

function positionIn(cursor: string | undefined): AuditPosition | undefined {
  const [time, digest, index] = decodeCursor(cursor, /^\d{14}-[0-9a-f]{24}-\d{1,6}$/)?.split('-') ?? [];
  return time ? [`${time}-${digest}`, Number(index)] : undefined;
}

/** Refuses the resources that, with no need to read them, cannot match or cannot be shown. */
async function resourceSieve(call: AuditCall): Promise<(resource: Ref) => boolean> {
  const { kind, name, project } = call.query;
  const couldBeNamed = (entry: RosterEntry): boolean => !entry.name || is(name, entry.name, entry.id);
  const [{ ruledOut }, { permissions }] = await Promise.all([
    sift(call, { project }, name === undefined ? undefined : couldBeNamed),
    call.access.toInstallation(),
  ]);
  return (resource) =>
    is(kind, resource.kind) &&
    !(resource.kind === 'Application' && ruledOut.has(resource.id)) &&
    (permissions.includes('admin') || !isForAdministrators(resource.kind));
}

/** Undefined unless it matches, and the caller may read it. */
async function auditView({ access, query }: AuditCall, line: AuditLine): Promise<AuditView | undefined> {
  const { at, actor, tokenId, person, type, message, run } = line.event;
  const { kind, id } = line.about;
  const name = line.resource?.name ?? id;
  if (!is(query.actor, actor, person, tokenId) || !is(query.type, type) || !is(query.name, name, id)) return undefined;
  const { project, permissions } = await (line.resource ? access.to(line.resource) : access.toInstallation());
  if (!permissions.includes(line.resource ? 'read' : 'admin') || !is(query.project, project)) return undefined;
  return {
    ...{ id: idOf(line), time: timestamp(at), actor, tokenId, person, type, message },
    ...{ resource: { kind, id, name }, project, deployment: kind === 'Application' ? run : undefined },
  };
}

export const auditRoutes = [
  route({
    key: 'GET /v1/audit',
    summary: 'List who did what, newest first. With a filter, a page may be short and still have a next one.',
    permission: 'read',
    about: 'items',
    query: AuditQuery,
    response: pageOf(AuditView),
    async handle(call) {
      const { services, query } = call;
      const { since, until, actor, type } = query;
      const now = services.clock.now();
      const lines = auditLog(services, {
        times: [since ? timeOf(since, now) : 0, until ? timeOf(until, now) : Infinity],
        below: positionIn(query.cursor),
        mentions: [actor, type].filter((each) => each !== undefined),
        couldBeAbout: await resourceSieve(call),
      });
      return takePage(lines, query.limit, idOf, (line) => ('event' in line ? auditView(call, line) : undefined));
    },
  }),
];
