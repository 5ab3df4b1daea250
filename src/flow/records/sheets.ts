// The work of convert_excel_to_csv_processor.
import { parse } from 'node:path';
import { format as formatNumber } from 'numfmt';
import { WireScanner, WireWriter } from '../../connectors/formats/wire.ts';
import { spoolSheet } from '../../connectors/formats/xlsx/read.ts';
import type { SheetContext } from '../../connectors/formats/xlsx/sheet.ts';
import { Workbook } from '../../connectors/formats/xlsx/workbook.ts';
import { withScratch } from '../../connectors/scratch.ts';
import { readSpool } from '../../connectors/spool.ts';
import type { RowBatch } from '../../connectors/types.ts';
import type { ProcessorContext, Worker } from '../processor.ts';
import type { ExcelOptions } from '../processors/convert-excel-to-csv.ts';
import { encodeCsvRecords } from './csv-write.ts';
import type { Records } from './records.ts';

const DAYS_FROM_1900_TO_1904 = 1462;
/** The formats that ECMA-376 numbers, as they are in the United States. */
const BUILT_IN: Record<number, string> = {
  1: '0',
  2: '0.00',
  3: '#,##0',
  4: '#,##0.00',
  5: '"$"#,##0_);("$"#,##0)',
  6: '"$"#,##0_);("$"#,##0)',
  7: '"$"#,##0.00_);("$"#,##0.00)',
  8: '"$"#,##0.00_);("$"#,##0.00)',
  9: '0%',
  10: '0.00%',
  11: '0.00E+00',
  12: '# ?/?',
  13: '# ??/??',
  14: 'm/d/yy',
  15: 'd-mmm-yy',
  16: 'd-mmm',
  17: 'mmm-yy',
  18: 'h:mm AM/PM',
  19: 'h:mm:ss AM/PM',
  20: 'h:mm',
  21: 'h:mm:ss',
  22: 'm/d/yy h:mm',
  37: '#,##0_);(#,##0)',
  38: '#,##0_);(#,##0)',
  39: '#,##0.00_);(#,##0.00)',
  40: '#,##0.00_);(#,##0.00)',
  45: 'mm:ss',
  46: '[h]:mm:ss',
  47: 'mm:ss.0',
  48: '##0.0E+0',
};

function displayOf(isFormatted: boolean | undefined, { epoch }: Workbook): SheetContext['display'] {
  if (isFormatted === undefined) return undefined;
  return (stored, { kind, source = 0 }) => {
    if (typeof stored === 'boolean') return String(stored).toUpperCase();
    if (!isFormatted) return stored;
    const usual = kind === 'number' ? 'General' : 'yyyy-mm-dd hh:mm:ss';
    const code = typeof source === 'string' ? source : (BUILT_IN[source] ?? usual);
    const shift = epoch === 1904 && (kind === 'date' || kind === 'timestamp') ? DAYS_FROM_1900_TO_1904 : 0;
    // Excel's General shows as many digits as fit the column, and a CSV has no such limit.
    if (/^(general|@)$/i.test(code)) return String(Number(stored));
    return formatNumber(code, Number(stored) + shift, { throws: false, invalid: stored }).trim();
  };
}

/** The rows after the skipped ones that have a value, from their first column with a value to their last. */
async function tableOf(
  spool: () => AsyncIterable<RowBatch>,
  skippedRows: number,
  isSkipped: (column: number) => boolean,
): Promise<Records & { count: number }> {
  async function* rows(): AsyncIterable<(string | null)[][]> {
    let number = 0;
    for await (const { bytes } of spool()) {
      const kept: (string | null)[][] = [];
      let cells: (string | null)[] = [];
      for (const field = new WireScanner(bytes); field.next(); ) {
        cells.push(isSkipped(cells.length) ? null : field.text());
        if (!field.endsRow) continue;
        if (++number > skippedRows && cells.some((cell) => cell !== null)) kept.push(cells);
        cells = [];
      }
      yield kept;
    }
  }
  let [first, last, count] = [Infinity, -1, 0];
  for await (const batch of rows()) {
    count += batch.length;
    for (const cells of batch) {
      first = Math.min(
        first,
        cells.findIndex((cell) => cell !== null),
      );
      last = Math.max(
        last,
        cells.findLastIndex((cell) => cell !== null),
      );
    }
  }
  const places = Array.from({ length: last + 1 }, (_, at) => at).filter((at) => at >= first && !isSkipped(at));
  async function* read(): AsyncIterable<RowBatch> {
    const writer = new WireWriter();
    for await (const batch of rows()) {
      for (const cells of batch) {
        for (const at of places) writer.text(cells[at] ?? null);
        writer.endRow();
      }
      if (writer.rows > 0) yield writer.take();
    }
  }
  return { columns: places.map((at) => ({ name: `${at}`, type: { kind: 'text' }, nullable: true })), read, count };
}

export function sheetConverter(options: ExcelOptions, { signal, log }: ProcessorContext): Worker {
  return {
    async each(item, step) {
      const file = item.get('filename') ?? '';
      const workbook = await Workbook.open(await step.pathOf(item.content), file, signal);
      const names = options.sheets_to_extract.evaluate(item).split(',');
      const wanted = names.map((name) => name.trim().toLowerCase()).filter(Boolean);
      const sheets = workbook.sheets.filter(({ name }) => wanted.length === 0 || wanted.includes(name.toLowerCase()));
      for (const name of wanted.filter((each) => !sheets.some((sheet) => sheet.name.toLowerCase() === each)))
        log(`${file} has no sheet "${name}".`);
      const context = { ...(await workbook.cellContext()), display: displayOf(options.format_cell_values, workbook) };
      const skipped = options.columns_to_skip(item);
      for (const { name, part } of sheets) {
        await withScratch(async (scratch) => {
          const spool = scratch.newPath();
          const label = `${file}, sheet "${name}"`;
          const { first } = await spoolSheet(workbook.part(part).read, { ...context, name: label }, spool).catch(
            (error: unknown) => {
              throw workbook.explain(error);
            },
          );
          const isSkipped = (column: number): boolean => skipped.includes(first + column + 1);
          const table = await tableOf(() => readSpool(spool, signal), options.number_of_rows_to_skip(item), isSkipped);
          if (table.count === 0) return;
          const content = await step.write(encodeCsvRecords(table, { ...options, include_header_line: false }));
          const attributes = {
            filename: `${parse(file).name}_${name}.csv`,
            sourcefilename: file,
            sheetname: name,
            numrows: String(table.count),
            'mime.type': 'text/csv',
          };
          step.send(step.create(item, attributes, content), 'success');
        });
      }
      step.send(item, 'original');
    },
  };
}
