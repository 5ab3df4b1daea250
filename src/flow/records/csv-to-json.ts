// A large CSV item to JSON in one pass, on every core. DuckDB's own JSON export would round decimals.
import { statSync, truncateSync, writeFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { codeOf } from '../../common/failure.ts';
import type { WorkContext } from '../../connectors/connector.ts';
import { wireExpression } from '../../connectors/duckdb/export.ts';
import type { DuckdbSession } from '../../connectors/duckdb/session.ts';
import type { Column } from '../../connectors/types.ts';
import { quoteText } from '../../language/sql/literal.ts';
import { syncFile } from '../files/sync.ts';
import type { Item } from '../item.ts';
import type { Step } from '../processor.ts';
import type { RecordSchema } from './avro/schema.ts';
import { csvOf, giveUp, MISFIT, stillUnseen } from './csv-sql.ts';
import { type Written, writtenAs } from './io.ts';
import { isNumeric } from './objects.ts';
import { Plans } from './query-plans.ts';
import { fromFile, withFlowFile } from './query-sources.ts';
import type { Glance, RecordWriter } from './records.ts';
import { openSandbox } from './sandbox.ts';
import { jsonOfField } from './schema-sql.ts';

const SYNC_MS = 200;
/** No zero with a sign: the usual reading keeps -0 as text, and takes -0.00 for 0.00. */
const USUAL_NUMBER = String.raw`(0|-?[1-9]\d*)(\.\d+)?|-0\.0*[1-9]\d*`;

/** SQL for each field's JSON, or NULL, and what they are selected from. */
interface Fields {
  columns: Column[];
  values: string[];
  from: string;
}

/** A number is copied as it is spelt. A date is a string like any other. */
function copied(glance: Glance): Fields {
  const values = glance.columns.map(({ name, type: { kind } }, index) => {
    const text = `c${index}`;
    if (glance.unseen.has(name)) return stillUnseen(text);
    if (kind !== 'boolean' && !isNumeric(kind)) return `to_json(${text})`;
    const pattern = kind === 'boolean' ? 'true|false' : USUAL_NUMBER;
    return `CASE WHEN regexp_full_match(${text}, '${pattern}') IS NOT FALSE THEN ${text} ELSE ${MISFIT} END`;
  });
  return { columns: glance.columns, values, from: csvOf(glance) };
}

function conformed(glance: Glance, { fields, columns }: RecordSchema): Fields | undefined {
  const names = glance.columns.map(({ name }) => name);
  const values = fields.flatMap((field) => jsonOfField(field, names) ?? []);
  return values.length < columns.length || columns.length === 0 ? undefined : { columns, values, from: csvOf(glance) };
}

const whole = (glance: Glance): Fields | undefined =>
  glance.schema ? conformed(glance, glance.schema) : copied(glance);

function jsonOf(column: Column): string | undefined {
  const { kind } = column.type;
  const text = `(${wireExpression(column)})::VARCHAR`;
  if (kind === 'text' || kind === 'date') return `to_json(${text})`;
  if (kind === 'float') return `CASE WHEN ${text} ~ '.*\\d' THEN ${text} ELSE '"' || ${text} || '"' END`;
  return kind === 'boolean' || isNumeric(kind) ? text : undefined;
}

async function selected(glance: Glance, sql: string, session: DuckdbSession): Promise<Fields | undefined> {
  const source = fromFile(glance, sql);
  if (source === undefined) return undefined;
  const { query, described, columns } = await new Plans(session).of(sql, source, glance.columns);
  const values = described.flatMap((column) => jsonOf(column) ?? []);
  return values.length < columns.length ? undefined : { columns, values, from: `(${withFlowFile(source, query)})` };
}

async function copy(
  { columns, values, from }: Fields,
  isArray: boolean,
  path: string,
  session: DuckdbSession,
): Promise<number> {
  const members = columns.map(({ name }, index) => {
    const key = quoteText(`${index === 0 ? '{' : ','}${JSON.stringify(name)}:`);
    return `${key}, coalesce((${values[index]})::VARCHAR, 'null')`;
  });
  const frame = isArray ? `PREFIX '[', SUFFIX ']', NEW_LINE ','` : String.raw`NEW_LINE '\n'`;
  const count = await session.run(String.raw`COPY (SELECT concat(${members}, '}') FROM ${from}) TO ${quoteText(path)}
    (FORMAT csv, HEADER false, QUOTE '', ESCAPE '', DELIMITER E'\x01', COMPRESSION none, ${frame})`);
  if (!isArray && count > 0) truncateSync(path, statSync(path).size - 1);
  return count;
}

/** Keeps the disk at work meanwhile, so that little is left for the step's own sync. */
async function syncing<T>(path: string, writing: Promise<T>): Promise<T> {
  const written = Promise.allSettled([writing]);
  while (!(await Promise.race([written, delay(SYNC_MS, false)]))) {
    await syncFile(path).catch((error: unknown) => {
      if (codeOf(error) !== 'ENOENT') throw error;
    });
  }
  return writing;
}

/** The item's records, or the result of `sql` over them. Undefined if they must be written the usual way. */
export async function csvToJson(
  { item, glance, sql }: { item: Item; glance: Glance; sql?: string },
  writer: RecordWriter,
  step: Step,
  context: WorkContext,
): Promise<Written | undefined> {
  if (!writer.plainJson || writer.describe || writer.schemaFor(item)) return undefined;
  let count: number | undefined;
  const content = await step.writeFile(async (path) => {
    const { session, close } = await openSandbox(context, [glance.path, path]);
    try {
      const fields = sql === undefined ? whole(glance) : await selected(glance, sql, session).catch(giveUp);
      count = fields && (await syncing(path, copy(fields, writer.plainJson === 'array', path, session).catch(giveUp)));
    } finally {
      close();
    }
    if (await glance.isDoubtful) count = undefined;
    if (count === undefined) writeFileSync(path, '');
  });
  return count === undefined ? undefined : writtenAs(writer, content, count);
}
