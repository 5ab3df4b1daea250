// Picks, renames and retypes the columns of rows.
import { Failure } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import { pickColumns, type Rows } from '../connectors/database.ts';
import { WireScanner, WireWriter } from '../connectors/formats/wire.ts';
import { converterFor } from '../connectors/loading/conversion.ts';
import { fittedBatches } from '../connectors/loading/fit.ts';
import { type Column, describeType, type RowBatch } from '../connectors/types.ts';
import type { ColumnChoice, TablePlan } from './plan.ts';

/** The column that a user's name stands for. Letter case counts only if it must. */
export function findColumn({ columns }: Rows, name: string): Column | undefined {
  const alike = columns.filter((column) => column.name.toLowerCase() === name.toLowerCase());
  return alike.length === 1 ? alike[0] : alike.find((column) => column.name === name);
}

export function columnNamed(rows: Rows, name: string): Column {
  const { label, columns } = rows;
  const found = findColumn(rows, name);
  if (found) return found;
  throw new Failure(
    `There is no column "${name}" in "${label}".`,
    suggest(
      name,
      columns.map((column) => column.name),
    ),
  );
}

export function refuseRepeatedNames(names: string[]): void {
  const repeated = names.find((name, index) => names.indexOf(name) < index);
  if (repeated === undefined) return;
  throw new Failure(
    `Two columns would be called "${repeated}".`,
    'Rename one with AS, or write SELECT * REPLACE (… AS name) to compute a column anew.',
  );
}

async function* project(batches: AsyncIterable<RowBatch>, indexes: number[]): AsyncIterable<RowBatch> {
  const writer = new WireWriter();
  for await (const { bytes } of batches) {
    let starts = [0];
    for (const field = new WireScanner(bytes); field.next(); ) {
      starts.push(field.position);
      if (!field.endsRow) continue;
      for (const index of indexes) writer.verbatim(bytes, starts[index] as number, (starts[index + 1] as number) - 1);
      writer.endRow();
      starts = [field.position];
    }
    yield writer.take();
  }
}

/** `names` are exact. */
export function keepColumns(rows: Rows, names: string[]): Rows {
  const indexes = names.map((name) => rows.columns.findIndex((column) => column.name === name));
  if (indexes.length === rows.columns.length && indexes.every((index, place) => index === place)) return rows;
  if (rows.pick && new Set(names).size === names.length) return rows.pick(names);
  return {
    ...rows,
    ...pickColumns(rows, names),
    read: () => project(rows.read(), indexes),
    shortcuts: undefined,
    pick: undefined,
    select: undefined,
  };
}

export function chooseColumns(rows: Rows, choices: readonly ColumnChoice[]): Rows {
  const kept = keepColumns(
    rows,
    choices.map(({ name }) => columnNamed(rows, name).name),
  );
  const columns = kept.columns.map((column, index) => ({ ...column, name: choices[index]?.as ?? column.name }));
  refuseRepeatedNames(columns.map(({ name }) => name));
  const key = kept.key.flatMap((name) => columns[kept.columns.findIndex((column) => column.name === name)]?.name ?? []);
  return { ...kept, columns, key, pick: undefined };
}

export function dropColumns(rows: Rows, names: string[]): Rows {
  const dropped = names.map((name) => columnNamed(rows, name));
  const kept = rows.columns.filter((column) => !dropped.includes(column)).map(({ name }) => name);
  if (kept.length === 0)
    throw new Failure(`Every column of "${rows.label}" is excluded.`, 'Leave the table out instead.');
  return keepColumns(rows, kept);
}

/** Each value must fit its declared type exactly. */
export function declareTypes(rows: Rows, table: string, types: NonNullable<TablePlan['types']>): Rows {
  if (types.length === 0) return rows;
  const declared = new Map(types.map(({ name, type }) => [columnNamed(rows, name), type]));
  const rules = rows.columns.map((column) => {
    const type = declared.get(column);
    const typeName = describeType(type ?? column.type);
    return { name: column.name, typeName, required: false, convert: type && converterFor(column.type, { type }) };
  });
  const columns = rows.columns.map((column): Column => {
    const type = declared.get(column);
    return type ? { name: column.name, type, nullable: column.nullable } : column;
  });
  return { ...rows, columns, read: () => fittedBatches(table, rows, rules), shortcuts: undefined, pick: undefined };
}
