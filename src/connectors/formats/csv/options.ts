import * as z from 'zod';
import { flag, oneOrMore, text } from '../../../definition/fields.ts';
import { COMMA, TAB } from '../bytes.ts';
import { parsed, textOptions } from '../options.ts';

/** Stands for a quote or an escape that a file does not have. */
const NO_BYTE = -1;

const NAMED = new Map(Object.entries({ tab: '\t', '\\t': '\t', comma: ',', semicolon: ';', pipe: '|', space: ' ' }));

function byteOf(written: string): number | undefined {
  const character = NAMED.get(written) ?? written;
  return /^[^\w\r\n\u0080-\uffff]$/.test(character) ? character.charCodeAt(0) : undefined;
}

const character = parsed(byteOf, 'Write one ASCII sign, such as ";", or the word tab.');

function rowCount(least: number): z.ZodType<number, string | number | boolean> {
  const parse = (written: string) =>
    /^\d{1,9}$/.test(written) && Number(written) >= least ? Number(written) : undefined;
  return parsed(parse, `Write a whole number, ${least} or more.`);
}

export const csvOptions = z.object({
  ...textOptions,
  delimiter: character
    .optional()
    .meta({ description: 'What separates fields. By default a comma, semicolon, tab or bar, as the file shows.' }),
  quote: parsed((written) => (written === 'none' ? NO_BYTE : byteOf(written)), 'Write one ASCII sign, or none.')
    .optional()
    .meta({ description: 'What encloses a field, or none. The default is the double quote.' }),
  escape: character
    .optional()
    .meta({ description: 'What stands before a quote inside quotes, such as a backslash. By default it is doubled.' }),
  header: flag.optional().meta({ description: 'False when the file has no row of column names.' }),
  header_row: rowCount(1)
    .optional()
    .meta({ description: 'The row, counted from 1, that holds the column names. By default titles are passed over.' }),
  subheader_rows: rowCount(0)
    .optional()
    .meta({ description: 'How many rows below the column names, such as a row of units, are not data.' }),
  footer_rows: rowCount(0)
    .optional()
    .meta({ description: 'How many rows at the end, such as totals, are not data. Empty rows do not count.' }),
  decimal: parsed((mark) => (mark === '.' || mark === ',' ? mark : undefined), 'Write "." or ",".')
    .optional()
    .meta({ description: 'The decimal mark. By default the one that the file shows.' }),
  null_values: oneOrMore(text).optional().meta({ description: 'Texts that mean NULL, such as NA or \\N.' }),
  exact: flag
    .optional()
    .meta({ description: 'True to take the file as it stands: no value is respelt, and no row is passed over.' }),
});

export type CsvOptions = z.output<typeof csvOptions> & {
  /** Set for text made from a sheet's cells. `withPoints` has the columns, from 0, whose numbers have decimal points. */
  cells?: { withPoints: Set<number> };
};

export function usualDelimiter(fileName: string): number {
  return fileName.toLowerCase().endsWith('.tsv') ? TAB : COMMA;
}
