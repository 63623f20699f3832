import { InvalidInput } from '../../base/errors.ts';
import { isRejection } from '../../drivers/kubernetes/errors.ts';
import type { Manifest } from '../../model/manifest.ts';
import type { Render } from '../../model/render.ts';
import type { Sandbox } from '../../model/scope.ts';
import type { TestCase } from '../../model/sentinel.ts';
import { failed, type Outcome, type Slice } from '../../model/stage.ts';
import { renderOf, suffixed, type Trial } from '../promotion/test-job.ts';

export interface CaseState {
  number: number;
  /** Those that its load balancer got. */
  addresses: string[];
  /** It is saved before the objects go, so a slice that is repeated does not make them again. */
  verdict: Verdict;
}

type Verdict = { result: 'passed'; reason: string } | { result: 'failed'; reason: string };

const SEEN = {
  RAW: 'Its objects were accepted, and are healthy',
  PVC: 'A pod wrote to the volume, and read it back',
  LOADBALANCER: 'The Service got an address',
  COREDNS: 'Each name resolves',
  WORKLOAD: 'A Job reached a Deployment through its Service',
};

const ATTEMPT_LABEL = 'davit.dev/attempt';

const passed = (reason: string): Verdict => ({ result: 'passed', reason });

/** All that a case creates in one attempt. A load balancer's `addresses` are known only once it is there. */
export function renderOfCase(test: TestCase, attempt: string, file: string, addresses?: string[]): Render {
  if (test.type === 'RAW') return renderOf(test.objects, file, test.expected === 'FAILED' ? { unawaited: true } : {});
  const objects = objectsOf(test, attempt, addresses);
  if (!test.namespace) return renderOf(objects, file);
  const namespace = suffixed(test.namespace, attempt);
  for (const { metadata } of objects) metadata.namespace = namespace.metadata.name;
  return renderOf([namespace, ...objects], file);
}

/** With this, the claim and the namespace that a case makes up are deleted with no approval. */
export function sandboxOf(test: TestCase, attempt: string, approver: string): Sandbox | undefined {
  if (test.namespace) return { namespace: suffixed(test.namespace, attempt).metadata.name, approver };
  return test.type === 'PVC' ? { namespace: test.claim.metadata.namespace as string, approver } : undefined;
}

function objectsOf(test: Exclude<TestCase, { type: 'RAW' }>, attempt: string, addresses: string[] = []): Manifest[] {
  const own = (manifest: Manifest): Manifest => suffixed(structuredClone(manifest), attempt);
  switch (test.type) {
    case 'COREDNS':
      return [own(test.job)];
    case 'PVC': {
      const [claim, job] = [own(test.claim), own(test.job)];
      job.spec.template.spec.volumes = [{ name: 'data', persistentVolumeClaim: { claimName: claim.metadata.name } }];
      return [claim, job];
    }
    case 'LOADBALANCER': {
      if (!test.job) return [own(test.service)];
      const job = own(test.job);
      job.spec.template.spec.containers[0].env = [{ name: 'ADDRESSES', value: addresses.join(' ') }];
      return [own(test.service), job];
    }
    case 'WORKLOAD': {
      const [deployment, service, job] = [own(test.deployment), own(test.service), own(test.job)];
      const selector = { [ATTEMPT_LABEL]: attempt };
      Object.assign(deployment.spec.template.metadata.labels, selector);
      deployment.spec.selector = { matchLabels: selector };
      service.spec.selector = selector;
      job.spec.template.spec.containers[0].env = [{ name: 'SERVICE', value: service.metadata.name }];
      return [deployment, service, job];
    }
  }
}

/** Applies a case's objects. Gives its verdict, or what the stage should return until there is one. */
export async function tryCase(
  slice: Slice<CaseState>,
  trial: Trial,
  test: TestCase,
  renderWith: (addresses?: string[]) => Render,
): Promise<Outcome | Verdict> {
  const { state } = slice;
  const apply = (render: Render) => trial.run(slice, { render, createOnly: true, healthTimeout: test.timeout });
  const expectsRefusal = test.type === 'RAW' && test.expected === 'FAILED';
  try {
    if (test.type === 'LOADBALANCER' && test.job && !state.addresses) {
      const service = {
        ...trial.render,
        objects: trial.render.objects.filter(({ manifest }) => manifest.kind !== 'Job'),
      };
      const outcome = await apply(service);
      if (outcome.result !== 'done') return outcome;
      const live = (await trial.driver.observe(service)).find(({ kind }) => kind === 'Service');
      if (!live?.addresses?.length) return failed('the Service has no IP address or host name');
      state.addresses = live.addresses;
    }
    const outcome = await apply(renderWith(state.addresses));
    if (outcome.result !== 'done') return outcome;
    if (expectsRefusal) return failed('the API server accepted what it should have refused');
    return passed(`${SEEN[test.type]}${state.addresses ? ', to which the name resolves' : ''}`);
  } catch (error) {
    // The run would end the stage on these, with the objects still there.
    if (!(error instanceof InvalidInput || error instanceof TypeError || error instanceof RangeError)) throw error;
    return expectsRefusal && isRejection(error)
      ? passed(`Refused, as expected: ${error.message}`)
      : failed(error.message);
  }
}
