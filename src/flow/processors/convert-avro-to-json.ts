import * as z from 'zod';
import { flag } from '../../definition/fields.ts';
import { Content } from '../content.ts';
import { compiled } from '../expressions.ts';
import { choice } from '../fields.ts';
import { defineProcessor } from '../processor.ts';
import { parseSchema } from '../records/avro/schema.ts';

const AS_JSON = { 'mime.type': 'application/json' };

export const convertAvroToJson = defineProcessor({
  kind: 'convert_avro_to_json',
  nifi: ['ConvertAvroToJSON'],
  summary: 'Rewrites Avro as JSON: an array for several records, an object for one, and {} for none.',
  example: { wrap_single_record: true },
  options: z.strictObject({
    json_container_options: choice(['array', 'none'])
      .prefault('array')
      .meta({ description: 'Whether several records are an array, or one on each line.' }),
    wrap_single_record: flag.default(false).meta({ description: 'Whether one record, or none, is an array too.' }),
    avro_schema: compiled(parseSchema).optional().meta({ description: 'For records that have no container.' }),
  }),
  relationships: ['success', 'failure'],
  async create(options) {
    const { readAvro } = await import('../records/avro/container.ts');
    const { encodeJson } = await import('../records/json.ts');
    return {
      async each(item, step) {
        const records = readAvro(item.content, options.avro_schema);
        let count = 0;
        for await (const { rows } of records.read()) {
          count += rows;
          if (count > 1) break;
        }
        const isArray = options.json_container_options === 'array' && (count > 1 || options.wrap_single_record);
        const json = encodeJson(records, { isArray, isPretty: false, suppress: 'never' });
        step.send(item.with(AS_JSON, count > 0 || isArray ? await step.write(json) : Content.of('{}')), 'success');
      },
    };
  },
});
