import { quoteName } from '../../language/sql/token.ts';
import { displayName } from '../database.ts';
import { type Layout, type Naming, planLayout, sameNames, writtenColumns } from '../loading/layout.ts';
import { addColumns, assignments, createTable, nameList, sameKey } from '../loading/sql-text.ts';
import { OWN_TABLE } from '../loading/widening.ts';
import type { Write } from '../loading/writer.ts';
import { MANY_ROWS, orderFor, smallCache } from './bulk.ts';
import { type DuckdbTable, qualifiedSchema } from './catalog.ts';
import { PLACE, screenStage } from './constraints.ts';
import { type Import, lastOfEachKey, typedQuery } from './import.ts';
import { noteChange } from './known-tables.ts';
import type { DuckdbSession } from './session.ts';

export const NAMING: Naming = { ignoresCase: true };
const STAGE = 'temp.millrace_stage';

async function updateFromStage(session: DuckdbSession, table: string, layout: Layout, isReferenced: boolean) {
  const others = writtenColumns(layout).flatMap(({ name }) => (layout.key.includes(name) ? [] : name));
  // Setting an indexed column counts as deleting the row, so a table that others refer to has only its changes set.
  for (const group of isReferenced ? others.map((name) => [name]) : others.length > 0 ? [others] : []) {
    const column = quoteName(group[0] as string);
    const differs = isReferenced ? `AND t.${column}::VARCHAR IS DISTINCT FROM s.${column}::VARCHAR` : '';
    await session.run(
      `UPDATE ${table} t SET ${assignments(group, 's')} FROM ${STAGE} s WHERE ${sameKey(layout.key, 't', 's')} ${differs}`,
    );
  }
}

/** `screens` makes rows that break a constraint fail the write before any is written. */
export async function writeImport(
  session: DuckdbSession,
  write: Write,
  imported: Import,
  existing: DuckdbTable | undefined,
  { careful, screens }: { careful: boolean; screens: boolean },
): Promise<number> {
  const layout = planLayout(write, existing, NAMING);
  const schema = await qualifiedSchema(session, write.table);
  const table = `${schema}.${quoteName(write.table.name)}`;
  const wanted = layout.placements.map(({ name, source, existing }) => ({
    name,
    source,
    typeName: existing?.typeName,
  }));
  const typed = await typedQuery(session, imported, wanted, { table: displayName(write.table), careful });
  const numbered = screens ? `SELECT *, row_number() OVER () AS ${PLACE} FROM (${typed.query})` : typed.query;
  const query = layout.lastWins ? lastOfEachKey(numbered, layout.key.map(quoteName)) : numbered;
  const typeOf = (_: unknown, index: number) => typed.types[index] as string;

  const mark = `COMMENT ON TABLE ${table} IS '${OWN_TABLE}'`;
  const { rows, spool } = imported;
  const isLarge = (spool?.count ?? rows.estimatedCount ?? 0) >= MANY_ROWS;
  const isBulk = isLarge && !existing && !screens && !layout.lastWins && !careful;
  // An index cannot leave memory, so it waits for the rows, unless it may refuse one.
  const addsKey = isBulk && layout.key.length > 0 && sameNames(layout.key, rows.key);
  const create = createTable(table, addsKey ? { ...layout, key: [] } : layout, typeOf);
  noteChange(session, write.table, layout.placements.every((one) => one.existing) ? 'rows' : 'shape');
  if (existing) for (const addition of addColumns(table, layout, typeOf)) await session.run(addition);
  else await session.run(`CREATE SCHEMA IF NOT EXISTS ${schema}; ${create}; ${mark}`);

  // DuckDB refuses to delete a row that another refers to, even if it comes straight back.
  const prunes = layout.mode === 'replace' && existing?.isReferenced === true && layout.key.length > 0;
  if (layout.mode === 'replace' && existing && !prunes) await session.run(`DELETE FROM ${table}`);
  const mode = prunes ? 'upsert' : layout.mode === 'replace' || !existing ? 'insert' : layout.mode;
  const names = nameList(writtenColumns(layout).map(({ name }) => name));
  const insert = (from: string) => session.run(`INSERT INTO ${table} (${names}) SELECT ${names} FROM ${from}`);
  if (isBulk) {
    const cache = addsKey || layout.key.length === 0 ? smallCache(wanted.length, spool?.longestBatch ?? 0) : {};
    const count = await session.alone({ ...cache, ...orderFor(rows) }, () => insert(`(${query})`));
    if (addsKey) await session.run(`ALTER TABLE ${table} ADD PRIMARY KEY (${nameList(layout.key)})`);
    return count;
  }
  if (mode === 'insert' && !screens) return insert(`(${query})`);

  const count = await session.createTable('millrace_stage', query);
  if (screens) await screenStage(session, write.table, STAGE, { ...layout, mode });
  if (mode === 'insert') return insert(STAGE);
  const matches = sameKey(layout.key, 't', 's');
  const isStaged = `EXISTS (FROM ${STAGE} s WHERE ${matches})`;
  if (mode === 'delete') return session.run(`DELETE FROM ${table} t WHERE ${isStaged}`);
  if (prunes) await session.run(`DELETE FROM ${table} t WHERE NOT ${isStaged}`);
  await updateFromStage(session, table, layout, existing?.isReferenced ?? false);
  if (mode === 'update') {
    const [matched] = await session.select<{ n: string }>(`SELECT count(*) AS n FROM ${table} t WHERE ${isStaged}`);
    return Number(matched?.n);
  }
  await insert(`${STAGE} s WHERE NOT EXISTS (FROM ${table} t WHERE ${matches})`);
  return count;
}
