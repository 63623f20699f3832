import type { ApplicationView, DeploymentView } from '../../lib/api/views.ts';
import { collect, connect } from '../connect.ts';
import { aligned, labelText, type Output, shortCommit, show, showList, withReason } from '../output.ts';
import { approvalAdvice } from '../progress.ts';
import { type Filter, matching } from '../selection.ts';

const sourceOf = ({ repository, path }: ApplicationView): string => `${repository}:${path}`;

export async function apps(options: Output & Filter): Promise<void> {
  showList(options, await matching(connect(), options), 'There are no applications.', {
    NAME: ({ name }) => name,
    ID: ({ id }) => id,
    TARGET: ({ target }) => target,
    SYNC: ({ sync, paused, orphaned }) => `${sync.status}${paused ? ',paused' : ''}${orphaned ? ',orphaned' : ''}`,
    HEALTH: ({ health }) => health.status,
    COMMIT: ({ sync }) => shortCommit(sync.commit),
    SOURCE: sourceOf,
  });
}

export async function status(app: string, options: Output): Promise<void> {
  const client = connect();
  const application = await client.call('GET /v1/applications/{app}', { app });
  const id = options.output === 'text' && application.deployment;
  const latest = id ? await client.call('GET /v1/deployments/{id}', { id }) : undefined;
  show(options, application, () => statusLines(application, latest));
}

function statusLines(application: ApplicationView, latest: DeploymentView | undefined): string[] {
  const { id, name, description, target, labels, sync, health, paused } = application;
  // One cause is often that of the sync status, the health, the deployment and its stage.
  const unsaid = (reason: string | undefined) => (reason && sync.reason.includes(reason) ? '' : reason);
  const facts = {
    Application: `${name} (${id})`,
    Description: description,
    Labels: labelText(labels),
    Source: `${sourceOf(application)}${sync.commit ? ` at ${shortCommit(sync.commit)}` : ''}`,
    Target: target,
    Project: application.project,
    Sync: withReason(sync),
    Checked: sync.checkedAt,
    Health: withReason({ ...health, reason: unsaid(health.reason) }),
    Paused: paused && `by ${paused.actor}${paused.until ? ` until ${paused.until}` : ''}: ${paused.reason}`,
    Deployment:
      latest && `${latest.id} by ${latest.actor}, ${withReason({ ...latest, reason: unsaid(latest.reason) })}`,
  };
  const stages = latest?.stages.map((stage) => ['', stage.name, stage.status, unsaid(stage.reason)]) ?? [];
  return [
    ...aligned(Object.entries(facts).filter(([, value]) => value)),
    ...aligned(stages),
    ...(latest ? approvalAdvice(latest) : []),
  ];
}

export async function deployments(app: string, options: Output & { limit: number }): Promise<void> {
  const query = { limit: Math.min(options.limit, 1000) };
  const all = connect().all('GET /v1/applications/{app}/deployments', { app, query });
  showList(options, await collect(all, options.limit), 'There are no deployments.', {
    ID: ({ id }) => id,
    CREATED: ({ createdAt }) => createdAt,
    COMMIT: ({ commit }) => shortCommit(commit),
    CAUSE: ({ cause }) => cause,
    ACTOR: ({ actor }) => actor,
    STATUS: ({ status }) => status,
    REASON: ({ reason }) => reason,
  });
}
