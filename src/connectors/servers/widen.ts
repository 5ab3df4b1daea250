// Lets a table's columns grow with their source's, as far as the server's types go.
import type { Rows } from '../database.ts';
import type { Layout } from '../loading/layout.ts';
import { type Widening, widenings } from '../loading/widening.ts';
import type { Write } from '../loading/writer.ts';
import { isUnsized, settledColumns } from './new-columns.ts';
import type { ServerColumn, ServerTable, Traits } from './session.ts';

export interface Alteration<Described extends ServerColumn = ServerColumn> {
  column: Described;
  /** Absent if it stays. */
  typeName?: string;
  allowsNull: boolean;
}

async function widerTypeName(
  { column, type }: Widening<ServerColumn>,
  name: string,
  rows: Rows,
  key: string[],
  traits: Traits,
) {
  const stored = column.type;
  if (!type || (stored.kind === 'float' && !traits.widensFloats)) return undefined;
  let wider = { name, type, nullable: true };
  if (isUnsized(wider, traits)) {
    const leastScale = stored.kind === 'decimal' ? (stored.scale ?? 0) : 0;
    [wider = wider] = await settledColumns(rows, [{ ...wider, type: { kind: 'decimal' } }], traits, leastScale);
    if (wider.type.kind !== 'decimal' || JSON.stringify(wider.type) === JSON.stringify(stored)) return undefined;
  }
  const [typeName = ''] = traits.typesOf([{ ...wider, name: column.name }], key.includes(column.name) ? key : []);
  const length = Number(/\((\d+)/.exec(typeName)?.[1] ?? Infinity);
  return stored.kind === 'text' && length <= (stored.length ?? Infinity) ? undefined : typeName;
}

export async function alterationsFor(
  write: Write,
  rows: Rows,
  table: ServerTable,
  layout: Layout<ServerColumn>,
  traits: Traits,
) {
  const alterations: Alteration[] = [];
  for (const widening of widenings(write, table, layout)) {
    const { column, allowsNull } = widening;
    const name = layout.placements.find(({ existing }) => existing === column)?.source.name ?? '';
    const typeName = await widerTypeName(widening, name, rows, table.key, traits);
    if (typeName || allowsNull) alterations.push({ column, typeName, allowsNull });
  }
  return alterations;
}
