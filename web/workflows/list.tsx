import { CirclePause, TriangleAlert } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { type Answer, at, useGet } from '../api.ts';
import { RunStatus } from '../runs/table.tsx';
import { useMay } from '../session.ts';
import { Page } from '../ui/page.tsx';
import { Problems } from '../ui/problems.tsx';
import { matching, Search } from '../ui/search.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';
import { Ago } from '../ui/time.tsx';

export type WorkflowSummary = Answer<'listWorkflows'>['workflows'][number];

export function startsOf({ schedule, triggers, timeZone }: WorkflowSummary): string {
  return (
    [schedule && `${schedule} (${timeZone})`, ...triggers.map((each) => `on a ${each}`)].filter(Boolean).join(', ') ||
    'On request'
  );
}

export function Flags({ workflow: { paused, stale, refusal } }: { workflow: WorkflowSummary }): ReactNode {
  return (
    <>
      {paused && (
        <span className="badge warn">
          <CirclePause /> Paused
        </span>
      )}
      {stale && (
        <span className="badge bad">
          <TriangleAlert /> Has errors
        </span>
      )}
      {refusal && (
        <span className="badge bad" title={refusal}>
          <TriangleAlert /> Could not start
        </span>
      )}
    </>
  );
}

export function WorkflowTable({
  label,
  workflows,
  empty,
}: {
  label: string;
  workflows: WorkflowSummary[];
  empty?: ReactNode;
}): ReactNode {
  return (
    <Table
      label={label}
      rows={workflows}
      empty={empty}
      columns={[
        {
          title: 'Workflow',
          cell: (workflow) => (
            <>
              <div className="row">
                <Link href={at`/workflows/${workflow.name}`} className="name">
                  {workflow.name}
                </Link>
                <Flags workflow={workflow} />
              </div>
              <p className="hint clipped">{workflow.description}</p>
            </>
          ),
        },
        { title: 'Starts', look: 'tight', cell: startsOf },
        { title: 'Next', look: 'tight', cell: ({ nextAt }) => (nextAt ? <Ago at={nextAt} /> : '–') },
        {
          title: 'Last run',
          look: 'tight',
          cell: ({ lastRun }) =>
            lastRun ? (
              <Link href={at`/runs/${lastRun.id}`}>
                <RunStatus run={lastRun} />{' '}
                <span className="hint">
                  <Ago at={lastRun.createdAt} />
                </span>
              </Link>
            ) : (
              <span className="hint">Never</span>
            ),
        },
      ]}
    />
  );
}

export function NoWorkflows(): ReactNode {
  return (
    <Empty title="There are no workflows yet">
      {useMay()('editor') ? (
        <>
          <Link href="/design">Draw one</Link>, or put a YAML file in <code>workflows/</code>. It shows here at once.
        </>
      ) : (
        'They show here once an editor has added some.'
      )}
    </Empty>
  );
}

export function Workflows(): ReactNode {
  const [wanted, setWanted] = useState('');
  return (
    <Page title="Workflows" actions={<Search label="Find a workflow" value={wanted} onChange={setWanted} />}>
      <Problems problems={useGet<'getOverview'>('overview').data?.problems ?? []} />
      <Loaded query={useGet<'listWorkflows'>('workflows')}>
        {({ workflows }) => (
          <WorkflowTable
            label="Workflows"
            workflows={workflows.filter(({ name, description }) => matching(wanted, name, description))}
            empty={workflows.length > 0 ? <Empty title="No workflow matches" /> : <NoWorkflows />}
          />
        )}
      </Loaded>
    </Page>
  );
}
