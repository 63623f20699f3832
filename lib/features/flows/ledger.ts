import { type Booking, type Environment, type FlowSpec, type FlowTemplate, templateOf } from '../../model/flow.ts';
import type { Wishes } from '../../model/preview.ts';

/** An open pull request. */
export interface Pull extends Omit<Booking, 'template'>, Pick<Environment, 'repository' | 'pullRequest'> {
  wishes: Wishes;
  /** Its commit is not a fork's, or has been allowed. */
  trusted: boolean;
}

/** By the id of each one's Preview. Nothing is known of one that is not here, as when its host cannot be asked. */
export type Pulls = Map<string, Pull | 'closed' | 'unwanted'>;

function isWanted(flow: FlowSpec, template: FlowTemplate, { wishes: { flows, templates } }: Pull): boolean {
  const chooses = (names: string[], name: string): boolean => names.length === 0 || names.includes(name);
  return chooses(flows, flow.name) && chooses(templates, template.name);
}

function queued(template: FlowTemplate, { wishes: _, trusted: __, repository, pullRequest, ...booking }: Pull) {
  const state = 'queued' as const;
  return {
    booking: { ...booking, template: template.key },
    state,
    repository,
    pullRequest,
    templateName: template.name,
  };
}

function ended(environment: Environment, ending: Environment['ending']): Environment {
  const hasPlace = environment.state === 'active' || environment.state === 'removing';
  return { ...environment, state: hasPlace ? 'removing' : 'removed', ending };
}

/** What becomes of one environment, but for getting a place. */
function followed(before: Environment, flow: FlowSpec, pulls: Pulls, now: number): Environment {
  const { booking, state, ending, renewedAt = now } = before;
  const template = templateOf(before, flow.templates);
  const pull = pulls.get(booking.preview);
  if (typeof pull === 'string') return ended(before, pull);
  if (!template) return ended(before, ending ?? 'unwanted');
  if (pull && !isWanted(flow, template, pull)) return ended(before, 'unwanted');

  const current = pull?.trusted ? queued(template, pull) : undefined;
  const pushed = !!current && current.booking.commit !== booking.commit;
  if (state === 'active') {
    if (!pushed && now >= renewedAt + template.ttl) return ended(before, 'expired');
    return { ...before, ...current, state, renewedAt: pushed ? now : renewedAt };
  }
  const returns = state === 'removed' && (pushed || ending !== 'expired');
  return current && (state === 'queued' || returns) ? { ...before, ...current, ending: undefined } : before;
}

/** The environments as they should be now. Places go to those that have waited longest, and whose template has no fault. */
export function nextEnvironments(before: Environment[], flow: FlowSpec, pulls: Pulls, now: number): Environment[] {
  const known = new Set(before.map(({ booking }) => `${booking.template} ${booking.preview}`));
  const arrivals = [...pulls.values()].flatMap((pull) =>
    typeof pull === 'string' || !pull.trusted
      ? []
      : flow.templates
          .filter((template) => !known.has(`${template.key} ${pull.preview}`) && isWanted(flow, template, pull))
          .map((template): Environment => queued(template, pull)),
  );
  const all = [...before.map((each) => followed(each, flow, pulls, now)), ...arrivals.slice(0, roomAmong(before))];
  let places = flow.maxPreviews - all.filter(({ state }) => state === 'active' || state === 'removing').length;
  return all.map((each) =>
    each.state === 'queued' &&
    pulls.has(each.booking.preview) &&
    !templateOf(each, flow.templates)?.problem &&
    places-- > 0
      ? { ...each, state: 'active', renewedAt: now }
      : each,
  );
}

/** They are kept in one item. Any further pull request is taken up once there is room. */
const MAX_ENVIRONMENTS = 100;

function roomAmong(environments: Environment[]): number {
  return Math.max(MAX_ENVIRONMENTS - environments.length, 0);
}

export function expiryOf(
  { state, renewedAt = 0 }: Environment,
  template: FlowTemplate | undefined,
): number | undefined {
  return state === 'active' && template ? renewedAt + template.ttl : undefined;
}
