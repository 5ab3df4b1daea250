// A large CSV file, read by DuckDB on every core. Types are guessed from its two ends, and each value that is read
// must prove the guess. At the first surprise the file is left to the CSV format, which looks at every row.
import { open, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { Failure } from '../../common/failure.ts';
import { mayBeMisread } from '../../connectors/duckdb/misread-csv.ts';
import { DuckdbError } from '../../connectors/duckdb/session.ts';
import { literalPath } from '../../connectors/duckdb/spools/spool.ts';
import { duckdbType } from '../../connectors/duckdb/types.ts';
import { versionOf } from '../../connectors/files/publish.ts';
import { LF } from '../../connectors/formats/bytes.ts';
import { csvOptions } from '../../connectors/formats/csv/options.ts';
import { type Plan, surveyCsv } from '../../connectors/formats/csv/survey.ts';
import { TextFile } from '../../connectors/formats/text-file.ts';
import type { LogicalType } from '../../connectors/types.ts';
import { quoteText } from '../../language/sql/literal.ts';
import type { Locator } from '../origins.ts';
import type { Keeps, Live, Pipeline } from '../pipeline.ts';
import { type Relation, UNREAD } from '../relation.ts';
import { storedField, tableRelation, widened } from './tables.ts';

const LARGE_BYTES = 2 << 20;
const END_BYTES = 64 << 10;
const PLAIN_OPTIONS = ['delimiter', 'header', 'types', 'exact'];

/** The one spelling that needs no thought. */
function patternOf(type: LogicalType): string | undefined {
  const whole = (digits: number) => `(?:0|-?[1-9]\\d{0,${digits - 1}})`;
  const day = '[12]\\d{3}-\\d\\d-\\d\\d';
  const moment = `${day}[ T](?:[01]\\d|2[0-3]):\\d\\d:[0-5]\\d(?:\\.\\d{1,6})?`;
  switch (type.kind) {
    case 'integer':
      return whole(18);
    case 'decimal': {
      const { precision = 0, scale = 0 } = type;
      if (precision <= scale || precision > 38) return undefined;
      const fraction = `\\.\\d{1,${scale}}`;
      return scale === 0 ? whole(precision) : `${whole(precision - scale)}(?:${fraction})?|-0${fraction}`;
    }
    case 'date':
      return day;
    case 'timestamp':
      return moment;
    case 'timestamptz':
      return `${moment}(?:Z|[+-]\\d\\d(?::\\d\\d)?)`;
    case 'uuid':
      return '[\\da-f]{8}(?:-[\\da-f]{4}){3}-[\\da-f]{12}';
    case 'boolean':
      return 'true|false';
    default:
      return undefined;
  }
}

/** Printing a number or a date again, to see if it is the same, takes half as long as matching a pattern. */
function doubtSql(text: string, stored: string, pattern: string): string {
  const [differs, strays] = [`typed_${text}::VARCHAR <> ${text}`, `NOT regexp_full_match(${text}, '${pattern}')`];
  if (stored === 'DATE') return `${differs} OR strlen(${text}) <> 10`;
  return /^(BIGINT|DECIMAL)/.test(stored) ? `CASE WHEN ${differs} THEN ${strays} END` : strays;
}

async function surveyEnds(path: string, size: number, options: object): Promise<Plan | undefined> {
  const file = await open(path);
  try {
    const [head, tail] = [Buffer.alloc(END_BYTES), Buffer.alloc(END_BYTES)];
    await Promise.all([file.read(head, 0, END_BYTES, 0), file.read(tail, 0, END_BYTES, size - END_BYTES)]);
    const start = head.toString('hex', 0, 3) === 'efbbbf' ? 3 : 0;
    const ends = Buffer.concat([head.subarray(start, head.lastIndexOf(LF) + 1), tail.subarray(tail.indexOf(LF) + 1)]);
    const plan = await surveyCsv(TextFile.of(basename(path), ends), csvOptions.parse(options));
    const { header, rowsAbove, trailingDelimiter, syntax } = plan.layout;
    const isPlain =
      header?.quoted.includes(false) && rowsAbove + plan.passedOver === 0 && !trailingDelimiter && !syntax.spaced;
    return isPlain && plan.rows > 1 && plan.columns.length > 1 ? plan : undefined;
  } catch (error) {
    if (error instanceof Failure) return undefined;
    throw error;
  } finally {
    await file.close();
  }
}

/** Undefined if the file is small, or is not plain enough. */
export async function loadLargeCsv(
  path: string,
  options: Record<string, unknown>,
  keeps: Keeps,
  locator: Locator,
  pipeline: Pipeline,
): Promise<Relation | undefined> {
  const { session, surroundings } = pipeline.live as Live;
  const [version, { size }] = [versionOf(path), await stat(path)];
  if (size < LARGE_BYTES || Object.keys(options).some((key) => !PLAIN_OPTIONS.includes(key))) return undefined;
  const plan = await surveyEnds(path, size, options);
  if (!plan) return undefined;

  const first = Math.max(
    0,
    plan.columns.findIndex(({ name }) => keeps(name)),
  );
  const columns = plan.columns.map((planned, index) => {
    const column = widened(planned);
    const stored = duckdbType(column) ?? 'VARCHAR';
    const field = storedField(
      column.name,
      index === first || keeps(column.name) ? pipeline.name() : UNREAD,
      stored,
      pipeline,
    );
    const isText = column.type.kind === 'text';
    const isPlain = !planned.convert && !planned.emptyIsNull && (isText || patternOf(column.type));
    return {
      field: { ...field, isLoose: isText },
      text: `c${index}`,
      stored,
      pattern: patternOf(column.type),
      isPlain,
    };
  });
  const read = columns.filter(({ field }) => field.id !== UNREAD);
  if (read.some(({ isPlain }) => !isPlain)) return undefined;

  const isEmptyRow = read.map(({ text }) => `(${text} IS NULL OR ${text} < '!')`).join(' AND ');
  const typed = read.filter(({ pattern }) => pattern);
  const doubts = [...typed.map(({ text, stored, pattern = '' }) => doubtSql(text, stored, pattern)), isEmptyRow];
  // A repeat of the header fails most typed columns by itself.
  if (typed.every(({ field, pattern }) => new RegExp(`^(?:${pattern})$`).test(field.name)))
    doubts.push(read.map(({ text, field }) => `ends_with(${text}, ${quoteText(field.name)})`).join(' AND '));
  const values = read.map(({ field, text, pattern }, index) => {
    const value = pattern ? `typed_${text}` : text;
    return `${index === 0 ? `CASE ${doubts.map((doubt) => `WHEN ${doubt} THEN error('unexpected')`).join(' ')} ELSE ${value} END` : value} AS ${field.id}`;
  });
  const casts = typed.map(({ text, stored }) => `${text}::${stored} AS typed_${text}`);
  const { delimiter } = plan.layout.syntax;
  const query = `SELECT ${values} FROM (SELECT ${['*', ...casts]} FROM read_csv(${literalPath(path)}, columns = {${columns.map(({ text }) => `${text}: 'VARCHAR'`)}},
    auto_detect = false, header = true, delim = ${quoteText(String.fromCharCode(delimiter))}, quote = '"', escape = '"',
    allow_quoted_nulls = false, strict_mode = true, hive_partitioning = false, compression = 'none'))`;
  const creating = pipeline.createTable(query).catch((error: unknown) => {
    if (error instanceof DuckdbError && !surroundings.signal.aborted) return undefined;
    throw error;
  });
  const [isDoubtful, created] = await Promise.all([
    mayBeMisread(path, delimiter, columns.length, surroundings.signal).catch(() => true),
    creating,
  ]);
  if (!created) return undefined;

  // A column that is empty at the start has shown no type.
  const texts = read.filter(({ pattern }) => !pattern).map(({ field }) => field.id);
  const [, ...inHead] = await pipeline.count(`${created.table} WHERE rowid < ${Math.floor(plan.rows / 4)}`, ...texts);
  const unproven = texts.filter((_, index) => inHead[index] === 0);
  const [, ...inAll] = unproven.length > 0 ? await pipeline.count(created.table, ...unproven) : [];
  if (!isDoubtful && inAll.every((count) => count === 0) && version === versionOf(path)) {
    return tableRelation(
      created,
      columns.map(({ field }) => field),
      locator,
      pipeline,
    );
  }
  await session.run(`DROP TABLE ${created.table}`);
  return undefined;
}
