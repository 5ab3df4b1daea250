import type { ReactNode } from 'react';
import { Empty } from '../ui/states.tsx';
import { Table, Value } from '../ui/table.tsx';

interface Variable {
  name: string;
  task?: string;
  type?: string;
  /** Absent when only the run will tell. */
  value?: string | number | null;
  origin: string;
}

const isSystem = ({ origin }: Variable): boolean => origin === 'system variable';

export function Variables({ variables }: { variables: Variable[] }): ReactNode {
  return (
    <Table
      label="Values"
      rows={variables.toSorted((a, b) => Number(isSystem(a)) - Number(isSystem(b)))}
      empty={<Empty title="No variables yet">They get their values when the run starts.</Empty>}
      columns={[
        {
          title: 'Variable',
          look: 'tight',
          cell: ({ name, task }) => (
            <>
              {name} {task && <span className="hint">in {task}</span>}
            </>
          ),
        },
        variables.some(({ type }) => type) && { title: 'Type', look: 'tight', cell: ({ type }) => type },
        { title: 'Value', cell: ({ value }) => (value === undefined ? '–' : <Value of={value} />) },
        { title: 'Origin', cell: ({ origin }) => origin },
      ]}
    />
  );
}
