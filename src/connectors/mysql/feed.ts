// Sends rows into one table: by LOAD DATA LOCAL, or by INSERTs where the server has that turned off.
import { Readable } from 'node:stream';
import { quoteText } from '../../language/sql/literal.ts';
import { quoteName } from '../../language/sql/token.ts';
import { ByteSink } from '../formats/byte-sink.ts';
import { BACKSLASH, LF, TAB } from '../formats/bytes.ts';
import { WireScanner } from '../formats/wire.ts';
import { nameList } from '../loading/sql-text.ts';
import { ServerError } from '../servers/errors.ts';
import { storedRows, storedText } from '../servers/fields.ts';
import type { Feed, Field } from '../servers/session.ts';
import type { MysqlConnection } from './connection.ts';
import { mysqlError } from './errors.ts';
import type { MysqlColumn } from './types.ts';

const PACKET_BYTES = 128 * 1024;
const STATEMENT_CHARACTERS = 256 * 1024;
/** It is about the server's own log, not about the rows. */
const UNSAFE_FOR_BINARY_LOG = '1592';

/** The SQL that turns a value's text into the column's value, where the server would not. */
function assigned({ type, family }: MysqlColumn, text: string): string | undefined {
  if (type.kind === 'binary') return `UNHEX(SUBSTRING(${text}, 3))`;
  return family === 'bit' ? `CAST(${text} AS UNSIGNED)` : undefined;
}

function needsEscapes({ bytes, start, end }: WireScanner): boolean {
  for (let at = start; at < end; at++) {
    const byte = bytes[at] as number;
    if (byte <= LF || byte === BACKSLASH) return true;
  }
  return false;
}

/** As lines of tab-separated values, in which a backslash escapes. */
function toLines(bytes: Buffer, fields: Field[], rowsBefore: number, sink: ByteSink): Buffer {
  let row = rowsBefore + 1;
  let index = 0;
  for (const value = new WireScanner(bytes); value.next(); ) {
    const field = fields[index++] as Field;
    if (field.convert || value.isNull || value.escaped || needsEscapes(value)) {
      const text = storedText(value.text(), field, row);
      sink.text(text === null ? '\\N' : text.replace(/[\\\t\n]/g, '\\$&'));
    } else {
      sink.copy(bytes, value.start, value.end);
    }
    sink.byte(value.endsRow ? LF : TAB);
    if (value.endsRow) {
      row++;
      index = 0;
    }
  }
  return sink.take();
}

/** The row of the statement that has just failed or warned, which MariaDB tells from 10.7 on. */
async function rowAtFault(connection: MysqlConnection, condition: number, message: string): Promise<number> {
  const told = await connection
    .run(`GET DIAGNOSTICS CONDITION ${condition} @millrace_row = ROW_NUMBER`)
    .then(() => connection.select('SELECT @millrace_row'))
    .catch(() => []);
  return Number(told[0]?.[0] ?? /at row (\d+)$/.exec(message)?.[1] ?? 0);
}

async function locate(connection: MysqlConnection, error: ServerError, condition: number, rowsBefore: number) {
  const row = error.kind && error.kind !== 'lost' ? await rowAtFault(connection, condition, error.message) : 0;
  error.message = error.message.replace(/ at row \d+$/, '');
  return Object.assign(error, { row: row > 0 ? rowsBefore + row : undefined });
}

/** Under LOCAL the server only warns of a row that it changes or leaves out, and of rounding it only takes note. */
async function runExactly(connection: MysqlConnection, sql: string, rowsBefore: number, file?: Readable) {
  // Whatever file the server names, it gets these rows.
  const { affectedRows, warningStatus } = await connection
    .run(sql, file && { infileStreamFactory: () => file })
    .catch(async (error) => {
      throw error instanceof ServerError ? await locate(connection, error, 1, rowsBefore) : error;
    });
  if (warningStatus === 0) return affectedRows;
  const warnings = await connection.select('SHOW WARNINGS');
  const at = warnings.findIndex(([, code]) => code !== UNSAFE_FOR_BINARY_LOG);
  if (at < 0 && warnings.length === warningStatus) return affectedRows;
  const [, code, message] = warnings[at] ?? [];
  const error = mysqlError(Number(code), message ?? 'the server changed or left out a row, and does not say why');
  throw await locate(connection, error, at + 1, rowsBefore);
}

export async function loadData(connection: MysqlConnection, feed: Feed<MysqlColumn>): Promise<number> {
  const { table, fields, batches, overwrites } = feed;
  const settings = fields.map(({ column, skipped }, index) => (skipped ? undefined : assigned(column, `@f${index}`)));
  const targets = fields.map(({ name, skipped }, index) =>
    skipped || settings[index] ? `@f${index}` : quoteName(name),
  );
  const assignments = fields.flatMap(({ name }, index) =>
    settings[index] ? `${quoteName(name)} = ${settings[index]}` : [],
  );
  const statement = `
    LOAD DATA LOCAL INFILE 'rows' ${overwrites ? 'REPLACE' : ''} INTO TABLE ${table} CHARACTER SET utf8mb4
    FIELDS TERMINATED BY X'09' ESCAPED BY X'5C' LINES TERMINATED BY X'0A' (${targets.join(', ')})
    ${assignments.length > 0 ? `SET ${assignments.join(', ')}` : ''}`;

  let sent = 0;
  let failure: { error: unknown } | undefined;
  async function* packets(): AsyncIterable<Buffer> {
    const sink = new ByteSink();
    try {
      for await (const batch of connection.watch.feeding(batches)) {
        connection.context.signal.throwIfAborted();
        const lines = toLines(batch.bytes, fields, sent, sink);
        sent += batch.rows;
        for (let at = 0; at < lines.length; at += PACKET_BYTES) yield lines.subarray(at, at + PACKET_BYTES);
      }
    } catch (error) {
      failure = { error };
    }
  }
  const source = packets()[Symbol.asyncIterator]();
  const file = Readable.from({ [Symbol.asyncIterator]: () => source }, { highWaterMark: 8 });
  try {
    const stored = await runExactly(connection, statement, 0, file);
    if (stored < sent) throw new ServerError(`the server took only ${stored} of ${sent} rows`);
    return sent;
  } finally {
    file.destroy();
    await source.return?.();
    // biome-ignore lint/correctness/noUnsafeFinally: what ended the rows early matters more than what the server made of it.
    if (failure) throw failure.error;
  }
}

export async function insertRows(connection: MysqlConnection, feed: Feed<MysqlColumn>): Promise<number> {
  const kept = feed.fields.filter(({ skipped }) => !skipped);
  const head = `${feed.overwrites ? 'REPLACE' : 'INSERT'} INTO ${feed.table} (${nameList(kept.map(({ name }) => name))})`;
  const literal = (text: string | null, index: number): string => {
    if (text === null) return 'NULL';
    return assigned((kept[index] as Field<MysqlColumn>).column, quoteText(text)) ?? quoteText(text);
  };
  let [sent, size] = [0, 0];
  const tuples: string[] = [];
  async function send(): Promise<void> {
    await runExactly(connection, `${head} VALUES ${tuples.join()}`, sent);
    sent += tuples.splice(0).length;
    size = 0;
  }
  for await (const rows of storedRows(feed.batches, feed.fields)) {
    for (const row of rows) {
      const tuple = `(${row.map(literal).join()})`;
      if (size > 0 && size + tuple.length > STATEMENT_CHARACTERS) await send();
      tuples.push(tuple);
      size += tuple.length;
    }
  }
  if (size > 0) await send();
  return sent;
}
