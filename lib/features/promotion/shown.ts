import { edgeKey, type Pipeline, type PipelineContext } from '../../model/pipeline.ts';
import type { Resource } from '../../model/resource.ts';

interface Shown {
  spec: unknown;
  status: Record<string, unknown>;
}

/** In brief, for a list of resources. */
export function pipelineShown(resource: Resource): Shown {
  const { spec, status } = resource as Pipeline;
  const waiting = spec.edges.flatMap((edge) => {
    const reason = status.promotions[edgeKey(edge)]?.waiting;
    return reason ? `${edgeKey(edge)}: ${reason}` : [];
  });
  return {
    spec: { repository: spec.repository, file: spec.file, stages: spec.stages.map(({ name }) => name) },
    status: { context: status.context?.name, waiting },
  };
}

export function contextShown(resource: Resource): Shown {
  const { spec, status } = resource as PipelineContext;
  return {
    spec: { pipelineRef: spec.pipeline, context: spec.values },
    status: { given: !!status.given, problem: status.fault },
  };
}
