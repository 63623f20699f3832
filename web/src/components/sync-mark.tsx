import type { ApplicationView } from '../../../lib/api/views.ts';
import { Mark, STATUSES, StatusMark } from './mark.tsx';

/** That an application is held says more than that it is behind git, or deploying. */
export function SyncMark({ sync }: Pick<ApplicationView, 'sync'>) {
  if (!sync.held) return <StatusMark status={sync.status} />;
  const { tone, icon, label } = STATUSES.HELD;
  return (
    <Mark tone={tone} icon={icon} title={sync.reason}>
      {label}
    </Mark>
  );
}
