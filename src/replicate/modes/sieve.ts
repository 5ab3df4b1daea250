// Sorts the rows of a reading by their cursor: new ones, ones that an earlier run may have loaded, and ones with none.
import { hash } from 'node:crypto';
import { WireScanner } from '../../connectors/formats/wire.ts';
import type { RowBatch } from '../../connectors/types.ts';
import { Spool, type Workbench } from '../rows/spool.ts';
import type { CursorScale, Point, Rank } from './cursor-scale.ts';

export interface Bounds {
  from?: Point;
  end?: Point;
  /** Rows above it are new. With `all`, the destination may hold any row. */
  mark?: Point | 'all';
}

const MOST_RECENT = 32;

type Pile = 'fresh' | 'overlap' | 'nulls';

export class Sieve implements Record<Pile, Spool> {
  readonly fresh: Spool;
  readonly overlap: Spool;
  readonly nulls: Spool;
  /** The highest cursor read, and the highest that is not in the future. */
  highest?: Point;
  highestPast?: Point;
  isAscending = true;
  /** The latest new rows, each batch with a cursor that none of its rows exceeds. */
  private recent: { batch: RowBatch; top: Rank }[] = [];

  /** @param compared For each column, whether it counts in a digest. */
  constructor(
    bench: Workbench,
    private readonly scale: CursorScale,
    private readonly index: number,
    private readonly compared: boolean[],
    private readonly bounds: Bounds,
  ) {
    [this.fresh, this.overlap, this.nulls] = [new Spool(bench), new Spool(bench), new Spool(bench)];
  }

  add({ bytes }: RowBatch): void {
    let run = { pile: undefined as Pile | undefined, start: 0, rows: 0 };
    const endRun = (end: number) => {
      if (!run.pile) return;
      const part = bytes.subarray(run.start, end);
      // A few rows must not keep their whole batch in memory.
      const batch = { bytes: part.length * 2 < bytes.length ? Buffer.from(part) : part, rows: run.rows };
      this[run.pile].add(batch);
      if (run.pile === 'fresh' && this.highest && this.recent.push({ batch, top: this.highest.rank }) > MOST_RECENT)
        this.recent.shift();
    };
    this.eachRow(bytes, (text, start) => {
      const pile = this.pileOf(text);
      if (pile !== run.pile) {
        endRun(start);
        run = { pile, start, rows: 0 };
      }
      run.rows++;
    });
    endRun(bytes.length);
  }

  /** Of the rows that a reading from `from` would meet again. Where it misses some, they are only compared once more. */
  digestFrom(from: Point | undefined): Promise<string> {
    const recent = this.recent.flatMap(({ batch, top }) => (from && top < from.rank ? [] : batch));
    return this.digest([this.overlap.read(), recent], from);
  }

  /** The same for the same rows in any order, and small however many they are. */
  async digest(sources: (AsyncIterable<RowBatch> | RowBatch[])[], from?: Point): Promise<string> {
    const isWhole = this.compared.every(Boolean);
    let [sum, count] = [0n, 0];
    for (const batches of sources) {
      for await (const { bytes } of batches) {
        this.eachRow(bytes, (text, start, end) => {
          if (from && (this.scale.rank(text) as Rank) < from.rank) return;
          const row = bytes.subarray(start, end);
          sum += BigInt(`0x${hash('sha256', isWhole ? row : this.comparedPart(row)).slice(0, 24)}`);
          count++;
        });
      }
    }
    return `${count}:${sum.toString(36)}`;
  }

  private comparedPart(row: Buffer): string {
    const field = new WireScanner(row);
    return JSON.stringify(this.compared.map((counts) => field.next() && counts && field.text()));
  }

  private eachRow(bytes: Buffer, visit: (cursor: string | null, start: number, end: number) => void): void {
    let [start, column] = [0, 0];
    let text: string | null = null;
    for (const field = new WireScanner(bytes); field.next(); ) {
      if (column++ === this.index) text = field.text();
      if (!field.endsRow) continue;
      visit(text, start, field.position);
      start = field.position;
      column = 0;
    }
  }

  private pileOf(text: string | null): Pile | undefined {
    const rank = this.scale.rank(text);
    if (rank === undefined || text === null) return 'nulls';
    const { from, end, mark } = this.bounds;
    if ((from && rank < from.rank) || (end && rank > end.rank)) return undefined;
    if (!this.highest || rank > this.highest.rank) this.highest = { text, rank };
    else if (rank < this.highest.rank) this.isAscending = false;
    if ((!this.highestPast || rank > this.highestPast.rank) && !this.scale.isFuture(text, rank))
      this.highestPast = { text, rank };
    return mark === 'all' || (mark && rank <= mark.rank) ? 'overlap' : 'fresh';
  }
}
