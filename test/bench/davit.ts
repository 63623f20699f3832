import { once } from 'node:events';
import { rm, writeFile } from 'node:fs/promises';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import pMap from 'p-map';
import { freePorts } from '../../infra/sandbox/daemon.ts';
import { application, yaml } from '../support/manifests.ts';
import { PATIENCE, quiet } from './processes.ts';
import { WEBHOOK_SECRET, webhook } from './webhook.ts';

const TOKEN = 'the-admin-token-of-the-benchmark';

/**
 * The built `davit serve`, with no setting but its targets and its repository. With `plan.distance` it is the program in
 * distant.ts instead: `flags` are for that, and `cold` restarts it with no caches before each push.
 */
export async function startDavit({ dir, url, cluster, processes }, plan, kubeconfigs = { bench: cluster.kubeconfig }) {
  const resource = (kind, name, spec) => ({ apiVersion: 'davit.dev/v1', kind, metadata: { name }, spec });
  const targets = Object.keys(kubeconfigs).map((target) => ({ target }));
  const config = yaml(
    ...Object.entries(kubeconfigs).map(([name, file]) =>
      resource('Target', name, { kubernetes: { kubeconfig: { file } } }),
    ),
    resource('Repository', 'bench', { url, webhookSecret: { env: 'WEBHOOK_SECRET' }, targets }),
  );
  await writeFile(join(dir, 'davit.yaml'), config);
  const [port] = await freePorts(1);
  const origin = `http://127.0.0.1:${port}`;
  const { distance, nodeOptions = [] } = plan;
  const program = [...nodeOptions, ...(distance ? [plan.distant, ...distance.flags] : [plan.davit])];
  const env = { ...process.env, ...plan.env, WEBHOOK_SECRET, DAVIT_ADMIN_TOKEN: TOKEN };
  const start = async (...more) => {
    const args = [...program, 'serve', '--config', 'davit.yaml', '--data', 'data', '--port', String(port), ...more];
    processes.start('davit', process.execPath, args, env);
    await processes.answers(`${origin}/healthz`);
  };
  await start();
  // With a timeout, the agent drops an idle connection before the server does.
  const agent = new Agent({ keepAlive: true, timeout: PATIENCE });
  const call = async (method, path, body = undefined) => {
    const outgoing = request(origin + path, { method, agent, headers: { authorization: `Bearer ${TOKEN}` } });
    outgoing.end(body && JSON.stringify(body));
    return json((await once(outgoing, 'response'))[0]);
  };
  const get = (path) => call('GET', path);
  let ids;
  const applications = async () => (await get('/v1/applications?limit=1000')).items;

  return {
    applications,
    async reset() {
      if (!distance?.cold) return;
      await quiet();
      await processes.stop();
      await rm(join(dir, 'data/cache'), { recursive: true, force: true });
      await start('--asleep');
    },
    call,
    clientEnv: { DAVIT_URL: origin, DAVIT_TOKEN: TOKEN },
    filesOf: ({ name, namespace, input, pipeline }) => ({
      'app.pipecd.yaml': application(name, { kubernetes: { input: { namespace, ...input } }, pipeline }),
    }),
    prepare: (push) => webhook(`${origin}/webhooks/bench`, push),
    async refresh() {
      // The first check is a warm-up.
      ids ??= (await get('/v1/applications?limit=1000')).items.map(({ id }) => id);
      const asked = await pMap(ids, (id) => call('POST', `/v1/applications/${id}/refresh`), {
        concurrency: 32,
      });
      const since = new Map(asked.map(({ name, requestedAt }) => [name, requestedAt]));
      return async () => {
        const items = await applications();
        const checked = items.every(({ name, sync }) => sync.checkedAt >= since.get(name));
        return checked && items.filter(({ sync }) => sync.status === 'OUT_OF_SYNC').map(({ name }) => name);
      };
    },
    async finished(apps, commit) {
      const views = apps.length === 1 ? [await get(`/v1/applications/${apps[0].name}`)] : await applications();
      const done = ({ sync, health }) =>
        sync?.commit === commit && sync.status === 'SYNCED' && health.status === 'HEALTHY';
      return views.filter(done).length === apps.length;
    },
  };
}
