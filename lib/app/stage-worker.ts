import { SECOND } from '../base/clock.ts';
import { Worker } from '../engine/worker.ts';
import { ApplicationKind } from '../features/delivery/application.ts';
import { chainKind } from '../features/delivery/chain.ts';
import { checkKind } from '../features/doctor/checks.ts';
import { clusterExaminers } from '../features/doctor/clusters.ts';
import { FleetKind } from '../features/fleet/kind.ts';
import { JobKind } from '../features/jobs/kind.ts';
import { monitorKind } from '../features/monitors/kind.ts';
import { contextKind } from '../features/promotion/context.ts';
import { pipelineKind } from '../features/promotion/pipeline.ts';
import { sentinelKind } from '../features/sentinels/kind.ts';
import { triggerKind } from '../features/sentinels/trigger.ts';
import { DELIVERY_STAGES } from '../stages/index.ts';
import { connectionsOf } from './connections.ts';
import { deliveryServicesOf } from './delivery.ts';
import type { Host } from './host.ts';

/** The kinds of the `stages` queue. */
export function stageWorker(host: Host): Worker {
  const services = deliveryServicesOf(host);
  return new Worker(services, {
    Job: new JobKind(services, host.launcher),
    Chain: chainKind(services),
    GlobalService: new FleetKind(services),
    ManagedNamespace: new FleetKind(services),
    Pipeline: pipelineKind(services),
    PipelineContext: contextKind(services),
    Sentinel: sentinelKind(services),
    SentinelTrigger: triggerKind(services),
    Monitor: monitorKind(services),
    StageCheck: checkKind(services, clusterExaminers(services, connectionsOf(host))),
    Application: new ApplicationKind(services, DELIVERY_STAGES, host.watchMs ?? 5 * SECOND),
  });
}
