import { createReadStream, createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { Failure } from '../../../common/failure.ts';
import { COMMA, LF, QUOTE } from '../bytes.ts';
import type { CsvOptions } from '../csv/options.ts';
import { plannedFile } from '../csv/read.ts';
import { surveyCsv } from '../csv/survey.ts';
import type { InspectedFile } from '../format.ts';
import { TextFile } from '../text-file.ts';
import { Shape } from './shape.ts';
import { type SheetContext, SheetReader } from './sheet.ts';
import { Workbook } from './workbook.ts';
import { XmlReader } from './xml.ts';

/** The shape of these first rows is nearly always that of the sheet, which is then read only once. */
const SAMPLE_ROWS = 500;

async function* csvOf(xml: AsyncIterable<Buffer>, sheet: SheetReader): AsyncGenerator<Buffer> {
  const reader = new XmlReader(sheet);
  for await (const chunk of xml) {
    reader.take(chunk);
    yield sheet.csv.take();
  }
  reader.end();
}

/** Writes one CSV record for each row from the first. An empty row may be an empty line. */
export async function spoolSheet(
  xml: () => AsyncIterable<Buffer>,
  context: SheetContext,
  spool: string,
): Promise<Shape> {
  let sheet = new SheetReader(context, new Shape());
  for await (const _ of csvOf(xml(), sheet)) if (sheet.row > SAMPLE_ROWS) break;
  for (let assumed = sheet.seen; ; assumed = sheet.seen) {
    sheet = new SheetReader(context, assumed);
    await pipeline(csvOf(xml(), sheet), createWriteStream(spool));
    if (sheet.seen.equals(assumed)) return sheet.seen;
  }
}

async function rowAt(chunks: AsyncIterable<Buffer>, offset: number): Promise<number> {
  let [row, left, inQuotes] = [1, offset, false];
  for await (const chunk of chunks) {
    for (const byte of chunk.subarray(0, left)) {
      if (byte === QUOTE) inQuotes = !inQuotes;
      else if (byte === LF && !inQuotes) row++;
    }
    left -= chunk.length;
    if (left <= 0) break;
  }
  return row;
}

/** @param spool A path for the sheet's cells, which must last as long as they are read. */
export async function inspectSheet(
  { path, name }: { path: string; name: string },
  options: CsvOptions & { sheet?: string },
  spool: string,
  signal: AbortSignal,
): Promise<InspectedFile> {
  const workbook = await Workbook.open(path, name, signal);
  const sheet = workbook.sheet(options.sheet);
  const context: SheetContext = { name: `${name}, sheet "${sheet.name}"`, ...(await workbook.cellContext()) };
  const shape = await spoolSheet(workbook.part(sheet.part).read, context, spool).catch((error: unknown) => {
    throw workbook.explain(error);
  });
  const others = workbook.sheets.filter((other) => other !== sheet).map((other) => `"${other.name}"`);
  if (shape.last < 0) {
    const fix = others.length > 0 ? `Set "sheet" to one of ${others.join(', ')}.` : 'Check the export that made it.';
    throw new Failure(`${context.name} is empty.`, fix);
  }

  const chunks = () => createReadStream(spool, { highWaterMark: 512 * 1024, signal });
  const file = TextFile.derived(context.name, chunks, { unit: 'row', lineAt: (offset) => rowAt(chunks(), offset) });
  const withPoints = new Set([...shape.withFractions].flatMap((has, column) => (has ? column - shape.first : [])));
  const exact = options.exact ?? context.isExact;
  const plan = await surveyCsv(file, {
    ...options,
    delimiter: COMMA,
    quote: QUOTE,
    escape: QUOTE,
    exact,
    cells: { withPoints },
  }).catch(async (error) => {
    throw await file.explain(error);
  });
  const inspected = plannedFile(file, plan);
  if (options.sheet === undefined && others.length > 0) {
    inspected.notes?.unshift(
      `${name}: read the first sheet, "${sheet.name}". "sheet" can choose ${others.join(', ')}.`,
    );
  }
  return inspected;
}
