import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { at, useGet } from '../api.ts';
import { Page } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';
import { FlowState } from './flow-state.tsx';

export function FlowsPage(): ReactNode {
  return (
    <Page title="Flows" about="Files and messages, routed as they come.">
      <Loaded query={useGet<'listFlows'>('flows', { refetchInterval: 2000 })}>
        {({ flows }) => (
          <Table
            label="Flows"
            rows={flows}
            empty={
              <Empty title="There are no flows yet">
                Draw one in the designer, or add a file to flows/. It starts by itself.
              </Empty>
            }
            columns={[
              {
                title: 'Flow',
                cell: ({ name }) => (
                  <Link className="name" href={at`/flows/${name}`}>
                    {name}
                  </Link>
                ),
              },
              { title: 'Description', cell: ({ description }) => description },
              { title: 'State', cell: ({ state }) => <FlowState state={state} /> },
              flows.some(({ worker }) => worker) && { title: 'Worker', cell: ({ worker }) => worker },
              { title: 'Queued', look: 'number', cell: ({ queued }) => queued.toLocaleString() },
              { title: 'Dead letters', look: 'number', cell: ({ deadLetters }) => deadLetters.toLocaleString() },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}
