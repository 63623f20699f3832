import { type LookupAddress, lookup } from 'node:dns';
import { BlockList, isIP, type LookupFunction } from 'node:net';
import type { buildConnector, Dispatcher } from 'undici';
import * as z from 'zod';
import { SECOND } from './clock.ts';
import { formatDuration } from './duration.ts';
import { codeOf, InvalidInput, Unavailable } from './errors.ts';

export const HttpUrl = z.string().refine((text) => {
  const url = URL.parse(text);
  return url && /^https?:$/.test(url.protocol) && !url.username && !url.password;
}, 'must be an http or https URL with no user name or password');

const familyOf = (address: string) => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

/** An IPv4 network also covers its IPv4-mapped IPv6 addresses. */
function networks(...cidrs: string[]): BlockList {
  const list = new BlockList();
  for (const cidr of cidrs) {
    const [address, bits] = cidr.split('/') as [string, string];
    list.addSubnet(address, Number(bits), familyOf(address));
  }
  return list;
}

const METADATA = networks(
  '169.254.0.0/16',
  'fe80::/10',
  '64:ff9b::169.254.0.0/112', // through NAT64
  'fd00:ec2::/32', // AWS
  'fd20:ce::254/128', // Google Cloud
  '168.63.129.16/32', // Azure
  '100.100.100.200/32', // Alibaba Cloud
  '192.0.0.192/32', // Oracle Cloud
);

/** A connection to an unspecified address reaches this machine too. */
const LOOPBACK = networks('127.0.0.0/8', '::1/128', '0.0.0.0/8', '::/128');

/** Why Davit will not connect to an IP address, if it will not. In Lambda, loopback serves the runtime's own API. */
export function addressFault(address: string, inLambda: boolean): string | undefined {
  const family = familyOf(address);
  if (METADATA.check(address, family)) return 'is a link-local or metadata address';
  return inLambda && LOOPBACK.check(address, family) ? "is the function's own address" : undefined;
}

const ownPorts = new Set<number>();

/** Keeps users' URLs away from a port on which this process serves, until the function that it returns is called. */
export function reservePort(port: number): () => void {
  ownPorts.add(port);
  return () => void ownPorts.delete(port);
}

export function portFault(address: string, port: number): string | undefined {
  return ownPorts.has(port) && LOOPBACK.check(address, familyOf(address))
    ? `has Davit itself on the port ${port}`
    : undefined;
}

type Guard = (address: string) => string | undefined;

export const runsInLambda = (): boolean => 'AWS_LAMBDA_RUNTIME_API' in process.env;

const guardHere: Guard = (address) => addressFault(address, runsInLambda());

export interface HttpRequest {
  url: string | URL;
  method?: string;
  headers?: [name: string, value: string][];
  body?: string | undefined;
  /** For all of it: connecting, redirects and the body. */
  timeout: number;
  /** None is followed by default, since a header may hold a credential. */
  redirects?: number;
  /** Without this, the body is not read. */
  maxBytes?: number | undefined;
  /** Accepts any certificate. */
  insecure?: boolean | undefined;
}

export interface HttpResponse<Body = string> {
  status: number;
  /** With names in lower case. */
  headers: Record<string, string | undefined>;
  body: Body;
}

/** `sendForBytes`, with the body as text. */
export async function send(request: HttpRequest, guard = guardHere): Promise<HttpResponse> {
  const response = await sendForBytes(request, guard);
  return { ...response, body: new TextDecoder().decode(response.body) };
}

/**
 * Sends a request to a URL that a user chose. Throws `InvalidInput` for a refused address and `Unavailable` for any other
 * fault. Neither quotes the path, a header or the response.
 */
export async function sendForBytes(request: HttpRequest, guard: Guard): Promise<HttpResponse<Buffer>> {
  const { url, method = 'GET', headers = [], timeout, redirects = 0, maxBytes } = request;
  // In a bundle, a CommonJS package that is loaded on demand has no named exports.
  const { default: undici } = await import('undici');
  const signal = AbortSignal.timeout(Math.ceil(timeout));
  // An abort takes effect only on a connection that is open, so connecting has the time limit too.
  const connectorFor = (lookup: LookupFunction): buildConnector.connector =>
    undici.buildConnector({ lookup, timeout: Math.ceil(timeout), rejectUnauthorized: !request.insecure });
  const connect = guardedConnector(connectorFor, guard);
  const dispatcher = new undici.Agent({ connect, maxResponseSize: maxBytes ?? -1 });
  try {
    const response = await undici.request(url, {
      method: method as Dispatcher.HttpMethod,
      headers: headers.flat(),
      body: request.body ?? null,
      maxRedirections: redirects,
      dispatcher,
      signal,
    });
    // Closing the connection below fails a body that nobody reads.
    response.body.on('error', () => {});
    if (method !== 'HEAD' && Number(response.headers['content-length']) > (maxBytes ?? Infinity))
      throw new undici.errors.ResponseExceededMaxSizeError();
    return {
      status: response.statusCode,
      headers: Object.fromEntries(Object.entries(response.headers).map(([name, value]) => [name, String(value)])),
      body: maxBytes === undefined ? Buffer.alloc(0) : Buffer.from(await response.body.arrayBuffer()),
    };
  } catch (error) {
    if (error instanceof InvalidInput) throw error;
    const { host } = new URL(url);
    if (signal.aborted || error instanceof undici.errors.ConnectTimeoutError) {
      throw new Unavailable(`${host} did not answer within ${formatDuration(timeout)}`);
    }
    if (error instanceof undici.errors.ResponseExceededMaxSizeError) {
      throw new Unavailable(`${host} answered with more than ${maxBytes} bytes`);
    }
    throw new Unavailable(`the request to ${host} failed (${codeOf(error) ?? (error as Error).name})`);
  } finally {
    await dispatcher.destroy();
  }
}

/** The value of an `Authorization` header. */
export function basicAuth({ username, password }: { username: string; password: string }): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

/** A smaller number is a wait, and not a time. */
const FIRST_EPOCH_SECOND = 1e9;

/** The time that `Retry-After` or a rate limit's reset header names: by a date, seconds from now, or epoch seconds. */
export function timeIn(header: string | undefined, now: number): number | undefined {
  if (!header) return undefined;
  const seconds = Number(header);
  if (Number.isNaN(seconds)) return Date.parse(header) || undefined;
  return seconds * SECOND + (seconds < FIRST_EPOCH_SECOND ? now : 0);
}

function refusal(address: string, guard: Guard): InvalidInput | undefined {
  const fault = guard(address);
  return fault ? new InvalidInput(`Davit does not connect to ${address}, which ${fault}`) : undefined;
}

/** An address in a URL is never looked up, so it is checked here. Each redirect to another origin comes this way too. */
function guardedConnector(
  connectorFor: (lookup: LookupFunction) => buildConnector.connector,
  given: Guard,
): buildConnector.connector {
  return (options, callback) => {
    const port = Number(options.port) || (options.protocol === 'https:' ? 443 : 80);
    const guard: Guard = (address) => given(address) ?? portFault(address, port);
    const refused = isIP(options.hostname) ? refusal(options.hostname, guard) : undefined;
    if (refused) queueMicrotask(() => callback(refused, null));
    else connectorFor(guardedLookup(guard))(options, callback);
  };
}

/** The socket gets the very addresses that were checked, so a second answer from DNS cannot differ. */
function guardedLookup(guard: Guard): LookupFunction {
  return (hostname, options, callback) =>
    lookup(hostname, { ...options, all: true }, (error, found) => {
      const fault = error ?? found.map(({ address }) => refusal(address, guard)).find(Boolean);
      if (fault) return callback(fault, []);
      const { address, family } = found[0] as LookupAddress;
      return options.all ? callback(null, found) : callback(null, address, family);
    });
}
