import { downloadReport } from '../../lib/api/download.ts';
import { encodeCursor } from '../../lib/api/paging.ts';
import { ROUTES } from '../../lib/api/routes/index.ts';
import { deploymentId } from '../../lib/features/delivery/names.ts';
import { DEPLOYMENTS_EACH, idOf, LOG_LINES, nameOf, teamOf } from './lists-seed.ts';

/** The reader may read this project, and no other. */
export const PROJECT = teamOf(0);

const APP = idOf(2);
const lastOf = (number) => deploymentId(idOf(number), DEPLOYMENTS_EACH);

/** What each parameter of a list's path names. */
const parametersFor = (path, preview) => ({
  // Only the models have objects on the cluster.
  app: /diff|resources/.test(path) ? 'web' : APP,
  id: path.includes('previews') ? preview : lastOf(2),
  kind: 'Application',
  name: APP,
  sentinel: 'smoke',
});

/** For each list: a value for each of its filters, and where a late page starts. */
const QUERIES = {
  '/v1/applications': {
    cursor: encodeCursor('service-e\t'),
    limit: 1000,
    selector: 'tier=tier-3',
    repository: teamOf(60),
    target: 'cluster-1',
    project: teamOf(60),
    changedSince: '30s',
  },
  '/v1/audit': {
    limit: 1000,
    until: '28d',
    since: '1h',
    actor: 'git:person-1',
    type: 'DEPLOYMENT_APPROVED',
    kind: 'Target',
    name: nameOf(2),
    project: teamOf(60),
  },
  '/v1/insights': { days: 366, project: teamOf(60), target: 'cluster-1', repository: teamOf(60), application: APP },
  '/v1/notifications': { unread: true },
  '/v1/previews': { repository: 'shop' },
  '/v1/environments': { flow: 'review' },
};

const isList = ({ key, response }) => key.startsWith('GET ') && (response.shape?.items || key.endsWith('/insights'));

async function drain(items) {
  for await (const _ of items);
}

/** Each row is a title, and what to do with `{ admin, reader, davit, openConsole }`. */
export function rowsFor(preview) {
  const lists = ROUTES.filter(isList).flatMap(({ key, about, query: schema }) => {
    const path = key.slice('GET '.length);
    const row = (title, who, query = {}) => [
      `\`${path}\`${title}`,
      (world) => world[who].call(key, { ...parametersFor(path, preview), query }),
    ];
    const queries = Object.entries(QUERIES[path] ?? {}).filter(([name]) => name in schema.shape);
    return [
      row('', 'admin'),
      ...queries.map(([name, value]) =>
        row(name === 'cursor' ? ', late' : `, \`${name}\``, 'admin', { [name]: value }),
      ),
      ...(about === 'items' ? [row(', reader', 'reader')] : []),
    ];
  });
  return [
    ...lists,
    ...LOG_LINES.map((lines, number) => [
      `A log of ${lines.toLocaleString('en')} lines`,
      ({ admin }) => drain(admin.all('GET /v1/deployments/{id}/logs', { id: lastOf(number) })),
    ]),
    ['A whole compliance report', ({ admin }) => downloadReport(admin, 'inventory')],
    ['`davit apps`', ({ davit }) => davit('apps')],
    ["The console's first row", ({ openConsole }) => openConsole()],
  ];
}
