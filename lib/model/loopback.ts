export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

/** Whether it is plain http to another machine. Text that is no http URL is left for the caller to refuse. */
export function isExposedHttp(url: string | URL): boolean {
  const parsed = URL.parse(String(url));
  return parsed?.protocol === 'http:' && !isLoopback(parsed.hostname);
}
