import * as z from 'zod';
import { timestamp } from '../../base/clock.ts';
import type { Access } from '../../features/access/access.ts';
import { ownPromotionFault } from '../../features/access/approvers.ts';
import { describe } from '../../features/promotion/cargo.ts';
import { GateCommands } from '../../features/promotion/commands.ts';
import type { Services } from '../../features/services.ts';
import {
  type Cargo,
  digestOfGate,
  type Edge,
  edgeKey,
  GATE_STATES,
  type GateState,
  type Pipeline,
} from '../../model/pipeline.ts';
import { waitingApproval } from '../../model/run.ts';
import { aPipeline } from '../about.ts';
import { pageOfKind } from '../listing.ts';
import { Paging, pageOf } from '../paging.ts';
import { route } from '../route.ts';
import { refusalOf, STANDING } from '../views.ts';

const Context = z.object({ name: z.string(), values: z.record(z.string(), z.unknown()) });

const CargoView = z
  .object({
    summary: z.string(),
    context: Context.nullable(),
    revisions: z.array(
      z.object({ service: z.string(), commits: z.record(z.string(), z.string()), version: z.string().optional() }),
    ),
  })
  .nullable();

export const PipelineView = z.object({
  id: z.string(),
  name: z.string(),
  repository: z.string(),
  ...STANDING,
  context: Context.nullable(),
  stages: z.array(
    z.object({
      name: z.string(),
      services: z.array(
        z.object({ service: z.string(), applications: z.array(z.string()), from: z.string().optional() }),
      ),
      received: CargoView.describe('What was last promoted to it.'),
      healthyWith: CargoView.describe('What it was last healthy with, and so offers to the next stages.'),
      waiting: z.string().nullable(),
    }),
  ),
  edges: z.array(
    z.object({
      from: z.string(),
      to: z.string(),
      promotion: CargoView,
      promotedAt: z.iso.datetime().nullable(),
      waiting: z.string().nullable(),
      gates: z.array(
        z.object({
          name: z.string(),
          type: z.string(),
          state: z.enum(GATE_STATES),
          reason: z.string(),
          digest: z.string().nullable().describe('What an approval, a rejection or a retry must name.'),
          awaitsApproval: z.boolean(),
          refusal: z.string().nullable().describe('While it waits for an approval: why the caller cannot give it.'),
        }),
      ),
    }),
  ),
});
export type PipelineView = z.infer<typeof PipelineView>;

async function cargoView({ blobs }: Services, ref: string | undefined): Promise<z.infer<typeof CargoView>> {
  if (!ref) return null;
  const cargo = await blobs.get<Cargo>(ref);
  const revisions = Object.entries(cargo.revisions).map(([service, { commits, version }]) => ({
    service,
    commits,
    version,
  }));
  return { summary: describe(cargo), context: cargo.context ?? null, revisions };
}

async function pipelineView(services: Services, access: Access, pipeline: Pipeline): Promise<PipelineView> {
  const { id, name, spec, status } = pipeline;
  const standing = await access.to(pipeline);
  const { caller } = access;
  const refusalOn = async (edge: Edge, { run }: GateState): Promise<string | undefined> => {
    const approval = run && waitingApproval(run);
    return (
      approval &&
      (refusalOf(caller, standing.permissions, approval) ?? ownPromotionFault(services, caller, pipeline, edge))
    );
  };
  const stages = spec.stages.map(async (stage) => {
    const { received, passed, waiting = null } = status.stages[stage.name] ?? {};
    return {
      name: stage.name,
      services: stage.services.map(({ key, applications, criteria }) => ({
        service: key,
        applications,
        from: criteria?.source,
      })),
      received: await cargoView(services, received),
      healthyWith: await cargoView(services, passed),
      waiting,
    };
  });
  const edges = spec.edges.map(async (edge) => {
    const { cargo, promotedAt, waiting = null, gates: states = {} } = status.promotions[edgeKey(edge)] ?? {};
    const gates = edge.gates.map(async ({ name: gate, type }) => {
      const found = states[gate] ?? { state: 'PENDING' as const, reason: 'No revision has come to it' };
      return {
        name: gate,
        type,
        state: found.state,
        reason: found.reason,
        digest: (!promotedAt && digestOfGate(found)) || null,
        awaitsApproval: !!(found.run && waitingApproval(found.run)),
        refusal: (await refusalOn(edge, found)) ?? null,
      };
    });
    const promotion = await cargoView(services, cargo);
    return {
      from: edge.from,
      to: edge.to,
      promotion,
      promotedAt: promotedAt ? timestamp(promotedAt) : null,
      waiting,
      gates: await Promise.all(gates),
    };
  });
  return {
    ...{ id, name, repository: spec.repository, context: status.context ?? null },
    ...standing,
    stages: await Promise.all(stages),
    edges: await Promise.all(edges),
  };
}

const Digest = z.strictObject({ digest: z.string().max(200) });

export const pipelineRoutes = [
  route({
    key: 'GET /v1/pipelines',
    summary: 'List pipelines by name.',
    permission: 'read',
    about: 'items',
    query: Paging,
    response: pageOf(PipelineView),
    handle: (call) =>
      pageOfKind(call, 'Pipeline', (pipeline: Pipeline) => pipelineView(call.services, call.access, pipeline)),
  }),
  route({
    key: 'GET /v1/pipelines/{pipeline}',
    summary: 'Get a pipeline, with its promotions and their gates, by its id or by a name that only it has.',
    permission: 'read',
    about: aPipeline,
    response: PipelineView,
    handle: async ({ services, access, subject: pipeline }) => pipelineView(services, access, pipeline),
  }),
  route({
    key: 'POST /v1/pipelines/{pipeline}/approve',
    summary: 'Open an APPROVAL gate for one promotion. 409 if no gate is waiting on the digest.',
    permission: 'approve',
    about: aPipeline,
    body: Digest,
    status: 202,
    response: PipelineView,
    async handle({ services, access, caller, body, subject: pipeline }) {
      const commands = new GateCommands(services, caller, pipeline);
      return pipelineView(services, access, await commands.approve(body.digest));
    },
  }),
  route({
    key: 'POST /v1/pipelines/{pipeline}/reject',
    summary: 'Close an APPROVAL gate for one promotion.',
    permission: 'approve',
    about: aPipeline,
    body: Digest.extend({ reason: z.string().max(500).optional() }),
    status: 202,
    response: PipelineView,
    async handle({ services, access, caller, body, subject: pipeline }) {
      const commands = new GateCommands(services, caller, pipeline);
      return pipelineView(services, access, await commands.reject(body.digest, body.reason));
    },
  }),
  route({
    key: 'POST /v1/pipelines/{pipeline}/retry',
    summary: "Run a closed gate's Job again, or ask for its approval again.",
    permission: 'write',
    about: aPipeline,
    body: Digest,
    status: 202,
    response: PipelineView,
    async handle({ services, access, caller, body, subject: pipeline }) {
      const commands = new GateCommands(services, caller, pipeline);
      return pipelineView(services, access, await commands.retry(body.digest));
    },
  }),
];
