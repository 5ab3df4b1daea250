// A temporary table that holds a load's rows, from which they are applied to the real one.
import { createHash } from 'node:crypto';
import { quoteName } from '../../language/sql/token.ts';
import { misfitFailure } from '../loading/fit.ts';
import { type Placement, writtenColumns } from '../loading/layout.ts';
import { assignments, nameList, sameKey } from '../loading/sql-text.ts';
import type { PostgresColumn } from './catalog.ts';
import { type Feed, feedTable } from './feed.ts';
import type { PostgresSession } from './session.ts';
import { nativeType, postgresType } from './types.ts';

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

/** A transaction keeps a lock on every table that it ever made, so writes of one shape share one stage. */
export function stageFor({ layout, draft }: Pick<Feed, 'layout' | 'draft'>): { stage: string; definition: string } {
  const columns = layout.placements.map((placement) => {
    const type = looserType(placement) ?? placement.existing?.typeName ?? postgresType(placement.source);
    const required = placement.nullable || placement.existing?.generated ? '' : ' NOT NULL';
    return `${quoteName(placement.name)} ${type}${required}`;
  });
  if (layout.lastWins || layout.placements.some(looserType)) columns.push(`${ORDINAL} bigserial`);
  const definition = columns.join(', ');
  return {
    stage: draft?.table ?? `pg_temp.millrace_${createHash('sha256').update(definition).digest('hex').slice(0, 16)}`,
    definition,
  };
}

// TRUNCATE and ANALYZE each leave dead rows in the catalog, which would slow a transaction of many small writes.
const FEW_ROWS = 1000;
const FEW_BYTES = 256 * 1024;

async function emptyStage(session: PostgresSession, stage: string, definition: string): Promise<void> {
  const [{ size } = {}] = await session.select<{ size?: string }>('SELECT pg_relation_size(to_regclass($1)) AS size', [
    stage,
  ]);
  if (!size) return void (await session.run(`CREATE TEMP TABLE ${stage} (${definition}) ON COMMIT DROP`));
  await session.run(`${Number(size) > FEW_BYTES ? 'TRUNCATE' : 'DELETE FROM'} ${stage}`);
}

async function checkLooserTypes({ session, label, rows, layout }: Feed, stage: string): Promise<void> {
  for (const placement of layout.placements) {
    const looser = looserType(placement);
    if (!looser) continue;
    const [column, typeName] = [quoteName(placement.name), placement.existing?.typeName];
    const [misfit] = await session.select<{ row: string; value: string }>(`
      SELECT ${ORDINAL} - (SELECT min(${ORDINAL}) FROM ${stage}) + 1 AS row, ${column}::text AS value FROM ${stage}
      WHERE ${column}::${typeName}::text::${looser} <> ${column} ORDER BY 1 LIMIT 1`);
    if (!misfit) continue;
    const reason = `does not fit ${typeName} exactly`;
    throw await misfitFailure(label, rows, { ...misfit, column: placement.name, row: Number(misfit.row), reason });
  }
}

/** Fills the stage, with at most one row for each key where the last one wins. Gives the number of rows. */
export async function fillStage(feed: Feed): Promise<number> {
  const { session, layout } = feed;
  const { stage, definition } = stageFor(feed);
  if (!feed.draft) await emptyStage(session, stage, definition);
  const count = feed.draft?.count ?? (await feedTable(feed, stage));
  await checkLooserTypes(feed, stage);
  if (layout.key.length > 0 && count > FEW_ROWS) await session.run(`ANALYZE ${stage} (${nameList(layout.key)})`);
  if (!layout.lastWins || count < 2) return count;
  const superseded = await session.run(`
    DELETE FROM ${stage} s USING (
      SELECT ${nameList(layout.key)}, max(${ORDINAL}) AS ${ORDINAL} FROM ${stage}
      GROUP BY ${nameList(layout.key)} HAVING count(*) > 1) latest
    WHERE ${sameKey(layout.key, 's', 'latest')} AND s.${ORDINAL} < latest.${ORDINAL}`);
  return count - superseded;
}

export function insertStage(feed: Feed, table: string, condition = 'true'): Promise<number> {
  const { session, layout } = feed;
  const names = nameList(writtenColumns(layout).map(({ name }) => name));
  return session.run(`
    INSERT INTO ${table} (${names}) OVERRIDING SYSTEM VALUE
    SELECT ${names} FROM ${stageFor(feed).stage} s WHERE ${condition}`);
}

/**
 * Updates, upserts or deletes. Gives the number of rows that it did so to. `staged` is given if each staged row can
 * match one row at most.
 */
export async function applyByKey(feed: Feed, table: string, staged?: number): Promise<number> {
  const { session, layout } = feed;
  const { stage } = stageFor(feed);
  const matches = sameKey(layout.key, 's', 't');
  if (layout.mode === 'delete') return session.run(`DELETE FROM ${table} t USING ${stage} s WHERE ${matches}`);
  const others = writtenColumns(layout).flatMap(({ name }) => (layout.key.includes(name) ? [] : name));
  const matched = await session.run(
    others.length > 0
      ? `UPDATE ${table} t SET ${assignments(others, 's')} FROM ${stage} s WHERE ${matches}`
      : `SELECT FROM ${table} t JOIN ${stage} s ON ${matches}`,
  );
  if (layout.mode !== 'upsert' || matched === staged) return matched;
  return matched + (await insertStage(feed, table, `NOT EXISTS (SELECT FROM ${table} t WHERE ${matches})`));
}

/** The first key that two staged rows share, as text. */
export async function repeatedKey(feed: Feed, key: string[]): Promise<string | undefined> {
  const { session } = feed;
  const { stage } = stageFor(feed);
  const [repeated] = await session.select<{ key: string }>(
    `SELECT ROW(${nameList(key)})::text AS key FROM ${stage} GROUP BY ${nameList(key)} HAVING count(*) > 1 LIMIT 1`,
  );
  return repeated?.key;
}
