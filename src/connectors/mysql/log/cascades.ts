// What a foreign key does to the rows that refer to a changed one is not in the log. So the tables that can set off
// such changes are watched too.
import { displayName, type TableName } from '../../database.ts';
import type { MysqlSession } from '../session.ts';

type Named = Required<TableName>;

export interface Cascade {
  parent: Named;
  onDelete: boolean;
  /** The column of the parent whose change sets it off, if any does. */
  onUpdateOf?: string;
}

/** Gives, for a table, the cascades that can reach it directly or through others. */
export async function findCascades(session: MysqlSession): Promise<(table: Named) => Cascade[]> {
  const rules = await session.select(`
    SELECT constraint_schema, table_name, constraint_name, delete_rule, update_rule FROM information_schema.referential_constraints
    WHERE delete_rule NOT IN ('RESTRICT', 'NO ACTION') OR update_rule NOT IN ('RESTRICT', 'NO ACTION')`);
  const columns =
    rules.length === 0
      ? []
      : await session.select(`
          SELECT table_schema, table_name, constraint_name, referenced_table_schema, referenced_table_name, referenced_column_name
          FROM information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL`);
  const byConstraint = new Map(rules.map((rule) => [rule.slice(0, 3).join('\0'), rule.slice(3)]));
  const direct = new Map<string, Cascade[]>();
  for (const row of columns as string[][]) {
    const [schema, name = '', , parentSchema = '', parent = '', column] = row;
    const [onDelete, onUpdate] =
      byConstraint.get(row.slice(0, 3).join('\0'))?.map((rule) => /CASCADE|SET/.test(rule ?? '')) ?? [];
    if (!onDelete && !onUpdate) continue;
    const child = displayName({ schema, name });
    const cascade = {
      parent: { schema: parentSchema, name: parent },
      onDelete: !!onDelete,
      onUpdateOf: onUpdate ? column : undefined,
    };
    direct.set(child, [...(direct.get(child) ?? []), cascade]);
  }
  return (table) => {
    const found = new Set(direct.get(displayName(table)));
    for (const { parent } of found) for (const further of direct.get(displayName(parent)) ?? []) found.add(further);
    return [...found];
  };
}
