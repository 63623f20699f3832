import pMap from 'p-map';
import * as z from 'zod';
import { timestamp } from '../../base/clock.ts';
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

async function environmentView({ store }: ApiServices, flow: Flow, environment: Environment): Promise<EnvironmentView> {
  const { booking, templateName, repository, pullRequest, application, trouble } = environment;
  const { number } = booking.pr;
  const template = templateOf(environment, flow.status.templates);
  const expiry = expiryOf(environment, template);
  const stored = application && (await store.get<Application>({ kind: 'Application', id: application.id }));
  return {
    id: [flow.id, booking.template, repository, sortable(number)].join(' '),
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
    query: Paging.extend({ flow: z.string().optional() }),
    response: pageOf(EnvironmentView),
    async handle({ services, access, query }) {
      const all: [Flow, Environment][] = [];
      for await (const flow of access.list<Flow>('Flow', { pageSize: 100 }))
        if ((query.flow ?? flow.name) === flow.name)
          for (const environment of flow.status.environments) all.push([flow, environment]);
      const views = await pMap(all, (each) => environmentView(services, ...each), { concurrency: 100 });
      return pageByKey(views, ({ flow, id }) => `${flow} ${id}`, query);
    },
  }),
];
