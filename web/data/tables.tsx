// A connection's tables, and the first rows of one.
import { KeyRound } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link, useParams } from 'wouter';
import { at, useGet } from '../api.ts';
import { useChoices } from '../location.ts';
import { Page } from '../ui/page.tsx';
import { matching, Search } from '../ui/search.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Table, useFirst, Value } from '../ui/table.tsx';

/** Each reading is a query on the user's database, so coming back to the window makes none. */
const ONCE = { refetchOnWindowFocus: false };

function Names({
  connection,
  tables,
  chosen,
}: {
  connection: string;
  tables: string[];
  chosen: string | undefined;
}): ReactNode {
  const [wanted, setWanted] = useState('');
  const [shown, more] = useFirst(tables.filter((table) => matching(wanted, table)));
  return (
    <nav className="card choices" aria-label="Tables">
      <Search label="Find a table" value={wanted} onChange={setWanted} />
      {shown.map((table) => (
        <Link key={table} href={at`/connections/${connection}?table=${table}`} aria-current={table === chosen}>
          {table}
        </Link>
      ))}
      {more}
    </nav>
  );
}

function Rows({ connection, table }: { connection: string; table: string }): ReactNode {
  return (
    <Loaded query={useGet<'readTable'>(at`connections/${connection}/tables/${table}`, ONCE)}>
      {({ columns, rows }) => (
        <>
          <div className="facts">
            <strong>{table}</strong>
            <span>
              {rows.length === 0 ? 'It has no rows.' : rows.length === 1 ? '1 row shown' : `${rows.length} rows shown`}
            </span>
            <Link href={at`/lineage?connection=${connection}&table=${table}`}>Lineage</Link>
          </div>
          <Table
            label={table}
            rows={rows}
            columns={columns.map(({ name, type, isKey }, index) => ({
              title: (
                <>
                  <strong>{name}</strong> {isKey && <KeyRound role="img" aria-label="Key" />} <small>{type}</small>
                </>
              ),
              cell: (row: (string | null)[]) => <Value of={row[index] ?? null} />,
            }))}
          />
        </>
      )}
    </Loaded>
  );
}

export function Tables(): ReactNode {
  const { name = '' } = useParams();
  const [{ table }] = useChoices();
  return (
    <Page fills title={name} about="Its tables, as they are now.">
      <Loaded query={useGet<'listTables'>(at`connections/${name}/tables`, ONCE)}>
        {({ tables }) =>
          tables.length === 0 ? (
            <Empty title="It has no tables yet">Those that a workflow loads into it show here.</Empty>
          ) : (
            <div className="browser">
              <Names connection={name} tables={tables} chosen={table} />
              <div className="part">
                {table === undefined ? (
                  <Empty title="Choose a table">Its columns and its first rows show here.</Empty>
                ) : (
                  <Rows connection={name} table={table} />
                )}
              </div>
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
