// Refuses a file in which a row at the top or bottom is probably not what it would be taken for.
import type { ColumnSurvey } from '../inference/column-survey.ts';
import { excerpt, Fault } from '../text-file.ts';
import type { SampleRow } from './sample.ts';

const TOTAL = /^(grand |sub-?)?(totals?|sum|summe|gesamt|totale|totaal|итого|合計|合计):?$/i;
const UNIT = /^[([].*[)\]]$/;
const YEAR = /^(1[89]|2[01])\d\d$/;

interface Cell {
  text: string;
  survey: ColumnSurvey;
}

function cellsOf(texts: string[], surveys: ColumnSurvey[]): Cell[] {
  return surveys.map((survey, index) => ({ text: texts[index]?.trim() ?? '', survey }));
}

/** @param surveys They have seen every row but `first`. */
export function refuseSubheader(header: SampleRow, first: SampleRow, surveys: ColumnSurvey[]): void {
  const cells = cellsOf(first.cells, surveys);
  const misfits = cells.filter(({ text, survey }) => text !== '' && survey.isTyped);
  const [example] = misfits;
  if (!example || misfits.some(({ text, survey }) => survey.fits(text))) return;
  const namesTheUnnamed = cells.filter(({ text }, index) => text !== '' && header.cells[index] === '').length > 1;
  const isOtherwiseEmpty = cells.length > 1 && first.filled === misfits.length;
  const areWords = misfits.length > 1 && misfits.every(({ text }) => !/^[-+]?\d|^(n\/?a|null|none|nan)$/i.test(text));
  if (!namesTheUnnamed && !isOtherwiseEmpty && !areWords && !UNIT.test(example.text)) return;
  throw new Fault(
    first.start,
    `this looks like a second header or a row of units, as ${excerpt(example.text)} is unlike the values below it.`,
    'If it holds the column names, set "header_row". Set "subheader_rows: 1" to pass over it, or 0 to load it.',
  );
}

export function refuseMissingHeader(header: SampleRow, surveys: ColumnSurvey[]): void {
  const typed = cellsOf(header.cells, surveys).filter(({ text, survey }) => text !== '' && survey.isTyped);
  const [example] = typed;
  if (!example || !typed.every(({ text, survey }) => survey.fits(text))) return;
  // Years, and numbers that count up, do name the columns of a cross table.
  const countsUp = typed.length > 1 && typed.every(({ text }, index) => text === `${Number(example.text) + index}`);
  if (countsUp || (header.cells[0] !== example.text && typed.every(({ text }) => YEAR.test(text)))) return;
  throw new Fault(
    header.start,
    `this looks like data and not like column names, as ${excerpt(example.text)} is like the values below it.`,
    'Set "header: false" if the file has no header, or "header: true" if these are the names.',
  );
}

export function refuseTotals(last: string[], offset: number, surveys: ColumnSurvey[]): void {
  const [label, ...others] = cellsOf(last, surveys).filter(({ text }) => text !== '');
  const isFigure = ({ survey }: Cell) => survey.possible.some(({ profile }) => profile.kind === 'number');
  if (!label || !TOTAL.test(label.text) || others.length === 0 || !others.every(isFigure)) return;
  throw new Fault(
    offset,
    `the last row looks like totals and not like data, as it starts with ${excerpt(label.text)}.`,
    'Set "footer_rows: 1" to pass over it, or 0 to load it.',
  );
}
