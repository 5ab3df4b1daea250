// Writes rows to a table that has all their columns: directly, or through a stage.
import { Failure } from '../../common/failure.ts';
import { quoteName } from '../../language/sql/token.ts';
import type { Rows, TableName } from '../database.ts';
import { misfitFailure, placeOf } from '../loading/fit.ts';
import { type Layout, sameNames, writtenColumns } from '../loading/layout.ts';
import { nameList, qualified, sameKey } from '../loading/sql-text.ts';
import { explain, ServerError } from './errors.ts';
import { fieldsOf, MisfitError } from './fields.ts';
import type { Definer, Feed, ServerColumn, ServerSession } from './session.ts';

export interface Filling {
  session: ServerSession;
  define: Definer;
  name: TableName;
  /** The destination, for messages. */
  label: string;
  rows: Rows;
  layout: Layout<ServerColumn>;
  omitsRequired: boolean;
}

async function feed({ session, label, rows, layout, omitsRequired }: Filling, table: string, how: Partial<Feed> = {}) {
  const isStage = how.numbered !== undefined;
  const fields = fieldsOf(layout, isStage);
  try {
    return await session.feed({
      table,
      fields,
      batches: rows.read(),
      omitsRequired: omitsRequired && !isStage,
      ...how,
    });
  } catch (error) {
    if (error instanceof MisfitError) throw await misfitFailure(label, rows, error.misfit);
    if (!(error instanceof ServerError) || !error.row) throw error;
    throw explain(error, `Table "${label}", ${await placeOf(rows, error.row)}`);
  }
}

/** Afterwards the stage has one row for each of `layout.key`, unless the rows are to be deleted. */
async function fillStage(filling: Filling): Promise<{ stage: string; count: number }> {
  const { session, layout, rows } = filling;
  const { key, lastWins, placements } = layout;
  const stage = await session.createStage(filling.name, layout, filling.define);
  const count = await feed(filling, stage, { numbered: lastWins });
  if (count < 2 || layout.mode === 'delete') return { stage, count };
  if (lastWins) return { stage, count: count - (await session.staged.deleteSuperseded(stage, key)) };
  // Keys that the source tells apart may be one to the destination's collation.
  const keyed = placements.filter(({ name }) => key.includes(name));
  const sourceNames = keyed.map(({ source }) => source.name);
  if (!sameNames(sourceNames, rows.key) || keyed.some(({ existing }) => existing?.type.kind === 'text')) {
    const lowest = key.map((name) => `MIN(${quoteName(name)}) AS ${quoteName(name)}`).join(', ');
    const repeats = `SELECT ${nameList(key)} FROM ${stage} GROUP BY ${nameList(key)} HAVING COUNT(*) > 1`;
    const [repeated = []] = await session.select(`SELECT ${lowest} FROM (${repeats}) repeats`);
    if (repeated[0] != null) {
      const value = key.length === 1 ? `=(${repeated[0]})` : '';
      throw new ServerError(`more than one row has the key (${key.join(', ')})${value}`, 'duplicate');
    }
  }
  return { stage, count };
}

const columnsOf = (layout: Layout<ServerColumn>): ServerColumn[] =>
  writtenColumns(layout).flatMap(({ existing }) => existing ?? []);

function insertStage({ session, name, layout }: Filling, stage: string, condition = ''): Promise<number> {
  const columns = columnsOf(layout);
  const names = nameList(columns.map((column) => column.name));
  return session.staged.insert(qualified(name), columns, `SELECT ${names} FROM ${stage} s ${condition}`);
}

async function update({ session, name, layout }: Filling, stage: string): Promise<number> {
  const { key } = layout;
  const table = qualified(name);
  const columns = columnsOf(layout);
  if (columns.some((column) => !key.includes(column.name))) return session.staged.update(table, stage, columns, key);
  const [[count] = []] = await session.select(
    `SELECT COUNT(*) FROM ${table} t JOIN ${stage} s ON ${sameKey(key, 's', 't')}`,
  );
  return Number(count);
}

/** Gives how many of the `count` staged rows the table took. */
async function upsert(filling: Filling, stage: string, count: number): Promise<number> {
  const isThere = `SELECT 1 FROM ${qualified(filling.name)} t WHERE ${sameKey(filling.layout.key, 's', 't')}`;
  const updated = await update(filling, stage);
  return Math.min(count, updated + (await insertStage(filling, stage, `WHERE NOT EXISTS (${isThere})`)));
}

/** For a table that is empty. */
async function insertAll(filling: Filling): Promise<number> {
  if (!filling.layout.lastWins) return feed(filling, qualified(filling.name));
  return insertStage(filling, (await fillStage(filling)).stage);
}

export async function fillNewTable(filling: Filling): Promise<number> {
  const { session, layout, name } = filling;
  if (!layout.lastWins || !session.traits.canOverwrite) return insertAll(filling);
  await feed(filling, qualified(name), { overwrites: true });
  return countRows(session, name);
}

export async function countRows(session: ServerSession, table: TableName): Promise<number> {
  return Number((await session.select(`SELECT COUNT(*) FROM ${qualified(table)}`))[0]?.[0]);
}

/** Emptying it would harm the rows that refer to it, so only the rows that have gone are deleted. */
async function replaceReferenced(filling: Filling, key: string[]): Promise<number> {
  const { session, name, label, layout } = filling;
  if (key.length === 0 || !key.every((column) => layout.placements.some((one) => one.name === column))) {
    throw new Failure(
      `Other tables refer to "${label}", and its rows cannot be matched with the new ones.`,
      'Give it a primary key, and include the columns of that key in the load.',
    );
  }
  const byOwnKey = { ...filling, layout: { ...layout, key } };
  const { stage, count } = await fillStage(layout.lastWins ? filling : byOwnKey);
  await session.staged.delete(qualified(name), stage, key, 'others');
  return upsert(byOwnKey, stage, count);
}

/** `referencedKey` is the primary key of a table that others refer to. */
export async function fillExistingTable(filling: Filling, referencedKey?: string[]): Promise<number> {
  const { session, layout } = filling;
  const table = qualified(filling.name);
  if (layout.mode === 'insert') return feed(filling, table);
  await session.excludeWriters?.(table);
  if (layout.mode === 'replace') {
    if (referencedKey) return replaceReferenced(filling, referencedKey);
    // TRUNCATE would commit, or show readers an empty table.
    await session.run(`DELETE FROM ${table}`);
    return insertAll(filling);
  }
  const { stage, count } = await fillStage(filling);
  if (count === 0) return 0;
  if (layout.mode === 'delete') return session.staged.delete(table, stage, layout.key, 'staged');
  if (layout.mode === 'update') return update(filling, stage);
  return upsert(filling, stage, count);
}
