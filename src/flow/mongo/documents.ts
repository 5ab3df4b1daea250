// Between JSON and MongoDB's documents, with every digit of every number.
import type * as Mongo from 'mongodb';
import { Failure } from '../../common/failure.ts';
import { isPlainNumber } from '../../connectors/loading/numbers.ts';
import { requireDriver } from '../../connectors/servers/driver.ts';
import { parseJson } from '../../language/nifi/json/parse.ts';
import { type Json, JsonNumber, writeJson } from '../../language/nifi/json/value.ts';
import type { Expression } from '../expressions.ts';
import type { Item } from '../item.ts';

const WRAPPER = /^\$(oid|date|number(Int|Long|Double|Decimal)|binary|uuid|timestamp|regularExpression|minKey|maxKey)$/;

export const mongo = (): typeof Mongo => requireDriver<typeof Mongo>('mongodb', 6, 'MongoDB');

function numberOf(text: string, { Int32, Long, Double, Decimal128 }: typeof Mongo): unknown {
  if (/^-?\d+$/.test(text)) {
    const whole = BigInt(text);
    if (BigInt.asIntN(32, whole) === whole) return new Int32(Number(text));
    if (BigInt.asIntN(64, whole) === whole) return Long.fromBigInt(whole);
    return Decimal128.fromString(text);
  }
  const digitsOf = (spelt: string): string => spelt.replace(/e.*|[-.]/gi, '').replace(/^0+|0+$/g, '');
  return digitsOf(String(Number(text))) === digitsOf(text) ? new Double(Number(text)) : Decimal128.fromString(text);
}

function bsonOf(value: Json, driver: typeof Mongo): unknown {
  if (value instanceof JsonNumber) return numberOf(value.text, driver);
  if (Array.isArray(value)) return value.map((each) => bsonOf(each, driver));
  if (!(value instanceof Map)) return value;
  if (value.size !== 1 || !WRAPPER.test([...value.keys()].join()))
    return Object.fromEntries(Array.from(value, ([key, each]) => [key, bsonOf(each, driver)]));
  const wrapped = driver.BSON.EJSON.parse(writeJson(value), { relaxed: false });
  if (wrapped instanceof Date && Number.isNaN(wrapped.getTime()))
    throw new Failure(`${writeJson(value)} is not a date.`);
  return wrapped;
}

export function documentOf(value: Json, driver: typeof Mongo): Mongo.Document {
  if (value instanceof Map) return bsonOf(value, driver) as Mongo.Document;
  throw new Failure('A document or query must be one JSON object.', 'Split a list first, with split_json.');
}

/** `isExtended` keeps the wrappers, such as `{"$oid": …}`, of what plain JSON has no type for. */
export function jsonOfBson(value: unknown, isExtended: boolean, driver: typeof Mongo): Json {
  if (value === null || value === undefined) return null;
  if (typeof value === 'string' || typeof value === 'boolean') return value;
  if (Array.isArray(value)) return value.map((each) => jsonOfBson(each, isExtended, driver));
  if (Object.getPrototypeOf(value) === Object.prototype)
    return new Map(Object.entries(value).map(([key, each]) => [key, jsonOfBson(each, isExtended, driver)]));
  const type = (value as { _bsontype?: string })._bsontype ?? '';
  const isNumber = /^(Int32|Long|Double)$/.test(type) || (type === 'Decimal128' && !isExtended);
  if (isNumber && /^-?\d/.test(String(value))) return new JsonNumber(String(value));
  if (!isExtended && type === 'ObjectId') return String(value);
  if (!isExtended && value instanceof Date) return value.toISOString();
  return parseJson(driver.BSON.EJSON.stringify(value, { relaxed: value instanceof Date }));
}

/** An expression's value is a piece of a string, or a number or string, unless it is the whole query. */
export function queryOf(query: Expression, item: Item | undefined, driver: typeof Mongo): Mongo.Document {
  const parts = query.parts(item).filter((part) => part !== '');
  let text = '';
  for (const part of parts) {
    const value = typeof part === 'string' ? part : (part.value.text ?? '');
    const isInString = text.replace(/\\.|[^"]/gs, '').length % 2 === 1;
    if (typeof part === 'string' || parts.length === 1) text += value;
    else if (isInString) text += JSON.stringify(value).slice(1, -1).replaceAll("'", '\\u0027');
    else
      text +=
        isPlainNumber(value) || /^(true|false)$/.test(value) ? value : JSON.stringify(value).replaceAll("'", '\\u0027');
  }
  return documentOf(parseJson(text), driver);
}
