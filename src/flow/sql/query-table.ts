// The work of query_database_table and query_database_table_record.
import type { ResultBatch, Rows } from '../../connectors/database.ts';
import { withScratch } from '../../connectors/scratch.ts';
import { runScript } from '../../connectors/script.ts';
import type { ProcessorContext, Worker } from '../processor.ts';
import { frontierOf, scaleOf, settledMark } from './frontier.ts';
import type { TableOptions } from './options.ts';
import { type Output, queryPool, resultSender } from './output.ts';
import type { Connection } from './pool.ts';
import { MOST_REMEMBERED, type Position, RecentRows } from './recent-rows.ts';
import { Result } from './result.ts';
import { type Mark, Selection } from './selection.ts';

/** SQL for a row's number from `MOST_REMEMBERED`. */
async function standing(selection: Selection, connection: Connection, from: Mark, table?: Rows): Promise<string> {
  const { closed, recent, open } = MOST_REMEMBERED;
  const { top } = await frontierOf(selection, connection);
  const settled = await settledMark(table, selection, from, top, true);
  const [first] = settled;
  if (!first) return String(open);
  const scale = scaleOf(settled);
  const point = scale?.point(first.text);
  const back = point ? scale?.back(point) : first;
  // A day goes on getting rows.
  const isOpen = selection.compare(settled !== top || first.kind === 'date' ? '>=' : '>', [first]);
  const isRecent = back ? selection.compare('>=', [{ ...first, text: back.text }]) : '1 = 1';
  return `CASE WHEN ${isOpen} THEN ${open} WHEN ${isRecent} THEN ${recent} ELSE ${closed} END`;
}

export function tableQuerier(options: TableOptions, output: Output, context: ProcessorContext): Worker {
  const pool = queryPool(options, 'read', context);
  const send = resultSender(options, output, context);

  async function firstPosition(selection: Selection, connection: Connection): Promise<Position> {
    const isFromStart = options.initial_load_strategy === 'Start at Beginning';
    const mark = isFromStart ? selection.initialMark : (await frontierOf(selection, connection)).top;
    return { mark, seen: [], nulls: mark.length === 0 ? [] : undefined };
  }

  async function read(selection: Selection, connection: Connection, from: Position, result: Result) {
    const { cursors, columns } = selection;
    const table = await connection.rowsIfTable(selection.table);
    const recent = new RecentRows(from, cursors.length, selection.coversKey(table));
    const marks = [...cursors, await standing(selection, connection, from.mark, table)];
    const what = [columns, ...marks.map((sql, index) => `${sql} AS millrace_mark_${index}`)].join(', ');
    const later = selection.compare('>', from.mark);
    const wanted = later && from.nulls && selection.mayBeNull(table);
    const query = selection.select(what, [wanted ? `(${later} OR ${cursors[0]} IS NULL)` : later], selection.order);
    await runScript(connection.sql, query, ({ names, rows }: ResultBatch) =>
      result.receive({ names: names.slice(0, -marks.length), rows: rows.filter((row) => recent.isNew(row)) }),
    );
    return recent;
  }

  return {
    poll: (step) =>
      withScratch(async (scratch) => {
        const result = new Result(scratch);
        const marks = await pool.use(async (connection) => {
          const selection = new Selection(options, undefined, connection.sql.dialect);
          if (selection.cursors.length === 0)
            return void (await runScript(connection.sql, selection.select(selection.columns, []), result.receive));
          const known = step.state.get<Position>(selection.key);
          const recent = await read(
            selection,
            connection,
            known ?? (await firstPosition(selection, connection)),
            result,
          );
          const position = recent.position();
          if (result.count > 0 || position.seen.length !== known?.seen.length) step.state.set(selection.key, position);
          return selection.attributes(recent.greatest);
        });
        if (result.count === 0) return;
        const tablename = options.table_name.evaluate();
        await send(result, undefined, step, (rows) => ({ tablename, 'querydbtable.row.count': rows, ...marks }));
      }),
    close: pool.close,
  };
}
