import { DAY, earliest, MINUTE, SECOND } from '../../base/clock.ts';
import { toJson } from '../../base/json.ts';
import type { Application } from '../../model/application.ts';
import {
  type Booking,
  bookingsKey,
  type Environment,
  type Flow,
  type FlowStatus,
  templateOf,
} from '../../model/flow.ts';
import type { Kind, Reconciled, Turn } from '../../model/kind.ts';
import { refOfOwner } from '../../model/registry.ts';
import type { Emitter } from '../../model/repository.ts';
import { type Resource, SYSTEM } from '../../model/resource.ts';
import type { PreviewServices } from '../previews/services.ts';
import { Commenter } from './commenter.ts';
import { expiryOf, nextEnvironments } from './ledger.ts';
import { progressOf } from './progress.ts';
import { lookAtPulls, type Sight } from './pulls.ts';
import { Emissions } from './templates.ts';

/** For a Repository or a grant that comes later than the flow. */
const POLL = 5 * MINUTE;
/** How long a host that refuses the last comment is tried. */
const PATIENCE = DAY;

/** A flow only says which pull requests have an environment. Its source's pass emits and removes their applications. */
export class FlowKind implements Kind<Flow> {
  constructor(private readonly services: PreviewServices) {}

  async reconcile(turn: Turn<Flow>): Promise<Reconciled<FlowStatus>> {
    const { services } = this;
    const { resource } = turn;
    const { status } = resource;
    const declared = resource.deleted ? [] : resource.spec.templates;
    if (declared.length + (status.templates?.length ?? 0) + status.environments.length === 0)
      return { status: { environments: [] } };
    await turn.checkpoint();
    const source = (await services.store.get(refOfOwner(resource.owner))) as Emitter;
    const emissions = await Emissions.of(services, source);
    const flow = { ...resource.spec, templates: emissions.templatesOf(resource) };
    status.templates = flow.templates;
    const sight: Sight =
      flow.templates.length > 0
        ? await lookAtPulls(services, resource, source)
        : { pulls: new Map(), problems: [], watch: [] };
    const applications = await this.applicationsOf(resource, emissions);
    const applicationOf = ({ application }: Environment) => application && applications.get(application.id);

    const before = status.environments;
    const settled = before.map((each): Environment => {
      const application = applicationOf(each);
      const isGone =
        each.state === 'removing' && (!application || application.status.deletedAt === application.sequence);
      return isGone ? { ...each, state: 'removed', application: undefined } : each;
    });
    const now = services.clock.now();
    status.environments = nextEnvironments(settled, flow, sight.pulls, now);
    status.problem = sight.problems[0];
    recordChanges(turn, before);
    await this.book(turn, source);

    const commenter = new Commenter(services, turn, source);
    const times = [flow.templates.length > 0 ? now + POLL : undefined];
    for (const environment of status.environments) {
      const application = applicationOf(environment);
      const template = templateOf(environment, flow.templates);
      const retry = await commenter.tell(environment, progressOf(environment, template, application));
      // The pass writes an application after it has listed it.
      const isAwaited = environment.application ? !application : environment.state === 'removing';
      times.push(retry, expiryOf(environment, template), isAwaited ? now + SECOND : undefined);
    }
    // An expired one is remembered, so that only a push brings it back.
    const isRemembered = (each: Environment): boolean =>
      each.ending === 'expired' && !!templateOf(each, flow.templates);
    const isOver = (each: Environment): boolean =>
      each.state === 'removed' && !isRemembered(each) && (!each.trouble || now - each.trouble.since > PATIENCE);
    return {
      status: { ...status, environments: status.environments.filter((each) => !isOver(each)) },
      watch: [source, ...sight.watch, ...applications.values()],
      wakeAt: earliest(times),
    };
  }

  /** Notes the application that the source has given each environment, and reads those that have been written. */
  private async applicationsOf({ status }: Flow, emissions: Emissions): Promise<Map<string, Application>> {
    const found = status.environments.map(async (environment) => {
      const emitted = emissions.applicationOf(environment);
      if (emitted && environment.state !== 'removed') environment.application = emitted;
      const id = environment.application?.id;
      return id ? this.services.store.get<Application>({ kind: 'Application', id }) : undefined;
    });
    return new Map((await Promise.all(found)).flatMap((each) => (each ? [[each.id, each] as const] : [])));
  }

  /** The ledger is saved first, so that no environment is ever made that it does not have. */
  private async book(turn: Turn<Flow>, source: Resource): Promise<void> {
    const { edits } = this.services;
    const { spec, status } = turn.resource;
    const key = bookingsKey(spec.key);
    const bookings = status.environments.flatMap(({ state, booking }) => (state === 'active' ? booking : []));
    if (toJson(source.posts?.[key] ?? []) === toJson(bookings)) return;
    await turn.checkpoint();
    await edits.post<Booking[]>(source, key, () => ({ value: bookings.length > 0 ? bookings : undefined }));
    await edits.wake(source);
  }
}

function recordChanges(turn: Turn<Flow>, before: Environment[]): void {
  for (const [
    index,
    { state, booking, templateName, repository, ending },
  ] of turn.resource.status.environments.entries()) {
    if (before[index]?.state === state && before[index].booking.commit === booking.commit) continue;
    const title = `${templateName} for pull request ${booking.pr.number} of ${repository}`;
    const message = `${title}: ${ending ?? booking.commit.slice(0, 7)}`;
    turn.record({ type: `ENVIRONMENT_${state.toUpperCase()}`, actor: SYSTEM, message });
  }
}
