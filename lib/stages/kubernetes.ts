import type { Delivery } from '../model/driver.ts';
import { syncOptionsOf } from '../model/render.ts';
import type { StageSpec } from '../model/run.ts';
import type { Stage } from '../model/stage.ts';
import type { SyncOptions } from '../model/stage-options.ts';
import { withPrimaryServices } from '../model/variants/copies.ts';

export const ROLLBACK: StageSpec = { name: 'K8S_ROLLBACK', options: {} };

export const syncStage: Stage<Delivery, SyncOptions> = {
  undo: ROLLBACK,
  delivers: true,
  async execute(slice, options, { driver, load, digest, run, cause }) {
    return driver().apply(slice, {
      ...options,
      render: withPrimaryServices(await load(digest as string)),
      run,
      adopt: cause === 'adopt',
    });
  },
};

/** Applies a stored render that once succeeded, or before any success none, and takes away what was added since. */
export const rollbackStage: Stage<Delivery> = {
  alwaysFinishes: true,
  delivers: true,
  async execute(slice, _options, { driver, load, digest, release, run, cause, repairs }) {
    const render = release
      ? withPrimaryServices(await load(release.render))
      : { ...(await load(digest as string)), objects: [] };
    const rollback = { to: release?.number ?? 0, unattended: cause !== 'rollback' };
    const extent = repairs ? { only: repairs } : { drift: cause === 'heal' };
    return driver().apply(slice, { ...syncOptionsOf(render), render, run, rollback, ...extent });
  },
};

export function destroyStage(how: 'delete' | 'release'): Stage<Delivery> {
  return { execute: async (slice, _options, { driver }) => driver().destroy(slice, how) };
}
