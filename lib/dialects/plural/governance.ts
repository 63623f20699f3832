import * as z from 'zod';
import { HttpUrl } from '../../base/http.ts';
import type { GovernanceSpec } from '../../model/automation.ts';
import { isExposedHttp } from '../../model/loopback.ts';
import { Name } from '../../model/names.ts';
import { Username } from '../../model/remote.ts';
import { Reconciliation } from './common.ts';
import { parserOf } from './document.ts';
import { Reference, SecretKeySelector } from './references.ts';
import { at, faultAt, type PluralKind } from './resolver.ts';

const ServiceNow = z.strictObject({
  url: HttpUrl.refine((url) => !isExposedHttp(url), 'must use https, since it is sent a password'),
  username: Username,
  passwordSecretKeyRef: SecretKeySelector,
  secretNamespace: z.string().optional(),
  changeModel: z.string().optional(),
  attributes: z.record(z.string(), z.unknown()).default({}),
});

const parse = parserOf(
  z
    .strictObject({
      type: z.enum(['WEBHOOK', 'SERVICE_NOW']),
      name: Name.optional(),
      connectionRef: Reference.extend({ name: Name }),
      configuration: z.strictObject({
        webhook: z.strictObject({ url: HttpUrl, secretKeyRef: SecretKeySelector.optional() }).optional(),
        serviceNow: ServiceNow.optional(),
      }),
      reconciliation: Reconciliation,
    })
    .refine(
      ({ type, configuration }) =>
        Object.keys(configuration).join() === (type === 'WEBHOOK' ? 'webhook' : 'serviceNow'),
      {
        error: 'needs only a webhook for the type WEBHOOK, and only a serviceNow for SERVICE_NOW',
        path: ['configuration'],
      },
    ),
);

export const PR_GOVERNANCE: PluralKind = {
  schema: parse.schema,
  check: parse,
  async declare(document, resolver): Promise<GovernanceSpec> {
    if (!resolver.admin)
      throw faultAt(
        at(document, 'kind'),
        'a PrGovernance approves pull requests, and so counts only in a Repository that has admin: true',
      );
    const { metadata, spec } = parse(document);
    const { webhook, serviceNow } = spec.configuration;
    const common = { alias: spec.name ?? metadata.name, connection: spec.connectionRef.name };
    const kept = async (selector: z.infer<typeof SecretKeySelector>, ...path: string[]) => {
      const field = at(document, 'spec', 'configuration', ...path);
      const value = await resolver.secretKey(selector, field);
      if (!value) throw faultAt(field, 'leads to no value');
      return resolver.keep(value);
    };
    if (!serviceNow) {
      const { url, secretKeyRef } = webhook as NonNullable<typeof webhook>;
      const secret = secretKeyRef && (await kept(secretKeyRef, 'webhook', 'secretKeyRef'));
      return { ...common, webhook: { url, secret } };
    }

    const {
      url,
      username,
      passwordSecretKeyRef: ref,
      secretNamespace: namespace,
      changeModel,
      attributes,
    } = serviceNow;
    const selector = 'name' in ref ? { ...ref, namespace } : ref;
    return {
      ...common,
      serviceNow: {
        url,
        username,
        password: await kept(selector, 'serviceNow', 'passwordSecretKeyRef'),
        changeModel: changeModel || 'Standard',
        attributes,
      },
    };
  },
};
