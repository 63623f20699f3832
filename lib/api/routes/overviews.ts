import * as z from 'zod';
import { FleetView, fleetView } from '../../features/fleet/shown.ts';
import { locate, namedBy } from '../../features/promotion/dependencies.ts';
import { Rosters } from '../../features/promotion/rosters.ts';
import type { Application } from '../../model/application.ts';
import { FLEET_KINDS, type Fleet } from '../../model/fleet.ts';
import { type Dependency, referenceText } from '../../model/waits.ts';
import { pageOfKind } from '../listing.ts';
import { decodeListKey, Paging, pageByKey, pageOf } from '../paging.ts';
import { route } from '../route.ts';
import { sift } from '../sieve.ts';
import { ApplicationView, applicationView, STANDING } from '../views.ts';

const Brief = ApplicationView.pick({ id: true, name: true, target: true, sync: true, health: true });

const DependentView = z.object({
  application: Brief,
  dependencies: z.array(
    z.object({
      reference: z.string().describe('As it is written.'),
      application: Brief.nullable().describe('Null if it names no one application that the caller may read.'),
    }),
  ),
});
export type DependentView = z.infer<typeof DependentView>;

export const overviewRoutes = [
  route({
    key: 'GET /v1/fleets',
    summary: 'List the GlobalServices and ManagedNamespaces by name, each with its rollout and waves.',
    permission: 'read',
    about: 'items',
    query: Paging,
    response: pageOf(FleetView.extend(STANDING)),
    async handle(call) {
      const { services, access, query } = call;
      const after = decodeListKey(query.cursor);
      // A page is among the first of each kind.
      const fleets: Fleet[] = [];
      for (const kind of FLEET_KINDS) {
        const most = fleets.length + query.limit + 1;
        for await (const fleet of services.store.list<Fleet>(kind, { after, pageSize: Math.max(query.limit + 1, 100) }))
          if ((await access.reads(fleet)) && fleets.push(fleet) === most) break;
      }
      const views = fleets.map(async (fleet) => ({ ...fleetView(fleet), ...(await access.to(fleet)) }));
      return pageByKey(await Promise.all(views), ({ name, id }) => `${name}\t${id}`, query);
    },
  }),
  route({
    key: 'GET /v1/dependencies',
    summary: 'List the applications that depend on others, by name. A page may be short and still have a next one.',
    permission: 'read',
    about: 'items',
    query: Paging,
    response: pageOf(DependentView),
    async handle(call) {
      const { services, access } = call;
      const rosters = new Rosters(services);
      const epoch = await services.installation.epoch();
      const brief = (application: Application) => Brief.parse(applicationView(application, epoch));
      async function follow(from: Application, dependency: Dependency) {
        const located = await locate(rosters, from, dependency);
        const found =
          'id' in located && (await access.domains.load<Application>({ kind: 'Application', id: located.id }));
        return {
          reference: referenceText(dependency),
          application: found && (await access.reads(found)) ? brief(found) : null,
        };
      }

      async function show(application: Application): Promise<DependentView | undefined> {
        const named = application.spec.orphaned ? [] : namedBy(application);
        if (named.length === 0) return undefined;
        const dependencies = await Promise.all(named.map((dependency) => follow(application, dependency)));
        return { application: brief(application), dependencies };
      }

      const { ruledOut } = await sift(call, {}, ({ summary }) => summary?.depends ?? true);
      return pageOfKind(call, 'Application', show, { skip: ruledOut });
    },
  }),
];
