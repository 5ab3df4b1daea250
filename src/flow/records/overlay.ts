import { WireScanner, WireWriter } from '../../connectors/formats/wire.ts';
import type { RowBatch } from '../../connectors/types.ts';
import type { Records } from './records.ts';

/** The records with some columns replaced or added. `changes` has one row for each of theirs. */
export function overlaid(records: Records, changes: Records): Records {
  const byName = new Map([...records.columns, ...changes.columns].map((column) => [column.name, column]));
  const columns = [...byName.values()];
  const places = columns.map((column) => changes.columns.indexOf(column));
  const width = records.columns.length;

  async function* read(): AsyncIterable<RowBatch> {
    const writer = new WireWriter();
    const later = changes.read()[Symbol.asyncIterator]();
    const starts = new Int32Array(changes.columns.length + 1);
    let change = new WireScanner(Buffer.alloc(0));
    try {
      for await (const { bytes, rows } of records.read()) {
        const field = new WireScanner(bytes);
        for (let row = 0; row < rows; row++) {
          while (change.position >= change.bytes.length) change = new WireScanner((await later.next()).value.bytes);
          starts[0] = change.position;
          for (let index = 1; index < starts.length && change.next(); index++) starts[index] = change.position;
          for (let index = 0; index < places.length; index++) {
            const start = field.position;
            if (index < width) field.next();
            const place = places[index] as number;
            if (place < 0) writer.verbatim(bytes, start, field.position - 1);
            else writer.verbatim(change.bytes, starts[place] as number, (starts[place + 1] as number) - 1);
          }
          writer.endRow();
        }
        yield writer.take();
      }
    } finally {
      await later.return?.();
    }
  }
  return { columns, read };
}
