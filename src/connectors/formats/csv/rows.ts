import { BACKSLASH, COMMA, QUOTE, SPACE, TAB } from '../bytes.ts';
import { excerpt, Fault, type TextFile, type Window } from '../text-file.ts';
import type { Layout } from './layout.ts';
import { CsvScanner } from './scanner.ts';

/** The data rows of a file: empty rows, repeats of the header and the footer are passed over, and a ragged row is refused. */
export class DataRows {
  readonly scanner: CsvScanner;
  count = 0;
  passedOver = 0;
  /** Of those, how many repeat the header, as in files that were joined. */
  headers = 0;
  /** The last column's name, if a row can be told for the header. */
  readonly lastName: Buffer | undefined;
  private readonly width: number;
  private readonly hasWireSyntax: boolean;

  /** @param limit How many rows come before the footer. */
  constructor(
    private readonly layout: Layout,
    private readonly limit: number,
  ) {
    const { delimiter, quote, escape: escaper, spaced } = layout.syntax;
    this.scanner = new CsvScanner(layout.syntax);
    this.width = layout.names.length;
    const name = layout.header?.cells.at(-1);
    this.lastName = name && this.width > 1 && !layout.exact ? Buffer.from(name) : undefined;
    this.hasWireSyntax = delimiter === COMMA && quote === QUOTE && escaper === QUOTE && !spaced;
  }

  /** Whether the bytes of the window so far are these very rows in wire CSV, but for any CRLF. */
  get areWire(): boolean {
    return this.hasWireSyntax && !this.scanner.irregular;
  }

  open(window: Window): void {
    this.scanner.open(window);
  }

  next(): boolean {
    if (!this.nextOfAnyWidth()) return false;
    const { scanner, width } = this;
    if (scanner.fields !== width) {
      const endsEmpty = scanner.fields === width + 1 && scanner.starts[width] === scanner.ends[width];
      if (!endsEmpty || !this.layout.trailingDelimiter) throw this.ragged();
      scanner.irregular = true;
    }
    // PostgreSQL takes a row that is only \. for the end of the data.
    if (width === 1 && scanner.bytes[scanner.rowStart] === BACKSLASH) scanner.irregular = true;
    return true;
  }

  /** See `CsvScanner.skipMatching`. Answers whether any row matched. */
  skipMatching(row: RegExp, text: string): boolean {
    const skipped = this.scanner.skipMatching(row, text, this.limit - this.count);
    this.count += skipped;
    return skipped > 0;
  }

  nextOfAnyWidth(): boolean {
    const { scanner } = this;
    while (scanner.next()) {
      if (this.isHeader()) this.headers++;
      else if (this.count < this.limit && !this.isEmptyRow()) {
        this.count++;
        return true;
      }
      this.passedOver++;
      scanner.irregular = true;
    }
    return false;
  }

  private isHeader(): boolean {
    const { scanner, lastName, width } = this;
    const [start, end] = [scanner.starts[width - 1] as number, scanner.ends[width - 1] as number];
    if (scanner.fields !== width || end - start !== lastName?.length || scanner.bytes[start] !== lastName[0])
      return false;
    // Trimming also takes off the byte order mark of a joined file.
    return this.layout.header?.cells.every((name, field) => scanner.text(field).trim() === name.trim()) ?? false;
  }

  private isEmptyRow(): boolean {
    const { bytes, starts, ends, fields } = this.scanner;
    // With one column, an empty line is how NULL is written.
    if (fields === this.width && (fields === 1 || this.layout.exact)) return false;
    for (let field = 0; field < fields; field++) {
      // Among bare fields, "" is a value that someone meant.
      if (this.layout.keepsSpelling && this.scanner.isQuoted(field) !== this.scanner.isQuoted(0)) return false;
      for (let at = starts[field] as number; at < (ends[field] as number); at++) {
        if (bytes[at] !== SPACE && bytes[at] !== TAB) return false;
      }
    }
    return true;
  }

  private ragged(): Fault {
    const { scanner, width } = this;
    const row = excerpt(scanner.bytes.toString('utf8', scanner.rowStart, scanner.rowEnd).trimEnd());
    const mend = scanner.fields > width ? 'Quote the values that hold the delimiter.' : 'Add the missing fields.';
    return new Fault(
      scanner.offset,
      `the row ${row} has ${scanner.fields} field${scanner.fields === 1 ? '' : 's'}, but the ${this.layout.header ? 'header' : 'first row'} has ${width}.`,
      `${mend} If the table is laid out otherwise, set "header_row", "footer_rows" or "delimiter".`,
    );
  }
}

export async function rowsBeforeFooter(file: TextFile, layout: Layout, footerRows: number): Promise<number> {
  if (footerRows === 0) return Number.POSITIVE_INFINITY;
  const rows = new DataRows(layout, Number.POSITIVE_INFINITY);
  for await (const window of file.windows(layout.dataOffset)) {
    rows.open(window);
    while (rows.nextOfAnyWidth());
  }
  return rows.count - footerRows;
}
