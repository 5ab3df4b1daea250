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

type Pile = 'fresh' | 'overlap' | 'nulls';

export class Sieve implements Record<Pile, Spool> {
  readonly fresh: Spool;
  readonly overlap: Spool;
  readonly nulls: Spool;
  /** The highest cursor read, and the highest that is not in the future. */
  highest?: Point;
  highestPast?: Point;
  isAscending = true;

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
      this[run.pile].add({ bytes: part.length * 2 < bytes.length ? Buffer.from(part) : part, rows: run.rows });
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

  /** The same for the same rows in any order, and small however many they are. */
  async digest(spools: Spool[], from?: Point): Promise<string> {
    const isWhole = this.compared.every(Boolean);
    let [sum, count] = [0n, 0];
    for (const spool of spools) {
      for await (const { bytes } of spool.read()) {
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
