import { CR, LF } from '../bytes.ts';
import type { TextFile } from '../text-file.ts';
import { DataRows } from './rows.ts';
import type { Plan } from './survey.ts';

/** Finds the line on which a row starts. One pass notes each row from which lines and rows differ by another number. */
export function lineFinder(file: TextFile, plan: Plan): (row: number) => Promise<number> {
  async function findShifts(): Promise<[row: number, shift: number][]> {
    const shifts: [number, number][] = [];
    const rows = new DataRows(plan.layout, plan.rows);
    let line = await file.lineAt(plan.layout.dataOffset);
    for await (const window of file.windows(plan.layout.dataOffset)) {
      const { bytes } = window;
      let at = 0;
      const countTo = (end: number) => {
        for (; at < end; at++) if (bytes[at] === LF || (bytes[at] === CR && bytes[at + 1] !== LF)) line++;
      };
      rows.open(window);
      while (rows.next()) {
        countTo(rows.scanner.rowStart);
        if (shifts.at(-1)?.[1] !== line - rows.count) shifts.push([rows.count, line - rows.count]);
      }
      countTo(window.used);
    }
    return shifts;
  }

  let found: ReturnType<typeof findShifts> | undefined;
  return async (row) => {
    found ??= findShifts();
    const shifts = await found;
    let [low, high] = [0, shifts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      [low, high] = (shifts[middle]?.[0] ?? 0) <= row ? [middle, high] : [low, middle];
    }
    return row + (shifts[low]?.[1] ?? 0);
  };
}
