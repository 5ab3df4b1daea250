// Builds a mapping once for each slice of its source, so that the target loads while the source is still being read.
import { EventEmitter, once } from 'node:events';
import { Failure } from '../../common/failure.ts';
import type { Rows } from '../../connectors/database.ts';
import { duckdbType } from '../../connectors/duckdb/types.ts';
import type { RowBatch } from '../../connectors/types.ts';
import type { Pipeline } from '../pipeline.ts';
import type { Relation } from '../relation.ts';
import { type Loading, loadRows } from '../sources/tables.ts';
import type { TargetRows } from '../targets/export.ts';
import { Gatherer } from './gatherer.ts';

export type LoadRows = (rows: Rows, loading: Loading) => Promise<Relation>;

const typesOf = ({ fields }: Relation): string =>
  JSON.stringify(fields.map(({ type, stored }) => [type, stored?.type]));

/** The session must begin again, with all rows at once. */
export class UnevenSlices extends Error {}

export class Slices {
  /** Whether the source has proved larger than one slice. */
  areSeveral = false;
  /** Whether the steps are being built for a slice after the first. */
  isFollowing = false;
  private hasMore = false;
  private next: (() => Promise<Relation>) | undefined;
  private gatherer: Gatherer | undefined;
  private reading: Promise<Relation> | undefined;
  private building: Promise<void> | undefined;
  private readonly cancelled = new AbortController();
  private readonly made: TargetRows[] = [];
  private readonly changes = new EventEmitter();

  /** @param buildAgain Builds all the steps, of which the source and the target come back here. */
  constructor(private readonly buildAgain: () => Promise<void>) {}

  /** The next slice. `open` is called once, and holds the source open for as long as `load` takes. */
  fromSource(
    open: (load: LoadRows, cancelled: AbortSignal) => Promise<Relation>,
    pipeline: Pipeline,
  ): Promise<Relation> {
    if (this.next) return this.next();
    return new Promise((resolve, reject) => {
      this.reading = open(async (rows, loading) => {
        // The type of a decimal with no declared size is measured on all its values.
        if (!rows.columns.every(duckdbType)) return loadRows(rows, loading, pipeline);
        this.next = this.slicesOf(rows, loading, pipeline);
        const first = await this.next();
        if (!this.areSeveral) return first;
        resolve(first);
        await this.gatherer?.ended;
        return first;
      }, this.cancelled.signal);
      this.reading.then(resolve, reject);
    });
  }

  /** Takes one slice's rows, and gives those of all slices. The rest are computed once they are asked for. */
  toTarget(slice: TargetRows): TargetRows {
    const { made, changes } = this;
    made.push(slice);
    changes.emit('change');
    const computed = () => (this.building ??= this.buildRest());
    async function* read(): AsyncIterable<RowBatch> {
      let hasEnded = false;
      const ended = computed().finally(() => {
        hasEnded = true;
        changes.emit('change');
      });
      ended.catch(() => {});
      for (let at = 0; ; at++) {
        while (at === made.length && !hasEnded) await once(changes, 'change');
        if (hasEnded) await ended;
        if (at === made.length) return;
        yield* (made[at] as TargetRows).read();
      }
    }
    async function originsOf(rows: number[]): Promise<number[]> {
      const origins: number[] = [];
      let before = 0;
      for (const { count, originsOf } of made) {
        const own = rows.filter((row) => row > before && row <= before + count());
        if (own.length > 0) origins.push(...(await originsOf(own.map((row) => row - before))));
        before += count();
      }
      return origins;
    }
    const count = () => made.reduce((sum, each) => sum + each.count(), 0);
    return { ...slice, estimatedCount: undefined, read, computed, count, originsOf };
  }

  /** Resolves once neither the source nor the steps are at work. */
  async close(): Promise<void> {
    const error = new Failure('It was cancelled.');
    this.gatherer?.stop({ error });
    if (this.hasMore) this.cancelled.abort(error);
    await Promise.allSettled([this.reading, this.building]);
  }

  private async buildRest(): Promise<void> {
    this.isFollowing = true;
    while (this.hasMore) await this.buildAgain();
    this.isFollowing = false;
    await this.reading;
  }

  private slicesOf(all: Rows, loading: Loading, pipeline: Pipeline): () => Promise<Relation> {
    const take = async (rows: Rows): Promise<RowBatch[]> => {
      this.gatherer ??= new Gatherer(rows.read());
      const { batches, isLast } = await this.gatherer.take();
      this.hasMore = !isLast;
      this.areSeveral ||= !isLast;
      return batches;
    };
    const sliced = (rows: Rows): Rows => ({
      ...rows,
      shortcuts: undefined,
      pick: rows.pick && ((names) => sliced(rows.pick?.(names) ?? rows)),
      async *read() {
        yield* await take(rows);
      },
    });
    let [rowsBefore, types]: [number, string?] = [0];
    return async () => {
      const relation = await loadRows(sliced(all), { ...loading, rowsBefore }, pipeline);
      // A value such as NaN has turned a column into text, as it would for all rows if they came at once.
      types ??= typesOf(relation);
      if (types !== typesOf(relation)) throw new UnevenSlices();
      rowsBefore += relation.rows;
      return relation;
    };
  }
}
