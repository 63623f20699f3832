import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePorts } from '../../infra/sandbox/daemon.ts';
import { application, configMap, namespace, yaml } from '../support/manifests.ts';
import { startArena } from './arena.ts';
import { startDavit } from './davit.ts';
import { quiet } from './processes.ts';
import { table } from './report.ts';

/** Long beside the work between two calls, so that only a call that waits for another counts as after it. */
const DELAY = 100;
const NAMESPACE = 'shop';
const APPROVED = { stages: [{ name: 'WAIT_APPROVAL' }, { name: 'K8S_PRIMARY_ROLLOUT' }] };

/** Counts the AWS calls that follow one another on each path that someone waits for. */
export async function sequenceReport(plan) {
  const dir = join(plan.dir, 'calls');
  await mkdir(dir);
  const [arena, [port]] = await Promise.all([startArena(dir, plan), freePorts(1)]);
  await arena.kube('POST', '/api/v1/namespaces', namespace(NAMESPACE));
  let before = await arena.commit({ 'README.md': 'bench' });
  const distance = { flags: [`--delay=${DELAY}`, `--meter=${port}`], cold: true };
  const davit = await startDavit(arena, { ...plan, distance });

  const push = async (value, spec = {}) => {
    const files = {
      'web/app.pipecd.yaml': application('web', { ...spec, kubernetes: { input: { namespace: NAMESPACE } } }),
      'web/config.yaml': yaml(configMap('web', { value })),
    };
    const after = await arena.commit(files);
    await davit.prepare({ url: arena.url, before, after, paths: Object.keys(files) })();
    before = after;
  };
  /** Waits until no further call is made. */
  const chainOf = async (act) => {
    const meter = async (method) => (await fetch(`http://127.0.0.1:${port}`, { method })).json();
    await meter('DELETE');
    const answer = await act();
    for (let last; ; await sleep(3 * DELAY).then(quiet)) {
      const chain = await meter('GET');
      if (chain.all === last) return { ...chain, answer };
      last = chain.all;
    }
  };
  const rows = [];
  const count = async (title, act) => {
    const { toWrite, all, answer } = await chainOf(act);
    rows.push([title, String(toWrite || ''), String(all)]);
    return answer;
  };

  await chainOf(() => push('v1'));
  await chainOf(() => push('v2'));
  await count('A push', () => push('v3'));
  await chainOf(davit.reset);
  await count('A push, with cold caches', () => push('v4'));
  const [{ id }] = await count('The list of applications', async () => davit.applications());
  const app = `/v1/applications/${id}`;
  await count('One application', () => davit.call('GET', app));
  await chainOf(() => davit.call('POST', `${app}/refresh`));
  await count('A drift check on demand', () => davit.call('POST', `${app}/refresh`));
  await count('A rollback', () => davit.call('POST', `${app}/rollback`));
  await chainOf(() => push('v5', { pipeline: APPROVED }));
  const [waiting] = (await davit.call('GET', `${app}/deployments`)).items;
  const { digest } = waiting.stages[0];
  await count('An approval', () => davit.call('POST', `/v1/deployments/${waiting.id}/approve`, { digest }));
  await arena.stop();
  return table(['AWS calls in sequence', 'Until the cluster changes', 'Until all is stored'], rows).join('\n');
}
