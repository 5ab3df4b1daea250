// Compares rows by the columns that a test names, and each value by its column's type.
import { suggest } from '../../common/nearest.ts';
import type { Cell, ResultBatch } from '../../connectors/database.ts';
import { isTrue } from '../../connectors/loading/conversion.ts';
import type { Table } from './fields.ts';
import { type Difference, lineDiff, plainMoment, plainNumber } from './text.ts';

type Kind = NonNullable<Cell>['kind'] | undefined;

function plainValue(text: string, kind: Kind): string {
  switch (kind) {
    case 'integer':
    case 'decimal':
    case 'float':
      return plainNumber(text);
    case 'date':
    case 'timestamp':
    case 'timestamptz':
      return plainMoment(text);
    case 'boolean':
      return /^(t|f|true|false|0|1)$/i.test(text) ? String(isTrue(text)) : text;
    default:
      return text;
  }
}

function lineOf(values: (string | null)[], kinds: Kind[]): string {
  const fields = values.map((value, index) => {
    if (value === null) return 'NULL';
    const plain = plainValue(value, kinds[index]);
    return /^(NULL)?$|^\s|\s$|[,"\p{Cc}]/u.test(plain) ? JSON.stringify(plain) : plain;
  });
  return `${fields.join(', ')}\n`;
}

export function rowsDifference(
  expected: Table | number,
  { names, rows }: ResultBatch,
  isOrdered = false,
): Difference | undefined {
  const count = typeof expected === 'number' ? expected : expected.rows.length;
  const says = rows.length === count ? 'has other rows.' : `has ${rows.length} rows, and should have ${count}.`;
  if (typeof expected === 'number') return rows.length === count ? undefined : { says };

  const columns = expected.columns.length > 0 ? expected.columns : names;
  const places = columns.map((name) =>
    names.includes(name) ? names.indexOf(name) : names.findIndex((each) => each.toLowerCase() === name.toLowerCase()),
  );
  const lacking = columns[places.indexOf(-1)];
  if (lacking !== undefined && names.length > 0)
    return { says: `has no column "${lacking}". ${suggest(lacking, names)}` };

  const kinds = places.map((place) => rows.find((row) => row[place])?.[place]?.kind);
  const textOf = (all: (string | null)[][]): string => {
    const lines = all.map((values) => lineOf(values, kinds));
    return (isOrdered ? lines : lines.sort()).join('');
  };
  const wanted = textOf(expected.rows);
  const found = textOf(rows.map((row) => places.map((place) => row[place]?.text ?? null)));
  return wanted === found ? undefined : { says, diff: [` ${columns.join(', ')}`, ...lineDiff(wanted, found)] };
}
