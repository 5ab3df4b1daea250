// Gives values the types that a schema asks for, or refuses: nothing is rounded or cut to fit.
import { Failure } from '../../common/failure.ts';
import { type DecimalMark, respellNumber } from '../../connectors/formats/inference/number-spelling.ts';
import { excerpt } from '../../connectors/formats/text-file.ts';
import { converterFor } from '../../connectors/loading/conversion.ts';
import { digitsOf, isNonFinite, isPlainNumber, spell } from '../../connectors/loading/numbers.ts';
import { describeType } from '../../connectors/types.ts';
import { tryJson } from '../../language/nifi/json/parse.ts';
import { isContainer, type Json, JsonNumber, type JsonObject, textOfJson } from '../../language/nifi/json/value.ts';
import { branchesOf, type Field, type FieldType, type RecordSchema, type Scalar } from './avro/schema.ts';
import { isMoment, isoOf, nanosOf, parsePattern, patternFor } from './dates.ts';
import { isNumeric, objectsOf, recordsOf } from './objects.ts';
import type { DateFormats, Records } from './records.ts';

export interface Rules extends DateFormats {
  /** The decimal mark of numbers that come as text. */
  decimal?: DecimalMark;
  /** A value must be of the right kind already: "5" is then no number. */
  isStrict?: boolean;
  /** A field that the schema lacks is refused, where it would be left out. */
  refusesExtras?: boolean;
  /** Null fits a field whose type does not list it. */
  allowsNull?: boolean;
}

const converters = new WeakMap<Scalar, (text: string) => string | undefined>();

function toNumber(text: string, scalar: Scalar): Json | undefined {
  const digits = digitsOf(text);
  if (!digits) return scalar.type.kind === 'float' && isNonFinite(text) ? text : undefined;
  const plain = isPlainNumber(text) ? text : spell(digits);
  if (scalar.type.kind === 'float') {
    // To declare a float is to ask for the nearest one, so only overflow and underflow are refused.
    const nearest = scalar.type.bits === 32 ? Math.fround(Number(plain)) : Number(plain);
    return Number.isFinite(nearest) && (nearest !== 0 || spell(digits) === '0') ? new JsonNumber(plain) : undefined;
  }
  if (!converters.has(scalar)) converters.set(scalar, converterFor({ kind: 'decimal' }, scalar) ?? String);
  const converted = converters.get(scalar)?.(plain);
  return converted === undefined ? undefined : new JsonNumber(converted);
}

function toMoment(text: string, { type: { kind }, secondDigits = 0 }: Scalar, rules: Rules): Json | undefined {
  const pattern = patternFor(kind, rules);
  let nanos = (pattern === undefined ? undefined : parsePattern(text, pattern)) ?? nanosOf(text, kind);
  // With no pattern, NiFi writes milliseconds since 1970.
  if (pattern === undefined && /^-?\d{1,18}$/.test(text)) nanos = BigInt(text) * 1_000_000n;
  return nanos === undefined || nanos % 10n ** BigInt(9 - secondDigits) !== 0n ? undefined : isoOf(nanos, kind);
}

function toScalar(value: Json, scalar: Scalar, rules: Rules): Json | undefined {
  const { kind } = scalar.type;
  const text = textOfJson(value) as string;
  if (rules.isStrict && !isMoment(kind)) {
    const isNumber = value instanceof JsonNumber || (kind === 'float' && isNonFinite(text));
    if (isNumeric(kind) ? !isNumber : typeof value !== (kind === 'boolean' ? kind : 'string')) return undefined;
  }
  if (kind === 'text') return scalar.symbols?.includes(text) === false ? undefined : text;
  if (isContainer(value)) return undefined;
  if (kind === 'boolean') return /^(true|false)$/i.test(text.trim()) ? /t/i.test(text) : undefined;
  if (isNumeric(kind)) {
    const plain = typeof value === 'string' && rules.decimal && respellNumber(text.trim(), rules.decimal, true);
    return toNumber(plain || text.trim(), scalar);
  }
  if (isMoment(kind)) return toMoment(text.trim(), scalar, rules);
  const isHex = text.length % 2 === 0 && /^\\x[\da-f]*$/.test(text);
  if (rules.isStrict && !isHex) return undefined;
  const hex = isHex ? text : `\\x${Buffer.from(text).toString('hex')}`;
  return scalar.size === undefined || hex.length === 2 + scalar.size * 2 ? hex : undefined;
}

/** The branch that holds the value as it is, or else the first that it can be converted to. */
export function chooseBranch(value: Json, branches: FieldType[], rules: Rules): FieldType | undefined {
  if (branches.length === 1) return branches[0];
  const fitting = (how: Rules) => branches.find((branch) => coerce(value, branch, how) !== undefined);
  return fitting({ ...rules, isStrict: true, refusesExtras: true }) ?? fitting(rules);
}

const takesNull = (type: FieldType): boolean =>
  type.is === 'null' || (type.is === 'union' && type.branches.some(takesNull));

/** Undefined if the value does not fit. */
function coerce(given: Json, type: FieldType, rules: Rules): Json | undefined {
  if (given === null) return rules.allowsNull || takesNull(type) ? null : undefined;
  if (type.is === 'null') return undefined;
  if (type.is === 'union' || 'type' in type) {
    const branch = type.is === 'union' ? chooseBranch(given, branchesOf(type), rules) : undefined;
    const fitted = type.is === 'union' ? branch && coerce(given, branch, rules) : toScalar(given, type, rules);
    return fitted === undefined && given === '' && !rules.isStrict ? coerce(null, type, rules) : fitted;
  }
  // CSV holds a nested value as the text of its JSON.
  const value = typeof given === 'string' && !rules.isStrict ? tryJson(given) : given;
  if (type.is === 'record') {
    const record = value instanceof Map ? coerceRecord(value, type.fields, rules) : undefined;
    return record instanceof Map ? record : undefined;
  }
  if (!isContainer(value) || Array.isArray(value) !== (type.is === 'array')) return undefined;
  const members = [...value.values()].map((member) => coerce(member, type.of, rules));
  if (members.includes(undefined)) return undefined;
  return Array.isArray(value)
    ? (members as Json[])
    : new Map([...value.keys()].map((key, index) => [key, members[index] as Json]));
}

function nameOf(type: FieldType): string {
  if (type.is === 'union') return branchesOf(type).map(nameOf).join(' or ');
  if (!('type' in type)) return type.is;
  const digits = type.secondDigits === undefined ? '' : ` with ${type.secondDigits} digits of a second`;
  return type.symbols?.join(' or ') ?? describeType(type.type) + digits;
}

/** The record as the fields describe it, or why it is not such a record. */
export function coerceRecord(record: JsonObject, fields: Field[], rules: Rules): JsonObject | string {
  const fitted: JsonObject = new Map();
  for (const field of fields) {
    const { name, aliases, type } = field;
    const key = record.has(name) ? name : aliases.find((alias) => record.has(alias));
    const value = (key === undefined ? field.default : record.get(key)) ?? null;
    const converted = coerce(value, type, rules);
    if (converted === undefined) {
      if (value === null) return `the field "${name}" has no value, and the schema requires one`;
      return `${excerpt(textOfJson(value) as string)} in the field "${name}" is not exactly a value of type ${nameOf(type)}`;
    }
    if (key !== undefined || converted !== null) fitted.set(name, converted);
  }
  const isExtra = (key: string) => !fitted.has(key) && !fields.some(({ aliases }) => aliases.includes(key));
  const extra = rules.refusesExtras ? [...record.keys()].find(isExtra) : undefined;
  return extra === undefined ? fitted : `the field "${extra}" is not in the schema`;
}

/** The records with the schema's fields, in its order and of its types. Reading them fails at one that does not fit. */
export function conform(records: Records, schema: RecordSchema, rules: Rules): Records {
  async function* objects(): AsyncIterable<JsonObject[]> {
    let count = 0;
    for await (const batch of objectsOf(records)) {
      yield batch.map((record) => {
        count++;
        const fitted = coerceRecord(record, schema.fields, rules);
        if (fitted instanceof Map) return fitted;
        throw new Failure(`Record ${count}: ${fitted}.`, 'Correct the value or the schema.');
      });
    }
  }
  return { ...recordsOf(schema.columns, objects), schema };
}
