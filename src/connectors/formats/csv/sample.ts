// The first rows of a file, as text, from which its layout is worked out.
import { Fault, type Window } from '../text-file.ts';
import { CsvScanner, type Syntax } from './scanner.ts';

export const SAMPLE_ROWS = 200;

export interface SampleRow {
  cells: string[];
  quoted: boolean[];
  /** How many cells hold more than spaces. */
  filled: number;
  start: number;
  end: number;
}

export interface Sample {
  syntax: Syntax;
  rows: SampleRow[];
  /** What cut the sample short. */
  fault?: Fault;
}

export function takeSample(window: Window, syntax: Syntax, most: number): Sample {
  const scanner = new CsvScanner(syntax);
  const rows: SampleRow[] = [];
  scanner.open({ ...window });
  try {
    while (rows.length < most && scanner.next()) {
      const cells = scanner.texts();
      rows.push({
        cells,
        quoted: cells.map((_, field) => scanner.isQuoted(field)),
        filled: cells.filter((cell) => cell.trim() !== '').length,
        start: scanner.offset,
        end: window.offset + scanner.rowEnd,
      });
    }
    return { syntax, rows };
  } catch (fault) {
    if (fault instanceof Fault) return { syntax, rows, fault };
    throw fault;
  }
}
