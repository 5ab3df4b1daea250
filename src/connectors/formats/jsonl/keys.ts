import { MOST_COLUMNS } from '../column-names.ts';
import type { JsonScanner } from './scanner.ts';

/** Gives each key its column. Rows mostly repeat one order, so the key that came next last time is tried first. */
export class Keys {
  readonly names: string[] = [];
  private readonly written: Buffer[] = [];
  private readonly indexes = new Map<string, number>();
  /** The column that last followed each column, shifted by one to make room for the start of a row. */
  private readonly followers: number[] = [];

  /** @param previous The column of the member before, or -1. */
  indexOf(scanner: JsonScanner, previous: number): number {
    const { bytes, keyStart, keyEnd } = scanner;
    const guess = this.followers[previous + 1] ?? 0;
    const written = this.written[guess];
    if (written?.length === keyEnd - keyStart) {
      let at = 1;
      while (at < written.length && written[at] === bytes[keyStart + at]) at++;
      if (at === written.length) return guess;
    }
    const index = this.lookUp(scanner);
    this.followers[previous + 1] = index;
    return index;
  }

  private lookUp(scanner: JsonScanner): number {
    const name = scanner.key();
    const known = this.indexes.get(name);
    if (known !== undefined) return known;
    if (this.names.length === MOST_COLUMNS) {
      throw scanner.fault(
        `the file has more than the limit of ${MOST_COLUMNS} keys.`,
        'Put keys that are data inside one nested object.',
      );
    }
    this.indexes.set(name, this.names.length);
    this.written.push(Buffer.from(scanner.bytes.subarray(scanner.keyStart, scanner.keyEnd)));
    return this.names.push(name) - 1;
  }
}
