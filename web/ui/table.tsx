import { type ReactNode, useState } from 'react';

const AT_ONCE = 200;

/** The first rows of a long list, and the button that shows more. */
export function useFirst<Row>(rows: readonly Row[]): [shown: Row[], more: ReactNode] {
  const [count, setCount] = useState(AT_ONCE);
  const more = rows.length > count && (
    <button type="button" className="more" onClick={() => setCount(count * 3)}>
      Show more of the {rows.length.toLocaleString()}
    </button>
  );
  return [rows.slice(0, count), more];
}

export interface Column<Row> {
  /** None over a row's buttons. */
  title: ReactNode;
  cell(row: Row): ReactNode;
  look?: 'number' | 'tight' | 'third' | 'actions';
}

interface Props<Row> {
  label: string;
  rows: readonly Row[];
  /** For rows that hold state. Default: their places. */
  keyOf?(row: Row): string;
  columns: (Column<Row> | false)[];
  empty?: ReactNode;
}

export function Table<Row>({ label, rows, keyOf, columns, empty }: Props<Row>): ReactNode {
  const [shown, more] = useFirst(rows);
  const present = [...columns.filter((column) => column !== false).entries()];
  if (rows.length === 0 && empty) return <div className="card table">{empty}</div>;
  return (
    <div className="card table">
      <table aria-label={label}>
        <thead>
          <tr>
            {present.map(([place, { title, look }]) => (
              <th key={place} className={look}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((row, index) => (
            <tr key={keyOf?.(row) ?? index}>
              {present.map(([place, { cell, look }]) => (
                <td key={place} className={look}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </div>
  );
}

/** A value from a user's data, with NULL and empty text told apart. */
export function Value({ of }: { of: string | number | null }): ReactNode {
  return of === null || of === '' ? (
    <i className="hint">{of === null ? 'NULL' : 'empty'}</i>
  ) : (
    <code className="value">{of}</code>
  );
}
