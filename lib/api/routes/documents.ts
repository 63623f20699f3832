import * as z from 'zod';
import { type Filed, filed } from '../../dialects/filed.ts';
import { AppliedShelf, fileOf } from '../../features/applied/shelf.ts';
import type { Application } from '../../model/application.ts';
import { APPLIED } from '../../model/applied.ts';
import { Paging, pageByKey, pageOf } from '../paging.ts';
import { route } from '../route.ts';

const DocumentView = z.object({ kind: z.string(), namespace: z.string(), name: z.string() });

export const Cascade = z.strictObject({ cascade: z.stringbool().default(false) });

export const RemovalView = z
  .object({
    application: z.string().nullable().describe('Its id, which answers 404 once it is gone.'),
    objects: z.enum(['delete', 'forget']).describe('Whether its objects are deleted, or left running.'),
  })
  .nullable()
  .describe('Set for an application that was applied as a document.');

function documentsIn(values: unknown[]): Filed[] {
  return values.map((value, index) => {
    const file = `documents[${index}]`;
    return filed({ value, placeOf: () => ({ file }) }, file);
  });
}

export const documentRoutes = [
  route({
    key: 'GET /v1/documents',
    summary:
      "List the Apps, Plural's documents, Secrets and ConfigMaps that have been applied. Their content is not shown.",
    permission: 'read',
    about: 'installation',
    query: Paging,
    response: pageOf(DocumentView),
    handle: async ({ services, query }) => pageByKey(await new AppliedShelf(services).list(), fileOf, query),
  }),
  route({
    key: 'POST /v1/documents',
    summary:
      "Create or replace Apps and Plural's documents, and the Secrets and ConfigMaps that they name: all of them, or none.",
    permission: 'admin',
    about: 'installation',
    delegated: (delegation, { body }) => delegation.checkApplying(documentsIn(body.documents)),
    body: z.strictObject({ documents: z.array(z.record(z.string(), z.unknown())).min(1) }),
    response: z.object({
      results: z.array(DocumentView.extend({ result: z.enum(['created', 'updated', 'unchanged']) })),
    }),
    async handle({ services, caller, body }) {
      return { results: await new AppliedShelf(services).apply(documentsIn(body.documents), caller.name) };
    },
  }),
  route({
    key: 'DELETE /v1/documents/{kind}/{namespace}/{name}',
    summary:
      'Delete an applied document. Its objects are deleted too, unless it has noopDelete or detach and cascade is not set. 409 if it has protect.',
    permission: 'admin',
    about: 'installation',
    delegated: (delegation, { params }) => delegation.checkDeleting(params),
    query: Cascade,
    status: 202,
    response: z.object({ removal: RemovalView }),
    async handle({ services, caller, params, query }) {
      const file = fileOf(params);
      const namesakes = await services.store.all<Application>('Application', { name: params.name });
      const known = namesakes.find(({ spec }) => spec.repository === APPLIED && spec.file === file && !spec.orphaned);
      const objects = await new AppliedShelf(services).remove(file, query.cascade, caller.name);
      return { removal: objects ? { application: known?.id ?? null, objects } : null };
    },
  }),
];
