import { clip } from '../../base/text.ts';
import { GitBranch } from '../../model/remote.ts';
import type { GitHost, ScmClient } from '../../model/scm.ts';
import { isReport, markerOf } from '../marker.ts';
import { type Dialect, writeReport } from '../markup/index.ts';
import { oneLine } from '../markup/text.ts';
import { NOBODY, type Operations } from './host.ts';
import { Refused } from './rest.ts';

/** The least that any host allows, which for a description is Azure DevOps. */
const [MAX_TITLE, MAX_BODY] = [250, 4000];

/** What is the same on all hosts, over what is not. */
export function clientOver(type: GitHost, dialect: Dialect, host: Operations): ScmClient {
  const findPullRequest: ScmClient['findPullRequest'] = async (branch, commit) => {
    const pulls = await Promise.all((await host.pullsFrom(branch)).map(host.pullRequest));
    const own = pulls.filter(({ fork }) => !fork);
    return (
      own.find(({ state }) => state === 'open') ?? own.find(({ description }) => description.includes(markerOf(commit)))
    );
  };

  return {
    type,

    async pullRequest(number) {
      const pull = await host.pullRequest(number);
      const ref = pull.source?.ref ?? '';
      const canFetch = pull.head && ref.startsWith('refs/') && GitBranch.safeParse(ref).success;
      return canFetch ? pull : { ...pull, source: undefined };
    },

    async openPullRequests() {
      // One that is opened between two pages pushes another onto both.
      return [...new Map((await host.openPullRequests()).map((pull) => [pull.number, pull])).values()];
    },

    async comments(number) {
      const comments = await host.comments(number);
      return comments.filter(({ body }) => !isReport(body)).map(({ replace: _, ...comment }) => comment);
    },

    isTrusted: async (user) => user.id !== NOBODY.id && host.isTrusted(user),

    async putComment(number, key, report) {
      const marker = markerOf(key);
      const body = writeReport(report, dialect, marker);
      const marked = (await host.comments(number)).filter((comment) => comment.body.startsWith(marker));
      const ownId = marked.length > 0 ? await host.ownId(number) : undefined;
      const own = marked.filter(({ author }) => author.id === ownId);
      if (own.length === 0) await host.addComment(number, body);
      // There are two only if two writers raced, and then neither may be left to say something stale.
      for (const comment of own) if (comment.body !== body) await comment.replace(body);
    },

    async setStatus(commit, status) {
      await host.setStatus(commit, status);
    },

    findPullRequest,

    async openPullRequest({ title, body, ...branches }, commit) {
      // Its head would not do to know it by: on Gitea that follows a later branch of the same name.
      const marker = `\n\n${markerOf(commit)}`;
      const pull = {
        ...branches,
        title: clip(oneLine(title), MAX_TITLE),
        body: clip(body, MAX_BODY - marker.length) + marker,
      };
      const find = () => findPullRequest(pull.branch, commit);
      try {
        return (await find()) ?? (await host.pullRequest(await host.createPull(pull)));
      } catch (error) {
        // A call that was given up on may have opened it since the first look.
        const opened = error instanceof Refused && (await find());
        if (opened) return opened;
        throw error;
      }
    },

    async addLabels(number, labels) {
      if (labels.length > 0) await host.addLabels(number, labels);
    },

    async approve(number, commit) {
      await host.approve(number, commit);
    },
  };
}
