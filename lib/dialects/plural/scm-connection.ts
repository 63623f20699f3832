import * as z from 'zod';
import { sha256 } from '../../base/digest.ts';
import type { Source } from '../../base/validate.ts';
import { childOf } from '../../base/yaml/plain.ts';
import { GitHubApp } from '../../model/remote.ts';
import { type GitHost, ScmConnectionSpec } from '../../model/scm.ts';
import type { SecretRef } from '../../model/secret.ts';
import type { Declaration } from '../declaration.ts';
import type { Filed } from '../filed.ts';
import { NoProxy, Reconciliation, readPlural } from './common.ts';
import { SecretKeySelector, SecretReference } from './references.ts';
import { at, type Resolver } from './resolver.ts';

const TYPES = {
  GITHUB: 'github',
  GITLAB: 'gitlab',
  BITBUCKET: 'bitbucket-cloud',
  BITBUCKET_DATACENTER: 'bitbucket-data-center',
  AZURE_DEVOPS: 'azure-devops',
} satisfies Record<string, GitHost>;

const { baseUrl, apiUrl, username } = ScmConnectionSpec.shape;

export const Spec = z
  .strictObject({
    name: z.string(),
    type: z.enum(Object.keys(TYPES) as (keyof typeof TYPES)[]),
    tokenSecretRef: SecretReference.optional(),
    username,
    baseUrl,
    apiUrl,
    github: GitHubApp.pick({ appId: true, installationId: true })
      .extend({ privateKeyRef: SecretKeySelector })
      .optional(),
    azure: z.strictObject({ username, organization: z.string().optional(), project: z.string().optional() }).optional(),
    bitbucketDatacenter: z.strictObject({ userSlug: z.string().optional() }).optional(),
    proxy: NoProxy,
    default: z.boolean().optional(),
    reconciliation: Reconciliation,
  })
  .refine(({ github, type }) => !github || type === 'GITHUB', {
    error: 'goes only with the type GITHUB',
    path: ['github'],
  })
  .refine(
    ({ github, tokenSecretRef }) => github || tokenSecretRef,
    'needs a tokenSecretRef, or a GitHub App under github',
  );

/** Whether it names a Secret, and so is read beside other documents. */
export function namesSecret(value: unknown): boolean {
  const spec = childOf(value, 'spec');
  const refs = [childOf(spec, 'tokenSecretRef'), childOf(childOf(spec, 'github'), 'privateKeyRef')];
  return childOf(value, 'kind') === 'ScmConnection' && refs.some((ref) => childOf(ref, 'name') !== undefined);
}

/** Reads it, and keeps the values of the Secrets that it names for the bucket. */
export async function resolveScmConnection(document: Filed, resolver: Resolver): Promise<Declaration> {
  const { name, spec } = readPlural(Spec, document);
  const literals: Record<string, string> = {};
  const kept = async (ref: SecretReference | SecretKeySelector | undefined, ...path: string[]) => {
    if (!ref || !('name' in ref)) return ref;
    const value = await resolver.secretKey({ key: 'token', ...ref }, at(document, 'spec', ...path));
    if (!value) return undefined;
    const stored = sha256(`${name} ${value}`);
    literals[stored] = value;
    return { stored } as unknown as SecretRef;
  };
  const token = await kept(spec.tokenSecretRef, 'tokenSecretRef');
  const privateKey = await kept(spec.github?.privateKeyRef, 'github', 'privateKeyRef');
  return { ...readScmConnection(document, { token, privateKey }), literals };
}

/** Where it names a Secret, `kept` has what stands for that. */
export function readScmConnection(
  source: Source,
  kept?: Record<'token' | 'privateKey', SecretRef | undefined>,
): Declaration {
  const { spec, ...metadata } = readPlural(Spec, source);
  const { github } = spec;
  return {
    kind: 'ScmConnection',
    ...metadata,
    spec: {
      type: TYPES[spec.type],
      baseUrl: spec.baseUrl,
      apiUrl: spec.apiUrl,
      default: spec.default || undefined,
      token: kept ? kept.token : (spec.tokenSecretRef as SecretRef | undefined),
      username: spec.username ?? spec.azure?.username,
      owner: spec.azure?.project && spec.azure.organization && `${spec.azure.organization}/${spec.azure.project}`,
      githubApp: github && {
        appId: github.appId,
        installationId: github.installationId,
        privateKey: (kept?.privateKey ?? github.privateKeyRef) as SecretRef,
      },
    },
  };
}
