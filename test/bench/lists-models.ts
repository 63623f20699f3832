import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { startLocal } from '../../infra/local/index.ts';
import { Client } from '../../lib/api/client.ts';
import { servicesOf } from '../../lib/app/services.ts';
import { readDeclarations } from '../../lib/dialects/davit.ts';
import { manifests, plural } from '../plural/documents.ts';
import { application, configMap, deployment, service, yaml } from '../support/manifests.ts';

const davitDocument = (kind, name, spec) => ({ apiVersion: 'davit.dev/v1', kind, metadata: { name }, spec });

const filesOf = (name, tag, spec = {}) => ({
  [`${name}/app.pipecd.yaml`]: application(name, { ...spec, kubernetes: { input: { namespace: 'default' } } }),
  [`${name}/objects.yaml`]: yaml(deployment(name, tag), service(name), configMap(name, { value: tag })),
});

const APPROVAL = {
  planner: { alwaysUsePipeline: true },
  pipeline: { stages: [{ name: 'WAIT_APPROVAL' }, { name: 'K8S_SYNC' }] },
};

const templateOf = (folder) => ({
  namespace: 'default',
  repositoryRef: { name: 'shop' },
  git: { ref: 'main', folder },
});

const DOCUMENTS = [
  plural('ServiceDeployment', 'cart', { ...templateOf('cart'), cluster: 'prod' }),
  plural('GlobalService', 'agent', { template: templateOf('agent') }),
  plural('Pipeline', 'release', { stages: [{ name: 'first', services: [{ serviceRef: { name: 'cart' } }] }] }),
  plural('Flow', 'review', {}),
  plural('ComplianceReportGenerator', 'inventory', { format: 'CSV' }),
  plural('PrAutomation', 'tidy', { deletes: { files: ['web/objects.yaml'] } }),
  plural('Sentinel', 'smoke', {
    checks: [{ name: 'errors', type: 'LOG', configuration: { log: { query: 'error', duration: '1m' } } }],
  }),
];

/** Has a real Davit deploy and make one of everything, and gives all its items and blobs. */
export async function makeModels(arena, kubeconfig) {
  copyFileSync(arena.cluster.kubeconfig, kubeconfig);
  await arena.commit({
    ...{ ...filesOf('web', 'v1'), ...filesOf('front', 'v1', { dependsOn: ['web'] }) },
    ...{ ...filesOf('gated', 'v1', APPROVAL), ...manifests('cart', '1'), ...manifests('agent', '1') },
    '.davit/all.yaml': yaml(...DOCUMENTS),
  });
  const config = yaml(
    davitDocument('Target', 'prod', { kubernetes: { kubeconfig: { file: kubeconfig } } }),
    davitDocument('Repository', 'shop', { url: arena.url, targets: [{ target: 'prod' }] }),
    davitDocument('NotificationSink', 'inbox', { inApp: {} }),
    davitDocument('NotificationRouter', 'all', { sinks: ['inbox'] }),
  );
  const declarations = readDeclarations(config, 'davit.yaml', arena.dir);
  const davit = await startLocal({ declarations, dataDir: join(arena.dir, 'models'), port: 0, log: () => {} });
  const client = new Client(davit.url, davit.adminToken);
  const { store, table } = servicesOf(davit.host);
  const isSettled = ({ sync, awaitsMe }) => sync.status === 'SYNCED' || awaitsMe;
  await arena.processes.until('the models were deployed', async () => {
    const { items } = await client.call('GET /v1/applications', {});
    return items.filter(isSettled).length === 5;
  });
  await client.call('POST /v1/previews', { body: { ref: 'main' } });
  await client.call('POST /v1/automations/{automation}/run', { automation: 'tidy', body: {} });
  await client.call('POST /v1/sentinels/{sentinel}/runs', { sentinel: 'smoke' });
  await client.call('POST /v1/tokens', { body: { name: 'someone' } });
  await arena.processes.until('all was written down', async () => {
    const { items } = await client.call('GET /v1/notifications', {});
    return items.length > 0 && (await store.all('Application')).every(({ outbox }) => outbox.length === 0);
  });

  const items = [];
  let last;
  do {
    const page = await table.scan(['<>', 'pulse'], last);
    items.push(...page.items);
    ({ last } = page);
  } while (last);
  const { bucket } = davit.host;
  const stored = await bucket.list('blobs', undefined, 1000);
  const blobs = await Promise.all(stored.map(async ({ key }) => [key, await bucket.get(key)]));
  await davit.stop();
  return { items, blobs };
}
