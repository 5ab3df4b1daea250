import { createWriteStream, existsSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { pipeline as pipe } from 'node:stream/promises';
import { counted } from '../../common/count.ts';
import { Failure } from '../../common/failure.ts';
import type { Rows } from '../../connectors/database.ts';
import { formatOf, isTableFile } from '../../connectors/files/formats.ts';
import { delimitedWriter } from '../../connectors/formats/delimited/delimited.ts';
import { fixedWidthWriter } from '../../connectors/formats/fixed-width/fixed-width.ts';
import { lineEnd, textEncoder } from '../../connectors/formats/flat.ts';
import { decodeRows } from '../../connectors/formats/wire.ts';
import { quoteText } from '../../language/sql/literal.ts';
import { formatOptions, placed } from '../definition/file-fields.ts';
import type { Live } from '../pipeline.ts';
import type { Field, Relation } from '../relation.ts';
import { formatName, pathFrom } from '../sources/files.ts';
import type { Step } from '../step.ts';
import { exportRows, textSql, writeWire } from './export.ts';
import type { TargetOptions } from './options.ts';
import { columnsOf } from './shape.ts';
import { writeTable } from './table.ts';

const MOST_FILES = 10_000;

/** Whether rows can follow a file as it is. One that others saved may lack its last line end. */
async function endsLine(path: string, newline: Buffer): Promise<boolean> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const { buffer } = await file.read(Buffer.alloc(newline.length), { position: Math.max(0, size - newline.length) });
    return buffer.equals(newline);
  } finally {
    await file.close();
  }
}

async function* flatBytes(
  rows: Rows,
  relation: Relation,
  options: TargetOptions,
  earlier: string | undefined,
  step: Step,
): AsyncIterable<Buffer> {
  const { delimited, fixed_width = {} } = options;
  const flat = delimited ?? fixed_width;
  const columns = placed(columnsOf(options, relation), !delimited, step);
  const writer = delimited ? delimitedWriter(columns, delimited) : fixedWidthWriter(columns, fixed_width);
  const line = (text: string) => textEncoder(flat.encoding)(text + lineEnd(flat));
  const isNew = earlier === undefined;
  if (!isNew && flat.line_end !== 'none' && !(await endsLine(earlier, textEncoder(flat.encoding)('\n'))))
    yield line('');
  if (isNew && flat.header_text !== undefined) yield line(flat.header_text);
  if (isNew && (flat.header ?? flat.header_prefix !== undefined)) yield writer.names();
  for await (const batch of rows.read()) yield writer.rows(decodeRows(batch));
  if (flat.footer_text !== undefined) yield line(flat.footer_text);
}

async function writeOne(
  written: string,
  relation: Relation,
  options: TargetOptions,
  step: Step,
  live: Live,
): Promise<void> {
  const { surroundings } = live;
  const { mode = 'replace', delimited, fixed_width } = options;
  const path = pathFrom(surroundings.root, written);
  if (written === '' || statSync(path, { throwIfNoEntry: false })?.isDirectory())
    throw new Failure(`"${written}" is a folder.`, 'Name a file.');
  const name = formatName(path, options.format);
  // The header of a file that others will read is left plain.
  const given = { exact: true, ...formatOptions(step) };
  const replaces = mode === 'replace' || mode === 'truncate';
  if (!replaces && !delimited && !fixed_width) {
    if (!isTableFile(path))
      throw new Failure(
        `The format of ${written} is not known, so its rows cannot be kept.`,
        'Name it .csv, or add "delimited".',
      );
    return writeTable(
      { name: written, url: `file:${path}`, options: given },
      { ...options, file: written, table: 'rows' },
      relation,
      step,
      live,
    );
  }
  const draft = live.deliveries?.draftOf(path, written, step.name, !replaces);
  step.pipeline.counts.written += relation.rows;
  if (draft === undefined) return;
  const names = new Set(relation.fields.map(({ name }) => name.toLowerCase()));
  if (delimited || fixed_width) {
    const earlier = statSync(draft, { throwIfNoEntry: false })?.size ? draft : undefined;
    const bytes = flatBytes(await exportRows(relation, written, live), relation, options, earlier, step);
    await pipe(bytes, createWriteStream(draft, { flags: 'a' }), { signal: surroundings.signal });
  } else if (/\.csv$/i.test(name) && Object.keys(given).length === 1 && names.size === relation.fields.length) {
    await writeWire(relation, draft, live, true);
  } else {
    const format = formatOf(name, given, surroundings, live.scratch);
    if (existsSync(path)) await format.refuseToReplace?.(path);
    await format.write(draft, await exportRows(relation, written, live));
  }
  step.pipeline.log(step.name, `wrote ${counted(relation.rows, 'row')} to ${written}.`);
}

/** `per` is the column whose every value gets a file. The relation is settled, and in a table if there is one. */
export async function writeFiles(
  options: TargetOptions,
  relation: Relation,
  per: Field | undefined,
  step: Step,
  live: Live,
): Promise<void> {
  const { file = '' } = options;
  if (!per) return writeOne(file, relation, options, step, live);
  if (!file.includes('*'))
    throw new Failure(
      `"${file}" has no * for the value of "${options.file_per}".`,
      'Write a name such as out/sales_*.csv.',
    );
  const groups = await live.session.select<{ value: string | null; n: string }>(
    `SELECT ${textSql(per)} AS value, count(*) AS n FROM ${relation.from} GROUP BY 1 ORDER BY 1 LIMIT ${MOST_FILES + 1}`,
  );
  if (groups.length > MOST_FILES)
    throw new Failure(
      `"${options.file_per}" has more than ${MOST_FILES} values.`,
      'Split the rows by a coarser column.',
    );
  for (const { value, n } of groups) {
    if (!value || /^\.\.?$|[\\/\p{Cc}]/u.test(value)) {
      throw new Failure(
        `${JSON.stringify(value)} in "${options.file_per}" cannot be part of a file's name.`,
        'Replace it in an expression.',
      );
    }
    const part = {
      ...relation,
      from: `(FROM ${relation.from} WHERE ${textSql(per)} = ${quoteText(value)})`,
      rows: Number(n),
      table: undefined,
    };
    await writeOne(
      file.replaceAll('*', () => value),
      part,
      options,
      step,
      live,
    );
  }
}
