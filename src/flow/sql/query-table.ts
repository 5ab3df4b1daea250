// The work of query_database_table and query_database_table_record.
import { hash } from 'node:crypto';
import type { Cell, ResultBatch, SqlAccess } from '../../connectors/database.ts';
import { withScratch } from '../../connectors/scratch.ts';
import { runScript } from '../../connectors/script.ts';
import type { ProcessorContext, Worker } from '../processor.ts';
import type { TableOptions } from './options.ts';
import { type Output, queryPool, resultSender } from './output.ts';
import { firstRow, Result } from './result.ts';
import { type Mark, markOf, Selection } from './selection.ts';

const MOST_AT_MARK = 10_000;

interface Position {
  mark: Mark;
  /** The rows at the mark that were given, so that one which arrives late with the same value is not missed. */
  seen?: string[];
}

const fingerprint = (row: Cell[]): string =>
  hash('sha1', JSON.stringify(row.map((cell) => cell?.text)), 'base64').slice(0, 16);

/** Follows rows that come in order, and leaves out those that the last run gave. */
class Progress {
  private readonly given = new Map<string, number>();
  private readonly start: string;
  private current: string;
  private mark: Mark;
  private atMark: Cell[][] = [];

  constructor(
    private readonly before: Position,
    private readonly cursors: number,
  ) {
    for (const print of before.seen ?? []) this.given.set(print, (this.given.get(print) ?? 0) + 1);
    this.mark = before.mark;
    this.current = this.start = Progress.spell(before.mark);
  }

  private static spell(mark: Mark): string {
    return mark.map(({ text }) => text).join('\0');
  }

  /** The row ends in the values of the cursors. */
  isNew(row: Cell[]): boolean {
    const mark = markOf(row.slice(-this.cursors));
    const spelt = Progress.spell(mark);
    if (spelt !== this.current) [this.mark, this.current, this.atMark] = [mark, spelt, []];
    if (this.atMark.length <= MOST_AT_MARK) this.atMark.push(row);
    if (spelt !== this.start || this.given.size === 0) return true;
    const print = fingerprint(row);
    const left = this.given.get(print) ?? 0;
    this.given.set(print, left - 1);
    return left <= 0;
  }

  get position(): Position {
    if (this.atMark.length === 0) return this.before;
    return { mark: this.mark, seen: this.atMark.length > MOST_AT_MARK ? undefined : this.atMark.map(fingerprint) };
  }
}

export function tableQuerier(options: TableOptions, output: Output, context: ProcessorContext): Worker {
  const pool = queryPool(options, 'read', context);
  const send = resultSender(options, output, context);

  async function firstPosition(selection: Selection, sql: SqlAccess): Promise<Position> {
    const isFromStart = options.initial_load_strategy === 'Start at Beginning' || selection.cursors.length === 0;
    return { mark: isFromStart ? selection.initialMark : markOf(await firstRow(sql, selection.greatest)) };
  }

  async function read(selection: Selection, sql: SqlAccess, from: Position, result: Result): Promise<Position> {
    const { cursors, columns } = selection;
    const progress = new Progress(from, cursors.length);
    const what = [columns, ...cursors.map((name, index) => `${name} AS millrace_mark_${index}`)].join(', ');
    const query = selection.select(what, [selection.compare(from.seen ? '>=' : '>', from.mark)], selection.order);
    const receive = ({ names, rows }: ResultBatch) =>
      result.receive({ names: names.slice(0, -cursors.length), rows: rows.filter((row) => progress.isNew(row)) });
    await runScript(sql, query, cursors.length > 0 ? receive : result.receive);
    return progress.position;
  }

  return {
    poll: (step) =>
      withScratch(async (scratch) => {
        const result = new Result(scratch);
        const marks = await pool.use(async ({ sql }) => {
          const selection = new Selection(options, undefined, sql.dialect);
          const known = step.state.get<Position>(selection.key);
          const position = await read(selection, sql, known ?? (await firstPosition(selection, sql)), result);
          if (!known || result.count > 0) step.state.set(selection.key, position);
          return selection.attributes(position.mark);
        });
        if (result.count === 0) return;
        const tablename = options.table_name.evaluate();
        await send(result, undefined, step, (rows) => ({ tablename, 'querydbtable.row.count': rows, ...marks }));
      }),
    close: pool.close,
  };
}
