import {
  Ban,
  Circle,
  CircleArrowUp,
  CircleCheck,
  CircleDashed,
  CircleHelp,
  CirclePause,
  CircleX,
  Clock,
  FileWarning,
  Hand,
  Heart,
  HeartCrack,
  Hourglass,
  LoaderCircle,
  LogOut,
  type LucideIcon,
  SkipForward,
  Undo2,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { SyncStatus } from '../../../lib/model/application.ts';
import type { Health } from '../../../lib/model/health.ts';
import type { RunStatus, StageStatus } from '../../../lib/model/run.ts';
import css from './mark.module.css';

export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'quiet';
export type Status = SyncStatus | Health['status'] | RunStatus | StageStatus | 'HELD';

export const STATUSES: Record<Status, { label: string; tone: Tone; icon: LucideIcon }> = {
  UNKNOWN: { label: 'Unknown', tone: 'quiet', icon: CircleHelp },
  SYNCED: { label: 'Synced', tone: 'good', icon: CircleCheck },
  OUT_OF_SYNC: { label: 'Out of Sync', tone: 'bad', icon: CircleArrowUp },
  HELD: { label: 'Held', tone: 'warn', icon: Hourglass },
  DEPLOYING: { label: 'Deploying', tone: 'busy', icon: LoaderCircle },
  INVALID_CONFIG: { label: 'Invalid config', tone: 'bad', icon: FileWarning },
  HEALTHY: { label: 'Healthy', tone: 'good', icon: Heart },
  PROGRESSING: { label: 'Progressing', tone: 'busy', icon: LoaderCircle },
  SUSPENDED: { label: 'Suspended', tone: 'quiet', icon: CirclePause },
  UNHEALTHY: { label: 'Unhealthy', tone: 'bad', icon: HeartCrack },
  PENDING: { label: 'Pending', tone: 'quiet', icon: Clock },
  PLANNED: { label: 'Planned', tone: 'quiet', icon: Circle },
  RUNNING: { label: 'Running', tone: 'busy', icon: LoaderCircle },
  ROLLING_BACK: { label: 'Rolling back', tone: 'warn', icon: Undo2 },
  SUCCESS: { label: 'Succeeded', tone: 'good', icon: CircleCheck },
  FAILURE: { label: 'Failed', tone: 'bad', icon: CircleX },
  CANCELLED: { label: 'Cancelled', tone: 'quiet', icon: Ban },
  NOT_STARTED_YET: { label: 'Not started', tone: 'quiet', icon: CircleDashed },
  WAITING_APPROVAL: { label: 'Needs approval', tone: 'warn', icon: Hand },
  SKIPPED: { label: 'Skipped', tone: 'quiet', icon: SkipForward },
  EXITED: { label: 'Exited', tone: 'good', icon: LogOut },
};

interface MarkProps {
  tone?: Tone;
  icon?: LucideIcon;
  /** With no background, for a second mark on a line. */
  plain?: boolean;
  title?: string;
  children: ReactNode;
}

export function Mark({ tone = 'quiet', icon: Icon, plain, title, children }: MarkProps) {
  return (
    <span data-tone={tone} data-plain={plain} title={title} className={css.mark}>
      {Icon && <Icon size={13} strokeWidth={2.3} className={Icon === LoaderCircle ? css.spinning : undefined} />}
      <span>{children}</span>
    </span>
  );
}

/** Any status of sync, health, a deployment or a stage: always a word and an icon, never a colour alone. */
export function StatusMark({ status, ...rest }: { status: Status } & Pick<MarkProps, 'plain' | 'title'>) {
  const { label, tone, icon } = STATUSES[status];
  return (
    <Mark tone={tone} icon={icon} {...rest}>
      {label}
    </Mark>
  );
}
