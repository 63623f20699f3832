import * as z from 'zod';
import { InvalidInput } from '../base/errors.ts';
import { basicAuth } from '../base/http.ts';
import type { Config } from '../model/config.ts';
import { registryHostOf } from '../model/image.ts';
import type { Login } from '../model/surroundings.ts';

/** An application's Secret, as text. */
export interface Secret {
  name: string;
  values: Record<string, string>;
}

const DOCKER_CONFIG = '.dockerconfigjson';

const DockerConfig = z.object({
  auths: z.record(
    z.string(),
    z.object({
      username: z.string().optional(),
      password: z.string().optional(),
      auth: z.string().optional(),
      registrytoken: z.string().optional(),
      identitytoken: z.string().optional(),
    }),
  ),
});

/** A value that was made from a file may have come with a BOM, CRLF or a last line break. */
export function secretOf(name: string, { data }: Config): Secret {
  const text = (value: Buffer) => new TextDecoder().decode(value).replaceAll('\r\n', '\n').replace(/\n$/, '');
  return { name, values: Object.fromEntries(Array.from(data, ([key, value]) => [key, text(value)])) };
}

function refuse({ name }: Secret, problem: string): never {
  throw new InvalidInput(`the Secret ${name} ${problem}`);
}

/** The `username` and `password` of a Secret that may have these other keys, and no more. */
export function loginOf(secret: Secret, others: string[] = []): Login | undefined {
  const keys = ['username', 'password', ...others];
  const unknown = Object.keys(secret.values).find((key) => !keys.includes(key));
  if (unknown) refuse(secret, `has the key ${unknown}, but this fetch takes only ${keys.join(', ')}`);
  const { username, password } = secret.values;
  if (username === undefined && password === undefined) return undefined;
  if (username === undefined || password === undefined) refuse(secret, 'needs both username and password');
  return { username, password };
}

/** The Authorization header that a Secret has for a web server. */
export function webAuthorization(secret: Secret): string | undefined {
  const login = loginOf(secret, ['token']);
  return secret.values.token ? `Bearer ${secret.values.token}` : login && basicAuth(login);
}

/** The Authorization header that a Secret has for `HOST/NAME` in a registry. */
export function registryAuthorization(secret: Secret, path: string): string | undefined {
  const { hostname, token, [DOCKER_CONFIG]: docker } = secret.values;
  if (docker !== undefined) return fromDockerConfig(secret, docker, path);
  const login = loginOf(secret, ['token', 'hostname', DOCKER_CONFIG]);
  if (hostname && !covers(hostname, path)) return undefined;
  return token ? `Bearer ${token}` : login && basicAuth(login);
}

function fromDockerConfig(secret: Secret, text: string, path: string): string | undefined {
  let auths: z.infer<typeof DockerConfig>['auths'];
  try {
    ({ auths } = DockerConfig.parse(JSON.parse(text)));
  } catch {
    refuse(secret, `must have JSON with "auths" as its ${DOCKER_CONFIG}`);
  }
  const specificity = (address: string) => placeOf(address).replaceAll('*', '').length;
  const [closest] = Object.keys(auths)
    .filter((address) => covers(address, path))
    .sort((a, b) => specificity(b) - specificity(a));
  const { username = '', password, auth, registrytoken, identitytoken } = auths[closest ?? ''] ?? {};
  if (identitytoken) refuse(secret, 'has an identitytoken, which is not supported: give a username and password');
  if (registrytoken) return `Bearer ${registrytoken}`;
  return password ? basicAuth({ username, password }) : auth ? `Basic ${auth}` : undefined;
}

/** `https://index.docker.io/v1/` and `docker.io` are one place. */
function placeOf(address: string): string {
  return address.replace(/^\w+:\/\/|(\/v[12])?\/?$/g, '').replace(/^[^/]*/, registryHostOf);
}

/** As the kubelet matches: `*` stands for one part of a host's name, and a path covers those below it. */
function covers(address: string, path: string): boolean {
  const [[pattern = '', ...prefix], [host = '', ...names]] = [placeOf(address).split('/'), path.split('/')];
  const [wanted, labels] = [pattern.split('.'), host.split('.')];
  return (
    wanted.length === labels.length &&
    wanted.every((label, index) => label === labels[index] || (label === '*' && index < labels.length - 1)) &&
    prefix.every((name, index) => name === names[index])
  );
}
