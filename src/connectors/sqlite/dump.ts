// Writes a table as wire CSV, checking each value against the type that its column promises.
import { isUtf8 } from 'node:buffer';
import { appendFileSync } from 'node:fs';
import type { Database as Sqlite } from 'better-sqlite3';
import { Failure } from '../../common/failure.ts';
import { quoteName } from '../../language/sql/token.ts';
import { nameList } from '../loading/sql-text.ts';
import type { Column, LogicalType } from '../types.ts';
import { kindOf, type Speller, type Stored, spellAny, spellerFor } from './values.ts';

export interface DumpColumn extends Column {
  /** It holds several kinds of value, which travel as text. */
  mixed?: boolean;
}

export interface DumpRequest {
  table: string;
  columns: DumpColumn[];
  path: string;
}

/** Says that this many more bytes of the file are ready. */
export interface Dumped {
  size: number;
  rows: number;
}

const BATCH_CHARACTERS = 128 * 1024;
const NEEDS_QUOTES = /[",\n\r]|^$|^\\\.$/;
const LOOSER_TYPES: LogicalType[] = [
  { kind: 'integer', bits: 64 },
  { kind: 'float', bits: 64 },
  { kind: 'decimal' },
  { kind: 'binary' },
];

function scan(sqlite: Sqlite, { table, columns }: DumpRequest): Iterable<(Stored | null)[]> {
  const select = `SELECT ${nameList(columns.map(({ name }) => name))} FROM ${quoteName(table)}`;
  return sqlite.prepare<[], (Stored | null)[]>(select).raw().safeIntegers().iterate();
}

/** For each column, the first type that all its values obey. */
function survey(sqlite: Sqlite, request: DumpRequest): DumpColumn[] {
  const candidates = request.columns.map(({ type }) => {
    const types = type.kind === 'decimal' ? [type, { kind: 'decimal' } as const] : [type, ...LOOSER_TYPES];
    return types.map((candidate) => ({ type: candidate, spell: spellerFor(candidate) }));
  });
  for (const row of scan(sqlite, request)) {
    for (const [index, value] of row.entries()) {
      const left = candidates[index] ?? [];
      // Text that merely looks like a number must not become one.
      const obeys = ({ type, spell }: (typeof left)[number]) =>
        value === null ||
        (spell(value) !== undefined && (kindOf(value) !== 'text' || type.kind === request.columns[index]?.type.kind));
      if (!left.every(obeys)) candidates[index] = left.filter(obeys);
    }
  }
  return request.columns.map((column, index) => {
    const type = candidates[index]?.[0]?.type;
    return type ? { ...column, type } : { ...column, type: { kind: 'text' }, mixed: true };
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

function fieldSpeller({ type, mixed }: DumpColumn): Speller {
  const spell = mixed ? spellAny : spellerFor(type);
  if (type.kind !== 'text' && type.kind !== 'json') return spell;
  return (value) => {
    const text = spell(value);
    return text !== undefined && NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
}

/** Gives false at the first value that disobeys its type. */
async function writeRows(sqlite: Sqlite, request: DumpRequest, report: (dumped: Dumped) => Promise<void>) {
  const spellers = request.columns.map(fieldSpeller);
  let [text, rows, sawReplacement] = ['', 0, false];
  const flush = () => {
    const bytes = Buffer.from(text);
    sawReplacement ||= text.includes('\ufffd');
    appendFileSync(request.path, bytes);
    const dumped = { size: bytes.length, rows };
    [text, rows] = ['', 0];
    return report(dumped);
  };
  for (const row of scan(sqlite, request)) {
    for (let index = 0; index < row.length; index++) {
      const value = row[index] as Stored | null;
      const field = value === null ? '' : (spellers[index] as Speller)(value);
      if (field === undefined) return false;
      text += field + (index + 1 < row.length ? ',' : '\n');
    }
    rows++;
    if (text.length >= BATCH_CHARACTERS) await flush();
  }
  if (rows > 0) await flush();
  if (sawReplacement) refuseBrokenText(sqlite, request);
  return true;
}

/** Gives the columns' real types if the dump was abandoned because they are not the promised ones. */
export async function dumpTable(
  sqlite: Sqlite,
  request: DumpRequest,
  report: (dumped: Dumped) => Promise<void>,
): Promise<DumpColumn[] | undefined> {
  return (await writeRows(sqlite, request, report)) ? undefined : survey(sqlite, request);
}
