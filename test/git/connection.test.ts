import { request } from 'node:http';
import { InvalidInput, Unavailable } from '../../lib/base/errors.ts';
import { expectFailure, filesBelow, listen, secret, setUp, textAt } from './fixture.ts';

/** The repository behind a server that records requests, and lets a test tamper with them. */
async function watched(
  files,
  { headers = {}, pass = (answer, response) => answer.pipe(response), refuses = () => false } = {},
) {
  const { repo, remote, ...rest } = await setUp(files);
  const { origin, requests } = await listen((incoming, response) => {
    if (refuses(response)) return;
    const options = { method: incoming.method, headers: { ...incoming.headers, ...headers } };
    const forward = (answer) => pass(answer, response.writeHead(answer.statusCode, answer.headers));
    incoming.pipe(request(new URL(incoming.url, repo.url), options, forward));
  });
  return { ...rest, repo, requests, remote: { ...remote, url: `${origin}/repo.git` } };
}

test('an unchanged branch costs one request on the same connection, and writes nothing', async () => {
  const { git, remote, requests, cacheDir, first } = await watched({ a: 'one' });
  await git.fetch(remote);
  const [files, [{ socket }]] = [filesBelow(cacheDir), requests.splice(0)];
  expect((await git.fetch(remote)).id).toBe(first);
  expect(requests.map((each) => each.socket === socket)).toEqual([true]);
  expect(filesBelow(cacheDir)).toEqual(files);
});

test('a push costs two requests', async () => {
  const { git, repo, remote, requests } = await watched({ a: 'one' });
  await git.fetch(remote);
  await repo.commit({ a: 'two' });
  requests.length = 0;
  expect(await textAt((await git.fetch(remote)).tree, 'a')).toBe('two');
  expect(requests).toHaveLength(2);
});

test('a branch is not mistaken for one whose name begins the same', async () => {
  const { git, repo, remote, first } = await setUp({ a: 'one' });
  await repo.branch('main-2').commit({ a: 'two' });
  expect((await git.fetch(remote)).id).toBe(first);
});

test('a host without version 2 of the protocol is followed too', async () => {
  const { git, repo, remote, first } = await watched({ a: 'one' }, { headers: { 'git-protocol': '' } });
  expect((await git.fetch(remote)).id).toBe(first);
  const id = await repo.commit({ a: 'two' });
  expect((await git.fetch(remote)).id).toBe(id);
});

test("a connection that one token opened does not serve another's fetch", async () => {
  const { git, remote } = await setUp({ a: '' });
  await git.fetch(remote);
  await expectFailure(git.fetch({ ...remote, auth: { token: secret('wrong') } }), InvalidInput, 'were refused');
});

test('a transfer that breaks off is an error, and the next fetch succeeds', async () => {
  let breaking = true;
  const pass = (answer, response) =>
    answer
      .on('data', (chunk) => (breaking && chunk.includes('PACK') ? response.destroy() : response.write(chunk)))
      .on('end', () => response.end());
  const { git, remote, first } = await watched({ a: 'one' }, { pass });
  await expectFailure(git.fetch(remote), Unavailable, /^cannot fetch main from/);
  breaking = false;
  expect((await git.fetch(remote)).id).toBe(first);
});

test.each([
  ['throttled', (response) => response.writeHead(429).end()],
  ['answered with 500', (response) => response.writeHead(500).end()],
  ['dropped', (response) => response.destroy()],
])('a request for the pack that is %s is an error at once', async (_title, refuse) => {
  let left = Number.POSITIVE_INFINITY;
  const { git, repo, remote } = await watched({ a: 'one' }, { refuses: (response) => left-- <= 0 && refuse(response) });
  await git.fetch(remote);
  await repo.commit({ a: 'two' });
  left = 1;
  await expectFailure(git.fetch(remote), Unavailable, /^cannot fetch main from/);
});

test('a host that goes away under a kept connection is a failure, and not an empty list of refs', async () => {
  const { git, remote, repo } = await setUp({ a: 'one' });
  expect((await git.refs(remote)).size).toBe(1);
  await repo.down();
  await expect(git.refs(remote)).rejects.toBeInstanceOf(Unavailable);
  await repo.up();
});
