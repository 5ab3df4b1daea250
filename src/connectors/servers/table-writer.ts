// The writes of one load: it makes the table and the columns that are missing, then fills them.
import { Failure } from '../../common/failure.ts';
import { quoteName } from '../../language/sql/token.ts';
import { displayName, type Load, type Rows, type TableName } from '../database.ts';
import type { DraftStep } from '../drafts.ts';
import { RowFailure } from '../loading/fit.ts';
import { type Layout, planLayout } from '../loading/layout.ts';
import { createTable, qualified } from '../loading/sql-text.ts';
import type { Destination, Write, Writer } from '../loading/writer.ts';
import type { Column } from '../types.ts';
import type { Definitions } from './definitions.ts';
import { explain } from './errors.ts';
import { fieldsOf } from './fields.ts';
import { countRows, type Filling, fillExistingTable, fillNewTable } from './fill.ts';
import { isDoubted, isUnsized, settledColumns } from './new-columns.ts';
import type { ServerColumn, ServerSession, ServerTable } from './session.ts';
import { alterationsFor } from './widen.ts';

export interface Surroundings {
  session: ServerSession;
  definitions: Definitions;
  isReferenced(table: TableName): Promise<boolean>;
}

export class TableWriter implements Writer {
  private known?: ServerTable;
  private isWidened = false;

  /**
   * @param allRows Those of the whole load, which decide the types of new columns.
   * @param draft A name under which a missing table is filled, for its owner to rename after the commit.
   */
  constructor(
    private readonly around: Surroundings,
    private readonly name: TableName,
    private readonly allRows: Rows,
    private readonly draft?: TableName,
  ) {}

  /** Whether the rows went to the draft. */
  drafted = false;

  async inspect(write: Write): Promise<Destination> {
    const layout = await this.plan(write);
    const isWhole = layout.placements.every(({ existing }) => existing);
    const isReferenced = layout.mode === 'replace' && !!this.known && (await this.around.isReferenced(this.name));
    return { layout, rules: isWhole ? fieldsOf(layout) : [], isReferenced };
  }

  async write(write: Write): Promise<number> {
    try {
      let layout = await this.plan(write);
      this.isWidened = true;
      if (!this.known) return await this.create(write, layout);
      if (layout.placements.some(({ existing }) => !existing)) {
        await this.addColumns(layout);
        layout = await this.plan(write);
      }
      const isReferenced = layout.mode === 'replace' && (await this.around.isReferenced(this.name));
      return await fillExistingTable(this.filling(write, layout), isReferenced ? this.known.key : undefined);
    } catch (error) {
      throw explain(error, `Cannot load the table "${displayName(this.name)}"`);
    }
  }

  /** Only a missing table has a draft. */
  async stepDraft(load: Load, step: DraftStep): Promise<number> {
    const { session } = this.around;
    const draft = this.draft as TableName;
    if (await session.describe(this.name))
      throw new Failure(`The table "${displayName(this.name)}" was created during its load.`, 'Run again.');
    const write = { ...load, rows: 'adds' in step ? step.adds : load.rows } as Write;
    const described = await session.describe(draft);
    const layout = planLayout(write, described, session.traits.columnNaming);
    if ('publishes' in step) {
      this.drafted = true;
      return layout.lastWins ? countRows(session, draft) : step.publishes;
    }
    const written = await (described ? fillNewTable(this.filling(write, layout, draft)) : this.create(write, layout));
    this.drafted = false;
    return written;
  }

  async undoable<T>(work: () => Promise<T>): Promise<T> {
    const { session, definitions } = this.around;
    definitions.isUnderWay = true;
    await session.savepoint('set');
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof RowFailure)) throw error;
      // A trigger can end the whole transaction, after which no row may be tried again.
      await session.savepoint('undo').catch(() => Promise.reject(new Failure(error.problem, error.fix)));
      if (!session.traits.definitionsCommit) this.known = undefined;
      throw error;
    }
  }

  private async plan(write: Write): Promise<Layout<ServerColumn>> {
    const { session, definitions } = this.around;
    this.known ??= await session.describe(this.name);
    const { problem, fix } = this.known?.refusal ?? {};
    if (problem) throw new Failure(`Cannot load the table "${displayName(this.name)}": ${problem}.`, fix);
    const layout = planLayout(write, this.known, session.traits.columnNaming);
    if (!this.known || this.isWidened) return layout;
    // It is done before the first row is touched, after which the transaction itself would be in the way.
    this.isWidened = true;
    for (const alteration of await alterationsFor(write, this.allRows, this.known, layout, session.traits)) {
      await definitions.run(await session.alterColumn(qualified(this.name), alteration));
      this.known = undefined;
    }
    return this.known ? layout : this.plan(write);
  }

  private filling({ rows }: Write, layout: Layout<ServerColumn>, name = this.name): Filling {
    const { session, definitions } = this.around;
    definitions.isUnderWay = true;
    const define = (statement: string, undo?: string) =>
      definitions.run(statement, undo === undefined ? undefined : { statement: undo, evenAfterCommit: true });
    const omitted = this.known?.columns.filter(
      (column) => !layout.placements.some(({ existing }) => existing === column),
    );
    const omitsRequired = !!omitted?.some(
      ({ nullable, hasDefault, generated }) => !nullable && !hasDefault && !generated,
    );
    return { session, define, name, label: displayName(this.name), rows, layout, omitsRequired };
  }

  private async addColumns({ placements, key }: Layout): Promise<void> {
    const { session, definitions } = this.around;
    const table = qualified(this.name);
    const added = placements.filter(({ existing }) => !existing);
    const sources = added.map(({ source }) => source);
    const columns = await settledColumns(this.allRows, sources, session.traits);
    const named = columns.map((column, index) => ({ ...column, name: added[index]?.name as string }));
    for (const [index, type] of session.traits.typesOf(named, key).entries()) {
      const column = quoteName(named[index]?.name as string);
      await definitions.run(session.addColumn(table, `${column} ${type}`), {
        statement: `ALTER TABLE ${table} DROP COLUMN ${column}`,
        unlessAny: `SELECT COUNT(*) FROM ${table} WHERE ${column} IS NOT NULL`,
      });
    }
    this.known = undefined;
  }

  /** While nothing else would be lost by starting again, the usual types are tried before any value is looked at. */
  private async create(write: Write, layout: Layout): Promise<number> {
    const { session, definitions } = this.around;
    const { columns } = write.rows;
    if (!definitions.isUnderWay && !columns.some((column) => isUnsized(column, session.traits))) {
      try {
        return await this.createWith(write, layout, columns);
      } catch (error) {
        const misfit = error instanceof RowFailure && layout.placements.find(({ name }) => name === error.fault.column);
        if (!misfit || !isDoubted(misfit.source, session.traits)) throw error;
      }
      await session.rollBack();
      definitions.isUnderWay = false;
      await definitions.tidy(false);
      await session.begin();
    }
    return this.createWith(write, layout, await settledColumns(this.allRows, columns, session.traits));
  }

  private async createWith(write: Write, layout: Layout, columns: Column[]): Promise<number> {
    const { session, definitions } = this.around;
    const { traits } = session;
    const name = this.draft ?? this.name;
    const table = qualified(name);
    const named = columns.map((column, index) => ({ ...column, name: layout.placements[index]?.name as string }));
    const types = traits.typesOf(named, layout.key);
    if (name.schema !== undefined) await session.createSchema?.(name.schema, (sql) => definitions.run(sql));
    if (this.draft) await definitions.run(`DROP TABLE IF EXISTS ${table}`);
    const [create = '', ...remarks] = session.createTable(
      createTable(table, layout, (_, index) => types[index] as string),
      name,
    );
    await definitions.run(create, {
      statement: `DROP TABLE ${table}`,
      unlessAny: this.draft ? undefined : `SELECT COUNT(*) FROM ${table}`,
    });
    for (const remark of remarks) await definitions.run(remark);
    this.drafted = this.draft !== undefined;
    return fillNewTable(
      this.filling(write, planLayout(write, await session.describe(name), traits.columnNaming), name),
    );
  }
}
