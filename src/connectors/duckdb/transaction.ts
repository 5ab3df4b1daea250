import { existsSync } from 'node:fs';
import { Failure } from '../../common/failure.ts';
import type { WorkContext } from '../connector.ts';
import { displayName, type Load, type Transaction } from '../database.ts';
import { applyLoad } from '../loading/apply.ts';
import { planLayout, rulesFor } from '../loading/layout.ts';
import type { Destination, Write, Writer } from '../loading/writer.ts';
import { withScratch } from '../scratch.ts';
import { joinedSql } from '../script.ts';
import type { DuckdbTable } from './catalog.ts';
import { orderMatters } from './constraints.ts';
import { executeDuckdb } from './execute.ts';
import { importRows, optimistically } from './import.ts';
import { describeTable } from './known-tables.ts';
import { DuckdbError, type DuckdbSession, type DuckdbWork, inFile } from './session.ts';
import { duckdbType } from './types.ts';
import { alterations, widenTable } from './widen.ts';
import { NAMING, writeImport } from './write.ts';

const shapeOf = (table: DuckdbTable | undefined): string => JSON.stringify([table?.columns, table?.key]);

/** The file is taken only when the first rows have been read, so that loads that cross cannot deadlock. */
class DuckdbTransaction implements Writer {
  private session?: DuckdbSession;
  private release?: () => Promise<void>;
  private hasWritten = false;

  constructor(
    private readonly path: string,
    private readonly context: WorkContext,
  ) {}

  async inspect(write: Write): Promise<Destination> {
    const existing = await this.look((session) => describeTable(session, write.table));
    const layout = planLayout(write, existing, NAMING);
    return {
      layout,
      rules: rulesFor(layout),
      isReferenced: existing?.isReferenced ?? false,
      orderMatters: await this.look((session) => orderMatters(session, write.table, layout.key)),
    };
  }

  write(write: Write, screens: boolean): Promise<number> {
    return withScratch(async (scratch) => {
      const expected = await this.widened(write);
      const layout = planLayout(write, expected, NAMING);
      const keepsTypes = layout.placements.every(
        ({ source, existing }) => !existing || existing.typeName === duckdbType(source),
      );
      const rows = keepsTypes ? write.rows : { ...write.rows, shortcuts: undefined };
      const imported = await importRows(rows, scratch, { table: displayName(write.table), rules: rulesFor(layout) });

      const wasHeld = this.session !== undefined;
      const session = await this.hold();
      const existing = wasHeld ? expected : await describeTable(session, write.table);
      if (shapeOf(existing) !== shapeOf(expected)) return this.write(write, screens);
      const attempt = (careful: boolean) => writeImport(session, write, imported, existing, { careful, screens });
      // DuckDB has no savepoints, and a value that it refuses ends the transaction.
      if (this.hasWritten) return attempt(true);
      this.hasWritten = true;
      return optimistically(async (careful) => {
        if (careful) await session.run('ROLLBACK; BEGIN');
        return attempt(careful);
      });
    });
  }

  readonly sql = joinedSql('duckdb', async (statement, receive) => {
    this.hasWritten = true;
    return executeDuckdb(await this.hold(), statement, receive);
  });

  async load(load: Load): Promise<number> {
    try {
      return await applyLoad(this, load);
    } catch (error) {
      if (!(error instanceof DuckdbError)) throw error;
      const fix = "Change the value in the source, or the destination's constraint.";
      const problem = `Cannot load the table "${displayName(load.table)}": ${error.message}`;
      throw new Failure(problem, error.message.startsWith('Constraint') ? fix : undefined);
    }
  }

  async run<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    try {
      const result = await work({ load: (load) => this.load(load), sql: this.sql, check: async () => {} });
      await this.session?.commit();
      return result;
    } finally {
      // Closing the connection rolls back whatever is open.
      await this.release?.();
    }
  }

  /** The table, once it can take the rows. */
  private async widened(write: Write): Promise<DuckdbTable | undefined> {
    const existing = await this.look((session) => describeTable(session, write.table));
    const actions = existing ? alterations(write, existing) : [];
    if (actions.length === 0) return existing;
    const widen = (session: DuckdbSession) => widenTable(session, write.table, actions);
    // DuckDB cannot alter a table and change its rows in one transaction. A wider table does no harm if the load fails.
    await (this.session ? widen(this.session) : inFile(this.path, 'write', this.context, widen));
    return this.look((session) => describeTable(session, write.table));
  }

  private async look<T>(work: DuckdbWork<T>): Promise<T | undefined> {
    if (this.session) return work(this.session);
    return existsSync(this.path) ? inFile(this.path, 'read', this.context, work) : undefined;
  }

  private async hold(): Promise<DuckdbSession> {
    this.session ??= await new Promise<DuckdbSession>((resolve, reject) => {
      const ended: Promise<void> = inFile(this.path, 'write', this.context, async (session) => {
        await session.run('BEGIN');
        await new Promise<void>((leave) => {
          this.release = () => {
            leave();
            return ended;
          };
          resolve(session);
        });
      });
      ended.catch(reject);
    });
    return this.session;
  }
}

export function duckdbTransaction<T>(
  path: string,
  context: WorkContext,
  work: (transaction: Transaction) => Promise<T>,
): Promise<T> {
  return new DuckdbTransaction(path, context).run(work);
}
