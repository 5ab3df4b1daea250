import { expressionOf } from '../expressions.ts';
import { defineProcessor } from '../processor.ts';
import { atLeastOne, recordOptions, recordServices } from '../records/records.ts';

export const splitRecord = defineProcessor({
  kind: 'split_record',
  nifi: ['SplitRecord'],
  summary: 'Splits an item into items of so many records each.',
  example: { record_reader: 'csv', record_writer: 'json', records_per_split: 1000 },
  options: recordOptions.extend({
    records_per_split: expressionOf(atLeastOne).meta({ description: 'The records in each part but the last.' }),
  }),
  services: recordServices,
  relationships: ['splits', 'original', 'failure'],
  async create(options, context) {
    const { inParts, recordTools } = await import('../records/io.ts');
    const { read, write } = await recordTools(options, context);
    return {
      async each(item, step) {
        const splits = step.split(item, 'splits', 0);
        await inParts(await read(item), options.records_per_split(item), context.signal, async (part) => {
          const { content, attributes } = await write(part, item, step);
          splits.add(content, attributes);
        });
        step.send(item, 'original');
      },
    };
  },
});
