import * as z from 'zod';
import { HttpUrl } from '../../base/http.ts';
import type { Offered, ProviderSpec } from '../../model/analysis.ts';
import { SettingsBindings } from '../../model/bindings.ts';
import type { Filed } from '../filed.ts';
import { Reconciliation, refused } from './common.ts';
import { parserOf } from './document.ts';
import { checkIsOperators } from './observability-provider.ts';
import { Reference, SecretKeySelector } from './references.ts';
import { at, type PluralKind, type Resolver } from './resolver.ts';

const off = (why: string) =>
  z.looseObject({ enabled: z.literal(false, { error: `is not supported: ${why}` }).optional() }).optional();

const Connection = z
  .strictObject({
    host: HttpUrl,
    user: z.string().min(1).optional(),
    password: refused('a document holds no secret. Use passwordSecretRef'),
    passwordSecretRef: SecretKeySelector.optional(),
  })
  .refine(
    ({ user, passwordSecretRef }) => !user === !passwordSecretRef,
    'needs both user and passwordSecretRef, or neither',
  );

/** But for `bindings` and the connections, all that it may say is about Plural's own agents and console, which Davit does without. */
const parse = parserOf(
  z
    .strictObject({
      agentHelmValues: z.unknown().optional(),
      agentHelmValuesTemplateable: z.boolean().optional(),
      agentHelmValuesTemplate: z.string().optional(),
      managementRepo: z.string().optional(),
      deploymentRepositoryRef: Reference.optional(),
      scaffoldsRepositoryRef: Reference.optional(),
      reconciliation: Reconciliation,
      stacks: z
        .strictObject({
          jobSpec: refused("stacks run in Davit's runner, and not in a pod"),
          connectionRef: refused("name the connection in each Repository's scm.connection"),
        })
        .optional(),
      bindings: SettingsBindings.optional(),
      prometheusConnection: Connection.optional(),
      lokiConnection: Connection.optional(),
      cost: refused('Davit has no cost management'),
      ai: off('Davit has no AI agents'),
      logging: off('Davit reads logs only from Loki. Use lokiConnection'),
      metrics: off('Davit exports no OpenTelemetry metrics'),
    })
    .default({}),
);

async function providersIn(document: Filed, resolver: Resolver): Promise<Offered> {
  const providers: ProviderSpec[] = [];
  for (const [name, type] of [
    ['prometheus', 'PROMETHEUS'],
    ['loki', 'LOKI'],
  ] as const) {
    const field = `${name}Connection` as const;
    const connection = parse(document).spec[field];
    if (!connection) continue;
    checkIsOperators(resolver, at(document, 'spec', field));
    const { host: address, user: username, passwordSecretRef: ref } = connection;
    const revealed = ref && (await resolver.secretKey(ref, at(document, 'spec', field, 'passwordSecretRef')));
    providers.push({ name, type, config: { address, username, password: revealed ? { revealed } : undefined } });
  }
  return providers.length > 0 ? { providers } : {};
}

export const DEPLOYMENT_SETTINGS: PluralKind = {
  schema: parse.schema,
  check: parse,
  resolve: async (document, resolver) => ({
    bindings: parse(document).spec.bindings,
    ...(await providersIn(document, resolver)),
  }),
};
