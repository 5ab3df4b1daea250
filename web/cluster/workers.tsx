import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { type Answer, at, useGet } from '../api.ts';
import { Page } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { StatusBadge } from '../ui/status.tsx';
import { Table } from '../ui/table.tsx';
import { Ago, Took } from '../ui/time.tsx';

type Worker = Answer<'listWorkers'>['workers'][number];

const STATES = {
  ready: { status: 'SUCCEEDED', word: 'Ready' },
  draining: { status: 'SUSPENDED', word: 'Draining' },
  silent: { status: 'FAILED', word: 'Silent' },
} as const;

function Roster({ workers }: { workers: Worker[] }): ReactNode {
  return (
    <Table
      label="Workers"
      rows={workers}
      keyOf={({ id }) => id}
      columns={[
        { title: 'Worker', cell: ({ name }) => <span className="name">{name}</span> },
        { title: 'State', cell: ({ state }) => <StatusBadge {...STATES[state]} /> },
        { title: 'Labels', cell: ({ labels }) => labels.join(', ') },
        {
          title: 'Flows',
          cell: ({ flows }) =>
            flows.map((name, index) => (
              <span key={name}>
                {index > 0 && ', '}
                <Link href={at`/flows/${name}`}>{name}</Link>
              </span>
            )),
        },
        { title: 'Tasks', look: 'number', cell: ({ running }) => running.length },
        { title: 'Slots', look: 'number', cell: ({ slots }) => slots },
        { title: 'Process', look: 'number', cell: ({ pid }) => pid },
        { title: 'Version', cell: ({ version }) => version },
        { title: 'Last seen', cell: ({ lastSeen }) => <Ago at={lastSeen} /> },
      ]}
    />
  );
}

function RunningTasks({ workers }: { workers: Worker[] }): ReactNode {
  return (
    <Table
      label="Running tasks"
      rows={workers.flatMap(({ name, running }) => running.map((work) => ({ ...work, worker: name })))}
      empty={<Empty title="No task is running" />}
      columns={[
        {
          title: 'Task',
          cell: ({ task, isPart }) => <span className="name">{isPart ? `A part of ${task}` : task}</span>,
        },
        { title: 'Workflow', cell: ({ workflow }) => <Link href={at`/workflows/${workflow}`}>{workflow}</Link> },
        { title: 'Run', cell: ({ run }) => <Link href={at`/runs/${run}`}>{run}</Link> },
        { title: 'Worker', cell: ({ worker }) => worker },
        { title: 'Rows', look: 'number', cell: ({ rows }) => rows?.toLocaleString() },
        {
          title: 'Time',
          look: 'number',
          cell: ({ startedAt }) => <Took of={{ status: 'STARTED', startedAt, endedAt: null }} />,
        },
      ]}
    />
  );
}

export function Workers(): ReactNode {
  return (
    <Page title="Workers" about="The machines that do a cluster's work.">
      <Loaded query={useGet<'listWorkers'>('workers', { refetchInterval: 1000 })}>
        {({ isCluster, workers }) =>
          workers.length > 0 ? (
            <>
              <Roster workers={workers} />
              <h2>Running tasks</h2>
              <RunningTasks workers={workers} />
            </>
          ) : isCluster ? (
            <Empty title="There are no workers, so runs wait">
              Start one in the project's folder with <code>millrace worker</code>.
            </Empty>
          ) : (
            <Empty title="This server does all the work itself">
              To spread it over machines, set <code>MILLRACE_TEMPORAL</code> and <code>MILLRACE_STORE</code>.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
