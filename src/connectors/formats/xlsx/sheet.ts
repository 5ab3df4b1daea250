// Turns a sheet's XML into CSV with one record for each row, so that titles, headers and types are found as in any CSV.
import { Failure } from '../../../common/failure.ts';
import { ByteSink } from '../byte-sink.ts';
import { COMMA, LF, MINUS, POINT, ZERO } from '../bytes.ts';
import { MOST_COLUMNS } from '../column-names.ts';
import { CellText } from './cell-text.ts';
import { numberText } from './numbers.ts';
import { type Epoch, integerAt, type NumberFormat, serialText } from './serials.ts';
import { Shape } from './shape.ts';
import type { SharedStrings } from './workbook.ts';
import { BadXml, type Tag, type XmlHandler } from './xml.ts';

export const MOST_ROWS = 1_048_576;
/** Empty ones included, since a few far-flung cells can span a vast table. */
const MOST_CELLS = 500_000_000;
/** Every number of this many digits survives a double. */
export const EXACT_DIGITS = 15;
const GENERAL: NumberFormat = { kind: 'number' };

export interface SheetContext {
  name: string;
  epoch: Epoch;
  formats: NumberFormat[];
  strings: SharedStrings;
  /** Whether empty rows, empty texts and trailing zeros were put there on purpose. */
  isExact: boolean;
  /** Spells numbers, dates and flags, in place of the exact spelling. */
  display?(stored: string | boolean, format: NumberFormat): string;
}

export function columnLetters(column: number): string {
  return (column >= 26 ? columnLetters(Math.floor(column / 26) - 1) : '') + String.fromCharCode(65 + (column % 26));
}

export class SheetReader implements XmlHandler {
  readonly seen = new Shape();
  private readonly cell = new CellText();
  readonly csv: ByteSink = new ByteSink();
  row = 0;
  private rowsWritten = 0;
  private column = -1;
  /** The column that the CSV record has reached, or -1 before it has begun. */
  private reached = -1;
  private kind: 'number' | 'shared' | 'boolean' | 'text' | 'iso' = 'number';
  private format = GENERAL;
  private hasFormula = false;

  /** @param assumed The rows are right only if `seen` turns out to equal it. */
  constructor(
    private readonly context: SheetContext,
    private readonly assumed: Shape,
  ) {}

  open(name: string, tag: Tag): void {
    if (name === 'c') this.openCell(tag);
    else if (name === 'f') this.hasFormula = true;
    else if (name !== 'row') this.cell.open(name);
    else {
      const row = tag.find('r') ? integerAt(tag.bytes, tag.start, tag.end) : this.row + 1;
      if (row <= this.row || row > MOST_ROWS) throw new BadXml(`row ${row} is out of place`);
      this.row = row;
      this.column = -1;
    }
  }

  text(bytes: Buffer, start: number, end: number): void {
    this.cell.text(bytes, start, end);
  }

  close(name: string): void {
    if (name === 'c') this.closeCell();
    else if (name !== 'row') this.cell.close(name);
    else if (this.reached >= 0 || this.context.isExact) {
      this.moveTo(this.assumed.last);
      this.csv.byte(LF);
      this.reached = -1;
      if (this.row * (this.seen.last - this.seen.first + 1) > MOST_CELLS) {
        throw new Failure(
          `${this.context.name} spans more than the limit of ${MOST_CELLS} cells.`,
          'Clear stray cells.',
        );
      }
    }
  }

  private openCell(tag: Tag): void {
    const { bytes } = tag;
    let column = this.column + 1;
    if (tag.find('r')) {
      column = -1;
      for (let at = tag.start; (bytes[at] as number) >= 65; at++)
        column = (column + 1) * 26 + ((bytes[at] as number) & 31) - 1;
    }
    if (column <= this.column || column >= MOST_COLUMNS) throw new BadXml(`a cell of row ${this.row} is out of place`);
    this.column = column;
    this.format = this.context.formats[tag.find('s') ? integerAt(bytes, tag.start, tag.end) : 0] ?? GENERAL;
    const letter = tag.find('t')
      ? tag.end - tag.start === 1
        ? String.fromCharCode(bytes[tag.start] as number)
        : ''
      : 'n';
    this.kind =
      letter === 'n'
        ? 'number'
        : letter === 's'
          ? 'shared'
          : letter === 'b'
            ? 'boolean'
            : letter === 'd'
              ? 'iso'
              : 'text';
    this.hasFormula = false;
    this.cell.sink.size = 0;
  }

  private closeCell(): void {
    const { kind, cell, context } = this;
    const { sink } = cell;
    if (kind === 'text') {
      cell.decode(0);
      this.putText(sink.buffer, 0, sink.size);
    } else if (sink.size === 0) {
      if (!this.hasFormula) return;
      const where = `${context.name}, cell ${columnLetters(this.column)}${this.row}`;
      throw new Failure(
        `${where}: the formula has no saved result.`,
        'Open the workbook in a spreadsheet program, and save it.',
      );
    } else if (kind === 'shared') {
      const index = integerAt(sink.buffer, 0, sink.size);
      const end = context.strings.ends[index + 1];
      if (end === undefined) throw new BadXml(`a cell of row ${this.row} names a text that is missing`);
      this.putText(context.strings.sink.buffer, context.strings.ends[index] as number, end);
    } else if (context.display && kind !== 'iso') {
      const stored = kind === 'boolean' ? /^[1t]/i.test(this.written()) : this.written();
      const shown = Buffer.from(context.display(stored, this.format));
      this.putText(shown, 0, shown.length);
    } else if (kind === 'boolean') this.startField().text(/^[1t]/i.test(this.written()) ? 'true' : 'false');
    else if (kind === 'iso')
      this.putMoment(
        this.written()
          .replace(/Z$/, '')
          .replace('T', ' ')
          .replace(this.format.kind === 'date' ? / 00:00:00(\.0+)?$/ : /$/, ''),
      );
    else this.putNumber();
  }

  private written(): string {
    return this.cell.sink.buffer.toString('latin1', 0, this.cell.sink.size).trim();
  }

  private putText(bytes: Buffer, start: number, end: number): void {
    if (start === end && !this.context.isExact) return;
    const from = this.startField().size;
    this.csv.copy(bytes, start, end);
    this.csv.quoteIfNeeded(from);
  }

  private putMoment(text: string): void {
    const { column, seen, assumed, csv } = this;
    const from = this.startField().size;
    csv.text(text);
    if (this.kind === 'iso') csv.quoteIfNeeded(from);
    if (text.length < 10 || csv.buffer[from + 4] !== MINUS) return;
    (text.length === 10 ? seen.withDates : seen.withTimestamps)[column] = 1;
    if (text.length === 10 && assumed.withDates[column] && assumed.withTimestamps[column]) csv.text(' 00:00:00');
  }

  /** The cell's number, without making a string of one that a double holds exactly. */
  private number(): number {
    const { buffer, size } = this.cell.sink;
    for (let at = 0; at < size; at++) {
      if (at === EXACT_DIGITS || ((buffer[at] as number) - ZERO) >>> 0 > 9) return Number(this.written());
    }
    return integerAt(buffer, 0, size);
  }

  private putNumber(): void {
    const { format, context, csv } = this;
    const { buffer, size } = this.cell.sink;
    const moment = format.kind === 'number' ? undefined : serialText(this.number(), format.kind, context.epoch);
    if (moment !== undefined) {
      this.putMoment(moment);
      return;
    }
    const from = this.startField().size;
    const decimals = context.isExact ? format.decimals : undefined;
    // Nearly every number is written as it should be read.
    let isPlain = size <= EXACT_DIGITS && !format.width;
    let point = -1;
    for (let at = 0; isPlain && at < size; at++) {
      const byte = buffer[at] as number;
      if (byte === POINT && at > 0) point = at;
      else isPlain = (byte - ZERO) >>> 0 <= 9 || (at === 0 && byte === MINUS);
    }
    if (isPlain && (decimals ? point >= 0 && size - point - 1 === decimals : point < 0 || buffer[size - 1] !== ZERO))
      csv.copy(buffer, 0, size);
    else csv.text(numberText(this.written(), format.width, decimals, this.row));
    if (csv.holds(from, POINT)) this.seen.withFractions[this.column] = 1;
  }

  private startField(): ByteSink {
    const { seen, column } = this;
    if (column < seen.first) seen.first = column;
    if (column > seen.last) seen.last = column;
    this.moveTo(column);
    return this.csv;
  }

  private moveTo(column: number): void {
    if (this.reached < 0) {
      for (this.rowsWritten++; this.rowsWritten < this.row; this.rowsWritten++) this.csv.byte(LF);
      this.reached = this.assumed.first;
    }
    for (; this.reached < column; this.reached++) this.csv.byte(COMMA);
  }
}
