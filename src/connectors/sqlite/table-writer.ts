// One write, from its first row to its last.
import type { Database as Sqlite } from 'better-sqlite3';
import { codeOf, messageOf } from '../../common/failure.ts';
import { quoteName } from '../../language/sql/token.ts';
import { FieldTexts } from '../formats/field-texts.ts';
import { WireScanner } from '../formats/wire.ts';
import { type Misfit, NULL_REFUSED, RowFailure } from '../loading/fit.ts';
import { type Layout, type LoadShape, type Placement, planLayout, writtenColumns } from '../loading/layout.ts';
import { addColumns, createTable } from '../loading/sql-text.ts';
import { OWN_TABLE } from '../loading/widening.ts';
import { mayFailHalfway } from './catalog.ts';
import { binderWithKind, hasSeveralKinds } from './kinds.ts';
import { type RowStatements, rowStatements, type Values } from './row-statements.ts';
import { affinityOf, NAMING, SIGNED_ZERO_FLOAT, sqliteType } from './types.ts';
import { type Binder, binderFor, shortNumber, takesNumbers } from './values.ts';
import { widenedTable } from './widen.ts';

export interface WriteRequest extends LoadShape {
  /** New float columns that are known to hold -0. */
  signedZeros: string[];
  /** Whether the rows are those of the shortcut `sqliteKinds`. */
  withKinds: boolean;
}

/** `mendable` says that the load can start again with the column among `signedZeros`. */
export type Refusal = Misfit & { mendable?: boolean };

export class TableWriter {
  private readonly table: string;
  private readonly layout: Layout;
  /** Undefined for a generated column. */
  private readonly binders: (Binder | undefined)[];
  private readonly takesNumbers: boolean[];
  private readonly width: number;
  private readonly statements: RowStatements;
  private readonly startsEmpty: boolean;
  private rows = 0;
  private written = 0;

  constructor(
    private readonly sqlite: Sqlite,
    private readonly request: WriteRequest,
  ) {
    const { name } = request.table;
    const existing = widenedTable(sqlite, request);
    const layout = planLayout(request, existing, NAMING);
    const typeOf = (placement: Placement) => this.typeOf(placement);
    this.table = quoteName(name);
    this.layout = layout;
    this.startsEmpty = !existing || layout.mode === 'replace';
    const create = () => createTable(this.table, layout, typeOf).replace(/\)$/, ` /* ${OWN_TABLE} */)`);
    sqlite.exec(existing ? addColumns(this.table, layout, typeOf).join(';') : create());
    this.statements = rowStatements(sqlite, name, layout, existing);
    if (existing && mayFailHalfway(sqlite)) this.statements.many = undefined;
    this.takesNumbers = layout.placements.map(
      (one) => !this.tellsKind(one) && takesNumbers(one.source.type, affinityOf(typeOf(one))),
    );
    this.width = writtenColumns(layout).length;
    this.binders = layout.placements.map((placement) => {
      if (placement.existing?.generated) return undefined;
      const affinity = affinityOf(typeOf(placement));
      const usual = binderFor(placement.source.type, affinity);
      return this.tellsKind(placement) ? binderWithKind(affinity, usual) : usual;
    });
  }

  add(bytes: Buffer): Refusal | undefined {
    const { binders, takesNumbers } = this;
    const values: Values = Array(this.statements.rowsAtOnce * this.width).fill(null);
    const texts = new FieldTexts();
    let count = 0;
    let index = 0;
    for (const field = new WireScanner(bytes); field.next(); index = field.endsRow ? 0 : index + 1) {
      const bind = binders[index];
      if (bind && field.isNull) {
        if (!this.layout.placements[index]?.nullable) return this.refusal(index, count, null);
        values[count++] = null;
      } else if (bind) {
        const value = (takesNumbers[index] ? shortNumber(field) : undefined) ?? bind(texts.of(field));
        if (value === undefined) return this.refusal(index, count, field.text());
        values[count++] = value;
      }
      if (field.endsRow && count === values.length) {
        this.writeMany(values);
        count = 0;
      }
    }
    this.writeOneByOne(values.slice(0, count));
    return undefined;
  }

  /** Gives the number of rows written. */
  finish(): number {
    this.statements.finish?.();
    if (!this.layout.lastWins || !this.startsEmpty) return this.written;
    return this.sqlite.prepare(`SELECT count(*) FROM ${this.table}`).pluck().get() as number;
  }

  private tellsKind({ source }: Placement): boolean {
    return this.request.withKinds && hasSeveralKinds(source);
  }

  private typeOf(placement: Placement): string {
    const { name, source, existing } = placement;
    if (existing) return existing.typeName;
    // A column with no type converts nothing.
    if (this.tellsKind(placement)) return '';
    return this.request.signedZeros.includes(name) ? SIGNED_ZERO_FLOAT : sqliteType(source);
  }

  private writeMany(values: Values): void {
    try {
      if (this.statements.many) {
        this.written += this.statements.many(values);
        this.rows += this.statements.rowsAtOnce;
        return;
      }
    } catch (error) {
      // The statement was undone as a whole, and going through it again finds the row at fault.
      if (!this.sqlite.inTransaction) throw error;
    }
    this.writeOneByOne(values);
  }

  private writeOneByOne(values: Values): void {
    for (let at = 0; at < values.length; at += this.width, this.rows++) {
      const row = values.slice(at, at + this.width);
      try {
        this.written += this.statements.one(row);
      } catch (error) {
        if (!/^SQLITE_(CONSTRAINT|MISMATCH|TOOBIG)/.test(codeOf(error) ?? '')) throw error;
        const [shown, reason] = [row.map(String).join(', ').slice(0, 200), messageOf(error)];
        throw new RowFailure(
          `Table "${this.request.table.name}", row ${this.rows + 1} (${shown}): ${reason}.`,
          "Change the value in the source, or the destination's column or constraint.",
          { reason },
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
      value: this.tellsKind(placement) ? value.slice(1) : value,
      reason: `would be changed by a column of type ${this.typeOf(placement)}`,
      fix: 'Declare the column as TEXT, or drop the table so that the load creates it.',
      mendable: !placement.existing && placement.source.type.kind === 'float',
    };
  }
}
