import * as z from 'zod';
import { timestamp } from '../../base/clock.ts';
import { filterAsync } from '../../base/filter.ts';
import { expiryOf } from '../../features/flows/ledger.ts';
import { EnvironmentStatus, progressOf } from '../../features/flows/progress.ts';
import type { Application } from '../../model/application.ts';
import { type Environment, type Flow, templateOf } from '../../model/flow.ts';
import { type Resource, sortable } from '../../model/resource.ts';
import { Paging, pageByKey, pageOf } from '../paging.ts';
import { type ApiServices, route } from '../route.ts';

const EnvironmentView = z.object({
  id: z.string(),
  flow: z.string(),
  template: z.string(),
  repository: z.string(),
  pullRequest: z.object({ number: z.number(), title: z.string(), url: z.string() }),
  commit: z.string(),
  status: EnvironmentStatus,
  reason: z.string(),
  application: z.string().nullable(),
  namespace: z.string().nullable(),
  expiresAt: z.iso.datetime().nullable(),
  problem: z.string().nullable().describe('Why its comment could not be written.'),
});
export type EnvironmentView = z.infer<typeof EnvironmentView>;

function idOf(flow: Flow, { booking, repository }: Environment): string {
  return [flow.id, booking.template, repository, sortable(booking.pr.number)].join(' ');
}

async function environmentView({ store }: ApiServices, flow: Flow, environment: Environment): Promise<EnvironmentView> {
  const { booking, templateName, repository, pullRequest, application, trouble } = environment;
  const { number } = booking.pr;
  const template = templateOf(environment, flow.status.templates);
  const expiry = expiryOf(environment, template);
  const stored = application && (await store.get<Application>({ kind: 'Application', id: application.id }));
  return {
    id: idOf(flow, environment),
    ...{ flow: flow.name, template: templateName, repository, pullRequest: { number, ...pullRequest } },
    commit: booking.commit,
    ...progressOf(environment, template, stored),
    application: application?.id ?? null,
    namespace: application?.namespace ?? null,
    expiresAt: expiry ? timestamp(expiry) : null,
    problem: trouble?.message ?? null,
  };
}

export function flowShown(resource: Resource): { spec: unknown; status: Record<string, unknown> } {
  const { spec, status } = resource as Flow;
  const { maxPreviews, repositories } = spec;
  const environments = status.environments.filter(({ state }) => state === 'active').length;
  return { spec: { maxPreviews, repositories }, status: { environments, problem: status.problem } };
}

export const environmentRoutes = [
  route({
    key: 'GET /v1/environments',
    summary: 'List the preview environments of pull requests, with those that wait for a place or have expired.',
    permission: 'read',
    about: 'items',
    query: Paging.extend({ flow: z.string().max(300).optional() }),
    response: pageOf(EnvironmentView),
    async handle({ services, access, query }) {
      const flows = await services.store.all<Flow>('Flow', { name: query.flow });
      const all = (await filterAsync(flows, (flow) => access.reads(flow))).flatMap((flow) =>
        flow.status.environments.map((environment) => ({ flow, environment })),
      );
      return pageByKey(
        all,
        ({ flow, environment }) => `${flow.name} ${idOf(flow, environment)}`,
        query,
        ({ flow, environment }) => environmentView(services, flow, environment),
      );
    },
  }),
];
