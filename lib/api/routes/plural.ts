import pMap from 'p-map';
import { Conflict, InvalidInput } from '../../base/errors.ts';
import { childOf } from '../../base/yaml/plain.ts';
import { PLURAL_VERSION } from '../../dialects/plural/document.ts';
import { AppliedShelf } from '../../features/applied/shelf.ts';
import { Directory, type Entry } from '../../features/registry/directory.ts';
import type { Services } from '../../features/services.ts';
import type { Application } from '../../model/application.ts';
import { APPLIED_DOCUMENTS, OPERATOR_DOCUMENTS } from '../../model/applied.ts';
import type { Removal } from '../../model/definition.ts';
import { FLEET_KINDS } from '../../model/fleet.ts';
import { ownerOf } from '../../model/registry.ts';
import type { Resource } from '../../model/resource.ts';
import { type ApplicationFacts, applicationView } from '../views.ts';

interface Condition {
  type: 'Synchronized' | 'Ready';
  status: 'True' | 'False';
  message: string;
}

function condition(type: Condition['type'], fault: string | undefined): Condition {
  return { type, status: fault === undefined ? 'True' : 'False', message: fault ?? '' };
}

/** `Synchronized` says that the document and all that it refers to are right, and `Ready` that it is in effect, and healthy. */
function conditionsOf(
  { kind, problem, pending }: Entry,
  applications: ApplicationFacts[],
  trouble?: string,
): Condition[] {
  const first = (faultOf: (view: ApplicationFacts) => string | undefined): string | undefined => {
    const faults = applications.flatMap((view) => {
      const fault = faultOf(view);
      return fault === undefined ? [] : applications.length > 1 ? `${view.target}: ${fault}` : fault;
    });
    return faults.length > 1 ? `${faults[0]} (and ${faults.length - 1} more)` : faults[0];
  };
  const fault = pending
    ? 'It has not been read yet'
    : (problem ?? first(({ sync }) => (sync.status === 'INVALID_CONFIG' ? sync.reason : undefined)));
  const unready = first(({ sync, health }) => {
    if (sync.status !== 'SYNCED') return sync.reason || sync.status;
    return health.status === 'UNHEALTHY' || health.status === 'PROGRESSING' ? `It is ${health.status}` : undefined;
  });
  const ready = condition('Ready', fault ?? trouble ?? unready);
  const selectsNone = applications.length === 0 && FLEET_KINDS.some((each) => each === kind);
  if (selectsNone) ready.message ||= 'It selects no cluster, and so deploys nothing';
  return [condition('Synchronized', fault), ready];
}

/** `statusOf` shows the resource that a document declares. With a `problem` there, it is not ready. */
export async function documentView(
  { store, installation }: Services,
  entry: Entry,
  statusOf: (resource: Resource, epoch: number) => Record<string, unknown>,
) {
  const { kind, id, name, namespace, labels, owner, file, spec = {}, applications: ids } = entry;
  const [epoch, resource, found] = await Promise.all([
    installation.epoch(),
    entry.resource?.kind === kind ? store.getLive(entry.resource) : undefined,
    pMap(ids ?? [], (each) => store.getLive<Application>({ kind: 'Application', id: each }), { concurrency: 100 }),
  ]);
  const views = found.flatMap((application) => (application ? applicationView(application, epoch) : []));
  const own = resource && statusOf(resource, epoch);
  const unwritten = views.length < found.length && !entry.problem;
  return {
    apiVersion: PLURAL_VERSION,
    kind,
    metadata: { id, name, namespace, labels, owner },
    spec,
    status: {
      conditions: conditionsOf(
        unwritten && views.length === 0 ? { ...entry, pending: true } : entry,
        views,
        own?.problem as string | undefined,
      ),
      ...own,
      ...(owner.startsWith('Repository/') && { file }),
      ...(ids && {
        applications: views.map(({ id, target, sync, health }) => ({
          id,
          target,
          sync: sync.status,
          health: health.status,
        })),
      }),
    },
  };
}

/** Only what was applied can be deleted by a command. */
export function deleteDocument(
  services: Services,
  entry: Entry,
  cascade: boolean,
  actor: string,
): Promise<Removal | undefined> {
  const { kind, name, owner, file } = entry;
  if (owner === ownerOf(APPLIED_DOCUMENTS)) return new AppliedShelf(services).remove(file, cascade, actor);
  const origin =
    owner === ownerOf(OPERATOR_DOCUMENTS) ? "the operator's file" : [file, owner].filter(Boolean).join(' of ');
  throw new Conflict(`${kind} ${name} comes from ${origin}, and can only be removed there`);
}

/** Refuses to delete an application whose document protects it, or stands for others too. */
export async function checkDeletable(services: Services, application: Application): Promise<void> {
  const entry = application.spec.orphaned ? undefined : await new Directory(services).behind(application);
  if (!entry) return;
  const { kind, name, spec, owner } = entry;
  const parts = [spec, childOf(spec, 'template'), childOf(spec, 'service')];
  if (parts.some((part) => childOf(part, 'protect') === true))
    throw new Conflict(`${kind} ${name} is protected: take protect out of its document first`);
  if (owner === ownerOf(APPLIED_DOCUMENTS) && FLEET_KINDS.some((each) => each === kind))
    throw new InvalidInput(
      `this is one application of the ${kind} ${name}: delete that, or list its cluster in ignoreClusters`,
    );
}
