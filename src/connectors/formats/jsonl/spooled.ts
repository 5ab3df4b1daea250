// Records that a connector has written to a scratch file, as a table whose types come from every row.
import { Failure } from '../../../common/failure.ts';
import { suggest } from '../../../common/nearest.ts';
import type { Rows } from '../../database.ts';
import { TextFile } from '../text-file.ts';
import { type JsonLinesOptions, surveyJsonLines } from './read.ts';

export async function spooledTable(
  name: string,
  path: string,
  options: JsonLinesOptions & { key?: string[] },
  signal: AbortSignal,
): Promise<Rows> {
  const spool = await TextFile.open(path, undefined, signal);
  const file = TextFile.derived(`"${name}"`, spool.chunks, { unit: 'row', lineAt: (offset) => spool.lineAt(offset) });
  const { columns, rows: estimatedCount, read } = await surveyJsonLines(file, options);
  const names = columns.map((column) => column.name);
  const key = estimatedCount === 0 ? [] : (options.key ?? []);
  const lacking = key.find((column) => !names.includes(column));
  if (lacking !== undefined)
    throw new Failure(`No row of "${name}" has its key "${lacking}".`, suggest(lacking, names));
  return { label: name, columns, key, estimatedCount, read };
}
