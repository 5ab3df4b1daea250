import { Download } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { apiUrl, at, useGet, withQuery } from '../api.ts';
import { Loaded } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';

export function Rejects({ id, task }: { id: string; task: string }): ReactNode {
  const [cursors, setCursors] = useState<number[]>([]);
  return (
    <Loaded query={useGet<'readRejects'>(withQuery(at`runs/${id}/rejects`, { task, cursor: cursors.at(-1) }))}>
      {({ file, rejects, next }) => (
        <div className="paged">
          <Table
            label="Rejects"
            rows={rejects}
            columns={[
              { title: 'Step', look: 'tight', cell: ({ step }) => step },
              { title: 'Where', cell: ({ where }) => where },
              { title: 'Reason', cell: ({ reason }) => <span className="value">{reason}</span> },
              { title: 'Row', cell: ({ row }) => <code className="value">{row}</code> },
            ]}
          />
          <footer className="row">
            <button
              type="button"
              className="quiet"
              disabled={cursors.length === 0}
              onClick={() => setCursors(cursors.slice(0, -1))}
            >
              Earlier
            </button>
            <button
              type="button"
              className="quiet"
              disabled={!next}
              onClick={() => next && setCursors([...cursors, next])}
            >
              Later
            </button>
            <code className="hint">{file}</code>
            <a
              className="button quiet"
              download={`${id}-${task}-rejects.csv`}
              href={apiUrl(at`runs/${id}/rejects.csv?task=${task}`)}
            >
              <Download /> Download
            </a>
          </footer>
        </div>
      )}
    </Loaded>
  );
}
