import { earliest } from '../../base/clock.ts';
import { approve } from '../../engine/run.ts';
import { together } from '../../model/authors.ts';
import type { Kind, Reconciled, Turn } from '../../model/kind.ts';
import {
  authorsCrossing,
  type Cargo,
  digestOfGate,
  type Edge,
  edgeKey,
  type Pipeline,
  type PipelineStage,
  type PipelineStatus,
  type Promotion,
  pendingGates,
  type ServicePin,
  type StageState,
} from '../../model/pipeline.ts';
import type { Repository } from '../../model/repository.ts';
import { type Resource, SYSTEM } from '../../model/resource.ts';
import type { DeliveryServices } from '../delivery/setting.ts';
import { agree, describe, joined } from './cargo.ts';
import { Gates, jobOwner } from './gates.ts';
import { pinsOf, postPins } from './pins.ts';
import { awaitPullRequests } from './pull-requests.ts';
import { relay } from './relay.ts';
import { Rosters } from './rosters.ts';
import { StageLook, type Survey } from './stage.ts';

/** Moves what was healthy in each stage through the gates of the next. It watches its services, and polls only a Job. */
export function pipelineKind(services: DeliveryServices): Kind<Pipeline> {
  return { reconcile: (turn) => new PipelineTurn(services, turn).take() };
}

class PipelineTurn {
  private readonly pipeline: Pipeline;
  private readonly watch: Resource[] = [];
  private readonly looks = new Map<string, StageLook>();

  constructor(
    private readonly services: DeliveryServices,
    private readonly turn: Turn<Pipeline>,
  ) {
    this.pipeline = turn.resource;
  }

  async take(): Promise<Reconciled<PipelineStatus>> {
    const { services, turn, pipeline, watch } = this;
    const { id, spec, status } = pipeline;
    turn.follow((lines) => relay(services, pipeline, lines));
    const rosters = new Rosters(services);
    const [epoch, emitter] = await Promise.all([services.installation.epoch(), rosters.emitter(spec.repository)]);
    this.obey(epoch);
    this.forgetRemoved();

    const repository = emitter?.kind === 'Repository' && !emitter.deleted ? (emitter as Repository) : undefined;
    const gates = new Gates(services, turn, repository, watch);
    const sources = new Set(
      spec.stages.flatMap((stage) => stage.services.flatMap(({ criteria }) => criteria?.source ?? [])),
    );
    const survey: Survey = { services, rosters, repository: spec.repository, sources, watch };
    const pins = new Map<string, ServicePin>();
    for (const stage of pipeline.deleted ? [] : spec.stages) {
      const look = await StageLook.at(survey, stage);
      this.looks.set(stage.name, look);
      status.stages[stage.name] ??= {};
      const state = status.stages[stage.name] as StageState;
      const received = await this.receive(stage, state, gates);
      if (!received) continue;
      const own = await pinsOf(services, id, stage, received);
      for (const [key, pin] of own) pins.set(key, pin);
      const unmerged = await awaitPullRequests(survey, pipeline, { stage, state, received, look });
      if (unmerged) state.waiting = unmerged.waiting;
      else await look.pass(state, received, own);
      if (unmerged?.soon) gates.wakeAt.push(services.clock.now());
    }
    // A promotion is saved before it is acted on.
    const posted = emitter && (await postPins(services, pipeline, emitter, pins, () => turn.checkpoint()));
    const wakeAt = earliest(gates.wakeAt);
    return { status, wake: posted ? [emitter] : [], watch: [...new Set(watch)], wakeAt };
  }

  private obey(epoch: number): void {
    const { pipeline, turn } = this;
    const { status } = pipeline;
    // What was approved in a table that has since been restored is void.
    if ((status.epoch ?? epoch) !== epoch) {
      for (const [key, { promotedAt }] of Object.entries(status.promotions))
        if (!promotedAt) delete status.promotions[key];
    }
    status.epoch = epoch;
    for (const { command, actor, at } of turn.takeRequests()) {
      if (at < epoch) continue;
      if (command.type === 'context') {
        if (command.writtenAt >= (status.contextAt ?? 0))
          Object.assign(status, { context: command.context, contextAt: command.writtenAt });
        continue;
      }
      const state = pendingGates(pipeline).find((each) => digestOfGate(each.state) === command.digest)?.state;
      if (!state?.run) continue;
      if (command.type === 'approve') approve(state.run, command.digest, command.person ?? actor);
      else if (command.type === 'reject')
        state.run.stop ??= { status: 'CANCELLED', reason: command.reason, actor, undo: false };
      else if (state.state === 'CLOSED') state.written = '';
    }
  }

  /** A deleted pipeline starts afresh if it comes back. */
  private forgetRemoved(): void {
    const { id, spec, status, deleted } = this.pipeline;
    const { stages, edges } = deleted ? { stages: [], edges: [] } : spec;
    const keep = (record: Record<string, unknown>, keys: string[]): void => {
      for (const key of Object.keys(record)) if (!keys.includes(key)) delete record[key];
    };
    keep(
      status.stages,
      stages.map(({ name }) => name),
    );
    keep(status.promotions, edges.map(edgeKey));
    keep(
      status.jobs,
      edges.flatMap((edge) => edge.gates.flatMap((gate) => (gate.type === 'JOB' ? jobOwner(id, edge, gate) : []))),
    );
  }

  /** Promotes to a stage once every edge that leads to it is clear. Returns what it was last given. */
  private async receive(stage: PipelineStage, state: StageState, gates: Gates): Promise<Cargo | undefined> {
    const { blobs, clock } = this.services;
    const { spec, status } = this.pipeline;
    const edges = spec.edges.filter(({ to }) => to === stage.name);
    if (edges.length === 0) return { context: status.context, revisions: {} };

    const promotions: (Promotion | undefined)[] = [];
    for (const edge of edges) promotions.push(await this.cross(edge, gates));
    const arrived = promotions.filter((promotion) => promotion !== undefined);
    const due = arrived.filter(({ promotedAt, waiting }) => !promotedAt && !waiting);
    if (due.length > 0) {
      const cargoes = await Promise.all(arrived.map(({ cargo }) => blobs.get<Cargo>(cargo)));
      if (promotions.some((each) => !each || each.waiting) || !agree(cargoes)) {
        for (const each of due) each.waiting = `Waiting for the same revision by the other ways to ${stage.name}`;
      } else {
        const cargo = joined(cargoes);
        state.received = await blobs.put(cargo);
        state.carried = together(edges.map((edge) => authorsCrossing(status, edge)));
        state.rounds = {
          stages: Object.fromEntries(edges.map(({ from }) => [from, status.stages[from]?.credits?.round])),
          document: spec.credits?.round,
        };
        for (const each of due) each.promotedAt = clock.now();
        this.turn.record({
          type: 'PIPELINE_PROMOTED',
          actor: SYSTEM,
          message: `Promoted ${describe(cargo)} to ${stage.name}`,
          stage: stage.name,
        });
      }
    }
    if (state.received) return blobs.get<Cargo>(state.received);
    state.waiting = 'Nothing has been promoted to it';
    return undefined;
  }

  /** A newer cargo takes the place of one that is still at the gates, and meets each of them anew. */
  private async cross(edge: Edge, gates: Gates): Promise<Promotion | undefined> {
    const { stages, promotions } = this.pipeline.status;
    const from = stages[edge.from] as StageState;
    const key = edgeKey(edge);
    if (!from.passed) return undefined;
    if (promotions[key]?.cargo !== from.passed) promotions[key] = { cargo: from.passed, gates: {} };
    const promotion = promotions[key];
    if (promotion.promotedAt) return promotion;

    const what = describe(await this.services.blobs.get<Cargo>(promotion.cargo));
    const arriving = [...(this.looks.get(edge.to)?.applications.values() ?? [])];
    const crossing = {
      edge,
      promotion,
      what,
      targets: [...new Set(arriving.flatMap(({ spec }) => spec.target ?? []))],
    };
    const shut: string[] = [];
    for (const gate of edge.gates) {
      const { state, reason } = await gates.advance(crossing, gate);
      if (state !== 'OPEN') shut.push(`${gate.name}: ${reason}`);
    }
    promotion.waiting = (await this.looks.get(edge.from)?.doubt(from)) ?? shut[0];
    return promotion;
  }
}
