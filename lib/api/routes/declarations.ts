import * as z from 'zod';
import { InvalidInput } from '../../base/errors.ts';
import { DavitDocument, readDeclaration } from '../../dialects/davit.ts';
import { filed } from '../../dialects/filed.ts';
import { isReadTogether } from '../../dialects/plural/known.ts';
import { AppliedShelf } from '../../features/applied/shelf.ts';
import { Commands } from '../../features/delivery/commands.ts';
import { declare, undeclare } from '../../features/registry/declare.ts';
import { Directory } from '../../features/registry/directory.ts';
import type { Application } from '../../model/application.ts';
import { APPLIED, APPLIED_DOCUMENTS } from '../../model/applied.ts';
import { ownerOf } from '../../model/registry.ts';
import type { Resource } from '../../model/resource.ts';
import { aResource, isPlural, kindNamed } from '../about-resource.ts';
import { type Call, route } from '../route.ts';
import { DeploymentView, deploymentView } from '../views.ts';
import { Cascade, RemovalView } from './documents.ts';
import { checkDeletable, deleteDocument } from './plural.ts';

const Deletion = z.object({
  kind: z.string(),
  name: z.string(),
  deployment: DeploymentView.nullable().describe('The deployment that deletes the objects, if there are any.'),
  removal: RemovalView,
});
type Deletion = z.infer<typeof Deletion>;
type DeleteCall = Call<{ name: string }, z.output<typeof Cascade>>;

async function deletePlural({ services, caller, params, query }: DeleteCall, kind: string): Promise<Deletion> {
  const entry = await new Directory(services).find(kind, params.name);
  const objects = await deleteDocument(services, entry, query.cascade, caller.name);
  const removal = objects ? { application: entry.applications?.[0] ?? null, objects } : null;
  return { kind, name: entry.name, deployment: null, removal };
}

/** One that was applied goes with its document. */
async function deleteApplication(
  { services, caller, access, query }: DeleteCall,
  application: Application,
): Promise<Deletion> {
  const { kind, id, name, spec } = application;
  await checkDeletable(services, application);
  if (spec.repository === APPLIED && !spec.orphaned) {
    const objects = await new AppliedShelf(services).remove(spec.file, query.cascade, caller.name);
    return { kind, name, deployment: null, removal: objects ? { application: id, objects } : null };
  }
  const commanded = await new Commands(services, caller).delete(application, query.cascade);
  return { kind, name, deployment: commanded ? await deploymentView(access, commanded) : null, removal: null };
}

async function deleteDeclared({ services, caller, query }: DeleteCall, resource: Resource): Promise<Deletion> {
  const { kind, name, owner } = resource;
  if (kind === 'Documents') throw new InvalidInput('delete each document by itself');
  if (['ScmConnection', 'Project'].includes(kind) && owner === ownerOf(APPLIED_DOCUMENTS)) {
    await deleteDocument(services, await new Directory(services).find(kind, name), false, caller.name);
  } else {
    if (query.cascade) throw new InvalidInput('cascade is for applications: delete each with it first');
    await undeclare(services, resource, 'api', caller.name);
  }
  return { kind, name, deployment: null, removal: null };
}

export const declarationRoutes = [
  route({
    key: 'PUT /v1/resources/{kind}/{name}',
    summary: "Create or replace what a document declares. 409 if it comes from the operator's file.",
    permission: 'admin',
    about: 'installation',
    body: DavitDocument,
    response: z.object({ result: z.enum(['created', 'updated', 'unchanged']) }),
    async handle({ services, caller, params, body }) {
      const document = filed({ value: body, placeOf: () => ({ file: 'the document' }) }, 'the document');
      const declaration = isReadTogether(document) ? undefined : readDeclaration({ value: body });
      const { kind, metadata } = body;
      if (kind !== kindNamed(params.kind) || metadata.name !== params.name)
        throw new InvalidInput(`the document is ${kind} ${metadata.name}, which is not what the path names`);
      if (declaration) return { result: await declare(services, declaration, 'api', caller.name) };
      const [applied] = await new AppliedShelf(services).apply([document], caller.name);
      return { result: applied?.result ?? 'unchanged' };
    },
  }),
  route({
    key: 'DELETE /v1/resources/{kind}/{name}',
    summary:
      "Delete a resource. Nothing on a target is deleted, unless it is an applied document's, or an application's and cascade is set.",
    permission: 'admin',
    about: 'installation',
    query: Cascade,
    status: 202,
    response: Deletion,
    async handle(call) {
      const kind = kindNamed(call.params.kind);
      if (isPlural(kind)) return deletePlural(call, kind);
      const resource = (await aResource(call)).subject;
      return resource.kind === 'Application'
        ? deleteApplication(call, resource as Application)
        : deleteDeclared(call, resource);
    },
  }),
];
