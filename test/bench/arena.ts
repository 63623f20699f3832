import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { rawClient } from '../../infra/sandbox/client.ts';
import { startCluster } from '../../infra/sandbox/cluster.ts';
import { PATIENCE, Processes } from './processes.ts';

const COLLECTIONS = {
  ConfigMap: 'api/v1/configmaps',
  Service: 'api/v1/services',
  Deployment: 'apis/apps/v1/deployments',
};

export function pathOf({ kind, metadata: { namespace, name } }) {
  return `/${COLLECTIONS[kind].replace(/\w+$/, `namespaces/${namespace}/$&`)}/${name}`;
}

/** An object's path with the one value that the benchmark changes in it. */
function stateOf(object) {
  return `${pathOf(object)} ${object.spec?.template?.spec.containers[0].image ?? object.data?.value}`;
}

function rolledOut({ metadata, spec: { replicas } }) {
  const conditions = [
    { type: 'Available', status: 'True', reason: 'MinimumReplicasAvailable' },
    { type: 'Progressing', status: 'True', reason: 'NewReplicaSetAvailable' },
  ];
  const counts = { replicas, updatedReplicas: replicas, readyReplicas: replicas, availableReplicas: replicas };
  return { status: { observedGeneration: metadata.generation, ...counts, conditions } };
}

/** What is the same for every contestant: a fresh API server, a git remote, a witness and a stand-in for rollouts. */
export async function startArena(dir, plan) {
  const cluster = await startCluster(join(dir, 'cluster'), { controllers: false });
  const remote = fork(plan.remote);
  const [{ url, path: gitDir }] = await once(remote, 'message');
  const client = rawClient(cluster);
  let ownRequests = 0;
  let stopped = false;
  let awaited;

  async function kube(method, path, body = undefined, contentType = undefined) {
    ownRequests++;
    const answer = await client.send(method, path, body, contentType);
    if (answer.status >= 300) throw new Error(`${method} ${path}: ${JSON.stringify(answer.body)}`);
    return answer.body;
  }

  const unlessStopped = (error) => {
    if (!stopped) throw error;
  };

  function notice(object) {
    if (awaited?.states.delete(stateOf(object)) && awaited.states.size === 0) awaited.resolve(performance.now());
    if (object.kind === 'Deployment' && object.status.observedGeneration !== object.metadata.generation) {
      kube('PATCH', `${pathOf(object)}/status`, rolledOut(object)).catch(unlessStopped);
    }
  }

  async function witness(collection) {
    while (!stopped) {
      for await (const { object } of client.watch(`/${collection}`)) notice(object);
    }
  }
  for (const collection of Object.values(COLLECTIONS)) witness(collection).catch(unlessStopped);

  const processes = new Processes(dir);
  return {
    dir,
    url,
    gitDir,
    cluster,
    kube,
    processes,

    async commit(files) {
      remote.send(files);
      return (await once(remote, 'message'))[0];
    },

    /** The moment at which the watches have shown the last of these objects. */
    seen: (objects) =>
      new Promise((resolve, reject) => {
        awaited = { states: new Set(objects.map(stateOf)), resolve };
        setTimeout(() => reject(new Error('the objects never reached the cluster')), PATIENCE).unref();
      }),

    /** By the API server's own count, without ours, watches, and its upkeep of its lease. */
    async requests() {
      const own = ownRequests;
      const lines = (await client.send('GET', '/metrics')).body.match(/^apiserver_request_total\{.*/gm);
      const counted = lines.filter((line) => !/verb="WATCH"|resource="leases"|subresource="\/metrics"/.test(line));
      return counted.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0) - own;
    },

    async stop() {
      stopped = true;
      await processes.stop();
      remote.disconnect();
      client.close();
      await cluster.stop();
    },
  };
}
