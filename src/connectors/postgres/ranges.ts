// Reads one table in key ranges, on several sessions that share a snapshot.

import { quoteText } from '../../language/sql/literal.ts';
import { quoteName } from '../../language/sql/token.ts';
import { interleaved, type KeyRange, openUpTo, rangeCondition, rangesBetween } from '../key-ranges.ts';
import type { RowBatch } from '../types.ts';
import type { PostgresSession } from './session.ts';

/** Copies the rows that a WHERE clause leaves. */
export type Copier = (session: PostgresSession, where: string) => AsyncIterable<RowBatch>;

const SAMPLE_ROWS = 10_000;

export class PostgresRanges {
  private readonly key: string;
  private readonly lock: string;

  constructor(
    private readonly table: string,
    key: string,
    private readonly openSession: () => Promise<PostgresSession>,
  ) {
    this.key = quoteName(key);
    this.lock = `LOCK ${table} IN ACCESS SHARE MODE`;
  }

  async bounds(session: PostgresSession, count: number, estimatedRows: number): Promise<string[]> {
    const shares = Array.from({ length: count - 1 }, (_, index) => (index + 1) / count);
    const found = await session.select<{ bound: string }>(`
      SELECT unnest(percentile_disc('{${shares}}'::float8[]) WITHIN GROUP (ORDER BY ${this.key}))::text AS bound
      FROM ${this.table} TABLESAMPLE SYSTEM (${Math.min(100, (100 * SAMPLE_ROWS) / estimatedRows)})`);
    return [...new Set(found.map(({ bound }) => bound))];
  }

  async holding<T>(work: (snapshot: string) => Promise<T>): Promise<T> {
    const session = await this.openSession();
    try {
      return await work(await this.exportSnapshot(session));
    } finally {
      await session.close();
    }
  }

  async *one(snapshot: string, range: KeyRange, copy: Copier): AsyncIterable<RowBatch> {
    const session = await this.join(snapshot);
    try {
      yield* copy(session, this.where(range));
    } finally {
      await session.close();
    }
  }

  /**
   * Where the server allows fewer sessions than there are ranges, the last ranges are read as one.
   * `within` is a snapshot to read from, and a session that is in it already.
   */
  async *all(bounds: string[], copy: Copier, within?: { snapshot: string; connected(): Promise<PostgresSession> }) {
    const first = await (within?.connected ?? this.openSession)();
    const opened = within ? [] : [first];
    try {
      const snapshot = within?.snapshot ?? (await this.exportSnapshot(first));
      const others = await openUpTo(bounds.length, () => this.join(snapshot));
      opened.push(...others);
      const ranges = rangesBetween(bounds.slice(0, others.length));
      yield* interleaved(ranges.map((range, index) => copy(others[index - 1] ?? first, this.where(range))));
    } finally {
      await Promise.all(opened.map((session) => session.close()));
    }
  }

  private where(range: KeyRange): string {
    return ` WHERE ${rangeCondition(this.key, range, quoteText)}`;
  }

  private async exportSnapshot(session: PostgresSession): Promise<string> {
    await session.run(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ${this.lock}`);
    const [exported] = await session.select<{ name: string }>('SELECT pg_export_snapshot() AS name');
    return exported?.name ?? '';
  }

  /** A session that queued for the table's lock could wait for the one that holds the snapshot. */
  private async join(snapshot: string): Promise<PostgresSession> {
    const session = await this.openSession();
    try {
      await session.enterSnapshot(snapshot, `${this.lock} NOWAIT`);
      return session;
    } catch (error) {
      await session.close();
      throw error;
    }
  }
}
