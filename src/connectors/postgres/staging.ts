// A temporary table that holds a load's rows, from which they are applied to the real one.
import { quoteName } from '../../language/sql/token.ts';
import { misfitFailure } from '../loading/fit.ts';
import { type Placement, writtenColumns } from '../loading/layout.ts';
import { assignments, nameList, sameKey } from '../loading/sql-text.ts';
import type { PostgresColumn } from './catalog.ts';
import { type Feed, feedTable } from './feed.ts';
import { nativeType, postgresType } from './types.ts';

const STAGE = 'pg_temp.millrace_stage';
const CHANGES = 'pg_temp.millrace_changes';
const ORDINAL = '"millrace row"';

/**
 * The type to stage a column in, if the server would round it on the way in and only the server can tell:
 * an `interval(0)`, say, or a `real[]`.
 */
export function looserType({ source, existing }: Placement<PostgresColumn>): string | undefined {
  if (!existing?.opaque || !existing.portableType || existing.portableType === nativeType(source)) return undefined;
  if (existing.unlimitedType === 'real[]') return 'double precision[]';
  return existing.unlimitedType === existing.portableType ? undefined : existing.unlimitedType;
}

async function checkLooserTypes({ session, label, rows, layout }: Feed): Promise<void> {
  for (const placement of layout.placements) {
    const looser = looserType(placement);
    if (!looser) continue;
    const [column, typeName] = [quoteName(placement.name), placement.existing?.typeName];
    const [misfit] = await session.select<{ row: string; value: string }>(`
      SELECT ${ORDINAL} AS row, ${column}::text AS value FROM ${STAGE}
      WHERE ${column}::${typeName}::text::${looser} <> ${column} ORDER BY 1 LIMIT 1`);
    if (!misfit) continue;
    const reason = `does not fit ${typeName} exactly`;
    throw await misfitFailure(label, rows, { ...misfit, column: placement.name, row: Number(misfit.row), reason });
  }
}

/** Fills the stage, with at most one row for each key where the last one wins. Gives the number of rows. */
export async function fillStage(feed: Feed): Promise<number> {
  const { session, layout } = feed;
  const columns = layout.placements.map((placement) => {
    const type = looserType(placement) ?? placement.existing?.typeName ?? postgresType(placement.source);
    const required = placement.nullable || placement.existing?.generated ? '' : ' NOT NULL';
    return `${quoteName(placement.name)} ${type}${required}`;
  });
  if (layout.lastWins || layout.placements.some(looserType)) columns.push(`${ORDINAL} bigserial`);
  await session.run(`CREATE TEMP TABLE ${STAGE} (${columns.join(', ')}) ON COMMIT DROP`);
  const count = await feedTable(feed, STAGE);
  await checkLooserTypes(feed);
  if (layout.key.length > 0) await session.run(`ANALYZE ${STAGE} (${nameList(layout.key)})`);
  if (!layout.lastWins) return count;
  const superseded = await session.run(`
    DELETE FROM ${STAGE} s USING (
      SELECT ${nameList(layout.key)}, max(${ORDINAL}) AS ${ORDINAL} FROM ${STAGE}
      GROUP BY ${nameList(layout.key)} HAVING count(*) > 1) latest
    WHERE ${sameKey(layout.key, 's', 'latest')} AND s.${ORDINAL} < latest.${ORDINAL}`);
  return count - superseded;
}

export async function insertStage({ session, layout }: Feed, table: string): Promise<void> {
  const names = nameList(writtenColumns(layout).map(({ name }) => name));
  await session.run(`INSERT INTO ${table} (${names}) OVERRIDING SYSTEM VALUE SELECT ${names} FROM ${STAGE}`);
}

/** The first key that two staged rows share, as text. */
export async function repeatedKey({ session }: Feed, key: string[]): Promise<string | undefined> {
  const [repeated] = await session.select<{ key: string }>(
    `SELECT ROW(${nameList(key)})::text AS key FROM ${STAGE} GROUP BY ${nameList(key)} HAVING count(*) > 1 LIMIT 1`,
  );
  return repeated?.key;
}

/**
 * Writes only the rows that differ, so that those that refer to the others are not touched, and an unchanged
 * table does not grow. `key` is unique in the stage.
 */
export async function applyDifference({ session, layout }: Feed, table: string, key: string[]): Promise<void> {
  const written = writtenColumns(layout);
  const names = written.map(({ name }) => name);
  const staged = written.map(
    (one) => `s.${quoteName(one.name)}${looserType(one) ? `::${one.existing?.typeName}` : ''}`,
  );
  const first = quoteName(key[0] as string);
  const oldKey = key.map((name, index) => ({ column: quoteName(name), alias: `"millrace old ${index}"` }));
  const isOld = oldKey.map(({ column, alias }) => `t.${column} = c.${alias}`).join(' AND ');

  // *<> compares stored bytes: it works for types with no equality, and tells 1.0 from 1.00.
  const changes = await session.run(`
    CREATE TEMP TABLE ${CHANGES} ON COMMIT DROP AS
    SELECT ${oldKey.map(({ column, alias }) => `t.${column} AS ${alias}`).join(', ')}, ${nameList(names, 's.')}
    FROM ${STAGE} s ${layout.merges ? 'LEFT' : 'FULL'} JOIN ${table} t ON ${sameKey(key, 's', 't')}
    WHERE ROW(${staged.join(', ')})::record *<> ROW(${nameList(names, 't.')})::record`);
  if (changes === 0) return;

  // An identity column cannot be assigned to, and a whole number that matched is the same anyway.
  const updated = written.filter(({ name, existing }) => !key.includes(name) || existing?.type.kind !== 'integer');
  const statements = [
    `ANALYZE ${CHANGES} (${first}, ${oldKey.map(({ alias }) => alias).join(', ')})`,
    `DELETE FROM ${table} t USING ${CHANGES} c WHERE ${isOld} AND c.${first} IS NULL`,
    updated.length > 0 &&
      `UPDATE ${table} t SET ${assignments(
        updated.map(({ name }) => name),
        'c',
      )} FROM ${CHANGES} c
       WHERE ${isOld} AND c.${first} IS NOT NULL`,
    `INSERT INTO ${table} (${nameList(names)}) OVERRIDING SYSTEM VALUE
     SELECT ${nameList(names)} FROM ${CHANGES} WHERE ${oldKey[0]?.alias} IS NULL`,
  ];
  await session.run(statements.filter(Boolean).join(';'));
}
