// A selection as the end of a SELECT. A condition that the server might judge in another way is left out.
import { quoteName } from '../../language/sql/token.ts';
import { converterFor } from '../loading/conversion.ts';
import { type Condition, type Selection, selectionSql } from '../selection.ts';
import type { Comparing, ServerColumn } from './session.ts';
import { chained } from './storable.ts';

/** Oracle's limit. */
const MOST_LISTED = 1000;
const WHERE = ' WHERE ';

export const isTextual = ({ type: { kind } }: ServerColumn): boolean =>
  kind === 'text' || kind === 'uuid' || kind === 'json';

function conditionSql(condition: Condition, column: ServerColumn, comparing: Comparing): string | undefined {
  const isOrdered = condition.operator !== 'in';
  if (isOrdered && isTextual(column) && !comparing.ordersTextByBytes) return undefined;
  const store = chained(converterFor({ kind: 'text' }, column), column.store);
  const values = condition.values.map((text) => (store ? store(text) : text));
  if (values.includes(undefined)) return undefined;
  const tests: string[] = [];
  for (let at = 0; at === 0 || at < values.length; at += MOST_LISTED) {
    const where = [{ ...condition, values: values.slice(at, at + MOST_LISTED) as string[] }];
    tests.push(selectionSql({ where }, [column], comparing).slice(WHERE.length));
  }
  if (tests.includes('')) return undefined;
  // Zero dates are read as NULL.
  if (condition.orNull && column.losses) tests.push(`${quoteName(column.name)} = 0`);
  return `(${tests.join(' OR ')})`;
}

export function narrowing({ where, orderBy, limit }: Selection, columns: ServerColumn[], comparing: Comparing): string {
  const tests = where.map((condition) => {
    const column = columns.find(({ name }) => name === condition.column);
    return column && conditionSql(condition, column, comparing);
  });
  const kept = tests.filter((test) => test !== undefined);
  const order = selectionSql({ where: [], orderBy }, columns, comparing);
  const end = limit !== undefined && kept.length === tests.length ? ` ${comparing.limit(limit, order !== '')}` : '';
  return (kept.length > 0 ? WHERE + kept.join(' AND ') : '') + order + end;
}
