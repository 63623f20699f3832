import * as z from 'zod';
import type { Token } from '../../access/token.ts';
import { timestamp } from '../../base/clock.ts';
import { API_VERSION } from '../../dialects/davit.ts';
import { transferShown } from '../../features/backup/transfers.ts';
import { checkShown } from '../../features/doctor/checks.ts';
import { FLEET_SHOWN } from '../../features/fleet/shown.ts';
import { monitorShown } from '../../features/monitors/shown.ts';
import type { Posting } from '../../features/notify/broadcast.ts';
import { statusesView } from '../../features/notify/health.ts';
import { observerShown } from '../../features/observers/shown.ts';
import { contextShown, pipelineShown } from '../../features/promotion/shown.ts';
import { PROPOSALS_SHOWN } from '../../features/proposals/shown.ts';
import type { Entry } from '../../features/registry/directory.ts';
import { SENTINELS_SHOWN } from '../../features/sentinels/shown.ts';
import type { Application } from '../../model/application.ts';
import type { Chain } from '../../model/chain.ts';
import type { DriftStatus } from '../../model/drift.ts';
import type { Job } from '../../model/job.ts';
import type { KINDS } from '../../model/kinds.ts';
import type { NamespaceCredentialsSpec } from '../../model/oversight.ts';
import type { RepositoryStatus } from '../../model/repository.ts';
import type { Resource } from '../../model/resource.ts';
import type { ApiServices } from '../route.ts';
import { applicationView } from '../views.ts';
import { flowShown } from './environments.ts';
import { eventShown } from './events.ts';
import { NOTIFY_SHOWN } from './notifications.ts';
import { documentView } from './plural.ts';
import { PREVIEWS_SHOWN } from './previews.ts';
import { tokenView } from './tokens.ts';

type KindName = keyof typeof KINDS;

export const ResourceView = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.object({
    id: z.string(),
    name: z.string(),
    namespace: z.string().optional(),
    labels: z.record(z.string(), z.string()),
    owner: z.string(),
  }),
  spec: z.unknown(),
  status: z.record(z.string(), z.unknown()),
});

/** What each kind shows of itself, as opposed to what it stores. */
const SHOWN: Record<
  KindName,
  (resource: Resource, epoch: number, url: string) => Pick<z.infer<typeof ResourceView>, 'spec' | 'status'>
> = {
  ...NOTIFY_SHOWN,
  ...PREVIEWS_SHOWN,
  ...FLEET_SHOWN,
  ...SENTINELS_SHOWN,
  Monitor: monitorShown,
  ...PROPOSALS_SHOWN,
  Flow: flowShown,
  ComplianceReportGenerator: ({ spec }) => ({ spec, status: {} }),
  Backup: transferShown,
  Restore: transferShown,
  SourceCheck: checkShown,
  StageCheck: checkShown,
  NoticeCheck: checkShown,
  Observer: observerShown,
  Event: eventShown,
  EventQueue: ({ spec }) => ({ spec, status: {} }),
  Pipeline: pipelineShown,
  PipelineContext: contextShown,
  Registry: ({ posts = {} }) => ({ spec: {}, status: { sources: Object.keys(posts) } }),
  Target: ({ spec }) => ({ spec, status: {} }),
  Project: ({ spec }) => ({ spec, status: {} }),
  Group: ({ spec }) => ({ spec, status: {} }),
  Policy: ({ spec }) => ({ spec, status: {} }),
  NamespaceCredentials: ({ spec, status }) => ({
    spec: { namespaces: (spec as NamespaceCredentialsSpec).namespaces },
    status: { inForce: !!(status as Posting).posted },
  }),
  BindingPolicy: ({ spec, status }) => ({ spec, status: { inForce: !!(status as Posting).posted } }),
  ScmConnection: ({ spec }) => ({ spec, status: {} }),
  User: ({ spec }) => ({ spec, status: {} }),
  SignIn: ({ spec }) => ({ spec, status: {} }),
  ServiceAccount: ({ spec, status }) => ({ spec, status: { ...(status as object) } }),
  FederatedCredential: ({ spec }) => ({ spec, status: {} }),
  Repository: ({ id, spec, status, posts, deliveredAt }, _, url) => {
    const webhook = { webhookUrl: `${url}/webhooks/${id}`, lastDeliveryAt: deliveredAt && timestamp(deliveredAt) };
    return { spec, status: { ...passView(status), ...statusesView({ posts }), ...webhook } };
  },
  Drift: ({ status }) => {
    const { checkedAt } = status as DriftStatus;
    return { spec: {}, status: { checkedAt: checkedAt && timestamp(checkedAt) } };
  },
  Documents: ({ status }) => ({ spec: {}, status: passView(status) }),
  Token: (resource) => {
    const { permissions, expiresAt } = tokenView(resource as Token);
    return { spec: { permissions, expiresAt }, status: {} };
  },
  Job: (resource) => {
    const { spec, status } = resource as Job;
    const { application, deployment, stage, task } = spec;
    const phase = status.end ? (status.end.lost ? 'LOST' : 'ENDED') : status.claim ? 'RUNNING' : 'STARTING';
    return {
      spec: { application, deployment, stage, task: task.type },
      status: { phase, runner: status.handle, fault: status.end?.result.fault },
    };
  },
  Chain: (resource) => {
    const { spec, status } = resource as Chain;
    const { status: outcome = 'PENDING', reason, stages = [] } = status.run ?? {};
    return { spec, status: { status: outcome, reason, blocks: stages.map((stage) => stage.status) } };
  },
  Application: (resource, epoch) => {
    const { repository, path, target, sync, health, conditions, paused, orphaned, deployment } = applicationView(
      resource as Application,
      epoch,
    );
    return { spec: { repository, path, target }, status: { sync, health, conditions, paused, orphaned, deployment } };
  },
};

function passView(status: unknown): Record<string, unknown> {
  const { cursor, checkedAt, problem, skipped } = status as RepositoryStatus;
  return { commit: cursor?.commit, checkedAt: checkedAt && timestamp(checkedAt), problem, skipped };
}

export function resourceView(resource: Resource, epoch: number, url: string): z.infer<typeof ResourceView> {
  const { kind, id, name, labels, owner } = resource;
  return {
    apiVersion: API_VERSION,
    kind,
    metadata: { id, name, labels, owner },
    ...SHOWN[kind as KindName](resource, epoch, url),
  };
}

export function entryView(services: ApiServices, entry: Entry): Promise<z.infer<typeof ResourceView>> {
  return documentView(services, entry, (resource, epoch) => resourceView(resource, epoch, services.url()).status);
}
