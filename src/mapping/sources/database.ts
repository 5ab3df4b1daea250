import { Failure } from '../../common/failure.ts';
import { withDatabase } from '../../connectors/connect.ts';
import { type Database, pickColumns, type Rows, type TableName, TypesRevised } from '../../connectors/database.ts';
import { loneQuery, mayWrite, runScript } from '../../connectors/script.ts';
import { renderSql } from '../../language/sql/render.ts';
import type { Template } from '../../language/template.ts';
import { reportLosses } from '../../replicate/losses.ts';
import { queryDatabase } from '../../replicate/query.ts';
import { SourceTables } from '../../replicate/source-tables.ts';
import type { Keeps, Live } from '../pipeline.ts';
import type { Relation } from '../relation.ts';
import type { LoadRows } from '../slices/slices.ts';
import type { Step } from '../step.ts';
import type { SourceOptions } from './options.ts';
import { Results } from './results.ts';
import { loadRows } from './tables.ts';

const MOST_REVISIONS = 3;

/** In brackets, which quote a name on every database. */
export function bracketed({ schema, name }: TableName): string {
  return [schema ?? [], name]
    .flat()
    .map((part) => `[${part.replaceAll(']', ']]')}]`)
    .join('.');
}

export function runStatements({ sql }: Pick<Database, 'sql'>, script: Template, option: string): Promise<number> {
  if (!sql) throw new Failure(`"${option}" needs a connection that runs SQL.`, 'Remove it.');
  return runScript(sql, renderSql(script, sql.dialect), () => {});
}

/** The rows of a table that meet a condition. `from` and `condition` are as a user would write them. */
function filtered(table: Rows, from: string, condition: string, rowsOfQuery: (sql: string) => Promise<Rows>): Rows {
  const { label, columns, key } = table;
  const list = columns.map(({ name }) => bracketed({ name })).join(', ');
  return {
    label,
    columns,
    key,
    pick: (names) => filtered({ ...table, ...pickColumns(table, names) }, from, condition, rowsOfQuery),
    async *read() {
      yield* (await rowsOfQuery(`SELECT ${list} FROM ${from} WHERE ${condition}`)).read();
    },
  };
}

async function read(
  database: Database,
  name: string,
  options: SourceOptions,
  keeps: Keeps,
  step: Step,
  live: Live,
  load: LoadRows,
): Promise<Relation> {
  const { query, where, table = '' } = options;
  const { rowsOfQuery } = database;
  const dialect = database.sql?.dialect ?? 'duckdb';
  /** Undefined if its result must be taken value by value. */
  const inBulk = (sql: string, label: string) => {
    const select = loneQuery(sql, dialect);
    return select === undefined ? undefined : rowsOfQuery?.(select, label);
  };
  async function select(sql: string): Promise<Results> {
    const results = new Results(step.pipeline);
    await queryDatabase(database, name, sql, (batch) => results.add(batch), live.surroundings);
    if (results.names?.length) return results;
    throw new Failure('Its "query" gives no columns.', 'End it with a SELECT.');
  }
  if (query) {
    const sql = renderSql(query, dialect);
    const rows = await inBulk(sql, 'the query');
    return rows ? load(rows, { keeps }) : (await select(sql)).load('the query', { keeps });
  }

  const tables = await SourceTables.of(database, name);
  const entry = tables.get(table);
  const rows = await tables.rowsOf(entry);
  // A parameter that holds the filter may be empty.
  const condition = where ? renderSql(where, dialect).trim() : '';
  if (condition === '') return load(rows, { keeps, isInferred: rows.locate !== undefined && !database.sql });
  const from = bracketed(entry.inDefaultSchema ? { name: entry.name } : entry);
  const sql = `SELECT * FROM ${from} WHERE ${condition}`;
  if (!rowsOfQuery || !loneQuery(sql, dialect)) return (await select(sql)).load(rows.label, { keeps }, rows);
  const matching = filtered(rows, from, condition, (each) => inBulk(each, rows.label) as Promise<Rows>);
  return load(matching, { keeps });
}

export async function readDatabase(options: SourceOptions, keeps: Keeps, step: Step, live: Live): Promise<Relation> {
  const { surroundings, deliveries } = live;
  const { pre_sql, post_sql, query } = options;
  const settings = surroundings.connection(options.connection as string);
  const writes = query !== undefined && mayWrite(renderSql(query, 'duckdb'));
  if (writes && !deliveries) throw new Failure('Its query may change the database, so a preview does not run it.');
  // It may clear the way for rows that are committed by now.
  const before = deliveries && !deliveries.ledger.isSpent(step.name) ? pre_sql : undefined;
  if (before || writes) await deliveries?.ledger.noteEffect();
  if (before) await withDatabase(settings, 'write', surroundings, (each) => runStatements(each, before, 'pre_sql'));
  if (post_sql) {
    deliveries?.add(settings, step.name, {
      label: `"${settings.name}"`,
      isLast: true,
      write: async (transaction) => void (await runStatements(transaction, post_sql, 'post_sql')),
    });
  }
  deliveries?.noteRead(settings);
  function open(load: LoadRows, cancelled?: AbortSignal): Promise<Relation> {
    const signal = cancelled ? AbortSignal.any([surroundings.signal, cancelled]) : surroundings.signal;
    return withDatabase(settings, writes ? 'write' : 'read', { ...surroundings, signal }, async (database) => {
      for (let revisions = 0; ; revisions++) {
        try {
          const relation = await read(database, settings.name, options, keeps, step, live, load);
          reportLosses(database.lossyChanges?.() ?? [], surroundings);
          return relation;
        } catch (error) {
          if (!(error instanceof TypesRevised) || revisions === MOST_REVISIONS) throw error;
        }
      }
    });
  }
  return (
    live.slices?.fromSource(open, step.pipeline) ?? open((rows, loading) => loadRows(rows, loading, step.pipeline))
  );
}
