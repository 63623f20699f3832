import * as z from 'zod';
import { HOUR } from '../../base/clock.ts';
import { Span } from '../../base/span.ts';
import { type Source, validate } from '../../base/validate.ts';
import { BindingList } from '../../model/bindings.ts';
import { ClaimsLike, tellsApart } from '../../model/claims-like.ts';
import { Name, NamespaceName } from '../../model/names.ts';
import { type Allowance, PERMISSIONS, type Permission, SORTS, type Sort } from '../../model/principal.ts';
import { commonCeiling } from '../../model/service-account.ts';
import { Email, Issuer } from '../../model/sign-in.ts';
import type { Declaration } from '../declaration.ts';
import { ObjectName } from '../object.ts';
import { Reconciliation, readPlural } from './common.ts';

const UNLIMITED: Allowance[] = [{ permissions: PERMISSIONS }];

const Api = z
  .string()
  .regex(
    new RegExp(`^(admin|((${SORTS.join('|')})\\.)?(read|write|approve))$`),
    `is not supported: a scope is read, write, approve or admin, or one of the first three for a ${SORTS.join(', ')}, such as service.write`,
  );
const Apis = z.array(Api).max(20).default([]);

const ProjectName = z.union([
  z.enum(['', '*']),
  Name.refine(
    (id) => !z.guid().safeParse(id).success,
    "is not supported: Davit has none of Plural's ids, so name a Project",
  ),
]);

/** Writing and approving include reading, as they do in a binding. */
function allowanceOf(api: string): Allowance {
  const [permission, sort] = api.split('.').reverse() as [Permission, Sort?];
  return { permissions: ['write', 'approve'].includes(permission) ? ['read', permission] : [permission], sort };
}

const limitOf = (apis: string[]): Allowance[] => (apis.length > 0 ? apis.map(allowanceOf) : UNLIMITED);

const Scope = z
  .strictObject({
    api: Api.optional(),
    apis: Apis,
    identifier: ProjectName.optional(),
    ids: z.array(ProjectName).max(50).default([]),
  })
  .refine(({ api, apis }) => api || apis.length > 0, 'needs an api or apis')
  .transform(({ api, apis, identifier, ids }) => {
    const named = [identifier ?? '', ...ids].filter(Boolean);
    const projects = named.length === 0 || named.includes('*') ? undefined : named;
    return [api ?? [], apis].flat().map((each) => ({ ...allowanceOf(each), projects }));
  });

export const AccountSpec = z
  .strictObject({
    email: Email,
    allowedScopes: Apis,
    scopes: z.array(Scope).max(20).default([]),
    tokenExpiry: Span.optional(),
    tokenSecretRef: z.strictObject({ name: ObjectName, namespace: NamespaceName.optional() }).optional(),
    assumeBindings: BindingList.optional(),
    reconciliation: Reconciliation,
  })
  .refine(({ tokenSecretRef, tokenExpiry = HOUR }) => !tokenSecretRef || tokenExpiry >= HOUR / 2, {
    path: ['tokenExpiry'],
    error: 'must be at least 30m beside tokenSecretRef, so that each token is replaced in time',
  });

export function readServiceAccount(source: Source): Declaration {
  const { spec, ...metadata } = readPlural(AccountSpec, source);
  const { email, tokenExpiry, assumeBindings, tokenSecretRef: ref } = spec;
  const home = () => validate(NamespaceName.default('default'), source, { at: ['metadata', 'namespace'] });
  const tokenSecret = ref && { namespace: ref.namespace ?? home(), name: ref.name };
  const scopes = commonCeiling(spec.scopes.length > 0 ? spec.scopes.flat() : UNLIMITED, limitOf(spec.allowedScopes));
  return { kind: 'ServiceAccount', ...metadata, spec: { email, scopes, tokenExpiry, assumeBindings, tokenSecret } };
}

export const CredentialSpec = z.strictObject({
  issuer: Issuer,
  aud: z.string().max(1000).optional(),
  scopes: Apis,
  claimsLike: ClaimsLike.prefault({}).refine(tellsApart, {
    when: ({ issues }) => issues.length === 0,
    error:
      "must limit a claim other than iss and aud, such as sub: otherwise any of the issuer's customers could use it",
  }),
  user: Email,
  reconciliation: Reconciliation,
});

export function readFederatedCredential(source: Source): Declaration {
  const { spec, ...metadata } = readPlural(CredentialSpec, source);
  const { issuer, aud, claimsLike, user } = spec;
  return {
    kind: 'FederatedCredential',
    ...metadata,
    spec: { issuer, aud, claimsLike, user, scopes: limitOf(spec.scopes) },
  };
}
