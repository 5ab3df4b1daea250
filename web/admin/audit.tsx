import type { ReactNode } from 'react';
import { useGet, withQuery } from '../api.ts';
import { Page } from '../ui/page.tsx';
import { Pager, useCursor } from '../ui/pager.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { StatusBadge } from '../ui/status.tsx';
import { Table } from '../ui/table.tsx';
import { Moment } from '../ui/time.tsx';

/** A route's id, such as startRun, as words. */
const inWords = (action: string): string => action.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);

function outcomeOf(status: number): ReactNode {
  if (status < 400) return <StatusBadge status="SUCCEEDED" word="Done" />;
  return (
    <StatusBadge status="FAILED" word={`${[401, 403, 429].includes(status) ? 'Refused' : 'Failed'} (${status})`} />
  );
}

export function Audit(): ReactNode {
  return (
    <Page title="Audit log" about="Who signed in, changed something or was refused.">
      <Loaded query={useGet<'readAudit'>(withQuery('audit', { cursor: useCursor() }))}>
        {({ entries, next }) => (
          <>
            <Table
              label="Audit log"
              rows={entries}
              empty={<Empty title="There are no more entries" />}
              columns={[
                { title: 'When', look: 'tight', cell: ({ at }) => <Moment at={at} /> },
                { title: 'Who', look: 'tight', cell: ({ who }) => <span className="name">{who}</span> },
                { title: 'Action', look: 'tight', cell: ({ action }) => inWords(action) },
                { title: 'On', cell: ({ target }) => <code className="value">{target}</code> },
                { title: 'Outcome', look: 'tight', cell: ({ status }) => outcomeOf(status) },
                { title: 'From', look: 'tight', cell: ({ address }) => address },
              ]}
            />
            <Pager next={next} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
