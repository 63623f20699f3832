import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '../../lib/api/client.ts';
import { MINUTE } from '../../lib/base/clock.ts';
import { put } from '../api/support.ts';
import { plural, secret } from '../plural/documents.ts';
import { kube } from '../support/cluster.ts';
import { eventually, startDavit } from '../support/davit.ts';

test("a service account's token is kept in its Secret on the management cluster, and nowhere else", async () => {
  const davit = await startDavit();
  const declare = (name) => {
    const tokenSecretRef = name && { name, namespace: davit.ns };
    return put(davit, plural('ServiceAccount', 'ci', { email: 'ci@example.com', tokenExpiry: '1h', tokenSecretRef }));
  };
  const fails = (text) =>
    eventually(async () => {
      const { status } = await davit.call('GET /v1/resources/{kind}/{name}', { kind: 'ServiceAccount', name: 'ci' });
      expect(status.problem).toContain(text);
    });
  const tokenAfter = (old) =>
    eventually(async () => {
      const token = atob((await davit.live('Secret', 'ci')).data.token);
      expect(token).not.toBe(old);
      return token;
    });
  const whoIs = (token) => new Client(davit.url, token).call('GET /v1/me', {});

  await declare('ci');
  await fails('needs exactly one Target with kubernetes.management');
  const [prod, repository] = davit.operatorFile();
  prod.spec.kubernetes.management = true;
  await davit.start([prod, repository]);
  await kube('POST', davit.pathOf('Secret'), secret('taken', { token: 'theirs' }));
  await declare('taken');
  await fails("is not this account's");

  await declare('ci');
  const first = await tokenAfter(undefined);
  expect(await whoIs(first)).toMatchObject({ name: 'serviceaccount:ci' });
  expect(atob((await davit.live('Secret', 'taken')).data.token)).toBe('theirs');

  await eventually(async () => {
    const { status } = await davit.call('GET /v1/resources/{kind}/{name}', { kind: 'ServiceAccount', name: 'ci' });
    expect(status.problem).toBeUndefined();
  });
  await davit.advance(31 * MINUTE);
  const second = await tokenAfter(first);
  for (const token of [first, second]) await whoIs(token);

  await declare(undefined);
  for (const token of [first, second]) await expect(whoIs(token)).rejects.toMatchObject({ status: 401 });
  await eventually(async () => expect(await davit.live('Secret', 'ci')).toBeUndefined());

  const elsewhere = JSON.stringify([davit.logged, davit.calls.filter(({ service }) => service !== 'cluster')]);
  await davit.stop();
  const stored = readdirSync(join(davit.dir, 'data'), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1'));
  for (const text of [first, second].flatMap((token) => [token.slice(-64), btoa(token)]))
    expect([elsewhere, ...stored].some((each) => each.includes(text))).toBe(false);
  await davit.start([prod, repository]);
});
