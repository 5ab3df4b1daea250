import * as z from 'zod';
import { compiled } from '../expressions.ts';
import { choice } from '../fields.ts';
import { defineProcessor } from '../processor.ts';
import { atLeastOne } from '../records/records.ts';
import { avroWriter } from '../services/avro-record-set-writer.ts';

export const splitAvro = defineProcessor({
  kind: 'split_avro',
  nifi: ['SplitAvro'],
  summary: 'Splits an Avro file into files of so many records each.',
  example: { output_size: 100 },
  options: z.strictObject({
    output_size: compiled(atLeastOne).prefault(1).meta({ description: 'The records in each part but the last.' }),
    output_strategy: choice(['Datafile', 'Bare Record'])
      .prefault('Datafile')
      .meta({ description: 'Whether each part has a container that holds the schema.' }),
  }),
  relationships: ['split', 'original', 'failure'],
  async create(options, context) {
    const { readAvro } = await import('../records/avro/container.ts');
    const { inParts, writeRecords } = await import('../records/io.ts');
    const writer = await avroWriter(options.output_strategy === 'Datafile' ? 'NONE' : undefined);
    return {
      async each(item, step) {
        const splits = step.split(item, 'split', 0);
        await inParts(readAvro(item.content), options.output_size, context.signal, async (part) => {
          const { content, attributes } = await writeRecords(writer, part, item, step);
          splits.add(content, attributes);
        });
        step.send(item, 'original');
      },
    };
  },
});
