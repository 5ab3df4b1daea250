// The types of text records that have no schema, and how their dates are spelt.
import { WireScanner } from '../../connectors/formats/wire.ts';
import type { Column } from '../../connectors/types.ts';
import { formatPattern, isoOf, parsePattern, patternFor } from './dates.ts';
import { respelt } from './objects.ts';
import type { DateFormats, Records } from './records.ts';

const KINDS = ['timestamp', 'date', 'time'] as const;

/** Typed, a time would be written with another separator, offset or number of digits. As text it stays as it came. */
export function keepingSpelling(columns: Column[]): Column[] {
  return columns.map((column) =>
    /^(time|uuid)/.test(column.type.kind) ? { ...column, type: { kind: 'text' } } : column,
  );
}

/** A text column whose every value has one of the reader's patterns becomes dates or times. */
export async function withDates(records: Records, formats: DateFormats): Promise<Records> {
  const readings = KINDS.flatMap((kind) => {
    const pattern = patternFor(kind, formats);
    const read = (text: string) => {
      const nanos = parsePattern(text, pattern as string);
      return nanos === undefined || nanos % 1000n !== 0n ? undefined : isoOf(nanos, kind);
    };
    return pattern === undefined ? [] : { kind, read };
  });
  if (readings.length === 0) return records;
  const possible = records.columns.map(({ type }) => (type.kind === 'text' || type.kind === 'date' ? readings : []));
  const hasValue = possible.map(() => false);
  for await (const { bytes } of records.read()) {
    const field = new WireScanner(bytes);
    for (let index = 0; field.next(); index = field.endsRow ? 0 : index + 1) {
      const left = possible[index] ?? [];
      if (left.length === 0 || field.isNull) continue;
      possible[index] = left.filter(({ read }) => read(field.text() as string) !== undefined);
      hasValue[index] = true;
    }
  }
  const chosen = possible.map(([first], index) => (hasValue[index] ? first : undefined));
  return respelt(
    records,
    records.columns.map((column, index) => ({
      ...column,
      type: chosen[index] ? { kind: chosen[index].kind } : column.type,
    })),
    chosen.map((reading) => reading && ((text) => reading.read(text) ?? text)),
  );
}

/** The records with their dates and times as text in a writer's patterns. */
export function withPatterns(records: Records, formats: DateFormats): Records {
  const respells = records.columns.map(({ type: { kind } }) => {
    const pattern = patternFor(kind, formats);
    return pattern === undefined ? undefined : (text: string) => formatPattern(text, kind, pattern);
  });
  const columns = records.columns.map(
    (column, index): Column => (respells[index] ? { ...column, type: { kind: 'text' } } : column),
  );
  return respelt(records, columns, respells);
}
