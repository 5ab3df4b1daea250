// Writes a table as wire CSV, checking each value against the type that its column promises.
import { isUtf8 } from 'node:buffer';
import { appendFileSync } from 'node:fs';
import type { Database as Sqlite } from 'better-sqlite3';
import { Failure } from '../../common/failure.ts';
import { quoteName } from '../../language/sql/token.ts';
import { WireWriter } from '../formats/wire.ts';
import { nameList } from '../loading/sql-text.ts';
import type { Column, LogicalType } from '../types.ts';
import { hasSeveralKinds, SEVERAL_KINDS, spellWithKind } from './kinds.ts';
import { UsualValues } from './usual-values.ts';
import { kindOf, type Speller, type Stored, spellAny, spellerFor } from './values.ts';

export interface DumpColumn extends Column {
  /** It holds several kinds of value, which travel as text. */
  mixed?: boolean;
}

export interface DumpRequest {
  table: string;
  columns: DumpColumn[];
  path: string;
  /** What follows the table's name, to pick and order rows. */
  clauses: string;
  /** Whether the values of a column with several kinds say which they are. */
  withKinds?: boolean;
}

/** Says that this many more bytes of the file are ready. */
export interface Dumped {
  size: number;
  rows: number;
}

const BATCH_BYTES = 256 * 1024;
const LOOSER_TYPES: LogicalType[] = [
  { kind: 'integer', bits: 64 },
  { kind: 'float', bits: 64 },
  { kind: 'decimal' },
  { kind: 'binary' },
];

/** SQLite's limit on a function's arguments. */
const MOST_ARGUMENTS = 1000;

/** Has SQLite call `visit` for each row, which is four times as fast as stepping through a result. */
function scan(sqlite: Sqlite, { table, columns, clauses }: DumpRequest, visit: (row: (Stored | null)[]) => void): void {
  const names = nameList(columns.map(({ name }) => name));
  // In a view, SQLite might call it before the rows are sorted and limited.
  const isTable = sqlite.prepare("SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?").get(table);
  if (!isTable || /ORDER BY|LIMIT/.test(clauses) || columns.length > MOST_ARGUMENTS) {
    const select = sqlite.prepare<[], (Stored | null)[]>(`SELECT ${names} FROM ${quoteName(table)}${clauses}`);
    for (const row of select.raw().safeIntegers().iterate()) visit(row);
    return;
  }
  sqlite.function('millrace_visit', { varargs: true, safeIntegers: true, directOnly: true }, (...row) =>
    visit(row as (Stored | null)[]),
  );
  sqlite.prepare(`SELECT count(millrace_visit(${names})) FROM ${quoteName(table)}${clauses}`).get();
}

/** For each column, the first type that all its values obey. */
function survey(sqlite: Sqlite, request: DumpRequest): DumpColumn[] {
  const candidates = request.columns.map(({ type }) => {
    const types = type.kind === 'decimal' ? [type, { kind: 'decimal' } as const] : [type, ...LOOSER_TYPES];
    return types.map((candidate) => ({ type: candidate, spell: spellerFor(candidate) }));
  });
  const kinds = request.columns.map(() => new Set<string>());
  scan(sqlite, request, (row) => {
    for (const [index, value] of row.entries()) {
      if (value !== null) kinds[index]?.add(kindOf(value));
      const left = candidates[index] ?? [];
      // Text that merely looks like a number must not become one.
      const obeys = ({ type, spell }: (typeof left)[number]) =>
        value === null ||
        (spell(value) !== undefined && (kindOf(value) !== 'text' || type.kind === request.columns[index]?.type.kind));
      if (!left.every(obeys)) candidates[index] = left.filter(obeys);
    }
  });
  return request.columns.map((column, index) => {
    const type = candidates[index]?.[0]?.type;
    const revised = type !== column.type && kinds[index]?.size !== 1 ? { ...column, native: SEVERAL_KINDS } : column;
    return type ? { ...revised, type } : { ...revised, type: { kind: 'text' }, mixed: true };
  });
}

/** The driver turns bytes that are not UTF-8 into U+FFFD, which is also a character that text may hold. */
function refuseBrokenText(sqlite: Sqlite, { table, columns }: DumpRequest): void {
  if (sqlite.prepare('SELECT * FROM pragma_encoding').pluck().get() !== 'UTF-8') return;
  const texts = columns.map(({ name }) => `iif(typeof(${quoteName(name)}) = 'text', CAST(${quoteName(name)} AS BLOB))`);
  const select = sqlite.prepare<[], (Buffer | null)[]>(`SELECT ${texts.join(', ')} FROM ${quoteName(table)}`);
  let row = 0;
  for (const values of select.raw().iterate()) {
    row++;
    const index = values.findIndex((bytes) => bytes && !isUtf8(bytes));
    if (index < 0) continue;
    throw new Failure(
      `Table "${table}", column "${columns[index]?.name}", row ${row}: the text with the bytes ` +
        `${values[index]?.toString('hex', 0, 100)} is not UTF-8.`,
      'Correct it in the source, or store it as a BLOB.',
    );
  }
}

class Disobedience extends Error {}

function writeRows(sqlite: Sqlite, request: DumpRequest, report: (dumped: Dumped) => void): void {
  const tellsKind = (column: Column) => request.withKinds && hasSeveralKinds(column);
  const spellers = request.columns.map((column) =>
    tellsKind(column) ? spellWithKind : column.mixed ? spellAny : spellerFor(column.type),
  );
  const usual = request.columns.map((column) => new UsualValues(tellsKind(column) ? { kind: 'binary' } : column.type));
  const writer = new WireWriter();
  let sawReplacement = false;
  const flush = () => {
    const { bytes, rows } = writer.take();
    sawReplacement ||= bytes.includes('\ufffd');
    appendFileSync(request.path, bytes);
    report({ size: bytes.length, rows });
  };
  scan(sqlite, request, (row) => {
    for (let index = 0; index < row.length; index++) {
      const value = row[index] as Stored | null;
      if (value === null) writer.null();
      else if (!(usual[index] as UsualValues).write(value, writer)) {
        const field = (spellers[index] as Speller)(value);
        if (field === undefined) throw new Disobedience();
        writer.text(field);
      }
    }
    writer.endRow();
    if (writer.size >= BATCH_BYTES) flush();
  });
  if (writer.rows > 0) flush();
  if (sawReplacement) refuseBrokenText(sqlite, request);
}

/** Gives the columns' real types if the dump was abandoned because they are not the promised ones. */
export function dumpTable(
  sqlite: Sqlite,
  request: DumpRequest,
  report: (dumped: Dumped) => void,
): DumpColumn[] | undefined {
  try {
    writeRows(sqlite, request, report);
    return undefined;
  } catch (error) {
    if (error instanceof Disobedience) return survey(sqlite, { ...request, clauses: '' });
    throw error;
  }
}
