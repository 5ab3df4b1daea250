import {
  Ban,
  CircleCheck,
  CircleDashed,
  CirclePause,
  CircleStop,
  CircleX,
  LoaderCircle,
  type LucideIcon,
  OctagonX,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { Answer } from '../api.ts';

export type Status = Answer<'getRun'>['status'];

/** Each has a shape and a word of its own, so that colour is never the only sign. */
export const STATUSES: Record<
  Status,
  { word: string; icon: LucideIcon; tone: 'plain' | 'good' | 'bad' | 'warn' | 'busy' }
> = {
  NOTSTARTED: { word: 'Not started', icon: CircleDashed, tone: 'plain' },
  STARTED: { word: 'Running', icon: LoaderCircle, tone: 'busy' },
  SUCCEEDED: { word: 'Succeeded', icon: CircleCheck, tone: 'good' },
  FAILED: { word: 'Failed', icon: CircleX, tone: 'bad' },
  STOPPED: { word: 'Stopped', icon: CircleStop, tone: 'warn' },
  ABORTED: { word: 'Aborted', icon: OctagonX, tone: 'bad' },
  DISABLED: { word: 'Disabled', icon: Ban, tone: 'plain' },
  SUSPENDED: { word: 'Suspended', icon: CirclePause, tone: 'warn' },
};

export function StatusBadge({ status, word }: { status: Status; word?: string }): ReactNode {
  const { icon: Icon, tone, ...shown } = STATUSES[status];
  return (
    <span className={`badge ${tone}`}>
      <Icon /> {word ?? shown.word}
    </span>
  );
}
