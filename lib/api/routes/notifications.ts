import * as z from 'zod';
import { MINUTE, timestamp } from '../../base/clock.ts';
import { InvalidInput } from '../../base/errors.ts';
import { MASK } from '../../base/mask.ts';
import { faultView } from '../../features/notify/health.ts';
import { isFor, notificationsOf, type UserNotification } from '../../features/notify/inbox.ts';
import { pendingOf } from '../../features/notify/tell.ts';
import { type Follower, type Notice, Priority, type Router, type Sink } from '../../model/notify.ts';
import type { Resource } from '../../model/resource.ts';
import { arrivalOf, INBOX_ID } from '../../store/inbox.ts';
import { decodeCursor, Paging, pageOf, takePage } from '../paging.ts';
import { route } from '../route.ts';
import { type Sifted, sift } from '../sieve.ts';

type Shown = (resource: Resource) => { spec: unknown; status: Record<string, unknown> };

/** What the kinds of notifications show of themselves. */
export const NOTIFY_SHOWN = {
  NotificationSink(resource) {
    const [type, settings] = Object.entries((resource as Sink).spec)[0] as [string, { url?: object }];
    const written = settings.url && 'stored' in settings.url;
    return {
      spec: { [type]: written ? { ...settings, url: MASK } : settings },
      status: { type, ...faultView(resource) },
    };
  },
  NotificationRouter(resource) {
    const { spec, status } = resource as Router;
    return {
      spec,
      status: { problem: status.missing?.length ? `there is no sink ${status.missing.join(', ')}` : undefined },
    };
  },
  Follower(resource) {
    const { spec, status } = resource as Follower;
    const { attempts, at, fault } = status.retry ?? {};
    return {
      spec: { application: spec.application, sink: spec.sink },
      status: { waiting: pendingOf(resource as Follower).length, attempts, retryAt: at && timestamp(at), fault },
    };
  },
} satisfies Record<string, Shown>;

const NotificationView = z.object({
  id: z.string(),
  time: z.string(),
  type: z.string(),
  title: z.string(),
  message: z.string(),
  url: z.string().describe('The page of the console that it is about.'),
  priority: Priority,
  sink: z.string(),
  application: z.object({ id: z.string(), name: z.string() }),
  deployment: z.string().nullable(),
  approve: z.string().nullable().describe('The command that approves it, if it asked for an approval.'),
  read: z.boolean(),
});

function notificationView({ id, notice, priority, sink, read }: UserNotification): z.infer<typeof NotificationView> {
  const { time, type, title, message, url, application, deployment, approval } = notice;
  return {
    ...{ id, time, type, title, message, url, priority, sink, read },
    application: { id: application.id, name: application.name },
    deployment: deployment?.id ?? null,
    approve: approval?.command ?? null,
  };
}

const Id = z.string().regex(INBOX_ID, "must be a notification's id");

export const notificationRoutes = [
  route({
    key: 'GET /v1/notifications',
    summary: "List the caller's in-app notifications of the last 30 days, newest first.",
    permission: 'read',
    about: 'items',
    query: Paging.extend({ unread: z.stringbool().default(false) }),
    response: pageOf(NotificationView),
    async handle({ services, caller, access, query: { limit, cursor, unread } }) {
      let sifted: Promise<Sifted> | undefined;
      async function mayRead({ kind = 'Application', id }: Notice['application']): Promise<boolean> {
        // Most looks find nothing new, and so need no roster.
        sifted ??= sift({ services, access });
        const { ruledOut } = await sifted;
        return !(kind === 'Application' && ruledOut.has(id)) && access.readsAt({ kind, id });
      }
      return takePage(
        notificationsOf(services, caller.name, { below: decodeCursor(cursor, INBOX_ID), unread }),
        limit,
        ({ id }) => id,
        async (each) => {
          const wanted = isFor(caller, each) && !(unread && each.read);
          return wanted && (await mayRead(each.notice.application)) ? notificationView(each) : undefined;
        },
      );
    },
  }),
  route({
    key: 'POST /v1/notifications/read',
    summary: 'Mark notifications as read, for the caller alone.',
    permission: 'token',
    body: z
      .strictObject({
        ids: z.array(Id).min(1).max(1000).optional(),
        upTo: Id.optional().describe('This one, and all that are older.'),
      })
      .refine(({ ids, upTo }) => !ids !== !upTo, 'needs exactly one of ids and upTo'),
    response: z.object({}),
    async handle({ services: { inbox, clock }, caller, body: { ids = [], upTo } }) {
      // A mark cannot be taken back, and this one would hide what is yet to come.
      if (upTo && arrivalOf(upTo) > clock.now() + MINUTE) throw new InvalidInput("upTo must be a notification's id");
      await (upTo ? inbox.markReadUpTo(caller.name, upTo) : inbox.markRead(caller.name, ids));
      return {};
    },
  }),
];
