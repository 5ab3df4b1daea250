// Where each row came from, as one BIGINT that travels with it: the number of a table, and a row of that table.
import type { DuckdbSession } from '../connectors/duckdb/session.ts';
import type { Field } from './relation.ts';

const ROWS_PER_TABLE = 2 ** 36;

/** Words for rows, which are counted from 0. */
export type Locator = (rows: number[]) => Promise<string[]>;

export class Origins {
  private readonly locators: Locator[] = [];

  /** Gives the SQL for the origin of a row, in a SELECT from its table. */
  add(locator: Locator): string {
    return `rowid + ${(this.locators.push(locator) - 1) * ROWS_PER_TABLE}`;
  }

  async describe(origins: number[]): Promise<string[]> {
    const words = new Map<number, string>();
    for (const [index, locate] of this.locators.entries()) {
      const own = [...new Set(origins)].filter((origin) => Math.floor(origin / ROWS_PER_TABLE) === index);
      const found = own.length > 0 ? await locate(own.map((origin) => origin % ROWS_PER_TABLE)) : [];
      for (const [at, origin] of own.entries()) words.set(origin, found[at] as string);
    }
    return origins.map((origin) => words.get(origin) ?? 'a row');
  }
}

/** Locates rows by values that their table holds. */
export function byValues(
  session: DuckdbSession,
  table: string,
  ids: string[],
  phrase: (values: (string | null)[]) => string,
): Locator {
  return async (rows) => {
    const found = await session.select<{ n: string; v: (string | null)[] }>(`
      SELECT rowid AS n, [${ids.map((id) => `${id}::VARCHAR`)}] AS v FROM ${table}
      WHERE rowid BETWEEN ${Math.min(...rows)} AND ${Math.max(...rows)} AND rowid IN (${rows})`);
    const values = new Map(found.map(({ n, v }) => [Number(n), v]));
    return rows.map((row) => phrase(values.get(row) ?? []));
  };
}

export function keyPhrase(key: Field[], values: (string | null)[]): string {
  return key.map(({ name }, index) => `${name} = ${values[index] ?? 'NULL'}`).join(', ');
}
