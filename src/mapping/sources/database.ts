import { Failure } from '../../common/failure.ts';
import { withDatabase } from '../../connectors/connect.ts';
import { type Database, type TableName, TypesRevised } from '../../connectors/database.ts';
import { mayWrite, runScript } from '../../connectors/script.ts';
import { renderSql } from '../../language/sql/render.ts';
import type { Template } from '../../language/template.ts';
import { queryDatabase } from '../../replicate/query.ts';
import { SourceTables } from '../../replicate/source-tables.ts';
import type { Keeps, Live } from '../pipeline.ts';
import type { Relation } from '../relation.ts';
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

async function read(
  database: Database,
  name: string,
  options: SourceOptions,
  keeps: Keeps,
  step: Step,
  live: Live,
): Promise<Relation> {
  const { query, where, table = '' } = options;
  const rendered = (template: Template) => renderSql(template, database.sql?.dialect ?? 'duckdb');
  async function select(sql: string): Promise<Results> {
    const results = new Results(step.pipeline);
    await queryDatabase(database, name, sql, (batch) => results.add(batch), live.surroundings);
    if (results.names?.length) return results;
    throw new Failure('Its "query" gives no columns.', 'End it with a SELECT.');
  }
  if (query) return (await select(rendered(query))).load('the query', { keeps });

  const tables = await SourceTables.of(database, name);
  const entry = tables.get(table);
  for (let revisions = 0; ; revisions++) {
    const rows = await tables.rowsOf(entry);
    // A parameter that holds the filter may be empty.
    if (where && rendered(where).trim() !== '') {
      const from = bracketed(entry.inDefaultSchema ? { name: entry.name } : entry);
      return (await select(`SELECT * FROM ${from} WHERE ${rendered(where)}`)).load(rows.label, { keeps }, rows);
    }
    try {
      return await loadRows(rows, { keeps, isInferred: rows.locate !== undefined && !database.sql }, step.pipeline);
    } catch (error) {
      if (!(error instanceof TypesRevised) || revisions === MOST_REVISIONS) throw error;
    }
  }
}

export async function readDatabase(options: SourceOptions, keeps: Keeps, step: Step, live: Live): Promise<Relation> {
  const { surroundings, deliveries } = live;
  const { pre_sql, post_sql, query } = options;
  const settings = surroundings.connection(options.connection as string);
  if (pre_sql && deliveries) {
    await withDatabase(settings, 'write', surroundings, (database) => runStatements(database, pre_sql, 'pre_sql'));
  }
  if (post_sql)
    deliveries?.add(
      settings,
      step.name,
      { write: async (transaction) => void (await runStatements(transaction, post_sql, 'post_sql')) },
      'last',
    );
  const writes = query !== undefined && mayWrite(renderSql(query, 'duckdb'));
  if (writes && !deliveries) throw new Failure('Its query may change the database, so a preview does not run it.');
  return withDatabase(settings, writes ? 'write' : 'read', surroundings, (database) =>
    read(database, settings.name, options, keeps, step, live),
  );
}
