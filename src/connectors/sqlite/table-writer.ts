// One load, from BEGIN to COMMIT.
import { isAscii } from 'node:buffer';
import type { Database as Sqlite, Statement } from 'better-sqlite3';
import { Failure, messageOf } from '../../common/failure.ts';
import { quoteName } from '../../language/sql/token.ts';
import { WireScanner } from '../formats/wire.ts';
import { type Misfit, NULL_REFUSED } from '../loading/fit.ts';
import {
  foldCase,
  type Layout,
  type LoadShape,
  type Placement,
  planLayout,
  sameNames,
  writtenColumns,
} from '../loading/layout.ts';
import { addColumns, assignments, createTable, nameList } from '../loading/sql-text.ts';
import { describeTable, listReferences, uniqueKeys } from './catalog.ts';
import { affinityOf, SIGNED_ZERO_FLOAT, sqliteType } from './types.ts';
import { type Binder, binderFor, type Stored } from './values.ts';

export interface WriteRequest extends LoadShape {
  table: string;
  /** New float columns that are known to hold -0. */
  signedZeros: string[];
}

/** `mendable` says that the load can start again with the column among `signedZeros`. */
export type Refusal = Misfit & { mendable?: boolean };

const VALUES_PER_INSERT = 600;
const MERGE_INDEX = 'millrace_merge_key';

export class TableWriter {
  private readonly table: string;
  private readonly layout: Layout;
  /** Undefined for a generated column. */
  private readonly binders: (Binder | undefined)[];
  private readonly width: number;
  private readonly insertOne: Statement;
  private readonly insertMany: Statement;
  private readonly valuesPerInsert: number;
  private readonly brokenReferences: number;
  private readonly keepsOldRows: boolean;
  private rows = 0;

  constructor(
    private readonly sqlite: Sqlite,
    private readonly request: WriteRequest,
  ) {
    // With foreign keys on, emptying the table would cascade into its children. They are checked at the end instead.
    sqlite.exec('PRAGMA foreign_keys = OFF; BEGIN IMMEDIATE');
    this.table = quoteName(request.table);
    const existing = describeTable(sqlite, request.table);
    this.layout = planLayout(request, existing, { ignoresCase: true });
    this.brokenReferences = this.countBrokenReferences();
    const { key, merges, lastWins, placements } = this.layout;
    this.keepsOldRows = merges && existing !== undefined;

    const typeOf = (placement: Placement) => this.typeOf(placement);
    if (!existing) sqlite.exec(createTable(this.table, this.layout, typeOf));
    else
      sqlite.exec(
        [...addColumns(this.table, this.layout, typeOf), merges ? '' : `DELETE FROM ${this.table}`].join(';'),
      );
    const upserts = this.keepsOldRows || lastWins;
    if (
      existing &&
      upserts &&
      ![existing.key, ...uniqueKeys(sqlite, request.table)].some((one) => sameNames(one, key))
    ) {
      sqlite.exec(`CREATE UNIQUE INDEX ${MERGE_INDEX} ON ${this.table} (${nameList(key)})`);
    }

    this.binders = placements.map((placement) =>
      placement.existing?.generated ? undefined : binderFor(placement.source.type, affinityOf(typeOf(placement))),
    );
    const names = writtenColumns(this.layout).map(({ name }) => name);
    const rowsPerInsert = Math.ceil(VALUES_PER_INSERT / names.length);
    this.width = names.length;
    this.valuesPerInsert = rowsPerInsert * names.length;
    this.insertOne = this.prepareInsert(names, 1, upserts);
    this.insertMany = this.prepareInsert(names, rowsPerInsert, upserts);
  }

  add(bytes: Buffer): Refusal | undefined {
    const ascii = isAscii(bytes) ? bytes.toString('latin1') : undefined;
    let values: (Stored | null)[] = [];
    let index = 0;
    for (const field = new WireScanner(bytes); field.next(); index = field.endsRow ? 0 : index + 1) {
      const bind = this.binders[index];
      if (bind && field.isNull) {
        if (!this.layout.placements[index]?.nullable) return this.refusal(index, values.length, null);
        values.push(null);
      } else if (bind) {
        const text =
          ascii === undefined || field.escaped ? (field.text() as string) : ascii.slice(field.start, field.end);
        const value = bind(text);
        if (value === undefined) return this.refusal(index, values.length, text);
        values.push(value);
      }
      if (field.endsRow && values.length === this.valuesPerInsert) {
        this.insert(values);
        values = [];
      }
    }
    this.insertOneByOne(values);
    return undefined;
  }

  /** Gives the number of rows written. */
  commit(): number {
    if (this.countBrokenReferences() > this.brokenReferences) {
      throw new Failure(
        `Cannot load the table "${this.request.table}": a foreign key would be left without the row that it refers to.`,
        'Load the table that it refers to first, or remove the rows that refer to it.',
      );
    }
    const count = this.sqlite.prepare<[], number>(`SELECT count(*) FROM ${this.table}`).pluck();
    const written = this.layout.lastWins && !this.keepsOldRows ? (count.get() as number) : this.rows;
    this.sqlite.exec(`DROP INDEX IF EXISTS ${MERGE_INDEX}; COMMIT`);
    return written;
  }

  private typeOf({ name, source, existing }: Placement): string {
    return existing?.typeName ?? (this.request.signedZeros.includes(name) ? SIGNED_ZERO_FLOAT : sqliteType(source));
  }

  /** OR ABORT overrules a table's own ON CONFLICT IGNORE, which would drop rows in silence. */
  private prepareInsert(names: string[], rows: number, upserts: boolean): Statement {
    const values = Array(rows).fill(`(${names.map(() => '?').join(',')})`);
    const upsert = `ON CONFLICT (${nameList(this.layout.key)}) DO UPDATE SET ${assignments(names, 'excluded')}`;
    return this.sqlite.prepare(
      `INSERT OR ABORT INTO ${this.table} (${nameList(names)}) VALUES ${values.join(',')} ${upserts ? upsert : ''}`,
    );
  }

  private insert(values: (Stored | null)[]): void {
    try {
      this.insertMany.run(...values);
      this.rows += values.length / this.width;
    } catch (error) {
      if (!this.sqlite.inTransaction) throw error;
      // The statement was undone as a whole, and going through it again finds the row at fault.
      this.insertOneByOne(values);
    }
  }

  private insertOneByOne(values: (Stored | null)[]): void {
    for (let at = 0; at < values.length; at += this.width, this.rows++) {
      const row = values.slice(at, at + this.width);
      try {
        this.insertOne.run(row);
      } catch (error) {
        const shown = row.map(String).join(', ').slice(0, 200);
        throw new Failure(
          `Table "${this.request.table}", row ${this.rows + 1} (${shown}): ${messageOf(error)}.`,
          "Change the value in the source, or the destination's column or constraint.",
        );
      }
    }
  }

  private refusal(index: number, pendingValues: number, value: string | null): Refusal {
    const placement = this.layout.placements[index] as Placement;
    const place = { column: placement.name, row: this.rows + Math.floor(pendingValues / this.width) + 1 };
    if (value === null) return { ...place, ...NULL_REFUSED };
    return {
      ...place,
      value,
      reason: `would be changed by a column of type ${this.typeOf(placement)}`,
      fix: 'Declare the column as TEXT, or drop the table so that the load creates it.',
      mendable: !placement.existing && placement.source.type.kind === 'float',
    };
  }

  private countBrokenReferences(): number {
    const involved = listReferences(this.sqlite).filter((pair) =>
      pair.some(({ name }) => foldCase(name) === foldCase(this.request.table)),
    );
    const count = this.sqlite.prepare<[string], number>('SELECT count(*) FROM pragma_foreign_key_check(?)').pluck();
    return involved.reduce((sum, [child]) => sum + (count.get(child.name) ?? 0), 0);
  }
}
