import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { suggest } from '../../common/nearest.ts';
import { compiled } from '../expressions.ts';
import { defineService } from '../processor.ts';
import { parseSchema } from '../records/avro/schema.ts';
import { registryRole } from '../records/schema-access.ts';

export const avroSchemaRegistry = defineService({
  kind: 'avro_schema_registry',
  nifi: ['AvroSchemaRegistry'],
  summary: 'Holds Avro schemas by name, for readers and writers of any format.',
  example: { properties: { order: '{"type": "record", "name": "order", "fields": [{"name": "id", "type": "long"}]}' } },
  role: registryRole,
  options: z.strictObject({
    properties: z.record(z.string(), compiled(parseSchema)).meta({ description: 'Names, each with its schema.' }),
  }),
  create({ properties }, context) {
    const schemas = new Map(Object.entries(properties));
    return (name: string) => {
      const schema = schemas.get(name);
      if (schema) return schema;
      const fix = name === '' ? 'Set the attribute schema.name.' : suggest(name, [...schemas.keys()]);
      throw new Failure(`${context.name} has no schema "${name}".`, fix);
    };
  },
});
