// Rows that are gathered in order to be read again: in memory while they are few, and then in a file.
import { appendFileSync } from 'node:fs';
import type { Rows } from '../../connectors/database.ts';
import { WireWriter } from '../../connectors/formats/wire.ts';
import type { Scratch } from '../../connectors/scratch.ts';
import { readSpool } from '../../connectors/spool.ts';
import type { RowBatch } from '../../connectors/types.ts';
import type { Row } from './values.ts';

export interface Workbench {
  scratch: Scratch;
  context: { signal: AbortSignal };
}

export type Shape = Pick<Rows, 'label' | 'columns' | 'key'>;

const MOST_HELD_BYTES = 24 * 1024 * 1024;
const BATCH_BYTES = 256 * 1024;

export class Spool {
  count = 0;
  size = 0;
  private held: RowBatch[] = [];
  private heldBytes = 0;
  private writer?: WireWriter;
  private path?: string;

  constructor(
    private readonly bench: Workbench,
    private readonly mostHeld = MOST_HELD_BYTES,
  ) {}

  add(batch: RowBatch): void {
    this.count += batch.rows;
    this.flush();
    this.hold(batch);
  }

  addRow(row: Row): void {
    this.writer ??= new WireWriter();
    for (const value of row) this.writer.text(value);
    this.writer.endRow();
    this.count++;
    if (this.writer.size >= Math.min(BATCH_BYTES, this.mostHeld)) this.flush();
  }

  async *read(): AsyncIterable<RowBatch> {
    this.flush();
    if (this.path) yield* readSpool(this.path, this.bench.context.signal);
    yield* this.held;
  }

  /** What it holds, as rows of this shape. */
  as(shape: Shape): Rows {
    return rowsFrom(shape, [this]);
  }

  discard(): void {
    if (this.path) this.bench.scratch.discard(this.path);
    [this.path, this.writer, this.held] = [undefined, undefined, []];
    [this.count, this.size, this.heldBytes] = [0, 0, 0];
  }

  private flush(): void {
    if (this.writer?.rows) this.hold(this.writer.take());
  }

  private hold(batch: RowBatch): void {
    if (batch.rows === 0) return;
    this.held.push(batch);
    this.size += batch.bytes.length;
    this.heldBytes += batch.bytes.length;
    if (this.heldBytes < this.mostHeld) return;
    this.path ??= this.bench.scratch.newPath();
    for (const { bytes } of this.held) appendFileSync(this.path, bytes);
    [this.held, this.heldBytes] = [[], 0];
  }
}

export type Gathered = Pick<Spool, 'count' | 'read'>;

export function rowsFrom({ label, columns, key }: Shape, spools: Gathered[]): Rows {
  async function* read(): AsyncIterable<RowBatch> {
    for (const spool of spools) yield* spool.read();
  }
  return { label, columns, key, estimatedCount: spools.reduce((sum, { count }) => sum + count, 0), read };
}

export async function spooled(batches: AsyncIterable<RowBatch>, bench: Workbench): Promise<Spool> {
  const spool = new Spool(bench);
  for await (const batch of batches) spool.add(batch);
  return spool;
}
