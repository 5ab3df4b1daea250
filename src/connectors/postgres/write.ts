import { codeOf, Failure } from '../../common/failure.ts';
import { LEDGER, OWN_TABLES } from '../drafts.ts';
import { RowFailure } from '../loading/fit.ts';
import { sameNames, writtenColumns } from '../loading/layout.ts';
import { addColumns, createTable, nameList } from '../loading/sql-text.ts';
import { OWN_TABLE } from '../loading/widening.ts';
import type { PostgresTable } from './catalog.ts';
import { applyDifference } from './difference.ts';
import { type Feed, feedTable } from './feed.ts';
import { applyByKey, fillStage, insertStage, looserType, repeatedKey } from './staging.ts';
import { postgresType } from './types.ts';

const UNIQUE_VIOLATION = '23505';

/** With no key yet. */
export function newTable({ layout }: Feed, table: string): string {
  const definition = createTable(table, { ...layout, key: [] }, ({ source }) => postgresType(source));
  // A draft's ledger stays out of the log, where a publication of all tables would pass it to subscribers.
  const isLedger = table.endsWith(`${LEDGER}"`) && table.includes(OWN_TABLES);
  return `${isLedger ? definition.replace('TABLE', 'UNLOGGED TABLE') : definition}; COMMENT ON TABLE ${table} IS '${OWN_TABLE}'`;
}

/** Builds the key of a new table that has these many rows. If it repeats where the last row wins, a stage refills it. */
export async function addKey(feed: Feed, table: string, count: number): Promise<number> {
  const { session, layout } = feed;
  if (layout.key.length === 0) return count;
  const add = `ALTER TABLE ${table} ADD PRIMARY KEY (${nameList(layout.key)})`;
  try {
    await session.run(layout.lastWins ? `SAVEPOINT keyless; ${add}; RELEASE keyless` : add);
    return count;
  } catch (error) {
    if (!layout.lastWins || codeOf(error) !== UNIQUE_VIOLATION) throw error;
  }
  await session.run(`ROLLBACK TO keyless; RELEASE keyless; TRUNCATE ${table}`);
  const distinct = await fillStage(feed);
  await insertStage(feed, table);
  await session.run(add);
  return distinct;
}

/** The fastest way in: frozen rows, and the key built afterwards. */
export async function fillNewTable(feed: Feed, table: string): Promise<number> {
  await feed.session.run(newTable(feed, table));
  return addKey(feed, table, await feedTable(feed, table, { freeze: true }));
}

/** The key by which to write only what differs, or undefined to delete every row and insert the new ones. */
function differenceKey({ layout, label }: Feed, existing: PostgresTable): string[] | undefined {
  if (layout.mode === 'upsert') return layout.key;
  const brought = (name: string) => layout.placements.some((placement) => placement.name === name);
  const hasKey = existing.key.length > 0 && existing.key.every(brought);
  if (existing.isReferenced) {
    if (hasKey) return existing.key;
    throw new Failure(
      `Other tables refer to "${label}", and its rows cannot be matched with the new ones.`,
      'Give it a primary key, and include the columns of that key in the load.',
    );
  }
  // Updates would keep columns that the load lacks, and could collide in another unique index on their way.
  const isPlain =
    existing.uniqueIndexes === 1 && existing.columns.every(({ name, generated }) => generated || brought(name));
  return hasKey && isPlain ? existing.key : undefined;
}

async function keyIfFilled(feed: Feed, table: string, existing: PostgresTable): Promise<string[] | undefined> {
  const isEmpty = (await feed.session.select(`SELECT FROM ${table} LIMIT 1`)).length === 0;
  return isEmpty ? undefined : differenceKey(feed, existing);
}

function mustStage({ layout, draft }: Feed): boolean {
  return (
    draft !== undefined ||
    layout.lastWins ||
    layout.placements.some((placement) => !placement.existing || looserType(placement)) ||
    writtenColumns(layout).length < layout.placements.length
  );
}

/** Whether `fillExistingTable` would put the rows in a stage first. */
export async function isStaged(feed: Feed, table: string, existing: PostgresTable): Promise<boolean> {
  if (mustStage(feed)) return true;
  if (feed.layout.mode === 'insert') return false;
  return !feed.skipsUnchanged || (await keyIfFilled(feed, table, existing)) !== undefined;
}

export async function fillExistingTable(feed: Feed, table: string, existing: PostgresTable): Promise<number> {
  const { session, layout, label } = feed;
  const additions = addColumns(table, layout, ({ source }) => postgresType(source));
  // Readers go on; other writers wait. TRUNCATE would show a repeatable-read reader an empty table.
  const lockOutWriters = `LOCK ${table} IN SHARE ROW EXCLUSIVE MODE`;
  const keyFor = () => keyIfFilled(feed, table, existing);

  const needsStage = mustStage(feed);
  if (layout.mode === 'insert' && !needsStage) return feedTable(feed, table);
  if (layout.mode !== 'replace' && (layout.mode !== 'upsert' || !feed.skipsUnchanged)) {
    const count = await fillStage(feed);
    const preparations = layout.mode === 'upsert' ? [...additions, lockOutWriters] : additions;
    if (preparations.length > 0) await session.run(preparations.join(';'));
    if (layout.mode === 'insert') return insertStage(feed, table);
    const applied = await applyByKey(
      feed,
      table,
      sameNames(layout.key, existing.key) && !existing.hasChildren ? count : undefined,
    );
    return layout.mode === 'upsert' ? Math.min(count, applied) : applied;
  }
  if (!needsStage && !(await keyFor())) {
    await session.run(lockOutWriters);
    if (!(await keyFor())) {
      await session.run(`DELETE FROM ${table}`);
      return feedTable(feed, table);
    }
  }

  const count = await fillStage(feed);
  await session.run([...additions, lockOutWriters].join(';'));
  const key = await keyFor();
  if (!key) {
    await session.run(`DELETE FROM ${table}`);
    return insertStage(feed, table);
  }
  const knownUnique = sameNames(key, layout.key) && (layout.lastWins || feed.rows.key.length > 0);
  const repeated = knownUnique ? undefined : await repeatedKey(feed, key);
  if (repeated !== undefined) {
    const reason = `more than one row has the key (${key.join(', ')})=${repeated}`;
    const fix = 'Remove the duplicate from the source, or name a key: then the last row read wins.';
    throw new RowFailure(`Table "${label}": ${reason}.`, fix, { reason });
  }
  return applyDifference(feed, table, key, count);
}
