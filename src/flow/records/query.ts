// Runs SELECTs over one item's records. Items of one shape share a plan, so that small ones are cheap.
import { readFileSync, rmSync, statSync } from 'node:fs';
import type { WorkContext } from '../../connectors/connector.ts';
import type { Rows } from '../../connectors/database.ts';
import { describeQuery, exportQuery } from '../../connectors/duckdb/export.ts';
import { type Import, importRows, optimistically, typedQuery } from '../../connectors/duckdb/import.ts';
import { DuckdbError } from '../../connectors/duckdb/session.ts';
import { distinctNames } from '../../connectors/formats/column-names.ts';
import { storedNames } from '../../connectors/loading/layout.ts';
import { Scratch } from '../../connectors/scratch.ts';
import type { Column } from '../../connectors/types.ts';
import { quoteName } from '../../language/sql/token.ts';
import { withOrigins } from '../../replicate/select/compute.ts';
import { withExactArithmetic } from '../../replicate/select/exact-arithmetic.ts';
import { parseSelect } from '../../replicate/select/syntax.ts';
import { widened } from '../../replicate/select/workspace.ts';
import { Content } from '../content.ts';
import { spooledRecords } from './batches.ts';
import type { Records } from './records.ts';
import { openSandbox, refuseOtherSources, type Sandbox } from './sandbox.ts';

const MOST_PLANS = 200;
const MOST_IN_MEMORY = 1 << 20;
const NESTED = /^(STRUCT|MAP)\(|\]$/;

interface Plan {
  query: string;
  /** As DuckDB has them, and as the writer is to have them. */
  described: Column[];
  columns: Column[];
}

/** Gives the same path each time, so that a view of it outlasts an item. */
class OneFile extends Scratch {
  readonly path = super.newPath();

  override newPath(): string {
    return this.path;
  }
}

export class RecordQueries {
  private view = '';
  private readonly plans = new Map<string, Plan>();
  private readonly result: string;

  private constructor(
    private readonly sandbox: Sandbox,
    private readonly input: OneFile,
  ) {
    this.result = `${input.path}-result`;
  }

  /** @param itemFile The `wireFile` of the records that it is to be asked about, if they have one. */
  static async open(context: WorkContext, itemFile?: string): Promise<RecordQueries> {
    const input = new OneFile();
    try {
      return new RecordQueries(await openSandbox(context, input.path, itemFile), input);
    } catch (error) {
      input.remove();
      throw error;
    }
  }

  /** `take` is given each query's result, which lasts until it returns. */
  async run(
    records: Records,
    queries: string[],
    take: (result: Records, index: number) => Promise<void>,
  ): Promise<void> {
    const rows: Rows = { label: 'FLOWFILE', columns: records.columns, key: [], read: records.read };
    const { wireFile } = records;
    const imported = wireFile
      ? { rows, spool: { ...wireFile, count: 0, longestBatch: 0, mayHoldBC: false } }
      : await importRows(rows, this.input);
    try {
      for (const [index, sql] of queries.entries())
        await take(await optimistically((careful) => this.select(imported, sql, careful)), index);
    } finally {
      for (const path of [this.input.path, this.result]) rmSync(path, { force: true });
    }
  }

  close(): void {
    this.sandbox.close();
    this.input.remove();
  }

  private async select(imported: Import, sql: string, careful: boolean): Promise<Records> {
    const { session } = this.sandbox;
    const { rows } = imported;
    const names = storedNames(rows.columns, { ignoresCase: true });
    const wanted = rows.columns.map((column, index) => ({ name: names[index] as string, source: widened(column) }));
    const { query: view } = await typedQuery(session, imported, wanted, { table: rows.label, careful });
    const { query, described, columns } = await this.plan(view, sql, rows, names).catch(async (error: unknown) => {
      if (!(error instanceof DuckdbError && error.message.startsWith('Binder Error'))) throw error;
      return this.plan(await this.untyped(view, names), sql, rows, names);
    });
    rmSync(this.result, { force: true });
    const count = await exportQuery(session, query, described, this.result);
    const { size } = statSync(this.result);
    const wire = size <= MOST_IN_MEMORY ? Content.of(readFileSync(this.result)) : new Content(this.result, 0, size);
    return spooledRecords(columns, wire, count, session.context.signal);
  }

  /** A column with no values was taken for text. As plain NULL it can be compared with anything. */
  private async untyped(view: string, names: string[]): Promise<string> {
    const quoted = names.map(quoteName);
    const tests = quoted.map((name) => `count(${name}) = 0`);
    const [row] = await this.sandbox.session.select<{ empty: boolean[] }>(`SELECT [${tests}] AS empty FROM (${view})`);
    return `SELECT ${quoted.map((name, index) => (row?.empty[index] ? `NULL AS ${name}` : name))} FROM (${view})`;
  }

  private async plan(view: string, sql: string, rows: Rows, names: string[]): Promise<Plan> {
    const { session } = this.sandbox;
    if (view !== this.view) await session.run(`CREATE OR REPLACE VIEW flowfile AS ${view}`);
    this.view = view;
    const key = JSON.stringify([view, sql, rows.columns]);
    const known = this.plans.get(key);
    if (known) return known;

    const tree = await parseSelect(session, sql);
    refuseOtherSources(tree);
    const given = await session.select<{ column_name: string; column_type: string }>(`DESCRIBE ${sql}`);
    const resultNames = distinctNames(given.map(({ column_name }) => column_name));
    const fields = given.map(({ column_type: type }, index) => {
      const value = NESTED.test(type) ? `to_json(#${index + 1})` : `#${index + 1}`;
      return `${value} AS ${quoteName(resultNames[index] as string)}`;
    });
    const query = `SELECT ${fields} FROM (${await withExactArithmetic(session, sql, tree)}\n)`;
    const described = await describeQuery(session, query);
    const tableOf = () => ({ rows, names });
    const plan = { query, described, columns: withOrigins({ tree, tableOf }, described).columns };
    if (this.plans.size === MOST_PLANS) this.plans.clear();
    this.plans.set(key, plan);
    return plan;
  }
}
