import { Failure } from '../../common/failure.ts';
import { displayName, type TableName } from '../database.ts';
import { qualified } from '../loading/sql-text.ts';
import type { PostgresSession } from './session.ts';

const LACKING = `
  WITH wanted AS (SELECT to_regclass($1) AS relation, (SELECT oid FROM pg_namespace WHERE nspname = coalesce($2, current_schema())) AS schema)
  SELECT p || ' ON ' || relation::text AS lacking FROM wanted, unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) p
    WHERE NOT has_table_privilege(relation, p)
  UNION ALL SELECT 'CREATE ON SCHEMA ' || schema::regnamespace FROM wanted
    WHERE relation IS NULL AND NOT has_schema_privilege(schema, 'CREATE')
  UNION ALL SELECT p || ' ON DATABASE ' || quote_ident(current_database()) FROM wanted, unnest('{CREATE,TEMPORARY}'::text[]) p
    WHERE (p = 'TEMPORARY' OR relation IS NULL AND schema IS NULL) AND NOT has_database_privilege(current_database(), p)`;

export async function checkWritable(session: PostgresSession, table: TableName): Promise<void> {
  const cannot = `The table "${displayName(table)}" cannot be loaded`;
  const [mode] = await session.select<{ transaction_read_only: string }>('SHOW transaction_read_only');
  if (mode?.transaction_read_only === 'on')
    throw new Failure(`${cannot}: the database is read-only.`, 'Connect to the primary server.');
  const found = await session.select<{ lacking: string }>(LACKING, [qualified(table), table.schema]);
  if (found.length === 0) return;
  const lacking = found.map((row) => row.lacking).join(', ');
  throw new Failure(`${cannot}: the user lacks ${lacking}.`, 'Grant that to the user of this connection.');
}
