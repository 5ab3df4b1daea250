import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, parse } from 'node:path';
import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { expression } from '../expressions.ts';
import { defineProcessor } from '../processor.ts';

export const convertExcelToCsv = defineProcessor({
  kind: 'convert_excel_to_csv_processor',
  nifi: ['ConvertExcelToCSVProcessor'],
  summary: 'Makes a CSV item of each sheet of an XLSX workbook that is not empty. Dates are written in ISO 8601.',
  example: { sheets_to_extract: 'Orders, Returns' },
  options: z.strictObject({
    sheets_to_extract: expression.prefault('').meta({ description: 'Their names, apart by commas. By default all.' }),
  }),
  relationships: ['success', 'original', 'failure'],
  async create(options, { signal }) {
    const { Workbook } = await import('../../connectors/formats/xlsx/workbook.ts');
    const { inspectSheet } = await import('../../connectors/formats/xlsx/read.ts');
    return {
      async each(item, step) {
        const file = { path: await step.pathOf(item.content), name: item.get('filename') ?? '' };
        const names = options.sheets_to_extract.evaluate(item).split(',');
        const wanted = names.map((name) => name.trim().toLowerCase()).filter(Boolean);
        const { sheets } = await Workbook.open(file.path, file.name, signal);
        const folder = await mkdtemp(join(tmpdir(), 'millrace-sheet-'));
        try {
          for (const { name: sheet } of sheets) {
            if (wanted.length > 0 && !wanted.includes(sheet.toLowerCase())) continue;
            const asCells = { sheet, header: false, exact: true, types: { kind: 'text' } } as const;
            const cells = await inspectSheet(file, asCells, join(folder, 'cells'), signal).catch((error: unknown) => {
              if (!(error instanceof Failure && error.problem.endsWith(`sheet "${sheet}" is empty.`))) throw error;
            });
            if (!cells) continue;
            const content = await step.write(
              (async function* () {
                for await (const { bytes } of cells.read()) yield bytes;
              })(),
            );
            const attributes = {
              filename: `${parse(file.name).name}_${sheet}.csv`,
              sourcefilename: file.name,
              sheetname: sheet,
              numrows: String(cells.rows),
              'mime.type': 'text/csv',
            };
            step.send(step.create(item, attributes, content), 'success');
          }
        } finally {
          await rm(folder, { recursive: true, force: true });
        }
        step.send(item, 'original');
      },
    };
  },
});
