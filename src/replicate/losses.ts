import type { WorkContext } from '../connectors/connector.ts';
import type { LossyChange } from '../connectors/database.ts';
import type { Value } from '../language/value.ts';

export interface LossReport {
  outputs?: [string, Value][];
}

/** Logs each column's changed values, and gives their number as the output `lossy_changes`. */
export function reportLosses(losses: LossyChange[], context: WorkContext): LossReport {
  if (losses.length === 0) return {};
  for (const { table, column, count, change } of losses) {
    context.log(`Warning: in table "${table}", column "${column}", ${change}: ${count} in all.`);
  }
  const total = losses.reduce((sum, { count }) => sum + count, 0);
  return { outputs: [['lossy_changes', { type: 'bigint', text: String(total) }]] };
}
