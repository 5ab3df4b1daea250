// Avro schemas, which is how NiFi describes the records of every format.
import { Failure, messageOf } from '../../../common/failure.ts';
import { suggest } from '../../../common/nearest.ts';
import type { Column, LogicalType } from '../../../connectors/types.ts';
import { remembering } from '../../../language/expression/limits.ts';
import { parseJson } from '../../../language/nifi/json/parse.ts';
import { type Json, textOfJson, writeJson } from '../../../language/nifi/json/value.ts';

export interface Scalar {
  is: 'boolean' | 'int' | 'long' | 'float' | 'double' | 'string' | 'bytes' | 'fixed' | 'enum';
  type: LogicalType;
  /** Of a time or timestamp: the digits that it keeps of a second. */
  secondDigits?: number;
  size?: number;
  symbols?: string[];
}

export interface Field {
  name: string;
  aliases: string[];
  type: FieldType;
  default?: Json;
}

export type FieldType =
  | Scalar
  | { is: 'null' }
  | { is: 'record'; fields: Field[] }
  | { is: 'array' | 'map'; of: FieldType }
  | { is: 'union'; branches: FieldType[] };

export interface RecordSchema {
  text: string;
  name: string;
  fields: Field[];
  columns: Column[];
}

/** A field's property that keeps a name which Avro does not allow, such as `Unit Price`. */
export const TRUE_NAME = 'millrace.name';

const PRIMITIVES = new Map<string, LogicalType>([
  ['boolean', { kind: 'boolean' }],
  ['int', { kind: 'integer', bits: 32 }],
  ['long', { kind: 'integer', bits: 64 }],
  ['float', { kind: 'float', bits: 32 }],
  ['double', { kind: 'float', bits: 64 }],
  ['string', { kind: 'text' }],
  ['bytes', { kind: 'binary' }],
]);
const SECOND_DIGITS: Record<string, number> = { millis: 3, micros: 6, nanos: 9 };
const MOMENTS = { time: 'time', timestamp: 'timestamptz', 'local-timestamp': 'timestamp' } as const;
const MOST_DIGITS = 200_000;

function invalid(problem: string, fix = 'Write it as an Avro schema.'): never {
  throw new Failure(`The schema ${problem}.`, fix);
}

function list(value: Json | undefined, what: string): Json[] {
  return Array.isArray(value) ? value : invalid(`needs a list of ${what}`);
}

const textAt = (node: Map<string, Json>, key: string): string | undefined =>
  textOfJson(node.get(key) ?? null) ?? undefined;

function withLogicalType(scalar: Scalar, node: Map<string, Json>): Scalar {
  const logical = textAt(node, 'logicalType') ?? '';
  if (logical === 'decimal' && scalar.type.kind === 'binary') {
    const [precision, scale] = [Number(textAt(node, 'precision')), Number(textAt(node, 'scale') ?? 0)];
    if (!(scale >= 0 && scale <= precision && precision <= MOST_DIGITS)) invalid('has a decimal with a bad precision');
    return { ...scalar, type: { kind: 'decimal', precision, scale } };
  }
  if (scalar.type.kind !== 'integer') return scalar;
  if (logical === 'date') return { ...scalar, type: { kind: 'date' } };
  const [, moment, unit = ''] = /^(time|timestamp|local-timestamp)-(millis|micros|nanos)$/.exec(logical) ?? [];
  const kind = MOMENTS[moment as keyof typeof MOMENTS];
  return kind ? { ...scalar, type: { kind }, secondDigits: SECOND_DIGITS[unit] } : scalar;
}

function fieldOf(node: Json, named: Map<string, FieldType>, space: string): Field {
  if (!(node instanceof Map)) return invalid('has a field that is not an object');
  const name = textAt(node, TRUE_NAME) ?? textAt(node, 'name') ?? invalid('has a field with no name');
  const aliases = list(node.get('aliases') ?? [], 'aliases').map(String);
  return { name, aliases, type: typeOf(node.get('type') ?? null, named, space), default: node.get('default') };
}

function typeOf(node: Json, named: Map<string, FieldType>, space: string): FieldType {
  if (Array.isArray(node)) return { is: 'union', branches: node.map((branch) => typeOf(branch, named, space)) };
  if (typeof node === 'string') {
    const type = PRIMITIVES.get(node);
    if (type) return { is: node as Scalar['is'], type };
    if (node === 'null') return { is: 'null' };
    const known = named.get(`${space}.${node}`) ?? named.get(node);
    return known ?? invalid(`has the unknown type "${node}"`, suggest(node, [...PRIMITIVES.keys(), ...named.keys()]));
  }
  if (!(node instanceof Map)) return invalid('has a field with no type');
  const is = node.get('type') ?? null;
  if (is === 'array' || is === 'map')
    return { is, of: typeOf(node.get(is === 'map' ? 'values' : 'items') ?? null, named, space) };

  const name = textAt(node, 'name') ?? '';
  const namespace = textAt(node, 'namespace') ?? space;
  const fullName = name.includes('.') || namespace === '' ? name : `${namespace}.${name}`;
  const declare = <Type extends FieldType>(type: Type): Type => {
    named.set(fullName, type);
    return type;
  };
  if (is === 'enum')
    return declare({ is, type: { kind: 'text' }, symbols: list(node.get('symbols'), 'symbols').map(String) });
  if (is === 'fixed')
    return declare(withLogicalType({ is, type: { kind: 'binary' }, size: Number(textAt(node, 'size')) }, node));
  if (is === 'record') {
    // It is declared first, since its fields may refer to it.
    const record = declare({ is, fields: [] as Field[] });
    const inner = fullName.replace(/\.?[^.]*$/, '');
    record.fields = list(node.get('fields'), 'fields').map((field) => fieldOf(field, named, inner));
    return record;
  }
  const plain = typeOf(is, named, space);
  return 'type' in plain ? withLogicalType(plain, node) : plain;
}

/** The types that a value other than null may have. */
export function branchesOf(type: FieldType): FieldType[] {
  return (type.is === 'union' ? type.branches : [type]).filter(({ is }) => is !== 'null');
}

function columnOf({ name, type }: Field): Column {
  const [only, other] = branchesOf(type);
  if (only && (other || !('type' in only))) return { name, type: { kind: 'json' }, nullable: true };
  // Connectors keep microseconds, so anything finer travels as text.
  return { name, type: !only || only.secondDigits === 9 ? { kind: 'text' } : only.type, nullable: true };
}

function schemaJson(text: string): Json {
  try {
    return parseJson(text);
  } catch (error) {
    throw new Failure(`The schema cannot be read. ${error instanceof Failure ? error.problem : messageOf(error)}`);
  }
}

export const parseSchema = remembering((text): RecordSchema => {
  const json = schemaJson(text);
  const type = typeOf(json, new Map(), '');
  if (type.is !== 'record' || !(json instanceof Map)) return invalid('does not describe a record');
  const { fields } = type;
  return { text: writeJson(json), name: textAt(json, 'name') ?? '', fields, columns: fields.map(columnOf) };
});
