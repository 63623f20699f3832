import * as z from 'zod';
import { liquid } from '../../base/liquid/index.ts';
import { Span } from '../../base/span.ts';
import type { Definition } from '../../model/definition.ts';
import {
  type Booking,
  bookingsKey,
  COMMIT_LABEL,
  type FlowTemplate,
  instanceOf,
  variablesOf,
} from '../../model/flow.ts';
import { Name } from '../../model/names.ts';
import type { Step } from '../../model/steps.ts';
import type { Filed } from '../filed.ts';
import { Reconciliation } from './common.ts';
import { parserOf } from './document.ts';
import { keyOf } from './documents.ts';
import { flowLabelOf, flowOf } from './flow-ref.ts';
import { atPullRequest, cloneOf, identityOf, TEMPLATE } from './preview-clone.ts';
import { Reference } from './references.ts';
import { at, faultAt, type Member, type PluralKind, type Resolver } from './resolver.ts';
import { clusterOf, parseService, serviceDefinition } from './service.ts';

const always = (why: string) => z.literal(true, { error: `cannot be false: ${why}` }).optional();

const parse = parserOf(
  z.strictObject({
    name: Name.optional(),
    flowRef: Reference,
    referenceServiceRef: Reference,
    scmConnectionRef: Reference.optional(),
    commentTemplate: z.string().max(4000).optional(),
    previewTtl: Span.prefault('7d'),
    /** The rest of it is checked once it is expanded and laid over the reference service. */
    template: z.looseObject({
      protect: z.literal(false, { error: 'cannot be true: an environment goes with its pull request' }).optional(),
      syncConfig: z
        .looseObject({
          createNamespace: always('an environment makes its own namespace'),
          deleteNamespace: always('an environment leaves nothing behind'),
          enforceNamespace: always('an environment stays in its namespace'),
        })
        .optional(),
    }),
    reconciliation: Reconciliation,
  }),
);

/** Shows a template's faults before there is a pull request. */
const SAMPLE: Booking = {
  ...{ template: '', preview: '', commit: 'a'.repeat(40), into: { url: '', branch: '' } },
  pr: { owner: 'owner', repo: 'repo', number: 1, attributes: {} },
};

async function referenceOf(document: Filed, resolver: Resolver): Promise<Filed> {
  const { referenceServiceRef } = parse(document).spec;
  return resolver.document('ServiceDeployment', referenceServiceRef, at(document, 'spec', 'referenceServiceRef'));
}

async function bookingsOf(document: Filed, resolver: Resolver): Promise<Booking[]> {
  const flow = await flowOf(document, resolver);
  if (!flow) throw faultAt(at(document, 'spec', 'flowRef'), 'must name a Flow');
  const bookings = (await resolver.posted<Booking[]>(bookingsKey(keyOf(flow)))) ?? [];
  return bookings.filter(({ template }) => template === keyOf(document));
}

/** Its flow says which pull requests have an environment. */
async function members(document: Filed, resolver: Resolver): Promise<Member[]> {
  const reference = await referenceOf(document, resolver);
  const { handle } = await clusterOf(reference, parseService(reference).spec, resolver);
  return (await bookingsOf(document, resolver)).map((booking) => {
    const { namespace } = identityOf(document, reference, booking.pr);
    return { target: handle, instance: instanceOf(booking.preview, namespace), facts: booking };
  });
}

async function define(document: Filed, resolver: Resolver, target: string, booking: Booking): Promise<Definition> {
  const { metadata } = parse(document);
  const reference = await referenceOf(document, resolver);
  const identity = identityOf(document, reference, booking.pr);
  const placing = {
    ...identity,
    at: at(document, ...TEMPLATE),
    cluster: await resolver.cluster({ handle: target }, at(document, 'spec', 'referenceServiceRef')),
    labels: { ...metadata.labels, ...(await flowLabelOf(document, resolver)), [COMMIT_LABEL]: booking.commit },
  };
  const definition = await serviceDefinition(cloneOf(document, reference, booking), placing, resolver);
  const isHome = !!(await resolver.gitRepository(booking.into, placing.at)).isHead?.(booking.into.branch);
  return {
    ...definition,
    description: `The preview environment of pull request ${booking.pr.number} of ${booking.pr.repo}`,
    steps: definition.steps.map((step) => atPullRequest(step as Step<'service'>, booking, isHome)),
    sandbox: { namespace: identity.namespace, approver: `PreviewEnvironmentTemplate/${metadata.name}` },
  };
}

function check(document: Filed): void {
  const { commentTemplate = '' } = parse(document).spec;
  liquid(commentTemplate, variablesOf(SAMPLE), document.placeOf(['spec', 'commentTemplate']));
}

export function flowTemplateOf(document: Filed): FlowTemplate {
  check(document);
  const { metadata, spec } = parse(document);
  return {
    key: keyOf(document),
    name: spec.name ?? metadata.name,
    ttl: spec.previewTtl,
    comment: spec.commentTemplate,
    connection: spec.scmConnectionRef?.name,
  };
}

export const PREVIEW_ENVIRONMENT_TEMPLATE: PluralKind = {
  schema: parse.schema,
  check,
  members,
  define: (document, resolver, target, facts) => define(document, resolver, target as string, facts as Booking),
  operational: ['name', 'commentTemplate', 'previewTtl', 'scmConnectionRef', 'reconciliation'],
  /** It declares nothing of its own: its flow has it. */
  async declare(document, resolver) {
    cloneOf(document, await referenceOf(document, resolver), SAMPLE);
  },
};
