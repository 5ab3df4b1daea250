import { closeSync, openSync } from 'node:fs';
import type { Rows } from '../../database.ts';
import { nativeType } from '../../postgres/types.ts';
import { Columns, formOf, isText, NeedsText } from './columns.ts';
import { PlainParquet } from './plain-parquet.ts';
import { literalPath, type Spool } from './spool.ts';

const GROUP_BYTES = 8 * 1024 * 1024;
const GROUP_ROWS = 120_000;

/** Undefined if the rows must travel as CSV. */
export async function spoolBinary({ columns, shortcuts }: Rows, path: string): Promise<Spool | undefined> {
  if (!shortcuts?.postgresBinary || !columns.every(nativeType)) return undefined;
  const forms = columns.map(formOf);
  const asText = forms.map(isText);
  const seen = { count: 0, longestBatch: 0 };
  const file = openSync(path, 'w');
  try {
    const parquet = new PlainParquet(
      file,
      forms.map(({ element }) => element),
    );
    const group = new Columns(forms, GROUP_ROWS);
    const flush = () => group.flush((rows, pages) => parquet.addGroup(rows, pages));
    let bytes = 0;
    for await (const batch of shortcuts.postgresBinary(asText)) {
      if (bytes >= GROUP_BYTES || group.rows + batch.rows > GROUP_ROWS) {
        flush();
        bytes = 0;
      }
      group.add(batch);
      bytes += batch.bytes.length;
      seen.count += batch.rows;
      seen.longestBatch = Math.max(seen.longestBatch, batch.bytes.length);
    }
    if (group.rows > 0) flush();
    parquet.end();
  } catch (error) {
    if (error instanceof NeedsText) return undefined;
    throw error;
  } finally {
    closeSync(file);
  }
  const from = `read_parquet(${literalPath(path)}, hive_partitioning = false)`;
  return { ...seen, mayHoldBC: false, isTyped: (index) => !asText[index], read: () => from };
}
