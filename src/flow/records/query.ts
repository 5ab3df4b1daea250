// Runs SELECTs over one item's records. A result lasts until the next query.
import { rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { Failure } from '../../common/failure.ts';
import type { WorkContext } from '../../connectors/connector.ts';
import { exportQuery, wireExpression } from '../../connectors/duckdb/export.ts';
import { type Import, importRows, optimistically, typedQuery } from '../../connectors/duckdb/import.ts';
import { DuckdbError, type DuckdbSession } from '../../connectors/duckdb/session.ts';
import { decodeRows, WireWriter } from '../../connectors/formats/wire.ts';
import { Scratch } from '../../connectors/scratch.ts';
import { followSpool } from '../../connectors/spool.ts';
import type { Column } from '../../connectors/types.ts';
import { quoteName } from '../../language/sql/token.ts';
import { widened } from '../../replicate/select/workspace.ts';
import { Content } from '../content.ts';
import { Spool } from '../spool.ts';
import { spooledRecords } from './batches.ts';
import { giveUp } from './csv-sql.ts';
import { Plans } from './query-plans.ts';
import { fromFile, fromRows, namesOf, withFlowFile } from './query-sources.ts';
import type { Glance, Records } from './records.ts';
import { openSandbox, type Sandbox } from './sandbox.ts';

const MOST_INLINE_BYTES = 32 << 10;

export type Select = (sql: string) => Promise<Records>;

/** Gives one path again and again, emptied each time, so that a plan that names it outlasts an item. */
class OneFile extends Scratch {
  constructor(readonly path: string) {
    super();
  }

  override newPath(): string {
    this.remove();
    return this.path;
  }

  override remove(): void {
    rmSync(this.path, { force: true });
  }
}

/** The rows as JSON, if they are few and a cast reads each value. */
async function inlined(records: Records): Promise<string | undefined> {
  const rows = [];
  let size = 0;
  for await (const batch of records.read()) {
    size += batch.bytes.length;
    if (size > MOST_INLINE_BYTES || batch.bytes.includes(' BC')) return undefined;
    rows.push(decodeRows(batch));
  }
  return JSON.stringify(rows.flat());
}

/** DuckDB says only that a VARCHAR does not fit, where the cause is mostly how the item spells its values. */
function explainText(error: unknown): never {
  if (!(error instanceof DuckdbError && /^Binder Error.*VARCHAR/.test(error.message))) throw error;
  throw new Failure(
    error.problem,
    'A column is text unless every value is a number, or every value a date. The reader takes "decimal", "date_format" and "null_string".',
  );
}

export class RecordQueries {
  private readonly session: DuckdbSession;
  private readonly plans: Plans;
  private readonly input: OneFile;
  private readonly result: OneFile;

  private constructor(
    private readonly sandbox: Sandbox,
    private readonly folder: Scratch,
  ) {
    this.session = sandbox.session;
    this.plans = new Plans(sandbox.session);
    [this.input, this.result] = [new OneFile(folder.newPath()), new OneFile(folder.newPath())];
  }

  /** @param itemFile The file of the one item that `inFile` will be asked about. */
  static async open(context: WorkContext, itemFile?: string): Promise<RecordQueries> {
    const folder = new Scratch();
    try {
      return new RecordQueries(
        await openSandbox(context, itemFile ? [itemFile] : [], dirname(folder.newPath())),
        folder,
      );
    } catch (error) {
      folder.remove();
      throw error;
    }
  }

  /** `use` reads the result while it is made. Undefined if the rest of the item turns out to be unlike its start. */
  async inFile<T>(glance: Glance, sql: string, use: (result: Records) => Promise<T>): Promise<T | undefined> {
    const { session } = this;
    const source = fromFile(glance, sql);
    const plan = source && (await this.plans.of(sql, source, glance.columns).catch(giveUp));
    if (!source || !plan) return undefined;
    const path = this.result.newPath();
    const written = exportQuery(session, withFlowFile(source, plan.query), plan.described, path);
    const ended = written.catch(() => {});
    try {
      const used = await use({ columns: plan.columns, read: () => followSpool(path, written, session.context.signal) });
      return (await glance.isDoubtful) ? undefined : used;
    } catch (error) {
      session.connection.interrupt();
      return giveUp(error);
    } finally {
      await ended;
    }
  }

  async over(records: Records): Promise<Select> {
    const { columns, read } = records;
    const json = await inlined(records);
    let imported: Import | undefined;
    return async (sql) => {
      const quick = json === undefined ? undefined : await this.prepared(sql, columns, json).catch(giveUp);
      if (quick) return quick;
      imported ??= await importRows({ label: 'FLOWFILE', columns, key: [], read }, this.input);
      return optimistically((careful) => this.spooled(sql, imported as Import, careful)).catch(explainText);
    };
  }

  /** Removes what is left of the last item. */
  clear(): void {
    this.input.remove();
    this.result.remove();
  }

  close(): void {
    this.sandbox.close();
    this.folder.remove();
  }

  /** One call of a statement that is planned already, with no file. */
  private async prepared(sql: string, columns: Column[], json: string): Promise<Records | undefined> {
    const { session } = this;
    const shape = fromRows(columns, "'[]'");
    if (shape === undefined) return undefined;
    const plan = await this.plans.of(sql, shape, columns);
    const spool = new Spool(this.result);
    const writer = new WireWriter();
    let count = 0;
    await session.interruptibly(async () => {
      const texts = plan.described.map((column) => `(${wireExpression(column)})::VARCHAR`);
      plan.prepared ??= await session.connection.prepare(
        withFlowFile(fromRows(columns, '$1::VARCHAR') as string, `SELECT ${texts} FROM (${plan.query})`),
      );
      if (plan.prepared.parameterCount > 0) plan.prepared.bindVarchar(1, json);
      const result = await plan.prepared.run();
      for (let index = 0; index < result.chunkCount; index++) {
        for (const row of result.getChunk(index).getRows()) {
          for (const text of row) writer.text(text as string | null);
          writer.endRow();
        }
        count += writer.rows;
        spool.add(writer.take().bytes);
      }
    });
    return spooledRecords(plan.columns, spool.finish(), count, session.context.signal);
  }

  private async spooled(sql: string, imported: Import, careful: boolean): Promise<Records> {
    const { columns, label } = imported.rows;
    const names = namesOf(columns);
    const wanted = columns.map((column, index) => ({ name: names[index] as string, source: widened(column) }));
    const { query: source } = await typedQuery(this.session, imported, wanted, { table: label, careful });
    return this.exported(sql, source, columns).catch(async (error: unknown) => {
      if (!(error instanceof DuckdbError && error.message.startsWith('Binder Error'))) throw error;
      return this.exported(sql, await this.untyped(source, names.map(quoteName)), columns);
    });
  }

  /** A column with no values was taken for text. As plain NULL it can be compared with anything. */
  private async untyped(source: string, names: string[]): Promise<string> {
    const tests = names.map((name) => `count(${name}) = 0`);
    const [row] = await this.session.select<{ empty: boolean[] }>(`SELECT [${tests}] AS empty FROM (${source})`);
    return `SELECT ${names.map((name, index) => (row?.empty[index] ? `NULL AS ${name}` : name))} FROM (${source})`;
  }

  private async exported(sql: string, source: string, columns: Column[]): Promise<Records> {
    const plan = await this.plans.of(sql, source, columns);
    const path = this.result.newPath();
    const count = await exportQuery(this.session, withFlowFile(source, plan.query), plan.described, path);
    return spooledRecords(plan.columns, new Content(path, 0, statSync(path).size), count, this.session.context.signal);
  }
}
