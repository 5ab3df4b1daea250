// A run as it changes.
import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { useRef, useState } from 'react';
import type { Progress } from '../../src/connectors/connector.ts';
import { type Answer, at, call, useEvents } from '../api.ts';

export type Details = Answer<'getRunDetails'>;
export type Task = Answer<'getRun'>['tasks'][string];
type News = Answer<'getRun'> & { live: boolean };

export interface LiveRun extends Omit<News, 'tasks' | 'hooks'> {
  /** With the hooks that have run. */
  tasks: Map<string, Task>;
  progress: Map<string, Progress>;
}

export function useLiveRun(id: string): LiveRun | undefined {
  const [run, setRun] = useState<Omit<LiveRun, 'progress'>>();
  const [progress, setProgress] = useState<LiveRun['progress']>(new Map());
  const tasks = useRef(new Map<string, Task>());
  useEvents(at`runs/${id}/events`, {
    open() {
      tasks.current = new Map();
    },
    run({ tasks: changed, hooks, ...head }: News) {
      tasks.current = new Map([...tasks.current, ...Object.entries(changed), ...Object.entries(hooks)]);
      setRun({ ...head, tasks: tasks.current });
    },
    progress: (latest: Record<string, Progress>) => setProgress(new Map(Object.entries(latest))),
  });
  return run && { ...run, progress };
}

/** They cost the server more than the stream does, so a large run's are read less often. */
export function useDetails(id: string, run: LiveRun | undefined): UseQueryResult<Details> {
  return useQuery({
    queryKey: ['details', id],
    gcTime: 0,
    queryFn: ({ signal }) => call<'getRunDetails'>('GET', at`runs/${id}/details`, undefined, signal),
    refetchInterval({ state: { data } }) {
      if (!run || !data) return false;
      if (run.live) return Math.max(1000, run.tasks.size * 5);
      return (data.summary.live || data.summary.endedAt !== run.endedAt) && 200;
    },
  });
}
