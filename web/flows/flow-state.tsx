import { useMutation } from '@tanstack/react-query';
import { Play, Square } from 'lucide-react';
import type { ReactNode } from 'react';
import { call, queries } from '../api.ts';
import { useMay } from '../session.ts';
import { Fault } from '../ui/states.tsx';
import { StatusBadge } from '../ui/status.tsx';

const STATES = {
  running: ['STARTED', 'Running'],
  starting: ['NOTSTARTED', 'Starting'],
  stopped: ['STOPPED', 'Stopped'],
  failing: ['FAILED', 'Failing'],
  disabled: ['DISABLED', 'Disabled'],
} as const;

export function FlowState({ state }: { state: keyof typeof STATES }): ReactNode {
  const [status, word] = STATES[state];
  return <StatusBadge status={status} word={word} />;
}

/** `path` is that of a flow or a processor. */
export function StartStop({ path, what, isStopped }: { path: string; what: string; isStopped: boolean }): ReactNode {
  const { mutate, isPending, error } = useMutation({
    mutationFn: () => call('PUT', `${path}/running`, { running: isStopped }),
    onSettled: () => queries.invalidateQueries({ queryKey: ['flows'] }),
  });
  return (
    useMay()('operator') && (
      <>
        <button type="button" disabled={isPending} onClick={() => mutate()}>
          {isStopped ? <Play /> : <Square />} {isStopped ? 'Start' : 'Stop'} {what}
        </button>
        <Fault error={error} />
      </>
    )
  );
}
