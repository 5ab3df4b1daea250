import { counted } from '../../common/count.ts';
import { Failure } from '../../common/failure.ts';
import { nearest } from '../../common/nearest.ts';
import type { ConnectionSettings } from '../../connectors/connector.ts';
import {
  type Database,
  type Load,
  newTableName,
  type Rejection,
  type Rows,
  type TableName,
  type Transaction,
} from '../../connectors/database.ts';
import { runScript } from '../../connectors/script.ts';
import { SourceTables } from '../../replicate/source-tables.ts';
import { forEachRow } from '../bound-sql.ts';
import type { Live } from '../pipeline.ts';
import { extended, type Field, isSameName, type Relation } from '../relation.ts';
import { bracketed, runStatements } from '../sources/database.ts';
import type { Step } from '../step.ts';
import { type TargetRows, targetRows } from './export.ts';
import type { TargetOptions } from './options.ts';
import { withInstants } from './zones.ts';

const MODES = { append: 'insert', truncate: 'replace', merge: 'upsert' } as const;
/** From here on, computing the rows while the table takes them is worth it. */
const MANY_ROWS = 100_000;
const REJECTS_AT_ONCE = 2000;

/** The table as the database spells it. Columns are not added to one that exists, unless that is asked for. */
async function locateTable(
  database: Database,
  connection: string,
  rows: Rows,
  options: TargetOptions,
): Promise<TableName> {
  const { table = '', add_columns, pre_sql } = options;
  const entry = database.sql && (await SourceTables.of(database, connection)).find(table);
  if (!entry || !database.sql) return newTableName(database, table);
  const found = entry.inDefaultSchema ? { name: entry.name } : { schema: entry.schema, name: entry.name };
  if (add_columns || pre_sql?.parts.some((part) => typeof part === 'string' && /\b(ALTER|DROP)\b/i.test(part)))
    return found;
  let names: string[] = [];
  await runScript(database.sql, `SELECT * FROM ${bracketed(found)} WHERE 1 = 0`, (batch) => {
    names = batch.names;
  });
  const extra = rows.columns.find(({ name }) => name !== '' && !names.some((known) => isSameName(known, name)));
  if (!extra) return found;
  const guess = nearest(extra.name, names);
  const fix = 'List the columns to write under "columns", or set "add_columns: true".';
  throw new Failure(
    `The table "${table}" has no column "${extra.name}".`,
    guess ? `Did you mean "${guess}"? ${fix}` : fix,
  );
}

/** Loads the rows, and passes those that the table refuses to the reject file. */
async function loadRejecting(
  transaction: Transaction,
  load: Load & { rows: TargetRows },
  step: Step,
  live: Live,
): Promise<{ written: number; rejected: number }> {
  let [pending, rejected]: [Rejection[], number] = [[], 0];
  async function flush(): Promise<void> {
    if (pending.length === 0) return;
    await load.rows.computed();
    const places = await step.pipeline.origins.describe(await load.rows.originsOf(pending.map(({ row }) => row)));
    const rejects = pending.map(({ values, column, reason }, index) => {
      const named = load.rows.columns.map(({ name }, at) => [name, values[at]]).filter(([name]) => name !== '');
      const because = column === undefined || reason.includes(column) ? reason : `${reason} (${column})`;
      return {
        step: step.name,
        kind: 'target' as const,
        where: places[index] as string,
        reason: because,
        row: JSON.stringify(Object.fromEntries(named)),
      };
    });
    pending = [];
    await live.rejects.add(rejects);
  }
  const written = await transaction.load({
    ...load,
    async onReject(rejection) {
      rejected++;
      if (pending.push(rejection) > Math.min(live.rejects.room, REJECTS_AT_ONCE)) await flush();
    },
  });
  await flush();
  return { written, rejected };
}

/** The relation is settled. */
export async function writeTable(
  settings: ConnectionSettings,
  options: TargetOptions,
  all: Relation,
  step: Step,
  live: Live,
): Promise<void> {
  const { pipeline } = step;
  const { mode: chosen = 'insert', key, update_as = 'update', update_sql, pre_sql, post_sql } = options;
  const mode: Load['mode'] = chosen in MODES ? MODES[chosen as keyof typeof MODES] : (chosen as Load['mode']);
  const rowType = options.mode === undefined || mode === 'replace' ? all.rowType : undefined;
  const isUpdate = update_sql && (rowType ? `${rowType} = 1` : String(mode === 'update'));
  const part = (condition: string): Relation => ({
    ...all,
    from: `(FROM ${all.from} WHERE ${condition})`,
    table: undefined,
  });
  let relation = isUpdate ? part(`NOT (${isUpdate})`) : all;
  if (options.file === undefined) relation = await withInstants(relation, settings, options.table ?? '', step, live);
  const [, changes = 0] = rowType ? await pipeline.count(relation.from, `nullif(${rowType}, 0)`) : [];
  if (changes > 0) {
    const operation: Field = { name: '', id: pipeline.name(), type: { type: 'string' } };
    const marked = extended(relation, [`['insert', '${update_as}', 'delete'][${rowType} + 1] AS ${operation.id}`]);
    relation = { ...marked, fields: [operation, ...relation.fields] };
  }
  const slices = live.slices?.areSeveral ? live.slices : undefined;
  const own = await targetRows(relation, !isUpdate && !slices && all.rows >= MANY_ROWS, step, live);
  const rows = slices?.toTarget(own) ?? own;
  if (slices?.isFollowing) return;
  const declaredKey = key?.map((name) => step.field(all, name).name);
  let table: TableName;

  live.deliveries?.add(settings, step.name, {
    label: options.file ?? `the table "${options.table}"`,
    // The key of an upsert may be a sequence's number, or the time.
    isRepeatable: mode !== 'insert' && mode !== 'upsert' && changes === 0 && !update_sql && !pre_sql && !post_sql,
    async locate(database) {
      table = await locateTable(database, settings.name, rows, options);
      return table;
    },
    async write(transaction) {
      if (pre_sql) await runStatements(transaction, pre_sql, 'pre_sql');
      if (changes > 0 && mode === 'replace') {
        await transaction.load({
          table,
          mode,
          declaredKey,
          rows: { ...rows, columns: rows.columns.slice(1), estimatedCount: 0, async *read() {} },
        });
      }
      const load = { table, rows, declaredKey, mode: changes > 0 ? ('changes' as const) : mode };
      let { written, rejected } =
        isUpdate === 'true' ? { written: 0, rejected: 0 } : await loadRejecting(transaction, load, step, live);
      if (update_sql) {
        await forEachRow(
          transaction,
          update_sql,
          await step.store(part(isUpdate as string), true),
          step,
          async (run) => {
            if ((await run()) > 0) written++;
          },
        );
      }
      if (post_sql) await runStatements(transaction, post_sql, 'post_sql');
      await rows.computed();
      const idle = rows.count() - written - rejected;
      pipeline.counts.written += written;
      pipeline.counts.filtered += idle;
      const note = idle > 0 ? ` Another ${idle} found no row, or gave way to a later one with the same key.` : '';
      live.surroundings.log(
        `${step.name}: wrote ${counted(written, 'row')} to ${options.file ?? options.table}.${note}`,
      );
    },
  });
}
