import * as z from 'zod';
import { timestamp } from '../../base/clock.ts';
import { PreviewCommands } from '../../features/previews/commands.ts';
import type { Findings } from '../../features/previews/findings.ts';
import { Name } from '../../model/names.ts';
import {
  ApplicationPreview,
  CommitId,
  newPreviewStatus,
  type Preview,
  PreviewPhase,
  type PullRequests,
} from '../../model/preview.ts';
import { GitBranch } from '../../model/remote.ts';
import type { Resource } from '../../model/resource.ts';
import { aPreview, aRepository } from '../about.ts';
import { pageOfKind } from '../listing.ts';
import { Paging, pageByKey, pageOf } from '../paging.ts';
import { route } from '../route.ts';

const PreviewView = z.object({
  id: z.string(),
  repository: z.string(),
  ref: z.string().nullable(),
  pullRequest: z.object({ number: z.number(), title: z.string().optional(), url: z.string().optional() }).nullable(),
  status: PreviewPhase,
  reason: z.string(),
  head: z.string().nullable(),
  base: z.string().nullable().describe('The commit of the branch that the head was merged with'),
  counts: z.partialRecord(ApplicationPreview.shape.change, z.number()).describe('Of the applications that it affects'),
  allowedBy: z.string().nullable(),
  problem: z.string().nullable().describe('Why git or its host could not be asked or told. Davit tries again.'),
  closed: z.boolean(),
});
export type PreviewView = z.infer<typeof PreviewView>;

/** A command that waits counts already, so that no one who gave it takes the old result for the new. */
function previewView({ id, spec, status, requests, deleted, failures = 0 }: Preview): PreviewView {
  const { head = null, result, allowed, trouble } = status;
  const { phase, reason } = requests.length > 0 ? newPreviewStatus() : status;
  const fault = failures > 2 ? "something keeps going wrong; the cause is in the trigger function's log" : null;
  return {
    ...{ id, repository: spec.repository, ref: 'ref' in spec ? spec.ref : null },
    pullRequest: 'pullRequest' in spec ? { number: spec.pullRequest, ...status.pullRequest } : null,
    ...{ status: phase, reason, head, base: result?.base ?? null, counts: result?.counts ?? {} },
    allowedBy: allowed?.commit === head ? allowed.actor : null,
    problem: trouble && (trouble.until || requests.length === 0) ? trouble.message : fault,
    closed: !!deleted,
  };
}

/** What the kinds of previews show of themselves. */
export const PREVIEWS_SHOWN = {
  Preview(resource: Resource) {
    const { status, reason, head, base, problem } = previewView(resource as Preview);
    return { spec: resource.spec, status: { status, reason, head, base, problem } };
  },
  PullRequests(resource: Resource) {
    const { open, checkedAt, trouble } = (resource as PullRequests).status;
    return { spec: {}, status: { open, checkedAt: checkedAt && timestamp(checkedAt), problem: trouble?.message } };
  },
};

export const previewRoutes = [
  route({
    key: 'POST /v1/previews',
    summary: "Preview merging a ref into its repository's branch. Asking again looks the ref up again.",
    permission: 'write',
    about: aRepository,
    body: z.strictObject({
      ref: GitBranch.describe("A branch, a tag, a full ref or a commit's whole id"),
      repository: Name.optional().describe('Needed if there are several'),
      refresh: z.boolean().default(false).describe('Make it again even for the same base and head'),
    }),
    status: 202,
    response: PreviewView,
    handle: async ({ services, caller, body: { ref, refresh }, subject }) =>
      previewView(await new PreviewCommands(services, caller.name).ask(subject, ref, refresh)),
  }),
  route({
    key: 'GET /v1/previews',
    summary: 'List the previews of open pull requests, and of the refs that were asked for in the last day.',
    permission: 'read',
    about: 'items',
    query: Paging.extend({ repository: z.string().optional() }),
    response: pageOf(PreviewView),
    handle: (call) =>
      pageOfKind(call, 'Preview', (preview: Preview) =>
        (call.query.repository ?? preview.name) === preview.name ? previewView(preview) : undefined,
      ),
  }),
  route({
    key: 'GET /v1/previews/{id}',
    summary: "Get a preview. A pull request's id is REPOSITORY:NUMBER.",
    permission: 'read',
    about: aPreview,
    response: PreviewView,
    handle: async ({ subject: preview }) => previewView(preview),
  }),
  route({
    key: 'GET /v1/previews/{id}/applications',
    summary: 'List what the merge would do to each application that it affects. Secret values are masked.',
    permission: 'read',
    about: aPreview,
    query: Paging,
    response: pageOf(ApplicationPreview),
    async handle({ services, query, subject: preview }) {
      const { result } = preview.status;
      const findings = result && (await services.blobs.get<Findings>(result.findings));
      return pageByKey(findings?.applications ?? [], ({ name, id }) => `${name}\t${id}`, query);
    },
  }),
  route({
    key: 'POST /v1/previews/{id}/refresh',
    summary: 'Make a preview again, even for the same base and head.',
    permission: 'write',
    about: aPreview,
    status: 202,
    response: PreviewView,
    handle: async ({ services, caller, subject: preview }) =>
      previewView(await new PreviewCommands(services, caller.name).refresh(preview.id)),
  }),
  route({
    key: 'POST /v1/previews/{id}/allow',
    summary: "Let a fork's commit be rendered and planned. 409 if it is not the preview's head.",
    permission: 'approve',
    about: aPreview,
    body: z.strictObject({ commit: CommitId }),
    status: 202,
    response: PreviewView,
    handle: async ({ services, caller, body, subject: preview }) =>
      previewView(await new PreviewCommands(services, caller.name).allow(preview.id, body.commit)),
  }),
];
