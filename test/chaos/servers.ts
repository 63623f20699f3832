import { once } from 'node:events';
import { createServer, type RequestListener, request } from 'node:http';
import { buffer } from 'node:stream/consumers';

export async function listen(listener: RequestListener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, stop: () => server.close().closeAllConnections() };
}

/** Answers as a server does that has met an injected fault. One with no status is a broken connection. */
export function failWith(response, { status }) {
  if (status) response.writeHead(status).end();
  else response.destroy();
}

/** Carries git's requests to a remote, through a fault hook. */
export function gitProxy(remote: string, faults): RequestListener {
  return async (incoming, response) => {
    const { method, headers, url } = incoming;
    const forward = async (body: Buffer) => {
      const [answer] = await once(request(new URL(url, remote), { method, headers }).end(body), 'response');
      return { answer, content: await buffer(answer) };
    };
    try {
      const body = await buffer(incoming);
      const { answer, content } = await faults({ service: 'git', action: 'get', detail: 'remote' }, () =>
        forward(body),
      );
      response.writeHead(answer.statusCode, answer.headers).end(content);
    } catch (error) {
      failWith(response, error);
    }
  };
}
