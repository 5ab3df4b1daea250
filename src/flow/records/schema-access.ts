// How a reader or writer finds the schema of an item, and how a writer passes it on.
import type * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { text } from '../../definition/fields.ts';
import { dateFormat } from '../../language/nifi/java/date-format.ts';
import { checkOption, compiled, expression } from '../expressions.ts';
import { choice } from '../fields.ts';
import type { Item } from '../item.ts';
import type { OptionChecker, Role, ServiceContext } from '../processor.ts';
import { parseSchema, type RecordSchema } from './avro/schema.ts';
import type { RecordWriter } from './records.ts';

export const registryRole: Role<(name: string) => RecordSchema> = { name: 'schema registry' };
export const schemaServices = { schema_registry: registryRole };

const STRATEGIES = {
  'Infer Schema': 'infer-schema',
  'Inherit Record Schema': 'inherit-record-schema',
  "Use 'Schema Name' Property": 'schema-name',
  "Use 'Schema Text' Property": 'schema-text-property',
  'Use String Fields From Header': 'csv-header-derived',
  'Use Embedded Avro Schema': 'embedded-avro-schema',
  "Use Reader's Schema": 'reader-schema',
} as const;

type Strategy = (typeof STRATEGIES)[keyof typeof STRATEGIES];

/** The first of `own` is the default. */
export function schemaFields(...own: Strategy[]) {
  return {
    schema_access_strategy: choice<Strategy>([...own, 'schema-name', 'schema-text-property'], {
      ...STRATEGIES,
      'schema-name-property': 'schema-name',
    })
      .optional()
      .meta({ description: `By default \`schema_text\` or \`schema_registry\` if one is set, and else ${own[0]}.` }),
    schema_registry: text.optional().meta({ description: 'The service that knows schemas by name.' }),
    schema_name: expression.prefault('${schema.name}').meta({ description: "The schema's name in the registry." }),
    schema_text: expression
      .optional()
      .meta({ description: "An Avro schema. With schema-text-property, by default the item's `avro.schema`." }),
  };
}

export type SchemaOptions = z.output<z.ZodObject<ReturnType<typeof schemaFields>>>;

const pattern = compiled((written) => dateFormat(written) && written).optional();

export const dateFields = {
  date_format: pattern.meta({ description: 'A Java pattern, such as dd/MM/yyyy. By default ISO 8601.' }),
  time_format: pattern.meta({ description: 'The same for times of day.' }),
  timestamp_format: pattern.meta({ description: 'The same for timestamps, in UTC unless the pattern has a zone.' }),
};

export function checkSchema<Options extends SchemaOptions>(options: Options, checker: OptionChecker): void {
  if (options.schema_access_strategy === 'schema-name' && options.schema_registry === undefined)
    checker.error(['schema_access_strategy'], 'A schema by name needs a registry.', 'Add "schema_registry".');
  const written = options.schema_text?.constant;
  if (written !== undefined) checkOption(checker, ['schema_text'], () => parseSchema(written));
}

export async function schemaFinder(
  options: SchemaOptions,
  context: ServiceContext,
): Promise<RecordWriter['schemaFor']> {
  const { schema_access_strategy: stated, schema_registry: registry, schema_text: written } = options;
  const strategy = stated ?? (written ? 'schema-text-property' : registry && 'schema-name');
  if (strategy === 'schema-name' && registry !== undefined) {
    const named = await context.service(registryRole, registry);
    return (item) => named(options.schema_name.evaluate(item));
  }
  if (strategy !== 'schema-text-property') return () => undefined;
  return (item?: Item) => {
    const schema = written ? written.evaluate(item) : item?.get('avro.schema');
    if (schema) return parseSchema(schema);
    throw new Failure(`${context.name} has no schema for this item.`, 'Set "schema_text", or the attribute it reads.');
  };
}

export const schemaWriteStrategy = choice(['no-schema', 'schema-name', 'full-schema-attribute', 'avro-embedded'], {
  'Do Not Write Schema': 'no-schema',
  "Set 'schema.name' Attribute": 'schema-name',
  "Set 'avro.schema' Attribute": 'full-schema-attribute',
  'Embed Avro Schema': 'avro-embedded',
}).meta({ description: 'Whether the attribute `schema.name` or `avro.schema` is set, or Avro holds its schema.' });

export function schemaDescriber(
  options: SchemaOptions & { schema_write_strategy: z.output<typeof schemaWriteStrategy> },
): RecordWriter['describe'] {
  const strategy = options.schema_write_strategy;
  if (strategy === 'no-schema' || strategy === 'avro-embedded') return undefined;
  return async (records, item): Promise<Record<string, string>> => {
    const { text: schema, name } = await (await import('./avro/infer.ts')).schemaOf(records);
    if (strategy === 'full-schema-attribute') return { 'avro.schema': schema };
    return { 'schema.name': options.schema_name.evaluate(item) || name };
  };
}
