// What a user's function returns, as a task's outputs.
import { Failure } from '../common/failure.ts';
import type { Value } from '../language/value.ts';

const MOST_OUTPUT_CHARACTERS = 16 * 1024 * 1024;

function outputValue(value: unknown): Value {
  if (value === null) return { type: 'untyped', text: null };
  if (typeof value === 'string') return { type: 'untyped', text: value };
  if (typeof value === 'boolean') return { type: 'integer', text: value ? '1' : '0' };
  if (typeof value === 'bigint')
    return { type: BigInt.asIntN(64, value) === value ? 'bigint' : 'decimal', text: String(value) };
  if (typeof value === 'number')
    return { type: Number.isSafeInteger(value) ? 'bigint' : 'double', text: String(value) };
  if (value instanceof Date) return { type: 'datetime', text: value.toISOString() };
  return { type: 'untyped', text: JSON.stringify(value, jsonOf) };
}

/** JSON.stringify would drop these, or write them as something else. */
export function jsonOf(_: string, value: unknown): unknown {
  if (typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value))) return String(value);
  if (value instanceof Set) return [...value];
  if (value instanceof Map) return Object.fromEntries(value);
  if (typeof value === 'function' || value instanceof Promise) {
    throw new Failure('An output holds a function or a promise.', 'Call it, or await it.');
  }
  return value;
}

export function outputsOf(result: unknown): [string, Value][] {
  const isRecord =
    typeof result === 'object' && result !== null && [Object.prototype, null].includes(Object.getPrototypeOf(result));
  const entries = Object.entries(isRecord ? result : { result }).filter(([, value]) => value !== undefined);
  const outputs = entries.map(([name, value]): [string, Value] => [name, outputValue(value)]);
  if (outputs.reduce((sum, [, { text }]) => sum + (text?.length ?? 0), 0) <= MOST_OUTPUT_CHARACTERS) return outputs;
  throw new Failure('Its outputs hold more than 16 MB.', 'Pass large data in a file.');
}
