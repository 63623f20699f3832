import { isIP } from 'node:net';
import { MINUTE, SECOND } from '../base/clock.ts';
import { InvalidInput, Unavailable, Unpublished } from '../base/errors.ts';
import { addressFault, type HttpResponse, sendForBytes } from '../base/http.ts';
import { isLoopback } from '../model/loopback.ts';

const MAX_DOWNLOAD_BYTES = 64 * 2 ** 20;
const MAX_REDIRECTS = 5;
const TIMEOUT = 2 * MINUTE;

/** A server, and what the operator has said of it. */
export interface Site {
  origin: string;
  /** Sent to `origin`, and nowhere else. */
  authorization?: string | undefined;
  /** `origin` may use plain http, or have any certificate. */
  insecure?: boolean | undefined;
  /** The operator has put the repository or this server on loopback, so URLs may lead there. */
  local: boolean;
}

export interface Download extends HttpResponse<Buffer> {
  /** After redirects. */
  url: URL;
}

export function urlOf(text: string, base?: string | URL): URL {
  const url = URL.parse(text, base?.toString());
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
    throw new InvalidInput('a URL must be https, and hold no credentials');
  return url;
}

/** Why a download may not connect to an address. */
export function downloadFault(address: string, { local }: Pick<Site, 'local'>): string | undefined {
  return addressFault(address, false) ?? (addressFault(address, !local) && 'is a loopback address');
}

/** Why a download may not go to a URL, as far as the URL itself shows. */
export function urlFault(url: URL, site: Site): string | undefined {
  const address = url.hostname.replace(/^\[|\]$/g, '');
  const fault = isIP(address) ? downloadFault(address, site) : undefined;
  if (fault) return `nothing is fetched from ${address}, which ${fault}`;
  const plain = isLoopback(url.hostname) || (url.origin === site.origin && site.insecure);
  return url.protocol === 'http:' && !plain ? `${url.host} must be reached by https` : undefined;
}

/** Follows redirects. Errors name the host alone, since a query may hold a signature. */
export async function download(
  first: URL,
  site: Site,
  headers: Record<string, string> = {},
  method: 'GET' | 'HEAD' = 'GET',
): Promise<Download> {
  const started = performance.now();
  const secondsGone = () => Math.floor((performance.now() - started) / SECOND);
  for (let url = first, redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const fault = urlFault(url, site);
    if (fault) throw new InvalidInput(fault);
    const { authorization, insecure } = url.origin === site.origin ? site : ({} as Partial<Site>);
    const request = {
      url,
      method,
      headers: Object.entries({ ...headers, 'user-agent': 'davit', ...(authorization && { authorization }) }),
      timeout: Math.max(TIMEOUT - secondsGone() * SECOND, SECOND),
      maxBytes: MAX_DOWNLOAD_BYTES,
      insecure,
    };
    const answer = await sendForBytes(request, (address) => downloadFault(address, site));
    const { location } = answer.headers;
    if (!location || ![301, 302, 303, 307, 308].includes(answer.status)) return { ...answer, url };
    url = urlOf(location, url);
  }
  throw new Unavailable(`${first.host} redirects more than ${MAX_REDIRECTS} times`);
}

/** The body of a 200. */
export function bodyOf({ status, body, url }: Download, what: string): Buffer {
  if (status === 200) return body;
  const cause = { 401: 'the credentials are missing or were refused', 403: 'access is denied', 404: 'it is not there' }[
    status
  ];
  const Fault = status === 404 ? Unpublished : Unavailable;
  throw new Fault(`cannot fetch ${what} from ${url.host}: ${cause ?? 'the server failed'} (HTTP ${status})`);
}
