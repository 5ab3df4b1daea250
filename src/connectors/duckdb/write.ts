import { existsSync } from 'node:fs';
import { Failure } from '../../common/failure.ts';
import { quoteName } from '../../language/sql/token.ts';
import type { WorkContext } from '../connector.ts';
import { displayName, type Load } from '../database.ts';
import { type Layout, type Naming, planLayout, rulesFor, writtenColumns } from '../loading/layout.ts';
import { addColumns, assignments, createTable, nameList, sameKey } from '../loading/sql-text.ts';
import { withScratch } from '../scratch.ts';
import { type DuckdbTable, describeTable, qualifiedSchema } from './catalog.ts';
import { type Import, importRows, lastOfEachKey, optimistically, typedQuery } from './import.ts';
import { DuckdbError, type DuckdbSession, inFile } from './session.ts';
import { nativeType } from './types.ts';

const NAMING: Naming = { ignoresCase: true };

async function mergeRows(
  session: DuckdbSession,
  table: string,
  layout: Layout,
  query: string,
  isReferenced: boolean,
): Promise<number> {
  const { key, merges } = layout;
  const names = writtenColumns(layout).map(({ name }) => name);
  const others = names.filter((name) => !key.includes(name));
  const count = await session.createTable('millrace_stage', query);
  const matches = sameKey(key, 't', 's');
  if (!merges)
    await session.run(`DELETE FROM ${table} t WHERE NOT EXISTS (FROM temp.millrace_stage s WHERE ${matches})`);
  // Setting an indexed column counts as deleting the row, so a table that others refer to has only its changes set.
  for (const group of isReferenced ? others.map((name) => [name]) : others.length > 0 ? [others] : []) {
    const column = quoteName(group[0] as string);
    const differs = isReferenced ? `AND t.${column}::VARCHAR IS DISTINCT FROM s.${column}::VARCHAR` : '';
    await session.run(
      `UPDATE ${table} t SET ${assignments(group, 's')} FROM temp.millrace_stage s WHERE ${matches} ${differs}`,
    );
  }
  await session.run(`
    INSERT INTO ${table} (${nameList(names)})
    SELECT ${nameList(names)} FROM temp.millrace_stage s WHERE NOT EXISTS (FROM ${table} t WHERE ${matches})`);
  return count;
}

async function write(
  session: DuckdbSession,
  load: Load,
  imported: Import,
  existing: DuckdbTable | undefined,
  careful: boolean,
) {
  const layout = planLayout(load, existing, NAMING);
  const schema = await qualifiedSchema(session, load.table);
  const table = `${schema}.${quoteName(load.table.name)}`;
  const wanted = layout.placements.map(({ name, source, existing }) => ({
    name,
    source,
    typeName: existing?.typeName,
  }));
  const typed = await typedQuery(session, imported, wanted, { table: displayName(load.table), careful });
  const query = layout.lastWins ? lastOfEachKey(typed.query, layout.key.map(quoteName)) : typed.query;
  const typeOf = (_: unknown, index: number) => typed.types[index] as string;

  if (existing) {
    for (const addition of addColumns(table, layout, typeOf)) await session.run(addition);
    // DuckDB refuses to delete a row that another refers to, even if it comes straight back.
    const byKey = layout.merges || (existing.isReferenced && layout.key.length > 0);
    if (byKey) return mergeRows(session, table, layout, query, existing.isReferenced);
    await session.run(`DELETE FROM ${table}`);
  } else {
    await session.run(`CREATE SCHEMA IF NOT EXISTS ${schema}; ${createTable(table, layout, typeOf)}`);
  }
  const names = nameList(writtenColumns(layout).map(({ name }) => name));
  return session.run(`INSERT INTO ${table} (${names}) SELECT ${names} FROM (${query})`);
}

/** Undefined if the table changed while the rows were being read and checked for it. */
function attempt(path: string, load: Load, context: WorkContext): Promise<number | undefined> {
  const shapeOf = (table: DuckdbTable | undefined) => JSON.stringify([table?.columns, table?.key]);
  return withScratch(async (scratch) => {
    const expected = existsSync(path)
      ? await inFile(path, 'read', context, (session) => describeTable(session, load.table))
      : undefined;
    const layout = planLayout(load, expected, NAMING);
    const keepsTypes = layout.placements.every(
      ({ source, existing }) => !existing || existing.typeName === nativeType(source),
    );
    const rows = keepsTypes ? load.rows : { ...load.rows, shortcuts: undefined };
    const imported = await importRows(rows, scratch, { table: displayName(load.table), rules: rulesFor(layout) });
    return inFile(path, 'write', context, async (session) => {
      const existing = await describeTable(session, load.table);
      if (shapeOf(existing) !== shapeOf(expected)) return undefined;
      return optimistically((careful) =>
        session.inTransaction(() => write(session, load, imported, existing, careful)),
      );
    });
  });
}

export async function loadDuckdb(path: string, load: Load, context: WorkContext): Promise<number> {
  try {
    return (await attempt(path, load, context)) ?? (await loadDuckdb(path, load, context));
  } catch (error) {
    if (!(error instanceof DuckdbError)) throw error;
    const fix = "Change the value in the source, or the destination's constraint.";
    const problem = `Cannot load the table "${displayName(load.table)}": ${error.message}`;
    throw new Failure(problem, error.message.startsWith('Constraint') ? fix : undefined);
  }
}
