// While a file is open here, no other process can change it. So its catalog is read once, and not for each table.
import type { TableName } from '../database.ts';
import { catalogKey, type DuckdbTable, describeTables } from './catalog.ts';
import type { DuckdbSession } from './session.ts';

interface Knowledge {
  tables?: Map<string, DuckdbTable>;
  lookUps: number;
  changed: Map<string, 'rows' | 'shape'>;
  /** A user's statement may have changed anything. */
  isVoid?: boolean;
}

/** A load of one table asks no more often. */
const FEW_LOOK_UPS = 3;

const byInstance = new WeakMap<object, Knowledge>();

function knowledgeOf(session: DuckdbSession): Knowledge {
  const instance = session.lease?.instance ?? session;
  const knowledge = byInstance.get(instance) ?? { lookUps: 0, changed: new Map() };
  byInstance.set(instance, knowledge);
  return knowledge;
}

/** To be called before the change is made. */
export function noteChange(session: DuckdbSession, table: TableName, change: 'rows' | 'shape'): void {
  const { changed } = knowledgeOf(session);
  if (changed.get(catalogKey(table)) !== 'shape') changed.set(catalogKey(table), change);
}

export function noteStatement(session: DuckdbSession): void {
  knowledgeOf(session).isVoid = true;
}

export async function describeTable(session: DuckdbSession, name: TableName): Promise<DuckdbTable | undefined> {
  const [knowledge, key] = [knowledgeOf(session), catalogKey(name)];
  const change = knowledge.changed.get(key);
  if (knowledge.isVoid || change === 'shape' || ++knowledge.lookUps <= FEW_LOOK_UPS)
    return (await describeTables(session, name)).get(key);
  knowledge.tables ??= await describeTables(session);
  const table = knowledge.tables.get(key);
  return table && change ? { ...table, estimatedCount: undefined } : table;
}
