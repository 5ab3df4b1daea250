import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { type Answer, at } from '../api.ts';
import { StatusBadge } from '../ui/status.tsx';
import { Table } from '../ui/table.tsx';
import { Moment, Took } from '../ui/time.tsx';

export type RunSummary = Answer<'listRuns'>['runs'][number];

const TRIGGERS: Record<string, string> = {
  cli: 'Command line',
  api: 'App or API',
  schedule: 'Schedule',
  backfill: 'Backfill',
  webhook: 'Webhook',
  file: 'File',
  workflow: 'Workflow',
};

export const starterOf = (trigger: string): string => TRIGGERS[trigger] ?? trigger;

export function RunStatus({
  run: { status, interrupted },
}: {
  run: Pick<RunSummary, 'status' | 'interrupted'>;
}): ReactNode {
  return (
    <StatusBadge status={status} word={interrupted ? 'Interrupted' : status === 'NOTSTARTED' ? 'Queued' : undefined} />
  );
}

export function RunTable({ label, runs, empty }: { label: string; runs: RunSummary[]; empty: ReactNode }): ReactNode {
  return (
    <Table
      label={label}
      rows={runs}
      keyOf={({ id }) => id}
      empty={empty}
      columns={[
        { title: 'Status', look: 'tight', cell: (run) => <RunStatus run={run} /> },
        {
          title: 'Run',
          cell: ({ id, workflow, error }) => (
            <>
              <Link href={at`/runs/${id}`} className="name">
                {workflow}
              </Link>{' '}
              <code className="hint">{id.slice(-8)}</code>
              {error && (
                <p className="hint clipped" title={error}>
                  {error}
                </p>
              )}
            </>
          ),
        },
        { title: 'Started by', look: 'tight', cell: ({ trigger }) => starterOf(trigger) },
        { title: 'Started', look: 'tight', cell: ({ startedAt }) => <Moment at={startedAt} /> },
        { title: 'Took', look: 'number', cell: (run) => <Took of={run} /> },
      ]}
    />
  );
}
