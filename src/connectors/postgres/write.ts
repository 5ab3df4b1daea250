import { codeOf, Failure } from '../../common/failure.ts';
import { quoteName } from '../../language/sql/token.ts';
import { displayName, type Load } from '../database.ts';
import { type Naming, planLayout, sameNames, storedName, writtenColumns } from '../loading/layout.ts';
import { addColumns, createTable, nameList, quoteText } from '../loading/sql-text.ts';
import { describeTable, type PostgresTable, qualified } from './catalog.ts';
import { explain } from './errors.ts';
import { type Feed, feedTable } from './feed.ts';
import type { PostgresSession } from './session.ts';
import { applyDifference, fillStage, insertStage, looserType, repeatedKey } from './staging.ts';
import { postgresType } from './types.ts';

const NAMING: Naming = { ignoresCase: false, mostBytes: 63 };
const UNIQUE_VIOLATION = '23505';

const lock = (name: string): string =>
  `SELECT pg_advisory_xact_lock(hashtextextended(${quoteText(`millrace ${name}`)}, 0))`;

/** It is committed at once, or loads of other tables into the schema would wait for the whole of this one. */
async function createSchema(session: PostgresSession, schema: string): Promise<void> {
  // IF NOT EXISTS alone asks for a privilege even when there is nothing to do.
  if ((await session.select('SELECT FROM pg_namespace WHERE nspname = $1', [schema])).length > 0) return;
  await session.run(`BEGIN; ${lock(schema)}; CREATE SCHEMA IF NOT EXISTS ${quoteName(schema)}; COMMIT`);
}

/** The fastest way in: frozen rows, and the key built afterwards. */
async function fillNewTable(feed: Feed, table: string): Promise<number> {
  const { session, layout } = feed;
  const create = createTable(table, { ...layout, key: [] }, ({ source }) => postgresType(source));
  const addKey = `ALTER TABLE ${table} ADD PRIMARY KEY (${nameList(layout.key)})`;
  await session.run(`SAVEPOINT unfilled; ${create}`);
  const count = await feedTable(feed, table, { freeze: true });
  try {
    if (layout.key.length > 0) await session.run(addKey);
    return count;
  } catch (error) {
    if (!layout.lastWins || codeOf(error) !== UNIQUE_VIOLATION) throw error;
  }
  await session.run(`ROLLBACK TO unfilled; ${create}`);
  const distinct = await fillStage(feed);
  await insertStage(feed, table);
  await session.run(addKey);
  return distinct;
}

/** The key by which to write only what differs, or undefined to delete every row and insert the new ones. */
function differenceKey({ layout, label }: Feed, existing: PostgresTable): string[] | undefined {
  if (layout.merges) return layout.key;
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

async function fillExistingTable(feed: Feed, table: string, existing: PostgresTable): Promise<number> {
  const { session, layout, label } = feed;
  const additions = addColumns(table, layout, ({ source }) => postgresType(source));
  // Readers go on; other writers wait. TRUNCATE would show a repeatable-read reader an empty table.
  const lockOutWriters = `LOCK ${table} IN SHARE ROW EXCLUSIVE MODE`;
  const isEmpty = async () => (await session.select(`SELECT FROM ${table} LIMIT 1`)).length === 0;
  const keyFor = async () => ((await isEmpty()) ? undefined : differenceKey(feed, existing));

  const needsStage =
    layout.lastWins ||
    additions.length > 0 ||
    layout.placements.some(looserType) ||
    writtenColumns(layout).length < layout.placements.length;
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
    await insertStage(feed, table);
    return count;
  }
  const knownUnique = sameNames(key, layout.key) && (layout.lastWins || feed.rows.key.length > 0);
  const repeated = knownUnique ? undefined : await repeatedKey(feed, key);
  if (repeated !== undefined) {
    throw new Failure(
      `Table "${label}": more than one row has the key (${key.join(', ')})=${repeated}.`,
      'Remove the duplicate from the source, or name a key: then the last row read wins.',
    );
  }
  await applyDifference(feed, table, key);
  return count;
}

export async function loadPostgres(session: PostgresSession, load: Load): Promise<number> {
  const name = { schema: load.table.schema, name: storedName(load.table.name, NAMING) };
  const [table, label] = [qualified(name), displayName(name)];
  try {
    if (name.schema !== undefined) await createSchema(session, name.schema);
    // Loads of one table take turns, also while it does not exist yet.
    await session.run(`
      BEGIN ISOLATION LEVEL READ COMMITTED; SET CONSTRAINTS ALL DEFERRED; SET LOCAL jit = off;
      SET LOCAL work_mem = '64MB'; ${lock(table)}`);
    const existing = await describeTable(session, name);
    const feed = { session, label, rows: load.rows, layout: planLayout(load, existing, NAMING) };
    const count = existing ? await fillExistingTable(feed, table, existing) : await fillNewTable(feed, table);
    await session.commit();
    return count;
  } catch (error) {
    await session.rollBack();
    throw explain(error, `Cannot load the table "${label}"`);
  }
}
