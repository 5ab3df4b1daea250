// Settles the types of columns that a load creates. One whose values its usual type cannot hold becomes text.
import type { Rows } from '../database.ts';
import { WireScanner } from '../formats/wire.ts';
import { digitsOf } from '../loading/numbers.ts';
import type { Column, LogicalType } from '../types.ts';
import type { Traits } from './session.ts';

/** Whether only its values can tell how large a column must be. */
export function isUnsized({ type, native }: Column, { decimals, system }: Traits): boolean {
  if (type.kind !== 'decimal' || native?.system === system) return false;
  return (type.precision ?? Infinity) > decimals.precision || (type.scale ?? 0) > decimals.scale;
}

export function isDoubted(column: Column, traits: Traits): boolean {
  return column.native?.system !== traits.system && traits.storable(column.type) !== undefined;
}

class Survey {
  private holdsAll = true;
  private whole = 0;
  private readonly storable;
  private readonly measures: boolean;

  constructor(
    private readonly column: Column,
    private readonly traits: Traits,
    private scale?: number,
  ) {
    this.storable = traits.storable(column.type);
    this.measures = isUnsized(column, traits);
  }

  add(text: string): void {
    if (this.storable && this.storable(text) === undefined) this.holdsAll = false;
    const digits = this.measures && digitsOf(text);
    if (!digits) return;
    this.whole = Math.max(this.whole, digits.whole.length);
    this.scale = Math.max(this.scale ?? 0, digits.fraction.length, /\.(\d+)$/.exec(text)?.[1]?.length ?? 0);
  }

  get settled(): Column {
    const { column, type } = this;
    const { system, anyText } = this.traits;
    const needsAnyText = anyText !== undefined && !this.holdsAll && column.type.kind === 'text';
    return needsAnyText ? { ...column, native: { system, type: anyText } } : { ...column, type };
  }

  private get type(): LogicalType {
    const { type } = this.column;
    if (!this.holdsAll) return { kind: 'text' };
    if (!this.measures || type.kind !== 'decimal') return type;
    const { precision, scale: mostScale } = this.traits.decimals;
    const holds = (scale: number) => scale <= mostScale && this.whole + scale <= precision;
    const scale = [type.scale, this.scale ?? precision >> 2].find((one) => one !== undefined && holds(one));
    return scale === undefined ? { kind: 'text' } : { kind: 'decimal', precision, scale };
  }
}

/** Reads the rows once, if any of `columns` is in doubt. */
export async function settledColumns(
  rows: Rows,
  columns: Column[],
  traits: Traits,
  leastScale?: number,
): Promise<Column[]> {
  const doubted = columns.filter((column) => isDoubted(column, traits) || isUnsized(column, traits));
  if (doubted.length === 0) return columns;
  const surveys = new Map(doubted.map((column) => [column.name, new Survey(column, traits, leastScale)]));
  const source = rows.pick?.([...surveys.keys()]) ?? rows;
  const byPlace = source.columns.map(({ name }) => surveys.get(name));
  for await (const { bytes } of source.read()) {
    let index = 0;
    for (const field = new WireScanner(bytes); field.next(); index = field.endsRow ? 0 : index + 1) {
      if (!field.isNull) byPlace[index]?.add(field.text() as string);
    }
  }
  return columns.map((column) => surveys.get(column.name)?.settled ?? column);
}
