// Finds what would keep a mapping's step from its table or file, without writing anything.
import { existsSync } from 'node:fs';
import { Failure } from '../common/failure.ts';
import { withDatabase } from '../connectors/connect.ts';
import { type Database, newTableName } from '../connectors/database.ts';
import { loneQuery } from '../connectors/script.ts';
import { absentPath } from '../connectors/stand-in.ts';
import { renderSql } from '../language/sql/render.ts';
import { isEmpty } from '../replicate/destination.ts';
import { checkLocalPlace } from '../replicate/readiness.ts';
import { SourceTables } from '../replicate/source-tables.ts';
import type { StepPlan } from './definition/mapping.ts';
import { pathFrom } from './sources/files.ts';
import type { SourceOptions } from './sources/options.ts';
import type { Surroundings } from './surroundings.ts';
import type { MappingValues } from './values.ts';

export interface Access extends Pick<SourceOptions, 'connection' | 'table' | 'query' | 'file' | 'file_list'> {
  writes: boolean;
  /** Whether its own SQL runs first, and may make the table. */
  prepares: boolean;
}

type Context = Pick<Surroundings, 'connection'> & Parameters<typeof withDatabase>[2];

/** Undefined for a step that touches nothing stored. It throws if a name has no value yet. */
export function accessOf({ kind, options }: StepPlan, values: MappingValues): Access | undefined {
  if (!/^(source|lookup|target)$/.test(kind?.kind ?? '')) return undefined;
  const { connection, table, query, file, file_list, pre_sql } = options as SourceOptions;
  const names = values.fill({ connection, table, query, file, file_list });
  return { ...names, writes: kind?.kind === 'target', prepares: pre_sql !== undefined };
}

async function checkReadable(database: Database, connection: string, { table = '', query }: Access): Promise<void> {
  if (!query) {
    const tables = await SourceTables.of(database, connection);
    return void (await isEmpty(await tables.rowsOf(tables.get(table))));
  }
  const dialect = database.sql?.dialect ?? 'duckdb';
  const select = loneQuery(renderSql(query, dialect), dialect);
  // The server plans it, and does not run it.
  if (select !== undefined) await database.rowsOfQuery?.(select, 'the query');
}

export async function checkAccess(access: Access, context: Context): Promise<void> {
  const { connection, table = '', file = [], file_list = [], writes } = access;
  if (connection === undefined) {
    const paths = writes ? [] : [file, file_list].flat().filter((path) => !/[*?[{]|:\/\//.test(path));
    const missing = paths.find((path) => !existsSync(pathFrom(context.root, path)));
    if (missing === undefined) return;
    throw new Failure(`The file ${missing} does not exist.`, 'It must be there when the session starts.');
  }
  const settings = context.connection(connection);
  if (!writes) return withDatabase(settings, 'read', context, (source) => checkReadable(source, settings.name, access));
  checkLocalPlace(settings, context);
  if (absentPath(settings, context)) return;
  await withDatabase(settings, 'write', context, async (target) => {
    if (!target.checkWritable) return;
    const entry = (await SourceTables.of(target, settings.name)).find(table);
    await target.checkWritable(entry ?? newTableName(target, table));
  });
}
