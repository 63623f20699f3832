import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Client } from '../../lib/api/client.ts';
import { messageOf, Unavailable } from '../../lib/base/errors.ts';
import { jsonLog } from '../../lib/base/log.ts';
import { writeYaml } from '../../lib/base/yaml/index.ts';
import { API_VERSION, readOperatorFile } from '../../lib/dialects/davit.ts';
import { hexSignature } from '../../lib/scm/signature.ts';
import { checkPrerequisites } from '../../lib/tools/prerequisites.ts';
import { adminTokenFile } from '../local/data-folder.ts';
import { startLocal } from '../local/index.ts';
import { startCluster } from './cluster.ts';
import { startMetrics } from './demo-metrics.ts';
import { createWorkTree } from './demo-repository.ts';
import { setScenes } from './demo-scenes.ts';
import { startGitRemote } from './git-remote.ts';
import { killRunners } from './runners.ts';
import { until } from './until.ts';

const REPOSITORY = 'shop';

export interface Demo {
  url: string;
  client: Client;
  tokenFile: string;
  kubeconfig: string;
  workTree: string;
  /** Pushes the sample application, and returns the id of the deployment that this starts. */
  pushSample(): Promise<string>;
  /** Adds applications that show off the console, and says how each stands. */
  setScenes(): Promise<string[]>;
  /** Opens the console signed in. The token is in the fragment, which a browser sends nowhere. */
  consoleLink(): Promise<string>;
  stop(): Promise<void>;
}

/** A cluster, a git remote that sends webhooks, and a Davit that joins them, with all their files in `dir`. */
export async function startDemo(dir: string, port: number): Promise<Demo> {
  await checkPrerequisites(['tar', 'ps']);
  const parts: { stop(): Promise<void> }[] = [];
  const keep = <Part extends (typeof parts)[number]>(part: Part): Part => {
    parts.unshift(part);
    return part;
  };
  const stop = async (): Promise<void> => {
    for (const part of parts.splice(0)) await part.stop();
  };

  try {
    const [token, secret] = [randomBytes(24).toString('hex'), randomBytes(24).toString('hex')];
    let notify: ((branch: string, commit: string) => void) | undefined;
    const remote = keep(
      await startGitRemote(join(dir, 'remote'), { token, onPush: (_, ...push) => notify?.(...push) }),
    );
    const remoteUrl = await remote.create(REPOSITORY);
    const workTree = await createWorkTree(join(dir, REPOSITORY), remoteUrl, token);
    const cluster = keep(await startCluster(join(dir, 'cluster')));
    const { kubeconfig } = cluster;
    const metrics = keep(await startMetrics());

    const files = {
      'git-token': token,
      'webhook-secret': secret,
      'davit.yaml': operatorFile(kubeconfig, remoteUrl, metrics.url),
    };
    for (const [name, content] of Object.entries(files)) await writeFile(join(dir, name), content);
    const dataDir = join(dir, 'data');
    const declarations = await readOperatorFile(join(dir, 'davit.yaml'));
    const local = await startLocal({ declarations, dataDir, port });
    keep({ stop: () => local.stop().then(() => killRunners(local.host.launcher, dataDir)) });
    const { url, adminToken } = local;
    const client = new Client(url, adminToken);
    notify = (branch, commit) => void sendWebhook(url, secret, branch, commit);

    // Davit's first look at the repository must be over, or it and not the webhook could find the push.
    await until('read the repository', async () => {
      const { status } = await client.call('GET /v1/resources/{kind}/{name}', { kind: 'Repository', name: REPOSITORY });
      if (status.problem) throw new Unavailable(String(status.problem));
      return status.commit;
    });
    const pushSample = async (): Promise<string> => {
      await workTree.pushExample('quick-sync', 'hello', 'Add the hello application');
      return until(
        'start a deployment',
        async () => (await client.call('GET /v1/applications', {})).items[0]?.deployment,
      );
    };
    return {
      ...{ url, client, tokenFile: adminTokenFile(dataDir), kubeconfig, workTree: workTree.dir, pushSample, stop },
      setScenes: () => setScenes({ client, cluster, workTree }),
      async consoleLink() {
        const made = await client.call('POST /v1/tokens', {
          body: { name: 'demo', permissions: ['read', 'write', 'approve', 'admin'], ttl: '1d' },
        });
        return `${url}/#token=${made.token}`;
      },
    };
  } catch (error) {
    await stop();
    throw error;
  }
}

function operatorFile(kubeconfig: string, url: string, metricsUrl: string): string {
  const sandbox = {
    kubernetes: { kubeconfig: { file: kubeconfig } },
    analysisProviders: [{ name: 'prometheus', type: 'PROMETHEUS', config: { address: metricsUrl } }],
  };
  const repository = {
    url,
    auth: { token: { file: 'git-token' } },
    webhookSecret: { file: 'webhook-secret' },
    targets: [{ target: 'sandbox' }, { target: 'terraform' }],
  };
  return [
    { kind: 'Target', metadata: { name: 'sandbox' }, spec: sandbox },
    { kind: 'Target', metadata: { name: 'terraform' }, spec: { terraform: {} } },
    { kind: 'Repository', metadata: { name: REPOSITORY }, spec: repository },
  ]
    .map((document) => writeYaml({ apiVersion: API_VERSION, ...document }))
    .join('---\n');
}

/** Signed as GitHub signs. */
async function sendWebhook(davitUrl: string, secret: string, branch: string, commit: string): Promise<void> {
  const body = JSON.stringify({ ref: `refs/heads/${branch}`, after: commit });
  const headers = {
    'content-type': 'application/json',
    'x-github-event': 'push',
    'x-hub-signature-256': `sha256=${hexSignature(secret, body)}`,
  };
  const error = await fetch(`${davitUrl}/webhooks/${REPOSITORY}`, { method: 'POST', headers, body }).then(
    ({ ok, status }) => !ok && `status ${status}`,
    messageOf,
  );
  if (error) jsonLog('warn', 'the webhook was not accepted', { error });
}
