// The work of validate_record.
import { withScratch } from '../../connectors/scratch.ts';
import type { ProcessorContext, Worker } from '../processor.ts';
import type { ValidateOptions } from '../processors/validate-record.ts';
import { RecordBuilder } from './builder.ts';
import { coerceRecord } from './coerce.ts';
import { recordTools, writeRecords } from './io.ts';
import { objectsOf } from './objects.ts';
import { writerRole } from './records.ts';
import { schemaFinder } from './schema-access.ts';

const MOST_REASONS = 10;

export async function recordValidator(options: ValidateOptions, context: ProcessorContext): Promise<Worker> {
  const { reader, write } = await recordTools(options, context);
  const ownSchema = await schemaFinder(options, context);
  const other = await context.service(writerRole, options.record_writer_for_invalid_records ?? options.record_writer);
  // Invalid records are written as they came, since no schema holds them.
  const invalidWriter = { ...other, schemaFor: () => undefined };
  const rules = {
    ...reader.formats,
    isStrict: options.strict_type_checking && !reader.isUntyped,
    refusesExtras: !options.allow_extra_fields,
  };
  return {
    each: (item, step) =>
      withScratch(async (scratch) => {
        const schema = ownSchema(item) ?? reader.schemaFor(item);
        const records = await reader.open(item, reader.schemaFor(item) ?? schema, 'passing');
        const valid = new RecordBuilder(scratch, schema?.columns ?? records.columns);
        const invalid = new RecordBuilder(scratch, records.columns);
        const known = new Set(schema?.fields.flatMap(({ name, aliases }) => [name, ...aliases]));
        const reasons: string[] = [];
        for await (const batch of objectsOf(records)) {
          for (const record of batch) {
            const fitted = schema ? coerceRecord(record, schema.fields, rules) : new Map();
            if (typeof fitted === 'string') {
              invalid.add(record);
              if (reasons.length < MOST_REASONS) reasons.push(`Record ${valid.count + invalid.count}: ${fitted}.`);
              continue;
            }
            for (const [name, value] of record) if (!known.has(name)) fitted.set(name, value);
            valid.add(fitted);
          }
        }
        if (valid.count > 0) {
          const { content, attributes } = await write(valid.finish(), item, step);
          step.send(step.create(item, attributes, content), 'valid');
        }
        if (invalid.count > 0) {
          const { content, attributes } = await writeRecords(invalidWriter, invalid.finish(), item, step);
          const name = options.validation_details_attribute_name;
          const rejected = step.create(item, name ? { ...attributes, [name]: reasons.join(' ') } : attributes, content);
          step.send(rejected, 'invalid');
        }
        step.drop(item);
      }),
  };
}
