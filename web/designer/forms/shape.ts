// A JSON Schema lists every spelling that a file may use. A form needs one control for each meaning.
import { type Data, type Entries, entriesOf, isMap, isScalar, textOf } from '../yaml/data.ts';

export interface JsonSchema {
  type?: string | string[];
  anyOf?: JsonSchema[];
  enum?: unknown[];
  const?: unknown;

  pattern?: string;
  default?: unknown;
  description?: string;
  items?: JsonSchema;
  properties?: Record<string, JsonSchema>;
  additionalProperties?: JsonSchema;
  required?: string[];
  holds?: string;
}

export interface Key {
  name: string;
  schema: JsonSchema;
  isRequired: boolean;
}

export type ScalarShape = { is: 'scalar'; types: string[]; choices?: string[]; isFlag?: boolean };
export type ListShape = { is: 'list'; item: Shape; allowsOne: boolean };
export type MapShape = { is: 'map'; value: Shape };
/** `short` is what may stand in place of the whole: one key's value, or "true" for all the defaults. */
export type KeysShape = { is: 'keys'; keys: Key[]; short?: 'value' | 'true' };
export type EitherShape = { is: 'either'; shapes: Shape[] };
export type Shape = ScalarShape | ListShape | MapShape | KeysShape | EitherShape | { is: 'held'; holds: string };

const TEXT: ScalarShape = { is: 'scalar', types: ['string', 'number', 'boolean'] };
const ANYTHING: EitherShape = { is: 'either', shapes: [TEXT] };
ANYTHING.shapes.push({ is: 'list', item: ANYTHING, allowsOne: false }, { is: 'map', value: ANYTHING });

const alternativesOf = (schema: JsonSchema): JsonSchema[] => schema.anyOf?.flatMap(alternativesOf) ?? [schema];
const spelling = ({ description: _, ...schema }: JsonSchema): string => JSON.stringify(schema);

function scalarOf(schemas: JsonSchema[]): ScalarShape {
  const types = schemas.flatMap(({ type }) => type ?? []);
  const words = schemas.every((each) => each.enum) ? [...new Set(schemas.flatMap((each) => each.enum))] : undefined;
  const isFlag = schemas.every(({ type, pattern }) => type === 'boolean' || pattern?.includes('true|false'));
  return { is: 'scalar', types, choices: words?.map(String), isFlag };
}

function keysOf({ properties = {}, required = [] }: JsonSchema): KeysShape {
  const keys = Object.entries(properties).map(([name, schema]) => ({
    name,
    schema,
    isRequired: required.includes(name),
  }));
  return { is: 'keys', keys };
}

export function shapeOf(schema: JsonSchema): Shape {
  if (schema.holds) return { is: 'held', holds: schema.holds };
  const all = alternativesOf(schema).filter(({ type }) => type !== 'null');
  const items = all.find(({ type }) => type === 'array')?.items;
  const single = new Set(items ? alternativesOf(items).map(spelling) : []);
  const others = all.filter((each) => each.type !== 'array' && !single.has(spelling(each)));
  if (others.length === 0 && !items) return TEXT;
  if (others.some((each) => !each.type && !each.enum)) return ANYTHING;

  const scalars = others.filter(({ type }) => type !== 'object');
  const objects = others.filter(({ type }) => type === 'object');
  const collections: Shape[] = objects.map((each) =>
    each.properties ? keysOf(each) : { is: 'map', value: shapeOf(each.additionalProperties ?? {}) },
  );
  if (items) {
    const allowsOne = all.some((each) => single.has(spelling(each)));
    collections.unshift({ is: 'list', item: shapeOf(items), allowsOne });
  }
  const [first] = collections;
  if (scalars.length > 0 && collections.length === 1 && first?.is === 'keys') {
    return {
      ...first,
      short: scalars.every(
        (each) => each.type === 'boolean' || each.const !== undefined || each.pattern?.includes('true|false'),
      )
        ? 'true'
        : 'value',
    };
  }
  // A list of commands is as short a form of {run} as one command is.
  if (first?.is === 'list' && first.allowsOne && collections.length === 2 && collections[1]?.is === 'keys') {
    return { ...collections[1], short: 'value' };
  }
  const shapes = scalars.length > 0 ? [scalarOf(scalars), ...collections] : collections;
  return shapes.length === 1 && shapes[0] ? shapes[0] : { is: 'either', shapes };
}

/** The key that a short form stands for. */
export function shortKey({ keys, short }: KeysShape, value: Data | undefined): string | undefined {
  if (short !== 'value') return undefined;
  const names = keys.map(({ name }) => name);
  // A queue's limit is a count or a size.
  if (names.includes('size') && isScalar(value) && /\D/.test(textOf(value))) return 'size';
  return names.find((name) => name === 'url' || name === 'default') ?? names[0];
}

export function longForm(shape: KeysShape, value: Data | undefined): Entries {
  const key = shortKey(shape, value);
  return key && value !== undefined && value !== null && !isMap(value) ? new Map([[key, value]]) : entriesOf(value);
}
