import { flag } from '../../definition/fields.ts';
import { defineProcessor } from '../processor.ts';
import { recordOptions, recordServices } from '../records/records.ts';

export const convertRecord = defineProcessor({
  kind: 'convert_record',
  nifi: ['ConvertRecord'],
  summary: 'Rewrites the records of an item in another format or schema. One bad record fails the whole item.',
  example: { record_reader: 'csv', record_writer: 'json' },
  options: recordOptions.extend({
    include_zero_record_flowfiles: flag.default(true).meta({ description: 'Whether an item with no records goes on.' }),
  }),
  services: recordServices,
  relationships: ['success', 'failure'],
  async create(options, context) {
    const { explaining, recordTools } = await import('../records/io.ts');
    const { reader, writer, read, write } = await recordTools(options, context);
    return explaining(async (item, step) => {
      const glance = writer.plainJson && (await reader.glance?.(item, 'passing'));
      const quick =
        glance &&
        (await (await import('../records/csv-to-json.ts')).csvToJson({ item, glance }, writer, step, context));
      const { content, attributes, count } = quick ?? (await write(await read(item), item, step));
      if (count > 0 || options.include_zero_record_flowfiles) step.send(item.with(attributes, content), 'success');
      else step.drop(item);
    });
  },
});
