// A listing as one item of records, with NiFi's fields.
import type { Stats } from 'node:fs';
import { WireWriter } from '../../connectors/formats/wire.ts';
import type { Column, LogicalType, RowBatch } from '../../connectors/types.ts';
import type { Step } from '../processor.ts';
import { writeRecords } from '../records/io.ts';
import type { RecordWriter } from '../records/records.ts';
import { withFileFacts } from './file-attributes.ts';

const TYPES: Record<string, LogicalType> = {
  filename: { kind: 'text' },
  path: { kind: 'text' },
  directory: { kind: 'boolean' },
  size: { kind: 'integer', bits: 64 },
  lastModified: { kind: 'timestamptz' },
  permissions: { kind: 'text' },
  owner: { kind: 'text' },
  group: { kind: 'text' },
};

export async function sendListing(
  files: { name: string; folder: string; stats: Stats }[],
  writer: RecordWriter,
  step: Step,
): Promise<void> {
  const columns = Object.entries(TYPES).map(([name, type]): Column => ({ name, type, nullable: true }));
  async function* read(): AsyncIterable<RowBatch> {
    const rows = new WireWriter();
    for (const { name, folder, stats } of files) {
      const facts = withFileFacts({}, stats);
      const access = ['permissions', 'owner', 'group'].map((fact) => facts[`file.${fact}`] ?? null);
      for (const value of [
        name,
        folder.replace(/(?<=.)[\\/]$/, ''),
        'false',
        String(stats.size),
        stats.mtime.toISOString(),
        ...access,
      ])
        rows.text(value);
      rows.endRow();
    }
    yield rows.take();
  }
  const { content, attributes } = await writeRecords(writer, { columns, read }, undefined, step);
  step.send(step.create(undefined, attributes, content), 'success');
}
