import { check, checkLengths, found, iso, linked, nameOf, pageOf, Reply, USERS } from './api.ts';

const PROJECT = '/api/v4/projects/acme%2Fshop';
const LEVELS = { admin: 40, write: 30, read: 20 };

const user = (name) => ({ id: USERS[name].id, username: name, state: 'active' });
const page = (items, url) => linked(pageOf(items, url, 'per_page', 20, 100));

const note = ({ id, author, body, createdAt, updatedAt, system = false }) => ({
  id,
  author: user(author),
  body,
  system,
  created_at: iso(createdAt),
  updated_at: iso(updatedAt + 4),
});

function checkNote(body) {
  checkLengths(body, { body: 1_000_000 });
  check(!/^\//m.test(body.body), 'GitLab would have run a quick action');
}

export const gitlab = {
  path: (owner) => `/${owner}/shop.git`,
  pullRef: (number) => `refs/merge-requests/${number}/head`,
  accepts: ({ scheme }) => scheme === 'Bearer',
  error: (message) => ({ message }),
  limited: (seconds, now) =>
    new Reply(429, 'Retry later', { 'ratelimit-remaining': '0', 'ratelimit-reset': now / 1000 + seconds }),

  routes(world) {
    const request = (it) => ({
      id: 9000 + it.number,
      iid: it.number,
      state: it.state === 'open' ? 'opened' : it.state,
      title: it.title,
      description: it.description,
      web_url: `${world.origin}/acme/shop/-/merge_requests/${it.number}`,
      author: user(it.author),
      sha: it.head,
      source_branch: it.branch,
      target_branch: it.base,
      source_project_id: it.forkIsGone ? null : it.fork ? 2 : 1,
      target_project_id: 1,
    });
    return {
      'GET /api/v4/user': () => user('davit'),
      [`GET ${PROJECT}/merge_requests`]: ({ url, query: { state, source_branch: from } }) => {
        const listed = world.pullsIn(state === 'opened' ? 'open' : 'all');
        return page(listed.filter(({ branch }) => !from || branch === from).map(request), url);
      },
      [`POST ${PROJECT}/merge_requests`]: async ({ body }) => {
        const { title, description, source_branch: branch, target_branch: base } = body;
        checkNote({ body: description });
        checkLengths(body, { title: 255 });
        return new Reply(201, request(await world.create({ title, body: description, branch, base })));
      },
      [`PUT ${PROJECT}/merge_requests/:n`]: ({ n, body }) => request(world.label(n, body.add_labels.split(','))),
      [`POST ${PROJECT}/merge_requests/:n/approve`]: ({ n, body }) => {
        check(!world.pull(n).approved, '401 Unauthorized', 401);
        return new Reply(201, request(world.approve(n, body.sha)));
      },
      [`GET ${PROJECT}/merge_requests/:n/approvals`]: ({ n }) => ({
        approved_by: world.pull(n).approved ? [{ user: user('davit') }] : [],
      }),
      [`GET ${PROJECT}/merge_requests/:n`]: ({ n }) => request(world.pull(n)),
      [`GET ${PROJECT}/merge_requests/:n/notes`]: ({ n, url, query }) => {
        const pushed = { id: 0, author: 'writer', body: 'added 1 commit', createdAt: 0, updatedAt: 0, system: true };
        const notes = [pushed, ...world.pull(n).comments].map(note);
        return page(query.sort === 'asc' ? notes : notes.reverse(), url);
      },
      [`POST ${PROJECT}/merge_requests/:n/notes`]: ({ n, body }) => {
        checkNote(body);
        return new Reply(201, note(world.addComment(n, 'davit', body.body)));
      },
      [`PUT ${PROJECT}/merge_requests/:n/notes/:id`]: ({ id, body }) => {
        checkNote(body);
        return note(world.editComment(id, body.body));
      },
      [`GET ${PROJECT}/members/all/:id`]: ({ id }) => {
        const name = found(nameOf(id));
        return { ...user(name), access_level: found(LEVELS[USERS[name].role]) };
      },
      [`POST ${PROJECT}/statuses/:sha`]: ({ sha, body }) => {
        const { name, state, description, target_url: url, ref } = body;
        check(
          ['pending', 'running', 'success', 'failed', 'canceled'].includes(state),
          'state does not have a valid value',
        );
        checkLengths(body, { name: 255, description: 255, target_url: 255 });
        check(ref || !world.isForks(sha), '404 References for commit Not Found', 404);
        const was = world.statuses(sha).find((status) => status.name === name)?.state;
        const isRepeat =
          was === 'running' ? ['pending', 'running'].includes(state) : was === 'pending' && state === was;
        check(!isRepeat, `Cannot transition status via :enqueue from :${was} (Reason(s): Status cannot transition)`);
        world.setStatus(sha, { name, state, description, url });
        return new Reply(201, body);
      },
    };
  },
};
