import { basicAuth } from '../base/http.ts';
import type { Connection, Credential } from '../model/analysis.ts';
import type { Secrets } from '../model/secret.ts';

export async function reveal(credential: Credential, secrets: Secrets): Promise<string> {
  return 'revealed' in credential ? credential.revealed : secrets.read(credential);
}

export async function authorization({ username, password }: Connection, secrets: Secrets): Promise<[string, string][]> {
  if (!username || !password) return [];
  const user = typeof username === 'string' ? username : await secrets.read(username);
  return [['authorization', basicAuth({ username: user, password: await reveal(password, secrets) })]];
}
