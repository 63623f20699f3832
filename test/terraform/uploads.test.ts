import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { S3Client } from '@aws-sdk/client-s3';
import { signedUrls } from '../../infra/local/signed-urls.ts';
import { InvalidInput } from '../../lib/base/errors.ts';
import { MAX_UPLOAD_BYTES, transfer } from '../../lib/base/transfer.ts';
import { s3Bucket } from '../../lib/store/s3-bucket.ts';
import { StateStore } from '../../lib/store/states.ts';
import { listen } from '../aws/loopback.ts';
import { eventually, startDavit } from '../support/davit.ts';

describe('an upload over the limit', () => {
  const OVER = MAX_UPLOAD_BYTES + 1;
  let server;
  afterEach(() => server.close());

  test.each([
    [{ 'content-length': OVER }, 413],
    [{ 'transfer-encoding': 'chunked' }, 411],
  ])('with %j is refused before its body is read', async (headers, status) => {
    const { signUrl, serve } = signedUrls({}, 'secret', () => server.url);
    server = await listen(createServer(serve));
    const sending = request(await signUrl('PUT', 'key'), { method: 'PUT', headers });

    sending.flushHeaders();

    expect((await once(sending, 'response'))[0].statusCode).toBe(status);
    sending.destroy();
  });

  test('is neither sent, nor read from S3', async () => {
    server = await listen(
      createServer((_, response) => response.writeHead(200, { 'content-length': OVER }).write('x')),
    );
    const bucket = s3Bucket(new S3Client({ endpoint: server.url }), 'bucket');

    for (const attempt of [() => transfer(server.url, Buffer.alloc(OVER)), () => bucket.get('key')])
      await expect(attempt()).rejects.toEqual(
        new InvalidInput(`an upload of ${OVER} bytes is over the limit of 256 MiB`),
      );
  });
});

test('an apply that saves many versions does not push the one that it started from off the list', async () => {
  let item;
  const table = { get: async () => item, putIf: async (next) => (item = next) };
  const store = new StateStore(table, { getNote: async () => undefined, putNote: async () => {} });
  const actors = ['job:earlier', ...Array(150).fill('job:large')];

  for (const [version, actor] of actors.entries())
    await store.update('infra', 'default', async (record) => ({ versions: [{ version, actor }, ...record.versions] }));

  const { versions } = await store.get('infra', 'default');
  expect([versions.length, versions[0].version, versions.at(-1).actor]).toEqual([100, 150, 'job:earlier']);
});

test('a URL that a runner was given still works after a restart', async () => {
  const davit = await startDavit();
  await transfer(await davit.host.signUrl('PUT', 'uploads/plan'), Buffer.from('plan'));
  const url = await davit.host.signUrl('GET', 'uploads/plan');
  await davit.start();
  expect(String(await eventually(() => transfer(url)))).toBe('plan');
});
