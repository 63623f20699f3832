import type { ApplicationView } from '../../../lib/api/views.ts';
import type { Status } from './mark.tsx';

/** Where there is room for one mark: the sync status, unless the health says more. */
export function overallStatus({ sync, health }: Pick<ApplicationView, 'sync' | 'health'>): Status {
  if (sync.held) return health.status === 'UNHEALTHY' ? health.status : 'HELD';
  if (sync.status === 'DEPLOYING' || sync.status === 'INVALID_CONFIG') return sync.status;
  if (health.status === 'UNHEALTHY') return health.status;
  return sync.status === 'SYNCED' && health.status === 'PROGRESSING' ? health.status : sync.status;
}
