import * as z from 'zod';
import { InvalidInput } from '../../base/errors.ts';
import { Moment, Span, timeOf } from '../../base/span.ts';
import { Commands } from '../../features/delivery/commands.ts';
import { deploymentsOf } from '../../features/delivery/deployments.ts';
import { deploymentKey } from '../../features/delivery/names.ts';
import type { Application } from '../../model/application.ts';
import type { Labels } from '../../model/names.ts';
import { anApplication } from '../about.ts';
import { pageOfChanged, pageOfKind } from '../listing.ts';
import { decodeCursor, Paging, pageOf, takePage } from '../paging.ts';
import { route } from '../route.ts';
import { isWanted, sift } from '../sieve.ts';
import { ApplicationView, applicationViewer, DeploymentView, deploymentView } from '../views.ts';

const Sync = z.strictObject({ strategy: z.enum(['QUICK_SYNC', 'PIPELINE']).optional() });

function labelsIn(selector: string): Labels {
  const pairs = selector.split(',').map((pair) => /^\s*([^=!\s]+)\s*==?\s*([^=\s]*)\s*$/.exec(pair)?.slice(1));
  if (pairs.includes(undefined)) throw new InvalidInput('selector must look like env=prod,team=shop');
  const labels = Object.fromEntries(pairs as string[][]);
  if (Object.keys(labels).length < pairs.length) throw new InvalidInput('selector may name each label only once');
  return labels;
}

export const applicationRoutes = [
  route({
    key: 'GET /v1/applications',
    summary: 'List applications by name. With a filter, a page may be short and still have a next one.',
    permission: 'read',
    about: 'items',
    query: Paging.extend({
      selector: z.string().optional().describe('Labels, as env=prod,team=shop'),
      repository: z.string().optional(),
      target: z.string().optional(),
      project: z.string().optional(),
      changedSince: Moment.optional().describe(
        'Only those with news since a time, or so long ago: the latest first, and perhaps on several pages',
      ),
    }),
    response: pageOf(ApplicationView),
    async handle(call) {
      const { selector, repository, target, project, changedSince } = call.query;
      const filter = { repository, target, project, labels: selector === undefined ? undefined : labelsIn(selector) };
      const view = applicationViewer(call);
      const show = async (each: Application) => ((await isWanted(call, each, filter)) ? view(each) : undefined);
      if (changedSince) return pageOfChanged(call, timeOf(changedSince, call.services.clock.now()), show);
      return pageOfKind(call, 'Application', show, { skip: (await sift(call, filter)).ruledOut });
    },
  }),
  route({
    key: 'GET /v1/applications/{app}',
    summary: 'Get an application by its id, or by a name that only it has.',
    permission: 'read',
    about: anApplication,
    response: ApplicationView,
    handle: async ({ services, access, subject: application }) => applicationViewer({ services, access })(application),
  }),
  route({
    key: 'GET /v1/applications/{app}/deployments',
    summary: "List an application's deployments, newest first.",
    permission: 'read',
    about: anApplication,
    query: Paging,
    response: pageOf(DeploymentView),
    async handle({ services, access, query: { limit, cursor }, subject: application }) {
      const all = deploymentsOf(services, application, decodeCursor(cursor, /^deployment\/\d+\/\d+$/), limit + 2);
      return takePage(
        all,
        limit,
        ({ id }) => deploymentKey(id),
        (deployment) => deploymentView(access, { application, deployment }),
      );
    },
  }),
  route({
    key: 'POST /v1/applications/{app}/sync',
    summary: 'Deploy the desired render.',
    permission: 'write',
    about: anApplication,
    body: Sync,
    status: 202,
    response: DeploymentView,
    handle: async ({ services, access, caller, body, subject: application }) =>
      deploymentView(access, await new Commands(services, caller).sync(application, 'sync', body.strategy)),
  }),
  route({
    key: 'POST /v1/applications/{app}/adopt',
    summary: 'Deploy the desired render, taking over objects that another delivery tool marks as its own.',
    permission: 'admin',
    about: anApplication,
    body: Sync,
    status: 202,
    response: DeploymentView,
    handle: async ({ services, access, caller, body, subject: application }) =>
      deploymentView(access, await new Commands(services, caller).sync(application, 'adopt', body.strategy)),
  }),
  route({
    key: 'POST /v1/applications/{app}/release',
    summary: "Stop managing an application's objects, leave them running, and pause it.",
    permission: 'admin',
    about: anApplication,
    status: 202,
    response: DeploymentView,
    handle: async ({ services, access, caller, subject: application }) =>
      deploymentView(access, await new Commands(services, caller).release(application)),
  }),
  route({
    key: 'POST /v1/applications/{app}/rollback',
    summary: 'Go back to a stored render, skipping the pipeline. It holds until the application changes in git.',
    permission: 'write',
    about: anApplication,
    body: z.strictObject({
      to: z.string().optional().describe('A successful deployment; by default the one before the live one'),
    }),
    status: 202,
    response: DeploymentView,
    handle: async ({ services, access, caller, body, subject: application }) =>
      deploymentView(access, await new Commands(services, caller).rollback(application, body.to)),
  }),
  route({
    key: 'POST /v1/applications/{app}/pause',
    summary: 'Start no deployment but a rollback. One that is under way goes on.',
    permission: 'write',
    about: anApplication,
    body: z.strictObject({
      reason: z.string().max(500).optional(),
      duration: Span.optional().describe('Resume after this long, such as 2h or 3d'),
    }),
    status: 202,
    response: ApplicationView,
    async handle({ services, access, caller, body, subject: application }) {
      const view = applicationViewer({ services, access });
      const paused = await new Commands(services, caller).pause(
        application,
        body.reason,
        body.duration && services.clock.now() + body.duration,
      );
      return view(paused);
    },
  }),
  route({
    key: 'POST /v1/applications/{app}/resume',
    summary: 'End a pause, and deploy what has changed meanwhile.',
    permission: 'write',
    about: anApplication,
    status: 202,
    response: ApplicationView,
    async handle({ services, access, caller, subject: application }) {
      const view = applicationViewer({ services, access });
      const resumed = await new Commands(services, caller).resume(application);
      return view(resumed);
    },
  }),
];
