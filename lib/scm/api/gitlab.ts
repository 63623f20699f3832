import * as z from 'zod';
import type { CommitStatus } from '../../model/scm.ts';
import { bearer, CommitId, type HostApi, Id, isEdited, NOBODY, within } from './host.ts';
import { ifAbsent, LINK_HEADER, Refused } from './rest.ts';
import { endingIn, joinUrl, under, withoutGit } from './site.ts';

const API = 'api/v4';
const DEVELOPER = 30;

const User = z
  .object({ id: Id, username: z.string() })
  .nullable()
  .transform((user) => (user ? { id: user.id, name: user.username } : NOBODY));

const MergeRequest = z.object({
  iid: z.int(),
  state: z.enum(['opened', 'locked', 'closed', 'merged']),
  title: z.string(),
  description: z.string().nullish(),
  web_url: z.string(),
  author: User,
  sha: CommitId,
  source_branch: z.string(),
  target_branch: z.string(),
  source_project_id: Id.nullish(),
  target_project_id: Id,
});

const Note = z.object({
  id: Id,
  author: User,
  body: z.string(),
  system: z.boolean(),
  created_at: z.string(),
  updated_at: z.string(),
});

const Approvals = z.object({ approved_by: z.array(z.object({ user: User })) });
const Member = z.object({ access_level: z.int(), state: z.string(), membership_state: z.string().default('active') });

const STATES: Record<CommitStatus['state'], string> = {
  pending: 'pending',
  running: 'running',
  success: 'success',
  failure: 'failed',
  cancelled: 'canceled',
};

const headRef = (number: number) => `refs/merge-requests/${number}/head`;

export const gitlab: HostApi = {
  dialect: { html: true, limit: 1_000_000 },
  paging: LINK_HEADER,
  authorization: bearer,

  locate(site, apiUrl) {
    const api = endingIn(API, apiUrl ?? site.root);
    // Groups nest, so only the API's URL can tell that GitLab is served under a path.
    const { root, path } = apiUrl ? under(api.slice(0, -API.length), site) : site;
    const project = withoutGit(path.join('/'));
    return { api, repository: `projects/${project.replaceAll('/', '%2F')}`, page: joinUrl(root, project) };
  },

  connect: (rest, { repository }, url) => ({
    async pullRequest(number) {
      const request = await rest.get(`${repository}/merge_requests/${number}`, MergeRequest);
      return {
        number,
        state: request.state === 'closed' || request.state === 'merged' ? request.state : 'open',
        title: request.title,
        description: request.description ?? '',
        url: request.web_url,
        author: request.author,
        head: request.sha,
        branch: request.source_branch,
        base: request.target_branch,
        fork: request.source_project_id !== request.target_project_id,
        source: { url, ref: headRef(number) },
      };
    },

    async openPullRequests() {
      const requests = await rest.list(`${repository}/merge_requests`, MergeRequest, {
        state: 'opened',
        per_page: 100,
      });
      return requests.map(({ iid, sha, target_branch }) => ({ number: iid, head: sha, base: target_branch }));
    },

    async pullsFrom(source_branch) {
      const requests = await rest.first(`${repository}/merge_requests`, MergeRequest, { source_branch, state: 'all' });
      return requests.map(({ iid }) => iid);
    },

    async createPull({ title, body, branch, base }) {
      // A line that starts with a slash would be run as a quick action, such as /merge.
      const description = body.replace(/^(\s*)\//gm, '$1\\/');
      const request = { title, description, source_branch: branch, target_branch: base };
      return (await rest.post(`${repository}/merge_requests`, MergeRequest, request)).iid;
    },

    addLabels: (number, labels) =>
      rest.call('PUT', `${repository}/merge_requests/${number}`, { add_labels: labels.join() }),

    async approve(number, sha) {
      const request = `${repository}/merge_requests/${number}`;
      await rest.call('POST', `${request}/approve`, { sha }).catch(async (error) => {
        // A second approval is refused just as a wrong token is.
        if (!(error instanceof Refused && error.status === 401)) throw error;
        const [own, { approved_by }] = await Promise.all([
          rest.get('user', User),
          rest.get(`${request}/approvals`, Approvals),
        ]);
        if (!approved_by.some(({ user }) => user.id === own.id)) throw error;
      });
    },

    async comments(number) {
      const path = `${repository}/merge_requests/${number}/notes`;
      const notes = await rest.list(path, Note, { sort: 'asc', order_by: 'created_at', per_page: 100 });
      return notes
        .filter(({ system }) => !system)
        .map(({ id, author, body, created_at, updated_at }) => ({
          id,
          author,
          body,
          edited: isEdited(created_at, updated_at),
          replace: (body) => rest.call('PUT', `${path}/${id}`, { body }),
        }));
    },

    addComment: (number, body) => rest.call('POST', `${repository}/merge_requests/${number}/notes`, { body }),

    ownId: async () => (await rest.get('user', User)).id,

    async isTrusted({ id }) {
      const member = await rest.get(`${repository}/members/all/${encodeURIComponent(id)}`, Member).catch(ifAbsent);
      return member?.state === 'active' && member.membership_state === 'active' && member.access_level >= DEVELOPER;
    },

    async setStatus(commit, status) {
      const { name, description, url } = within({ name: 255, description: 255, url: 255 }, status);
      // GitLab looks for a branch with the commit, and a fork's is on none.
      const ref = status.pullRequest?.fork ? headRef(status.pullRequest.number) : undefined;
      const body = { state: STATES[status.state], name, description, target_url: url, ref };
      await rest.call('POST', `${repository}/statuses/${commit}`, body).catch((error) => {
        // The status is pending or running already.
        if (!(error instanceof Refused && error.message.includes('Cannot transition status'))) throw error;
      });
    },
  }),
};
