// DuckDB reads files, not streams, so rows go to one first.
import { quoteText } from '../../../language/sql/literal.ts';

export interface Spool {
  count: number;
  longestBatch: number;
  /** DuckDB would read `0044-03-15 12:00:00 BC` as the year 44, without a word. */
  mayHoldBC: boolean;
  /** Whether the column holds values of its own type. The others hold wire text. */
  isTyped(index: number): boolean;
  /** A relation with the columns c0, c1… Each that holds text has the type asked for, or else is left as text. */
  read(types: string[]): string;
}

/** DuckDB takes every path as a pattern. */
export function literalPath(path: string): string {
  return quoteText(path.replace(/[*?[]/g, '[$&]'));
}
