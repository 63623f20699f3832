import { fingerprint } from '../../base/digest.ts';
import { filterAsync } from '../../base/filter.ts';
import { readJournal } from '../../engine/journal.ts';
import { Directory, type Entry } from '../../features/registry/directory.ts';
import { aResource, aResourceOrDocument, isPlural, kindAsked } from '../about-resource.ts';
import { pageOfKind } from '../listing.ts';
import { decodePosition, Paging, pageByKey, pageOf, takePage } from '../paging.ts';
import { route } from '../route.ts';
import { sift } from '../sieve.ts';
import { EventView, eventView } from '../views.ts';
import { entryView, ResourceView, resourceView } from './resource-views.ts';

export const resourceRoutes = [
  route({
    key: 'GET /v1/resources/{kind}',
    summary: 'List the resources of a kind by name.',
    permission: 'read',
    about: 'items',
    query: Paging,
    response: pageOf(ResourceView),
    async handle(call) {
      const { services, access, query } = call;
      const kind = await kindAsked(call);
      if (isPlural(kind)) {
        const keyOf = ({ name, id, file }: Entry): string => `${name}\t${id}\t${fingerprint(file, 6)}`;
        const isRead = async (entry: Entry) => (await access.permissionsOnDocument(entry)).includes('read');
        const readable = await filterAsync(await new Directory(services).list(kind), isRead);
        return pageByKey(readable, keyOf, query, (entry) => entryView(services, entry));
      }
      const epoch = await services.installation.epoch();
      const sifted = kind === 'Application' ? await sift(call) : undefined;
      return pageOfKind(call, kind, (resource) => resourceView(resource, epoch, services.url()), {
        skip: sifted?.ruledOut,
      });
    },
  }),
  route({
    key: 'GET /v1/resources/{kind}/{name}',
    summary: 'Get a resource.',
    permission: 'read',
    about: aResourceOrDocument,
    response: ResourceView,
    handle: async ({ services, subject }) =>
      'version' in subject
        ? resourceView(subject, await services.installation.epoch(), services.url())
        : entryView(services, subject),
  }),
  route({
    key: 'GET /v1/resources/{kind}/{name}/events',
    summary: "List a resource's journal, oldest first: who did what.",
    permission: 'read',
    about: (call) => aResource(call, true),
    query: Paging,
    response: pageOf(EventView),
    async handle({ services, subject, query }) {
      const events = readJournal(services.store, subject, decodePosition(query.cursor) ?? [0, 0]);
      return takePage(
        events,
        query.limit,
        ({ position }) => String(position),
        (line) => (line.event.type === 'LOG' ? undefined : eventView(line)),
      );
    },
  }),
];
