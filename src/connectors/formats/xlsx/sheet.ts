// Turns a sheet's XML into CSV with one record for each row, so that titles, headers and types are found as in any CSV.
import { Failure } from '../../../common/failure.ts';
import { ByteSink } from '../byte-sink.ts';
import { COMMA, LF, MINUS, POINT, ZERO } from '../bytes.ts';
import { MOST_COLUMNS } from '../column-names.ts';
import { CellText } from './cell-text.ts';
import { numberText } from './numbers.ts';
import { type Epoch, integerAt, type NumberFormat, serialText } from './serials.ts';
import { Shape } from './shape.ts';
import { NUMBER, UsualCell } from './usual-cell.ts';
import type { SharedStrings } from './workbook.ts';
import { BadXml, type Tag, type XmlHandler } from './xml.ts';

export const MOST_ROWS = 1_048_576;
/** Empty ones included, since a few far-flung cells can span a vast table. */
const MOST_CELLS = 500_000_000;
/** Every number of this many digits survives a double. */
export const EXACT_DIGITS = 15;
const TRUE = /^[1t]/i;
const GENERAL: NumberFormat = { kind: 'number' };

type Kind = 'number' | 'shared' | 'boolean' | 'text' | 'iso';
const KINDS: Record<string, Kind> = { n: 'number', s: 'shared', b: 'boolean', d: 'iso' };
const KIND_BY_LETTER = Array.from({ length: 256 }, (_, letter): Kind => KINDS[String.fromCharCode(letter)] ?? 'text');

const written = (bytes: Buffer, start: number, end: number): string => bytes.toString('latin1', start, end).trim();

/** Without making a string of one that a double holds exactly. */
function numberAt(bytes: Buffer, start: number, end: number): number {
  for (let at = start; at < end; at++) {
    if (at === start + EXACT_DIGITS || ((bytes[at] as number) - ZERO) >>> 0 > 9)
      return Number(written(bytes, start, end));
  }
  return integerAt(bytes, start, end);
}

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
  private readonly usual = new UsualCell();
  readonly csv: ByteSink = new ByteSink();
  row = 0;
  private rowsWritten = 0;
  private column = -1;
  /** The column that the CSV record has reached, or -1 before it has begun. */
  private reached = -1;
  private kind: Kind = 'number';
  private format = GENERAL;
  private hasFormula = false;

  /** @param assumed The rows are right only if `seen` turns out to equal it. */
  constructor(
    private readonly context: SheetContext,
    private readonly assumed: Shape,
  ) {}

  shortcut(bytes: Buffer, from: number): number {
    const { usual } = this;
    for (let at = from; ; ) {
      const next = usual.read(bytes, at);
      if (next < 0) return at;
      this.beginCell(usual.column, usual.style, usual.letter);
      this.putCell(bytes, usual.start, usual.end);
      at = next;
    }
  }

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
    const style = tag.find('s') ? integerAt(bytes, tag.start, tag.end) : 0;
    const letter = tag.find('t') ? (tag.end - tag.start === 1 ? (bytes[tag.start] as number) : 0) : NUMBER;
    this.beginCell(column, style, letter);
    this.cell.sink.size = 0;
  }

  private beginCell(column: number, style: number, letter: number): void {
    if (column <= this.column || column >= MOST_COLUMNS) throw new BadXml(`a cell of row ${this.row} is out of place`);
    this.column = column;
    this.format = this.context.formats[style] ?? GENERAL;
    this.kind = KIND_BY_LETTER[letter] as Kind;
    this.hasFormula = false;
  }

  private closeCell(): void {
    const { cell } = this;
    if (this.kind === 'text') cell.decode(0);
    this.putCell(cell.sink.buffer, 0, cell.sink.size);
  }

  private putCell(bytes: Buffer, start: number, end: number): void {
    const { kind, context } = this;
    if (kind === 'text') {
      this.putText(bytes, start, end);
    } else if (start === end) {
      if (!this.hasFormula) return;
      const where = `${context.name}, cell ${columnLetters(this.column)}${this.row}`;
      throw new Failure(
        `${where}: the formula has no saved result.`,
        'Open the workbook in a spreadsheet program, and save it.',
      );
    } else if (kind === 'shared') {
      const index = integerAt(bytes, start, end);
      const last = context.strings.ends[index + 1];
      if (last === undefined) throw new BadXml(`a cell of row ${this.row} names a text that is missing`);
      this.putText(context.strings.sink.buffer, context.strings.ends[index] as number, last);
    } else if (context.display && kind !== 'iso') {
      const stored = written(bytes, start, end);
      const shown = Buffer.from(context.display(kind === 'boolean' ? TRUE.test(stored) : stored, this.format));
      this.putText(shown, 0, shown.length);
    } else if (kind === 'boolean') {
      this.startField().text(TRUE.test(written(bytes, start, end)) ? 'true' : 'false');
    } else if (kind === 'iso') {
      const moment = written(bytes, start, end).replace(/Z$/, '').replace('T', ' ');
      this.putMoment(this.format.kind === 'date' ? moment.replace(/ 00:00:00(\.0+)?$/, '') : moment);
    } else this.putNumber(bytes, start, end);
  }

  private putText(bytes: Buffer, start: number, end: number): void {
    if (start < end || this.context.isExact) this.startField().field(bytes, start, end);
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

  private putNumber(bytes: Buffer, start: number, end: number): void {
    const { format, context, csv } = this;
    const moment =
      format.kind === 'number' ? undefined : serialText(numberAt(bytes, start, end), format.kind, context.epoch);
    if (moment !== undefined) {
      this.putMoment(moment);
      return;
    }
    const from = this.startField().size;
    const decimals = context.isExact ? format.decimals : undefined;
    // Nearly every number is written as it should be read.
    let isPlain = end - start <= EXACT_DIGITS && !format.width;
    let point = -1;
    for (let at = start; isPlain && at < end; at++) {
      const byte = bytes[at] as number;
      if (byte === POINT && at > start) point = at;
      else isPlain = (byte - ZERO) >>> 0 <= 9 || (at === start && byte === MINUS);
    }
    if (isPlain && (decimals ? point >= 0 && end - point - 1 === decimals : point < 0 || bytes[end - 1] !== ZERO))
      csv.copy(bytes, start, end);
    else csv.text(numberText(written(bytes, start, end), format.width, decimals, this.row));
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
