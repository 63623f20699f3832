import { randomUUID } from 'node:crypto';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Client, isPassing } from '../../lib/api/client.ts';
import { MINUTE, SECOND } from '../../lib/base/clock.ts';
import { readDeclarations } from '../../lib/dialects/davit.ts';
import { eventually } from '../support/eventually.ts';
import { newRepo } from '../support/git.ts';
import { yaml } from '../support/manifests.ts';
import { pushDelivery } from '../support/webhooks.ts';
import { openAccount } from './account.ts';

/** How long, on the timeline, anything may take once the faults are over. A lost wake-up takes far longer. */
const PATIENCE = 10 * MINUTE;

const COLLECTIONS = { configmaps: 'api/v1', secrets: 'api/v1', services: 'api/v1', deployments: 'apis/apps/v1' };

/** What was waited for has not come. */
export class Stuck extends Error {}

/** One schedule's account, repository and namespace, and what a person can do with them. */
export async function openWorld(lab) {
  const dir = await mkdtemp(join(lab.dir, 'world-'));
  const ns = `chaos-${randomUUID().slice(0, 8)}`;
  const out = join(dir, 'out');
  const [repo] = await Promise.all([newRepo(), mkdir(out), createNamespace(lab.kube, ns)]);
  const account = await openAccount(lab, dir, repo.url);
  const { timeline, witness, saboteur } = account;
  const secrets = { git: repo.token, webhook: `webhook-${randomUUID()}`, terraform: `terraform-${randomUUID()}` };
  for (const [name, value] of Object.entries(secrets)) await writeFile(join(dir, name), value);
  const client = new Client(account.url, account.adminToken);
  const pathOf = (collection: string) => `/${COLLECTIONS[collection] ?? 'api/v1'}/namespaces/${ns}/${collection}`;
  const list = async (collection: string) => (await lab.kube('GET', pathOf(collection))).body.items;

  /** The cluster's controllers work in real time, so the timeline waits for them. */
  async function rolledOut() {
    const isDone = async ({ metadata, spec, status }) => {
      if (status.observedGeneration !== metadata.generation) return false;
      if (!spec.template.spec.containers[0].image.endsWith(':crash'))
        return [status.replicas, status.updatedReplicas, status.availableReplicas].every((n) => n === spec.replicas);
      return (await list('pods')).some((pod) => pod.status.containerStatuses?.[0].restartCount > 0);
    };
    return (await Promise.all((await list('deployments')).map(isDone))).every(Boolean);
  }

  const world = {
    ...{ ns, out, account, repo },
    secrets: [...Object.values(secrets), account.adminToken, lab.clusterToken],

    /** Gives Davit the operator's file. */
    async configure(type: 'kubernetes' | 'terraform') {
      const target = {
        kubernetes: { kubeconfig: { file: lab.kubeconfig } },
        terraform: { env: { OUT: out, TF_VAR_password: { file: 'terraform' } } },
      };
      const repository = {
        url: account.gitUrl,
        auth: { token: { file: 'git' } },
        webhookSecret: { file: 'webhook' },
        targets: [{ target: 'prod', ...(type === 'kubernetes' && { namespaces: [ns] }) }],
      };
      const file = yaml(
        { apiVersion: 'davit.dev/v1', kind: 'Target', metadata: { name: 'prod' }, spec: { [type]: target[type] } },
        { apiVersion: 'davit.dev/v1', kind: 'Repository', metadata: { name: 'shop' }, spec: repository },
      );
      const documents = JSON.stringify(readDeclarations(file, 'davit.yaml', dir));
      await account.functions.invoke('configure', { RequestType: 'Create', ResourceProperties: { documents } }).answer;
    },

    /** Lets time pass until `check` gives something truthy, and returns that. */
    async until(what: string, check) {
      const since = timeline.now();
      for (; timeline.now() < Math.max(since, saboteur.calmSince) + PATIENCE; await timeline.next()) {
        await account.drain();
        const found = await check();
        if (found) return found;
        if (witness.workloadsChanged) await eventually(rolledOut, 2 * MINUTE);
        witness.workloadsChanged = false;
      }
      throw new Stuck(`${what} did not come in ${PATIENCE / MINUTE} minutes`);
    },

    pass(ms: number) {
      let over = false;
      timeline.after(ms, () => {
        over = true;
      });
      return world.until('the end of a pause', () => over);
    },

    /** A git host does not send a webhook again, whatever the answer. */
    async push(files) {
      const commit = await repo.commit(files);
      const delivery = pushDelivery('github', { branch: 'main', secret: secrets.webhook });
      await (await fetch(`${account.url}/webhooks/shop`, { method: 'POST', ...delivery })).text();
      return commit;
    },

    /** Reads from the API, and meets no fault. Undefined if there is no such thing yet. */
    look: (key, args) =>
      saboteur.spare(() =>
        client.call(key, args).catch((error) => (error.status === 404 ? undefined : Promise.reject(error))),
      ),

    deployments: async (app: string) =>
      (await world.look('GET /v1/applications/{app}/deployments', { app }))?.items ?? [],

    /** Gives a command until it has an answer. A refusal after a failed attempt means that the attempt did work. */
    async command(key, args) {
      for (let attempt = 1; ; attempt++) {
        try {
          return await client.call(key, args);
        } catch (error) {
          if (error.status === 409 && attempt > 1) return undefined;
          if (!isPassing(error)) throw error;
        }
        await world.pass(3 * SECOND);
      }
    },

    byHand: (method: string, path: string, body?: object) => lab.kube(method, pathOf(path), body),

    /** What is in the namespace, by `collection/name`. */
    async objects() {
      const lists = Object.keys(COLLECTIONS).map(async (collection) =>
        (await list(collection)).map((object) => [`${collection}/${object.metadata.name}`, object]),
      );
      return new Map((await Promise.all(lists)).flat().filter(([key]) => key !== 'configmaps/kube-root-ca.crt'));
    },

    runnersLog: () => readFile(join(dir, 'jobs/first/runners.log'), 'utf8').catch(() => ''),

    /** Deleting a namespace costs the cluster more than a whole schedule does, so it is only emptied of pods. */
    async close() {
      await account.stop();
      await Promise.all([repo.stop(), lab.kube('DELETE', pathOf('deployments'))]);
      await rm(dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  return world;
}

async function createNamespace(kube, name: string) {
  await kube('POST', '/api/v1/namespaces', { metadata: { name } });
  await kube('POST', `/api/v1/namespaces/${name}/serviceaccounts`, { metadata: { name: 'default' } });
}
