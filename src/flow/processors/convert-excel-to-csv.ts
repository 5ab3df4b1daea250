import type * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { flag } from '../../definition/fields.ts';
import { expression, expressionOf } from '../expressions.ts';
import { defineProcessor } from '../processor.ts';
import { csvWriting } from '../records/csv-options.ts';
import { parseWhole } from '../signals.ts';

function columnNumbers(written: string): number[] {
  if (/^[\d\s,]*$/.test(written)) return written.match(/\d+/g)?.map(Number) ?? [];
  throw new Failure(`"${written}" is not a list of columns.`, 'Write their numbers apart by commas, with 1 for A.');
}

const options = csvWriting.extend({
  sheets_to_extract: expression.prefault('').meta({ description: 'Their names, apart by commas. By default all.' }),
  number_of_rows_to_skip: expressionOf(parseWhole)
    .prefault(0)
    .meta({ description: 'Rows at the top that are left out. Empty rows always are.' }),
  columns_to_skip: expressionOf(columnNumbers)
    .prefault('')
    .meta({ description: 'Their numbers, apart by commas. A is 1.' }),
  format_cell_values: flag.optional().meta({
    description:
      'True: as Excel shows them. False: as stored, so a date is a number. By default exact, with dates in ISO 8601.',
  }),
});

export type ExcelOptions = z.output<typeof options>;

export const convertExcelToCsv = defineProcessor({
  kind: 'convert_excel_to_csv_processor',
  nifi: ['ConvertExcelToCSVProcessor'],
  summary: 'Makes a CSV item of each sheet of an XLSX workbook that is not empty.',
  example: { sheets_to_extract: 'Orders, Returns', number_of_rows_to_skip: 2 },
  options,
  relationships: ['success', 'original', 'failure'],
  create: async (given, context) => (await import('../records/sheets.ts')).sheetConverter(given, context),
});
