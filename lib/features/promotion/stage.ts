import pMap from 'p-map';
import { fingerprint } from '../../base/digest.ts';
import { InvalidInput } from '../../base/errors.ts';
import { type Application, type Release, runsOf } from '../../model/application.ts';
import { authorsSince, type Credits, credited, NO_AUTHORS, together } from '../../model/authors.ts';
import type { Cargo, Exact, PipelineStage, ServicePin, StageService, StageState } from '../../model/pipeline.ts';
import type { Render } from '../../model/render.ts';
import type { Resource } from '../../model/resource.ts';
import { standingOf } from '../../model/standing.ts';
import { deploymentKey } from '../delivery/names.ts';
import type { Services } from '../services.ts';
import { exactOf, joined } from './cargo.ts';
import type { Rosters } from './rosters.ts';

/** What the stages of one turn share. */
export interface Survey {
  services: Services;
  rosters: Rosters;
  repository: string;
  /** The services that others are promoted from. */
  sources: Set<string>;
  watch: Resource[];
}

/** A stage's applications as one turn finds them. */
export class StageLook {
  static async at(survey: Survey, stage: PipelineStage): Promise<StageLook> {
    const look = new StageLook(survey, stage);
    const load = async (id: string): Promise<void> => {
      const { application, awaited } = await survey.rosters.application(survey.repository, id, true);
      if (application) look.applications.set(id, application);
      if (awaited) look.unsettled = true;
      survey.watch.push(awaited ?? (application as Application));
    };
    await pMap(
      stage.services.flatMap(({ applications }) => applications),
      load,
      { concurrency: 50 },
    );
    return look;
  }

  readonly applications = new Map<string, Application>();
  /** One of them may not have heard of the last commit. */
  unsettled = false;

  private constructor(
    private readonly survey: Survey,
    private readonly stage: PipelineStage,
  ) {}

  /** Adds the stage's revisions to what it has received, if it is healthy with that. Otherwise it notes why not. */
  async pass(state: StageState, received: Cargo, pins: Map<string, ServicePin>): Promise<void> {
    if (this.unsettled) return;
    const { blobs } = this.survey.services;
    try {
      const found = await Promise.all(
        this.stage.services.map((service) => this.healthy(service, pins.get(service.key))),
      );
      const revisions = Object.fromEntries(found.flatMap(({ key, exact }) => (exact ? [[key, exact]] : [])));
      const { ref, store } = blobs.pack(joined([received, { revisions }]));
      if (ref !== state.passed) await store();
      const renders = [...this.applications].map(([id, { status }]) => [id, status.holdings.releases[0]?.render]);
      const witnesses = blobs.pack(Object.fromEntries(renders.sort()));
      if (witnesses.ref !== state.witnesses) await witnesses.store();
      const credits = this.creditsAfter(state, ref);
      Object.assign(state, {
        passed: ref,
        witnesses: witnesses.ref,
        credits,
        settled: state.rounds,
        waiting: undefined,
      });
    } catch (error) {
      if (!(error instanceof InvalidInput)) throw error;
      state.waiting = error.message;
    }
  }

  /** Why what it was once healthy with must not go further now. */
  async doubt({ witnesses }: StageState): Promise<string | undefined> {
    const renders = witnesses ? await this.survey.services.blobs.get<Record<string, string>>(witnesses) : {};
    for (const [id, application] of this.applications) {
      const { health, holdings } = application.status;
      if (health.status === 'UNHEALTHY') return `${titleOf(application)} is UNHEALTHY`;
      if (isRollingBack(application)) return `${titleOf(application)} is being rolled back`;
      if (renders[id] && !holdings.releases.some(({ render }) => render === renders[id]))
        return `${titleOf(application)} has been rolled back from this revision`;
    }
    return undefined;
  }

  /** A source's applications number their rounds by the time of its pass, so one number says how far all have been read. */
  private creditsAfter({ credits, carried = NO_AUTHORS, passed }: StageState, cargo: string): Credits | undefined {
    const all = [...this.applications.values()].map(({ spec }) => spec.desired?.credits);
    const latest = Math.max(0, ...all.map((each) => each?.round ?? 0));
    if (cargo === passed && latest <= (credits?.round ?? 0)) return credits;
    const own = all.map((each) => authorsSince(each, credits?.round));
    return credited(credits, together([cargo === passed ? NO_AUTHORS : carried, ...own]), latest);
  }

  /** Throws `InvalidInput` with what it waits for. */
  private async healthy({ key, applications: ids, criteria }: StageService, pin: ServicePin | undefined) {
    const { services, sources } = this.survey;
    const applications = ids.map((id) => this.applications.get(id) as Application);
    const unready = applications.find((each) => !standingOf(each).ready);
    if (unready) throw new InvalidInput(`${titleOf(unready)} ${standingOf(unready).reason}`);
    // Each renders as the head does, so the last to be deployed speaks for all.
    const [newest] = applications
      .flatMap(({ status }) => status.holdings.releases.slice(0, 1))
      .sort((a, b) => (orderOf(a) < orderOf(b) ? 1 : -1));
    if (!newest) throw new InvalidInput(`${key} is deployed nowhere`);
    const { render, commit } = newest;
    const { offer } = await services.blobs.get<Render>(render);
    if (!offer && (criteria || sources.has(key)))
      throw new InvalidInput(`${key} has not been deployed in this pipeline`);
    if (criteria && !(pin && offer?.pin === fingerprint(pin)))
      throw new InvalidInput(`${key} has not deployed what was promoted to it`);

    let exact: Exact | undefined;
    if (offer && sources.has(key)) {
      const secrets = Object.keys(offer.secrets).length > 0 ? await services.blobs.put(offer.secrets) : undefined;
      exact = { ...exactOf(offer, commit), secrets };
    }
    return { key, exact };
  }
}

/** It counts from the moment of the command, and not from its end. */
function isRollingBack({ status, requests }: Application): boolean {
  const asked = requests.flatMap(({ command }) => (command.type === 'run' ? command.order : []));
  return [...asked, ...runsOf(status)].some(({ cause }) => cause === 'rollback');
}

function orderOf({ deployment }: Release): string {
  return deploymentKey(deployment);
}

function titleOf({ name, spec }: Application): string {
  return spec.target ? `${name} on ${spec.target}` : name;
}
