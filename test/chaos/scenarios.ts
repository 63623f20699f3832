import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { SECOND } from '../../lib/base/clock.ts';
import { application, configMap, deployment, secret, service, yaml } from '../support/manifests.ts';

/** What must hold once a scenario's last deployment has ended. */
export interface Expectation {
  /** Picks that deployment. */
  last(deployment): boolean;
  status: 'SUCCESS' | 'FAILURE';
  /** All the objects of the application `web`, or the revision that Terraform has applied last. */
  live: object[] | string;
  /** The objects that are not its own to delete. */
  bystanders?: string[];
  /** The primary may have only the revisions that were approved. */
  needsApproval?: true;
}

const CANARY = {
  pipeline: {
    stages: [
      { name: 'K8S_CANARY_ROLLOUT', with: { replicas: 1 } },
      { name: 'K8S_TRAFFIC_ROUTING', with: { canary: 100 } },
      { name: 'WAIT_APPROVAL' },
      { name: 'K8S_PRIMARY_ROLLOUT', with: { prune: true } },
      { name: 'K8S_TRAFFIC_ROUTING', with: { primary: 100 } },
      { name: 'K8S_CANARY_CLEAN' },
    ],
  },
};

const filesOf = ({ ns }, name: string, objects: object[], spec = {}) => ({
  [`${name}/app.pipecd.yaml`]: application(name, {
    ...spec,
    kubernetes: { input: { namespace: ns }, quickSync: { prune: true } },
  }),
  [`${name}/objects.yaml`]: yaml(...objects),
});

/** Each revision changes one object, adds one and drops one. */
const settings = (revision: string) => [configMap('settings', { revision }), configMap(`only-${revision}`)];

function login(world) {
  const password = `password-${randomUUID()}`;
  world.secrets.push(password);
  return secret('login', { password });
}

function workload(revision: string) {
  const labels = { app: 'web', 'pipecd.dev/variant': 'primary' };
  const web = deployment('web', revision, { selector: { matchLabels: labels } });
  web.spec.template.metadata.labels = labels;
  return [web, service('web', { selector: labels, clusterIP: 'None' })];
}

const of = (commit: string) => (each) => each.commit === commit;

function succeeded(world, commit: string, app = 'web') {
  const isDone = async () => (await world.deployments(app)).find(of(commit))?.status === 'SUCCESS';
  return world.until(`the success of ${app}`, isDone);
}

/** Approves each thing that the commit's deployment asks, until it ends. */
async function approve(world, commit: string, revision: string) {
  const answered = new Set();
  const isAsking = ({ status, digest }) => status === 'WAITING_APPROVAL' && !answered.has(digest);
  for (;;) {
    const { id, stages, finishedAt } = await world.until(`an approval or an end for ${revision}`, async () => {
      const found = (await world.deployments('web')).find(of(commit));
      return (found?.finishedAt || found?.stages.some(isAsking)) && found;
    });
    if (finishedAt) return;
    const { digest } = stages.find(isAsking);
    answered.add(digest);
    world.account.witness.note({ type: 'approval', revision });
    await writeFile(join(world.out, `approved-${revision}`), '');
    await world.command('POST /v1/deployments/{id}/approve', { id, body: { digest } });
  }
}

async function install(world, files, type = 'kubernetes') {
  const commit = await world.repo.commit(files);
  await world.configure(type);
  return commit;
}

async function installCanary(world) {
  await approve(world, await install(world, filesOf(world, 'web', workload('v1'), CANARY)), 'v1');
}

/** Each apply adds a line to the ledger: its revision, when it was planned, and whether a person had approved it. */
const terraformFiles = (revision: string) => ({
  'web/app.pipecd.yaml': yaml({
    apiVersion: 'pipecd.dev/v1beta1',
    kind: 'Application',
    spec: {
      name: 'web',
      plugins: { terraform: {} },
      pipeline: { stages: [{ name: 'TERRAFORM_PLAN' }, { name: 'WAIT_APPROVAL' }, { name: 'TERRAFORM_APPLY' }] },
    },
  }),
  'web/main.tf': `
variable "password" {}
resource "terraform_data" "${revision}" {
  input = var.password
  provisioner "local-exec" {
    command = "echo ${revision} \${plantimestamp()} $(ls $OUT | grep approved-${revision}) >> $OUT/ledger; echo $TF_VAR_password"
  }
}`,
});

/** Each sets its scene, calls `begin`, from when faults strike, and does what a person would. */
export const SCENARIOS: Record<string, (world, begin: () => Promise<void>) => Promise<Expectation>> = {
  /** Of the three objects that git drops, a person has replaced one, and another moves to the neighbour. */
  async sync(world, begin) {
    const first = await install(world, {
      ...filesOf(world, 'web', [...settings('v1'), login(world), configMap('replaced'), configMap('moved')]),
      ...filesOf(world, 'neighbour', [configMap('neighbour')]),
    });
    await succeeded(world, first);
    await succeeded(world, first, 'neighbour');
    const { labels } = (await world.objects()).get('configmaps/settings').metadata;
    await world.byHand('DELETE', 'configmaps/replaced');
    for (const name of ['replaced', 'copied'])
      await world.byHand('POST', 'configmaps', configMap(name, {}, { labels }));
    await world.byHand('POST', 'configmaps', configMap('hand-made'));
    await begin();
    const live = [...settings('v2'), login(world)];
    const commit = await world.push({
      ...filesOf(world, 'web', live),
      ...filesOf(world, 'neighbour', [configMap('neighbour'), configMap('moved')]),
    });
    const bystanders = ['neighbour', 'moved', 'replaced', 'copied', 'hand-made'].map((name) => `configmaps/${name}`);
    return { last: of(commit), status: 'SUCCESS', live, bystanders };
  },

  /** A commit is taken back while a worker that has met a fault still holds its lease. */
  async revert(world, begin) {
    await succeeded(world, await install(world, filesOf(world, 'web', settings('v1'))));
    await begin();
    await world.push(filesOf(world, 'web', settings('v2')));
    await world.pass(5 * SECOND);
    const live = [...settings('v1'), configMap('only-v3')];
    return { last: of(await world.push(filesOf(world, 'web', live))), status: 'SUCCESS', live };
  },

  async canary(world, begin) {
    await installCanary(world);
    await begin();
    const commit = await world.push(filesOf(world, 'web', workload('v2'), CANARY));
    await approve(world, commit, 'v2');
    return { last: of(commit), status: 'SUCCESS', live: workload('v2'), needsApproval: true };
  },

  /** The first canary is never approved, and the commit that supersedes it makes none. */
  async supersede(world, begin) {
    await installCanary(world);
    await begin();
    await world.push(filesOf(world, 'web', workload('v2'), CANARY));
    await world.pass(10 * SECOND);
    const live = [...workload('v1'), configMap('only-v3')];
    const commit = await world.push(filesOf(world, 'web', live, CANARY));
    await approve(world, commit, 'v1');
    return { last: of(commit), status: 'SUCCESS', live, needsApproval: true };
  },

  async 'auto-rollback'(world, begin) {
    const live = [deployment('web', 'v1'), ...settings('v1'), login(world)];
    await succeeded(world, await install(world, filesOf(world, 'web', live)));
    await begin();
    const broken = [deployment('web', 'crash'), ...settings('v2'), login(world)];
    return { last: of(await world.push(filesOf(world, 'web', broken))), status: 'FAILURE', live };
  },

  async rollback(world, begin) {
    const live = [...settings('v1'), login(world)];
    await succeeded(world, await install(world, filesOf(world, 'web', live)));
    await succeeded(world, await world.push(filesOf(world, 'web', [...settings('v2'), login(world)])));
    await begin();
    await world.command('POST /v1/applications/{app}/rollback', { app: 'web', body: {} });
    return { last: ({ cause }) => cause === 'rollback', status: 'SUCCESS', live };
  },

  async terraform(world, begin) {
    await install(world, { 'README.md': 'shop' }, 'terraform');
    await world.pass(SECOND);
    await begin();
    const commit = await world.push(terraformFiles('v1'));
    await approve(world, commit, 'v1');
    return { last: of(commit), status: 'SUCCESS', live: 'v1', needsApproval: true };
  },
};
