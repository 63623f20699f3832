import * as z from 'zod';
import { HttpUrl } from '../../base/http.ts';
import { ecrOf } from '../../model/target.ts';
import type { Filed } from '../filed.ts';
import { NoProxy, Reconciliation } from './common.ts';
import { parserOf } from './document.ts';
import { SecretKeySelector, SecretReference } from './references.ts';
import { type At, at, faultAt, type PluralKind, type Resolver, type Site } from './resolver.ts';

const [whole, keyed] = [SecretReference.optional(), SecretKeySelector.optional()];
const text = z.string().min(1);

export const ChartUrl = z
  .string()
  .refine(
    (url) => HttpUrl.safeParse(url.replace(/^oci:/, 'https:')).success,
    'must be an https or oci URL with no user name or password',
  );

const PROVIDERS = {
  basic: z.strictObject({ username: text, passwordSecretRef: whole, passwordSecretKeyRef: keyed }),
  bearer: z.strictObject({ tokenSecretRef: whole, tokenSecretKeyRef: keyed }),
  aws: z.strictObject({
    accessKey: text.optional(),
    secretAccessKeySecretRef: whole,
    secretAccessKeySecretKeyRef: keyed,
    assumeRoleArn: text.optional(),
  }),
  azure: z.strictObject({
    clientId: text.optional(),
    clientSecretSecretRef: whole,
    clientSecretSecretKeyRef: keyed,
    tenantId: text.optional(),
    subscriptionId: text.optional(),
  }),
  gcp: z.strictObject({ applicationCredentialsSecretRef: whole, applicationCredentialsSecretKeyRef: keyed }),
};
type Provider = keyof typeof PROVIDERS;

/** The secret that each provider needs: its fields are named after it, and so is its key in a whole Secret. */
const SECRETS: Record<Provider, string> = {
  basic: 'password',
  bearer: 'token',
  aws: 'secretAccessKey',
  azure: 'clientSecret',
  gcp: 'applicationCredentials',
};

/** What these providers fall back on in Plural. */
const AMBIENT: Partial<Record<Provider, string>> = {
  azure: 'only what runs in Azure has a managed identity',
  gcp: 'only what runs in Google Cloud has default credentials',
};

/** How a HelmRepository or an Observer signs in. */
export const LOGIN_FIELDS = {
  provider: z.enum(['BASIC', 'BEARER', 'GCP', 'AZURE', 'AWS']).optional(),
  auth: z
    .strictObject({ ...PROVIDERS, proxy: NoProxy })
    .partial()
    .default({}),
};

/** Those fields, with their URL and the place of all three. */
export type Login = z.infer<z.ZodObject<typeof LOGIN_FIELDS>> & { url: string; at: At };

const parse = parserOf(z.strictObject({ url: ChartUrl, ...LOGIN_FIELDS, reconciliation: Reconciliation }));

/** Checks that the provider and `auth` agree, and finds the reference to the provider's secret. */
export function checkLogin({ url, provider: named, auth, at: { document, path: above } }: Login) {
  const given = (Object.keys(PROVIDERS) as Provider[]).filter((each) => auth[each]);
  const provider = (named?.toLowerCase() as Provider | undefined) ?? given[0];
  if (!provider) return undefined;
  const field = (...path: string[]) => at(document, ...above, 'auth', ...path);
  const stray = given.find((each) => each !== provider);
  if (stray) throw faultAt(field(stray), `does not go with the provider ${provider.toUpperCase()}`);

  const key = SECRETS[provider];
  const fields = (auth[provider] ?? {}) as Record<string, unknown>;
  const written = [`${key}SecretKeyRef`, `${key}SecretRef`].find((name) => fields[name]);
  if (provider === 'aws') {
    if (!ecrOf({ address: url })) throw faultAt(at(document, ...above, 'url'), 'must be in ECR, for the provider AWS');
    if (!written !== !auth.aws?.accessKey)
      throw faultAt(field('aws'), `needs both accessKey and ${key}SecretKeyRef, or neither`);
  } else if (!written) {
    const why = AMBIENT[provider];
    throw faultAt(field(provider), `needs ${key}SecretKeyRef${why ? `, since ${why}` : ''}`);
  } else if (provider === 'azure' && !auth.azure?.clientId) throw faultAt(field('azure'), 'needs a clientId');
  const ref = written && (fields[written] as SecretReference | SecretKeySelector);
  return { provider, key, ref, field: field(provider, ...(written ? [written] : [])) };
}

export async function siteOf(login: Login, resolver: Resolver): Promise<Site> {
  const { url, auth } = login;
  const found = checkLogin(login);
  if (!found) return { url };
  const { provider, key, ref, field } = found;
  const password = ref
    ? await resolver.secretKey({ ...('name' in ref && { key }), ...ref } as SecretKeySelector, field)
    : undefined;
  if (provider === 'aws') {
    const { accessKey, assumeRoleArn } = auth.aws ?? {};
    if (!password && !resolver.admin)
      throw faultAt(field, "needs an accessKey: only the operator's documents may sign in as Davit itself");
    const keys = accessKey && password ? { accessKeyId: accessKey, secretAccessKey: password } : undefined;
    return { url, ecr: { region: ecrOf({ address: url })?.region as string, keys, roleArn: assumeRoleArn } };
  }
  if (password === undefined) return { url };
  if (provider === 'bearer') return { url, login: { token: password } };
  // Azure's registries take a service principal as a login, and Google's take a service account's key.
  return { url, login: { username: auth.basic?.username ?? auth.azure?.clientId ?? '_json_key', password } };
}

const loginOf = (document: Filed): Login => ({ ...parse(document).spec, at: at(document, 'spec') });

export const HELM_REPOSITORY: PluralKind = {
  schema: parse.schema,
  check: (document) => checkLogin(loginOf(document)),
  resolve: (document, resolver) => siteOf(loginOf(document), resolver),
};
