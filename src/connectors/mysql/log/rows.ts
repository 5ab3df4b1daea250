// The events that describe a table and carry its rows.
import { inflateSync } from 'node:zlib';
import { damagedLog, type LoggedRow } from '../../changes.ts';
import { WireWriter } from '../../formats/wire.ts';
import type { MysqlColumn } from '../types.ts';
import { isLogged, type Layout, layoutsOf, type ValueReader, valueReader } from './values.ts';

export type RowsKind = 'insert' | 'update' | 'delete';

const KINDS: RowsKind[] = ['insert', 'update', 'delete'];
/** The first of three event types, one for each kind. MariaDB may compress them. */
const FAMILIES = [
  { first: 23, hasExtra: false, isCompressed: false },
  { first: 30, hasExtra: true, isCompressed: false },
  { first: 166, hasExtra: false, isCompressed: true },
  { first: 169, hasExtra: true, isCompressed: true },
];

export const ROWS_EVENTS = new Map(
  FAMILIES.flatMap(({ first, ...form }) => KINDS.map((kind, index) => [first + index, { kind, ...form }] as const)),
);
type RowsForm = NonNullable<ReturnType<typeof ROWS_EVENTS.get>>;

const TABLE_HEADER = 8;

export const tableIdOf = (body: Buffer): number => body.readUIntLE(0, 6);

export function inflate(bytes: Buffer): Buffer {
  return inflateSync(bytes.subarray(1 + ((bytes[0] as number) & 7)));
}

/** A count of columns or of their metadata's bytes, and where it ends. */
function countAt(body: Buffer, at: number): [count: number, end: number] {
  return (body[at] as number) < 251 ? [body[at] as number, at + 1] : [body.readUInt16LE(at + 1), at + 3];
}

export function readTableMap(body: Buffer): { schema: string; name: string; layouts(): Layout[] | undefined } {
  const nameAt = TABLE_HEADER + (body[TABLE_HEADER] as number) + 2;
  const countStart = nameAt + (body[nameAt] as number) + 2;
  return {
    schema: body.toString('utf8', TABLE_HEADER + 1, nameAt - 1),
    name: body.toString('utf8', nameAt + 1, countStart - 1),
    layouts() {
      const [count, typesAt] = countAt(body, countStart);
      return layoutsOf(body.subarray(typesAt, typesAt + count), body.subarray(countAt(body, typesAt + count)[1]));
    },
  };
}

const hasBit = (bytes: Buffer, start: number, bit: number): boolean =>
  (((bytes[start + (bit >> 3)] as number) >> (bit & 7)) & 1) === 1;

/** Turns one table's row images into wire CSV. The log may have hidden columns after the table's own. */
export class RowsReader {
  private readonly writer = new WireWriter();
  private readonly readers: (ValueReader | 'utf8' | 'skip')[];

  /** @param onLoss Is told of each new value that becomes NULL. */
  constructor(
    private readonly layouts: Layout[],
    private readonly columns: MysqlColumn[],
    private readonly onLoss: (column: MysqlColumn) => void,
  ) {
    this.readers = columns.map((column, index) =>
      isLogged(column) ? (valueReader(layouts[index] as Layout, column) ?? 'utf8') : 'skip',
    );
  }

  /** For an update, each old row and then its new one. Undefined if the images leave out some column. */
  read(body: Buffer, { kind, hasExtra, isCompressed }: RowsForm): LoggedRow[] | undefined {
    const [count, bitmapsAt] = countAt(body, TABLE_HEADER + (hasExtra ? body.readUInt16LE(TABLE_HEADER) : 0));
    const bitmapBytes = (count + 7) >> 3;
    const images = (kind === 'update' ? [0, 1] : [0]).map((image) =>
      [...this.layouts.keys()].filter((index) => hasBit(body, bitmapsAt + image * bitmapBytes, index)),
    );
    const isWhole = (present: number[]) => present.filter((index) => (this.readers[index] ?? 'skip') !== 'skip').length;
    const needed = this.readers.filter((reader) => reader !== 'skip').length;
    if (images.some((present) => isWhole(present) < needed)) return undefined;

    const stored = body.subarray(bitmapsAt + images.length * bitmapBytes);
    const bytes = isCompressed ? inflate(stored) : stored;
    const ends: number[] = [];
    for (let at = 0; at < bytes.length; ends.push(this.writer.size)) {
      const image = ends.length % images.length;
      at = this.readRow(bytes, at, images[image] as number[], kind === 'insert' || image === 1);
    }
    const rows = this.writer.takeCopy();
    return ends.map((end, index) => ({ bytes: rows, start: ends[index - 1] ?? 0, end }));
  }

  private readRow(bytes: Buffer, nullsAt: number, present: number[], isNew: boolean): number {
    const { writer, columns } = this;
    let at = nullsAt + ((present.length + 7) >> 3);
    let written = 0;
    for (let place = 0; place < present.length; place++) {
      if (hasBit(bytes, nullsAt, place)) continue;
      const index = present[place] as number;
      const { size, lengthBytes } = this.layouts[index] as Layout;
      const start = at + lengthBytes;
      at = start + (lengthBytes === 0 ? size : bytes.readUIntLE(at, lengthBytes));
      if (at > bytes.length) throw damagedLog();
      const reader = this.readers[index] ?? 'skip';
      if (reader === 'skip') continue;
      for (; written < index; written++) writer.null();
      written++;
      if (reader === 'utf8') {
        writer.bytes(bytes, start, at);
        continue;
      }
      const column = columns[index] as MysqlColumn;
      const text = reader(bytes, start, at);
      const decoded = column.decode?.(text);
      if (decoded === null && isNew) this.onLoss(column);
      writer.text(decoded === undefined ? text : decoded);
    }
    for (; written < columns.length; written++) writer.null();
    writer.endRow();
    return at;
  }
}
