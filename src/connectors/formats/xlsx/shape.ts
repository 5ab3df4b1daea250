import { MOST_COLUMNS } from '../column-names.ts';

/** What must be known of the whole sheet before a row can be written. Columns count from 0. */
export class Shape {
  first = MOST_COLUMNS;
  last = -1;
  readonly withDates = new Uint8Array(MOST_COLUMNS);
  readonly withTimestamps = new Uint8Array(MOST_COLUMNS);
  readonly withFractions = new Uint8Array(MOST_COLUMNS);

  /** Whether rows are written alike under both. */
  equals(other: Shape): boolean {
    const isMixed = (shape: Shape, column: number) => shape.withDates[column] && shape.withTimestamps[column];
    const mixesAlike = this.withDates.every((_, column) => isMixed(this, column) === isMixed(other, column));
    return this.first === other.first && this.last === other.last && mixesAlike;
  }
}
