import type { SqlAccess } from '../../connectors/database.ts';
import type { Table } from './pool.ts';
import { firstRow } from './result.ts';
import { type Mark, markOf, type Selection } from './selection.ts';

interface Paging {
  range: (string | undefined)[];
  count: number;
  size: number;
}

/**
 * A query for each page. Pages are ranges of the key where they can be: by offset, each would read all before it,
 * and a row that changed meanwhile would push another out of them all.
 */
export async function* pagesOf(
  selection: Selection,
  sql: SqlAccess,
  table: Table,
  { range, count, size }: Paging,
): AsyncGenerator<string> {
  const key = selection.rangeKey(table);
  let from: Mark = [];
  for (let offset = 0; offset < count; offset += size) {
    if (!key) {
      yield selection.select(selection.columns, range, selection.page(table, size, offset));
      continue;
    }
    const rest = [...range, selection.compare('>', from, key)];
    const to = offset + size < count ? markOf(await firstRow(sql, selection.pageEnd(key, rest, size))) : [];
    yield selection.select(
      selection.columns,
      [...rest, selection.compare('<=', to, key)],
      `ORDER BY ${key.join(', ')}`,
    );
    if (to.length === 0) return;
    from = to;
  }
}
