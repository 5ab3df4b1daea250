// What a task kind declares for lineage: the tables that its definition reads and writes.
import type { WorkflowPlan } from '../definition/plan.ts';
import { tablesIn } from '../language/sql/tables.ts';
import type { Template } from '../language/template.ts';

/** As the definition spells it, so it may hold placeholders or be a pattern. With no connection, it is a file. */
export interface Place {
  connection?: string;
  name: string;
}

/** What is written comes from what is read. */
export interface Movement {
  reads: Place[];
  writes: Place[];
}

export interface Whereabouts {
  root: string;
  plan: WorkflowPlan;
}

/** The text of a template whose placeholders are not filled in yet. */
export const writtenText = ({ parts }: Template): string => parts.filter((part) => typeof part === 'string').join('');

export function sqlMovements(connection: string, sql: string): Movement[] {
  const placeOf = (name: string): Place => ({ connection, name });
  return tablesIn(sql).map(({ reads, writes }) => ({ reads: reads.map(placeOf), writes: writes.map(placeOf) }));
}
