// The least Parquet that DuckDB reads: one page for each column of a row group, with nothing encoded or compressed.
// Libraries take each value as a JavaScript value, which costs more than the text that this file is there to avoid.
import { writeFileSync } from 'node:fs';

/** A Thrift struct, by the field numbers of parquet.thrift. A number is an i32, and a bigint an i64. */
export interface Struct {
  [field: number]: boolean | number | bigint | string | Struct | Struct[] | number[] | string[];
}

export const PHYSICAL = { int32: 1, int64: 2, float: 4, double: 5, bytes: 6, fixedBytes: 7 };

export interface Page {
  /** A bit for each row, from the lowest up, set where it is not NULL. */
  present: Buffer;
  values: Buffer;
}

const MAGIC = Buffer.from('PAR1');
const [PLAIN, RLE, OPTIONAL, DATA_PAGE, UNCOMPRESSED] = [0, 3, 1, 0, 0];

function varint(value: number): number[] {
  return value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))];
}

/** Thrift's compact protocol, for numbers that are not negative. */
function encode(value: Struct[number]): [type: number, bytes: number[]] {
  if (typeof value === 'boolean') return [value ? 1 : 2, []];
  if (typeof value === 'number') return [5, varint(2 * value)];
  if (typeof value === 'bigint') return [6, varint(2 * Number(value))];
  if (typeof value === 'string') return [8, [...varint(value.length), ...Buffer.from(value)]];
  if (Array.isArray(value)) {
    const items = value.map(encode);
    return [9, [0xf0 | (items[0]?.[0] ?? 12), ...varint(items.length), ...items.flatMap(([, bytes]) => bytes)]];
  }
  const fields = Object.entries(value).flatMap(([field, member]) => {
    const [type, bytes] = encode(member);
    return [type, 2 * Number(field)].concat(bytes);
  });
  return [12, [...fields, 0]];
}

const thrift = (struct: Struct): Buffer => Buffer.from(encode(struct)[1]);

function length(size: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32LE(size);
  return bytes;
}

export class PlainParquet {
  private readonly groups: Buffer[] = [];
  private size = 0;
  private rows = 0;

  /** @param elements For each column, its SchemaElement without a name. They are named c0, c1… */
  constructor(
    private readonly file: number,
    private readonly elements: Struct[],
  ) {
    this.write([MAGIC]);
  }

  addGroup(rows: number, pages: Page[]): void {
    const groupStart = this.size;
    const chunks = pages.map(({ present, values }, index): Struct => {
      const run = Buffer.from(varint(2 * present.length + 1));
      const body = [length(run.length + present.length), run, present, values];
      const bodySize = body.reduce((sum, part) => sum + part.length, 0);
      const start = BigInt(this.size);
      this.write([
        thrift({ 1: DATA_PAGE, 2: bodySize, 3: bodySize, 5: { 1: rows, 2: PLAIN, 3: RLE, 4: RLE } }),
        ...body,
      ]);
      const [type, size] = [this.elements[index]?.[1] as number, BigInt(this.size) - start];
      const about = { 1: type, 2: [PLAIN], 3: [`c${index}`], 4: UNCOMPRESSED, 5: BigInt(rows) };
      return { 2: start, 3: { ...about, 6: size, 7: size, 9: start } };
    });
    this.groups.push(thrift({ 1: chunks, 2: BigInt(this.size - groupStart), 3: BigInt(rows) }));
    this.rows += rows;
  }

  end(): void {
    const { elements, groups } = this;
    const schema = elements.map((element, index) => ({ ...element, 3: OPTIONAL, 4: `c${index}` }));
    const head = thrift({ 1: 1, 2: [{ 4: 'rows', 5: schema.length }, ...schema], 3: BigInt(this.rows) });
    // Field 4 lists the row groups, which were encoded as they came so that they take little room.
    const list = Buffer.from([9, 2 * 4, 0xfc, ...varint(groups.length)]);
    const footer = Buffer.concat([head.subarray(0, -1), list, ...groups, head.subarray(-1)]);
    this.write([footer, length(footer.length), MAGIC]);
  }

  private write(parts: Buffer[]): void {
    for (const part of parts) {
      writeFileSync(this.file, part);
      this.size += part.length;
    }
  }
}
