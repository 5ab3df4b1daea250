// An Avro schema for records that have none. It holds every one of their values exactly.
import { distinctNames } from '../../../connectors/formats/column-names.ts';
import { digitsOf, integerHolds, spell } from '../../../connectors/loading/numbers.ts';
import type { LogicalType } from '../../../connectors/types.ts';
import { type Json, JsonNumber } from '../../../language/nifi/json/value.ts';
import { objectsOf } from '../objects.ts';
import type { Records } from '../records.ts';
import { parseSchema, type RecordSchema, TRUE_NAME } from './schema.ts';

/** Every kind of value that one place has held. */
class Shape {
  private readonly simple = new Set<'boolean' | 'string'>();
  private number?: { whole: number; scale: number; isLong: boolean };
  private items?: Shape;
  private fields?: Map<string, Shape>;

  observe(value: Json): void {
    if (value instanceof JsonNumber) this.observeNumber(value.text);
    else if (Array.isArray(value)) {
      this.items ??= new Shape();
      for (const item of value) this.items.observe(item);
    } else if (value instanceof Map) {
      this.fields ??= new Map();
      for (const [name, member] of value) {
        if (!this.fields.has(name)) this.fields.set(name, new Shape());
        this.fields.get(name)?.observe(member);
      }
    } else if (value !== null) this.simple.add(typeof value === 'string' ? 'string' : 'boolean');
  }

  private observeNumber(text: string): void {
    const digits = digitsOf(text);
    if (!digits) return;
    this.number ??= { whole: 1, scale: 0, isLong: true };
    const { number } = this;
    number.whole = Math.max(number.whole, digits.whole.length);
    number.scale = Math.max(number.scale, digits.fraction.length, /\.(\d+)$/.exec(text)?.[1]?.length ?? 0);
    number.isLong &&= number.scale === 0 && (number.whole < 19 || integerHolds(spell(digits), 64));
  }

  branches(nextName: () => string): unknown[] {
    const { number, items, fields } = this;
    const members = [...(fields ?? [])];
    const branches = [
      number && (number.isLong ? 'long' : decimal(number.whole + number.scale, number.scale)),
      ...this.simple,
      items && { type: 'array', items: ['null', ...items.branches(nextName)] },
      fields &&
        record(
          nextName(),
          members.map(([name, shape]) => [name, shape.branches(nextName)]),
        ),
    ].filter(Boolean);
    return branches.length > 0 ? branches : ['string'];
  }
}

const decimal = (precision: number, scale = 0) => ({ type: 'bytes', logicalType: 'decimal', precision, scale });

function record(name: string, fields: [name: string, branches: unknown[]][]): unknown {
  const allowed = distinctNames(fields.map(([given]) => given.replace(/\W/g, '_').replace(/^(?=\d)/, '_')));
  return {
    type: 'record',
    name,
    fields: fields.map(([given, branches], index) => ({
      name: allowed[index],
      type: ['null', ...branches],
      default: null,
      [TRUE_NAME]: given === allowed[index] ? undefined : given,
    })),
  };
}

/** Undefined if the values must decide. */
function avroType(type: LogicalType): unknown {
  switch (type.kind) {
    case 'boolean':
      return 'boolean';
    case 'integer':
      return type.bits === 64 ? 'long' : 'int';
    case 'float':
      return type.bits === 64 ? 'double' : 'float';
    case 'decimal':
      return type.precision === undefined ? undefined : decimal(type.precision, type.scale);
    case 'binary':
      return 'bytes';
    case 'date':
      return { type: 'int', logicalType: 'date' };
    case 'time':
      return { type: 'long', logicalType: 'time-micros' };
    case 'timestamp':
      return { type: 'long', logicalType: 'local-timestamp-micros' };
    case 'timestamptz':
      return { type: 'long', logicalType: 'timestamp-micros' };
    case 'json':
      return undefined;
    default:
      return 'string';
  }
}

export async function schemaOf(records: Records): Promise<RecordSchema> {
  if (records.schema) return records.schema;
  const open = new Map(records.columns.filter(({ type }) => !avroType(type)).map(({ name }) => [name, new Shape()]));
  for await (const batch of open.size > 0 ? objectsOf(records) : []) {
    for (const object of batch) for (const [name, shape] of open) shape.observe(object.get(name) ?? null);
  }
  let nested = 0;
  const fields = records.columns.map(({ name, type }): [string, unknown[]] => [
    name,
    open.get(name)?.branches(() => `Nested${++nested}`) ?? [avroType(type)],
  ]);
  return parseSchema(JSON.stringify(record('Record', fields)));
}
