import * as z from 'zod';
import { Commands } from '../../features/delivery/commands.ts';
import { logOf } from '../../features/delivery/deployments.ts';
import { aDeployment } from '../about.ts';
import { decodePosition, Paging, pageOf, takePage } from '../paging.ts';
import { route } from '../route.ts';
import { DeploymentView, deploymentView, EventView, eventView } from '../views.ts';

export const deploymentRoutes = [
  route({
    key: 'GET /v1/deployments/{id}',
    summary: 'Get a deployment.',
    permission: 'read',
    about: aDeployment,
    response: DeploymentView,
    handle: async ({ access, subject }) => deploymentView(access, subject),
  }),
  route({
    key: 'GET /v1/deployments/{id}/logs',
    summary: "List a deployment's log lines, oldest first.",
    permission: 'read',
    about: aDeployment,
    query: Paging,
    response: pageOf(EventView),
    async handle({ services, query, subject }) {
      const { application, deployment } = subject;
      const lines = logOf(services, application, deployment, decodePosition(query.cursor));
      return takePage(lines, query.limit, ({ position }) => String(position), eventView);
    },
  }),
  route({
    key: 'POST /v1/deployments/{id}/approve',
    summary: "Approve the waiting stage. 409 if the digest is not that stage's.",
    permission: 'approve',
    about: aDeployment,
    body: z.strictObject({ digest: z.string().max(200) }),
    status: 202,
    response: DeploymentView,
    handle: async ({ services, access, caller, subject, body }) =>
      deploymentView(access, await new Commands(services, caller).approve(subject, body.digest)),
  }),
  route({
    key: 'POST /v1/deployments/{id}/reject',
    summary: 'Reject the waiting stage, which cancels the deployment.',
    permission: 'approve',
    about: aDeployment,
    body: z.strictObject({ digest: z.string().max(200).optional(), reason: z.string().max(500).optional() }),
    status: 202,
    response: DeploymentView,
    handle: async ({ services, access, caller, subject, body }) =>
      deploymentView(access, await new Commands(services, caller).reject(subject, body.digest, body.reason)),
  }),
  route({
    key: 'POST /v1/deployments/{id}/override',
    summary: "Let one deployment through its target's freeze. The reason goes into the journal.",
    permission: 'admin',
    about: aDeployment,
    body: z.strictObject({ reason: z.string().trim().min(1).max(500) }),
    status: 202,
    response: DeploymentView,
    handle: async ({ services, access, caller, subject, body }) =>
      deploymentView(access, await new Commands(services, caller).override(subject, body.reason)),
  }),
  route({
    key: 'POST /v1/deployments/{id}/cancel',
    summary: 'Cancel a deployment, and roll back what it has changed.',
    permission: 'write',
    about: aDeployment,
    body: z.strictObject({ rollback: z.boolean().default(true) }),
    status: 202,
    response: DeploymentView,
    handle: async ({ services, access, caller, subject, body }) =>
      deploymentView(access, await new Commands(services, caller).cancel(subject, body.rollback)),
  }),
];
