import * as z from 'zod';
import { validate } from '../../base/validate.ts';
import { DatadogAddress, KeyedUrl, type Offered } from '../../model/analysis.ts';
import { Reconciliation } from './common.ts';
import { parserOf } from './document.ts';
import { SecretReference } from './references.ts';
import { type At, at, faultAt, type PluralKind, type Resolver } from './resolver.ts';

const ADDRESS = ['metadata', 'annotations', 'davit.dev/address'];
const NEW_RELIC = 'https://api.newrelic.com';

const parse = parserOf(
  z
    .strictObject({
      name: z.string().optional(),
      type: z.enum(['DATADOG', 'NEWRELIC']),
      credentials: z.strictObject({ datadog: SecretReference.optional(), newrelic: SecretReference.optional() }),
      reconciliation: Reconciliation,
    })
    .refine(({ type, credentials }) => Object.keys(credentials).join() === type.toLowerCase(), {
      path: ['credentials'],
      error: 'must have only datadog for the type DATADOG, and only newrelic for NEWRELIC',
    }),
);

export function checkIsOperators({ admin }: Resolver, field: At): void {
  if (!admin) throw faultAt(field, "a provider is the operator's to declare: put it in a Repository with admin: true");
}

export const OBSERVABILITY_PROVIDER: PluralKind = {
  schema: parse.schema,
  check: parse,
  async resolve(document, resolver): Promise<Offered> {
    const { metadata, spec } = parse(document);
    const { datadog, newrelic } = spec.credentials;
    const field = at(document, 'spec', 'credentials', spec.type.toLowerCase());
    checkIsOperators(resolver, field);
    const address = validate(datadog ? DatadogAddress : KeyedUrl.default(NEW_RELIC), document, { at: ADDRESS });
    const secret = await resolver.secret((datadog ?? newrelic) as SecretReference, field);
    const key = (name: string) => {
      const revealed = secret[name]?.trim();
      if (!revealed) throw faultAt(field, `that Secret has no ${name}`);
      return { revealed };
    };
    const config = { address, apiKey: key('apiKey') };
    const provider = newrelic
      ? ({ type: 'NEWRELIC', config } as const)
      : ({ type: 'DATADOG', config: { ...config, applicationKey: key('appKey') } } as const);
    return {
      providers: [...new Set([metadata.name, spec.name || metadata.name])].map((name) => ({ name, ...provider })),
    };
  },
};
