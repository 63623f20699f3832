// An export is all that one version left behind: the table's raw items, the bucket, the cluster's objects and git's files.
import { isUtf8 } from 'node:buffer';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { PutItemCommand, paginateScan } from '@aws-sdk/client-dynamodb';
import { openDataBucket } from '../../infra/local/data-bucket.ts';
import { startEmulators } from '../../infra/local/emulators.ts';
import { sha256 } from '../../lib/base/digest.ts';
import { kube, kubeconfigPath, kubectl } from '../support/cluster.ts';

const KINDS = 'deployments,services,configmaps';
const OURS = '--selector=davit.dev/application';

/** Works on the table and the bucket of a Davit that has stopped. */
async function inDataOf({ dir }, work) {
  const bucket = await openDataBucket(join(dir, 'data'), undefined);
  const { dynamo, table, stop } = await startEmulators(join(dir, 'data/table'));
  return work(dynamo, table, bucket).finally(stop);
}

/** Stops a Davit, and exports it. */
export async function exportOf(davit, files) {
  await davit.stop();
  const live = JSON.parse(await kubectl(['get', KINDS, OURS, '--namespace', davit.ns, '--output=json']));
  const objects = live.items.map(({ metadata: { name, uid, labels, annotations }, status, spec, ...rest }) => {
    const { clusterIP, clusterIPs, ...declared } = spec ?? {};
    const { 'deployment.kubernetes.io/revision': revision, ...ours } = annotations ?? {};
    return [uid, { ...rest, metadata: { name, labels, annotations: ours }, ...(spec && { spec: declared }) }];
  });
  return inDataOf(davit, async (client, TableName, stored) => {
    const items = [];
    for await (const { Items } of paginateScan({ client }, { TableName })) items.push(...Items);
    const bucket = {};
    for (const folder of ['blobs', 'notes', 'uploads']) {
      for (const { key } of await stored.list(folder, undefined, 1000)) {
        const bytes = await stored.get(key);
        bucket[key] = isUtf8(bytes) ? { utf8: bytes.toString() } : { base64: bytes.toString('base64') };
      }
    }
    // The operator's file replaces these at the next start.
    const anywhere = JSON.stringify(items)
      .replaceAll(kubeconfigPath, '/davit/kubeconfig')
      .replaceAll(davit.dir, '/davit');
    return {
      at: davit.clock.now(),
      namespace: davit.ns,
      files,
      objects: Object.fromEntries(objects),
      items: JSON.parse(anywhere),
      bucket,
    };
  });
}

/** A cluster chooses its objects' uids, so the new ones go into the stored text, whose blobs are then named anew. */
function withUids(stored, uids) {
  let text = JSON.stringify(stored);
  for (let changes = uids; changes.length > 0; ) {
    for (const [from, to] of changes) text = text.replaceAll(from, to);
    changes = Object.entries(JSON.parse(text).bucket)
      .flatMap(([key, { utf8 }]) => (key.startsWith('blobs/') ? [[key.slice('blobs/'.length), sha256(utf8)]] : []))
      .filter(([name, digest]) => name !== digest);
  }
  return JSON.parse(text);
}

/** Stops a Davit, and puts an export in the place of its data, with the clock back at the export's time. */
export async function load(davit, { at, namespace, files, objects, ...stored }) {
  await davit.stop();
  await kube('POST', '/api/v1/namespaces', { metadata: { name: namespace } });
  await kubectl(['delete', KINDS, OURS, '--namespace', namespace]);
  const apply = ['apply', '--server-side', '--field-manager=davit', '--namespace', namespace, '--filename=-'];
  const uids = [];
  for (const [uid, object] of Object.entries(objects))
    uids.push([uid, await kubectl([...apply, '--output=jsonpath={.metadata.uid}'], JSON.stringify(object))]);
  await davit.repo.commit(files);

  const { items, bucket } = withUids(stored, uids);
  await rm(join(davit.dir, 'data/table'), { recursive: true });
  await inDataOf(davit, async (dynamo, TableName, into) => {
    for (const Item of items) await dynamo.send(new PutItemCommand({ TableName, Item }));
    for (const [key, value] of Object.entries(bucket)) {
      const [[encoding, text]] = Object.entries(value);
      await into.put(key, Buffer.from(text, encoding));
    }
  });

  const { now } = davit.clock;
  const shift = at - now();
  davit.clock.now = () => now() + shift;
}
