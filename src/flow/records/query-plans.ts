// Works out what a user's SELECT gives, once for each shape of item.
import type { DuckDBPreparedStatement } from '@duckdb/node-api';
import { describeQuery } from '../../connectors/duckdb/export.ts';
import type { DuckdbSession } from '../../connectors/duckdb/session.ts';
import { distinctNames } from '../../connectors/formats/column-names.ts';
import type { Column } from '../../connectors/types.ts';
import { quoteName } from '../../language/sql/token.ts';
import { withOrigins } from '../../replicate/select/compute.ts';
import { withExactArithmetic } from '../../replicate/select/exact-arithmetic.ts';
import { parseSelect } from '../../replicate/select/syntax.ts';
import { withMixedFieldsAsText } from './mixed-fields.ts';
import { namesOf } from './query-sources.ts';
import { refuseOtherSources } from './sandbox.ts';

const MOST_PLANS = 200;
const NESTED = /^(STRUCT|MAP)\(|\]$/;

export interface Plan {
  /** It reads a table `flowfile`, which its user supplies. */
  query: string;
  /** The result's columns as DuckDB has them, and as the writer is to have them. */
  described: Column[];
  columns: Column[];
  prepared?: DuckDBPreparedStatement;
}

export class Plans {
  private readonly known = new Map<string, Plan>();

  constructor(private readonly session: DuckdbSession) {}

  /** @param source The query that FLOWFILE stands for, whose columns were `columns`. */
  async of(sql: string, source: string, columns: Column[]): Promise<Plan> {
    const key = JSON.stringify([sql, source, columns]);
    const plan = this.known.get(key) ?? (await this.make(sql, source, columns));
    this.known.set(key, plan);
    for (const [oldest, { prepared }] of this.known) {
      if (this.known.size <= MOST_PLANS) break;
      prepared?.destroySync();
      this.known.delete(oldest);
    }
    return plan;
  }

  private async make(sql: string, source: string, columns: Column[]): Promise<Plan> {
    const { session } = this;
    const tree = await parseSelect(session, sql);
    refuseOtherSources(tree);
    await session.run(`CREATE OR REPLACE VIEW flowfile AS ${source}`);
    const given = await session.select<{ column_name: string; column_type: string }>(`DESCRIBE ${sql}`);
    const names = distinctNames(given.map(({ column_name }) => column_name));
    const fields = given.map(({ column_type: type }, index) => {
      const value = NESTED.test(type) ? `to_json(#${index + 1})` : `#${index + 1}`;
      return `${value} AS ${quoteName(names[index] as string)}`;
    });
    const asText = await withMixedFieldsAsText(session, sql, tree, columns);
    const query = `SELECT ${fields} FROM (${await withExactArithmetic(session, ...asText)}\n)`;
    const described = await describeQuery(session, query);
    await session.run('DROP VIEW flowfile');
    const rows = { label: 'FLOWFILE', columns, key: [], async *read() {} };
    const tableOf = () => ({ rows, names: namesOf(columns) });
    return { query, described, columns: withOrigins({ tree, tableOf }, described).columns };
  }
}
