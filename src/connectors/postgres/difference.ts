// Compares a stage with its table, and writes what differs.
import { quoteName } from '../../language/sql/token.ts';
import { type Placement, writtenColumns } from '../loading/layout.ts';
import { assignments, nameList, sameKey } from '../loading/sql-text.ts';
import type { PostgresColumn } from './catalog.ts';
import type { Feed } from './feed.ts';
import { looserType, stageFor } from './staging.ts';

const CHANGES = 'pg_temp.millrace_changes';
/** Fewer are hashed in memory. */
const MANY_ROWS = 100_000;

/** The value in a form that is equal only to the very same value, if its type has one. */
function exactly(value: string, column: PostgresColumn | undefined): string | undefined {
  if (!column || column.opaque) return undefined;
  const { type, unlimitedType } = column;
  if (type.kind === 'float') return `float8send(${value})`;
  if (type.kind === 'text')
    return /^(text|character varying)$/.test(unlimitedType) ? `${value} COLLATE "C"` : undefined;
  return type.kind === 'json' || (type.kind === 'decimal' && type.precision === undefined) ? undefined : value;
}

/** Whether the staged row `s` is not the stored row `t`. */
function differs(columns: Placement<PostgresColumn>[]): string {
  const tests: string[] = [];
  const [staged, stored]: [string[], string[]] = [[], []];
  for (const column of columns) {
    const [s, t] = [`s.${quoteName(column.name)}`, `t.${quoteName(column.name)}`];
    const exact = exactly(s, column.existing);
    if (exact) {
      tests.push(`${exact} IS DISTINCT FROM ${exactly(t, column.existing)}`);
    } else {
      staged.push(looserType(column) ? `${s}::${column.existing?.typeName}` : s);
      stored.push(t);
    }
  }
  // *<> is slower, and compares stored bytes: it works for types with no equality, and tells 1.0 from 1.00.
  if (staged.length > 0) tests.push(`ROW(${staged.join(', ')})::record *<> ROW(${stored.join(', ')})::record`);
  return tests.join(' OR ');
}

/** The planner does not know that such rows sort at little cost, and that merging them then takes half as long as hashing. */
async function isInKeyOrder(feed: Feed, key: string[]): Promise<boolean> {
  const found = await feed.session.select(
    `SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
       JOIN pg_stats ON schemaname = nspname AND tablename = relname
     WHERE c.oid = $1::regclass AND attname = $2 AND correlation > 0.9`,
    [stageFor(feed).stage, key[0]],
  );
  return found.length > 0;
}

/**
 * Writes only the rows that differ, so that those that refer to the others are not touched, and an unchanged
 * table does not grow. `key` is unique in the stage. Gives `count`, less the rows that a trigger or a rule dropped.
 */
export async function applyDifference(feed: Feed, table: string, key: string[], count: number): Promise<number> {
  const { session, layout } = feed;
  const { stage } = stageFor(feed);
  const written = writtenColumns(layout);
  const names = written.map(({ name }) => name);
  const first = quoteName(key[0] as string);
  const oldKey = key.map((name, index) => ({ column: quoteName(name), alias: `"millrace old ${index}"` }));
  const isOld = oldKey.map(({ column, alias }) => `t.${column} = c.${alias}`).join(' AND ');

  const merges = count >= MANY_ROWS && (await isInKeyOrder(feed, key));
  if (merges) await session.run('SET LOCAL enable_hashjoin = off');
  const changes = await session.run(`
    CREATE TEMP TABLE ${CHANGES} ON COMMIT DROP AS
    SELECT ${oldKey.map(({ column, alias }) => `t.${column} AS ${alias}`).join(', ')}, ${nameList(names, 's.')}
    FROM ${stage} s ${layout.mode === 'upsert' ? 'LEFT' : 'FULL'} JOIN ${table} t ON ${sameKey(key, 's', 't')}
    WHERE ${differs(written)}`);
  if (merges) await session.run('SET LOCAL enable_hashjoin TO DEFAULT');
  if (changes === 0) return session.run(`DROP TABLE ${CHANGES}`).then(() => count);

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
    `SELECT count(${first}) AS due FROM ${CHANGES}`,
    `DROP TABLE ${CHANGES}`,
  ];
  const results = [
    await session.interruptibly(() => session.client.query(statements.filter(Boolean).join(';'))),
  ].flat();
  const writes = results.filter(({ command }) => command === 'UPDATE' || command === 'INSERT');
  const done = writes.reduce((sum, { rowCount }) => sum + (rowCount ?? 0), 0);
  return count - Math.max(0, Number(results.at(-2)?.rows[0].due) - done);
}
