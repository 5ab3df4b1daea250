// Finds the row that holds the column names.
import { respellNumber } from '../inference/number-spelling.ts';
import type { Sample, SampleRow } from './sample.ts';

const MOST_TITLE_ROWS = 30;

/** Whether a name can stand in a header without quotes. */
export function needsNoQuotes(name: string, delimiter: number): boolean {
  return !/["\r\n]/.test(name) && !name.includes(String.fromCharCode(delimiter));
}

/**
 * Whether a header bears the mark of a file that must be read as it stands: a name is quoted for no need,
 * in a header that does not simply quote everything.
 */
export function bearsExactMark({ cells, quoted }: SampleRow, delimiter: number): boolean {
  if (!quoted[0] || cells.includes('')) return false;
  if (cells.length === 1) return true;
  return quoted.includes(false) && cells.some((name, field) => quoted[field] && needsNoQuotes(name, delimiter));
}

function isValue(cell: string): boolean {
  const text = cell.trim();
  return (
    /^\d+[-/.]\w+[-/.]\d+/.test(text) ||
    (respellNumber(text, '.', true) ?? respellNumber(text, ',', true)) !== undefined
  );
}

/** The number of fields that most rows have. */
function usualWidth(rows: SampleRow[]): number {
  const counts = new Map<number, number>();
  for (const { cells, filled } of rows) if (filled > 0) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  return [...counts].sort(([widthA, a], [widthB, b]) => b - a || widthB - widthA)[0]?.[0] ?? 1;
}

/** The index of the header, or -1 in an empty file. Rows above it are passed over only when they cannot be data. */
export function findHeader({ rows, syntax }: Sample): number {
  const first = rows.findIndex((row) => row.filled > 0);
  const top = rows[first];
  if (rows[0]?.filled === 0 && rows[0].quoted[0] && bearsExactMark(rows[0], syntax.delimiter)) return 0;
  if (!top) return -1;
  const width = Math.max(usualWidth(rows), usualWidth(rows.slice(-3)));
  if (width === 1 || (top.cells.length === width && bearsExactMark(top, syntax.delimiter))) return first;

  const found = rows
    .slice(first, first + MOST_TITLE_ROWS)
    .findIndex((row, index) => isHeaderBelow(rows.slice(first, first + index), row, rows[first + index + 1], width));
  return found < 0 ? first : first + found;
}

function isHeaderBelow(
  above: SampleRow[],
  { cells, filled }: SampleRow,
  below: SampleRow | undefined,
  width: number,
): boolean {
  if (above.length === 0 || cells.length < width || filled <= Math.max(1, width / 2) || isValue(cells[0] ?? ''))
    return false;
  const isSetOff = above.at(-1)?.filled === 0;
  const isComment = (row: SampleRow) => row.cells[0]?.startsWith('#') && (row.filled === 1 || row.cells.length < width);
  const isTitle = (row: SampleRow) => row.filled <= 1 || isComment(row);
  if (isSetOff && above.every(isTitle)) return true;
  if (cells.some(isValue)) return false;

  const isPaddedTitle = (row: SampleRow) => row.filled === 1 && row.cells.length > 2 && row.cells[0] !== '';
  if (above.every((row) => row.filled === 0 || isComment(row) || isPaddedTitle(row))) return true;
  // "Exported, 2024-01-31" might be a header with a name missing, so it takes a gap or a much wider table.
  const isDetail = (row: SampleRow) =>
    row.filled === 2 && filled > 2 && (isSetOff || (row.cells.length === 2 && width > 3));
  const namesValues = cells.some((name, field) => name !== '' && isValue(below?.cells[field] ?? ''));
  return namesValues && above.every((row) => isTitle(row) || isDetail(row));
}
