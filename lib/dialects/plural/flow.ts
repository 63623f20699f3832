import * as z from 'zod';
import { InvalidInput } from '../../base/errors.ts';
import { Bindings } from '../../model/bindings.ts';
import type { FlowSpec, FlowTemplate } from '../../model/flow.ts';
import { GitUrl } from '../../model/remote.ts';
import { Reconciliation, refused } from './common.ts';
import { parserOf } from './document.ts';
import { keyOf } from './documents.ts';
import { flowOf, flowRefOf } from './flow-ref.ts';
import { flowTemplateOf } from './preview-environment.ts';
import { Reference } from './references.ts';
import { at, faultAt, type PluralKind } from './resolver.ts';

const MAX_TEMPLATES = 10;

const ai = refused('Davit has no AI agents');

const parse = parserOf(
  z
    .strictObject({
      name: z.string().min(1).max(253).optional(),
      projectRef: Reference.optional(),
      bindings: Bindings.optional(),
      repositories: z.array(GitUrl).max(20).default([]),
      maxPreviews: z.int().min(1).max(25).default(10),
      serverAssociations: ai,
      workbenchAssociations: ai,
      agentRuntime: ai,
      /** These are for Plural's console. */
      description: z.string().optional(),
      icon: z.string().optional(),
      metadata: z.unknown().optional(),
      reconciliation: Reconciliation,
    })
    .prefault({}),
);

export const FLOW: PluralKind = {
  schema: parse.schema,
  check: parse,
  async declare(document, resolver): Promise<FlowSpec> {
    const { metadata, spec } = parse(document);
    const templates: FlowTemplate[] = [];
    for (const template of await resolver.readable('PreviewEnvironmentTemplate')) {
      try {
        if (flowRefOf(template)?.name === metadata.name && (await flowOf(template, resolver)) === document)
          templates.push(flowTemplateOf(template));
      } catch (error) {
        // The template shows its own fault, and the flow goes by what it last knew of it.
        if (!(error instanceof InvalidInput)) throw error;
      }
    }
    if (templates.length > MAX_TEMPLATES)
      throw faultAt(at(document, 'metadata', 'name'), `may have at most ${MAX_TEMPLATES} PreviewEnvironmentTemplates`);
    const { name = metadata.name, repositories, maxPreviews } = spec;
    return { key: keyOf(document), name, repositories, maxPreviews, templates };
  },
};
