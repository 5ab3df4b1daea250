// A computed date is on the workflow's wall clock. A column with a zone would take it for UTC.
import { withDatabase } from '../../connectors/connect.ts';
import type { ConnectionSettings } from '../../connectors/connector.ts';
import { quoteText } from '../../language/sql/literal.ts';
import { SourceTables } from '../../replicate/source-tables.ts';
import type { Live } from '../pipeline.ts';
import { extended, type Field, isSameName, isWallClock, type Relation, ZONED } from '../relation.ts';
import { storedField } from '../sources/tables.ts';
import type { Step } from '../step.ts';

/** By step. Later slices must not ask again, as their own load may hold the table locked. */
const known = new WeakMap<Live, Map<string, string[]>>();

function zonedColumns(settings: ConnectionSettings, table: string, { surroundings }: Live): Promise<string[]> {
  return withDatabase(settings, 'write', surroundings, async (database) => {
    const entry = database.sql && (await SourceTables.of(database, settings.name)).find(table);
    const columns = entry ? (await database.rowsOf(entry)).columns : [];
    return columns.filter(({ type }) => type.kind === 'timestamptz').map(({ name }) => name);
  });
}

/** The relation with instants for the table's columns that have a zone. */
export async function withInstants(
  relation: Relation,
  settings: ConnectionSettings,
  table: string,
  { name, pipeline }: Step,
  live: Live,
): Promise<Relation> {
  const { timeZone } = pipeline.context;
  if (timeZone === 'UTC' || !live.deliveries || !relation.fields.some(isWallClock)) return relation;
  const byStep = known.get(live) ?? new Map<string, string[]>();
  const zoned = byStep.get(name) ?? (await zonedColumns(settings, table, live));
  known.set(live, byStep.set(name, zoned));

  const columns: string[] = [];
  const instant = (wall: string) => `timezone(${quoteText(timeZone)}, ${wall})`;
  const fields = relation.fields.map((field): Field => {
    if (!isWallClock(field) || !zoned.some((column) => isSameName(column, field.name))) return field;
    const id = pipeline.name();
    // Of a time that occurs twice, DuckDB would take the second.
    const first = `${instant(`${field.id} - INTERVAL 1 HOUR`)} + INTERVAL 1 HOUR`;
    columns.push(`least(${instant(field.id)}, ${first}) AS ${id}`);
    return storedField(field.name, id, ZONED, pipeline);
  });
  return { ...extended(relation, columns), fields };
}
