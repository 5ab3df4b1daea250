// Asks a source for fewer rows. The asker checks the rows again, so a source may give more, and never fewer.

import { quoteText } from '../language/sql/literal.ts';
import { quoteName } from '../language/sql/token.ts';
import type { Column } from './types.ts';

export interface Condition {
  column: string;
  /** `in` takes any number of values, and the others one. Text is ordered by its bytes. */
  operator: '<' | '<=' | '>' | '>=' | 'in';
  /** As wire text that fits the column's type. */
  values: string[];
  /** Whether a NULL passes too. */
  orNull?: boolean;
}

export interface Selection {
  /** All must hold. */
  where: Condition[];
  /** A column that must rise from row to row, as conditions order it. NULLs may come first or last. */
  orderBy?: string;
  /** The rows after this many are not needed. */
  limit?: number;
}

export interface SelectionSpelling<Described> {
  /** The column as it is compared, or undefined if the database would compare it in some other way. */
  operand(column: Described, isOrdered: boolean): string | undefined;
  literal?(text: string, column: Described): string;
}

/** The WHERE and ORDER BY clauses, each with a space before it. */
export function selectionSql<Described extends Pick<Column, 'name'>>(
  { where, orderBy }: Selection,
  columns: Described[],
  { operand, literal = quoteText }: SelectionSpelling<Described>,
): string {
  const named = (name: string) => columns.find((column) => column.name === name) as Described;
  const conditions = where.flatMap(({ column: name, operator, values, orNull }) => {
    const left = operand(named(name), operator !== 'in');
    if (left === undefined || values.some((value) => value.includes('\0'))) return [];
    const list = values.map((value) => literal(value, named(name))).join(', ');
    const test = values.length === 0 ? '1 = 0' : `${left} ${operator.toUpperCase()} (${list})`;
    return orNull ? `(${test} OR ${quoteName(name)} IS NULL)` : test;
  });
  const order = orderBy === undefined ? '' : ` ORDER BY ${operand(named(orderBy), true) ?? quoteName(orderBy)}`;
  return (conditions.length > 0 ? ` WHERE ${conditions.join(' AND ')}` : '') + order;
}
