import { HOUR } from '../base/clock.ts';
import type { Definition } from './definition.ts';
import type { KubernetesSettings, Pipelines } from './render.ts';
import { SyncOptions } from './stage-options.ts';

const RUN_TIMEOUT = 6 * HOUR;

/** For a dialect that has no pipelines: each deployment is one sync, which rolls back if it fails. */
export function quickSyncOnly(
  settings: Partial<KubernetesSettings>,
  { prune, healthTimeout }: Pick<SyncOptions, 'prune' | 'healthTimeout'>,
): { settings: KubernetesSettings; pipelines: Pipelines } {
  return {
    settings: {
      autoCreateNamespace: false,
      variantLabel: {
        key: 'pipecd.dev/variant',
        primaryValue: 'primary',
        canaryValue: 'canary',
        baselineValue: 'baseline',
      },
      workloads: [],
      ...settings,
    },
    pipelines: {
      pipeline: [],
      quickSync: [{ name: 'K8S_SYNC', options: { ...SyncOptions.parse({ prune }), healthTimeout } }],
      alwaysUsePipeline: false,
      autoRollback: true,
      timeout: RUN_TIMEOUT + (healthTimeout ?? 0),
      onChain: false,
    },
  };
}

/** For a dialect that has no triggers: any change to an application deploys it, and so may a command. */
export const USUAL_TRIGGERS: Pick<Definition, 'trigger' | 'strategyFor'> = {
  trigger: { onCommit: true, onCommand: true, paths: [], ignores: [] },
  strategyFor: () => undefined,
};
