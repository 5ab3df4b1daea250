// The functions that plug-ins add. They work on plain JavaScript values.
import { Failure, messageOf } from '../../../common/failure.ts';
import { type FunctionDeclaration, strict } from '../declaration.ts';
import type { Native } from '../types.ts';
import { nativeOf, storedValue } from '../values.ts';
import { addFunction } from './index.ts';

type PlainType = 'string' | 'integer' | 'bigint' | 'double' | 'decimal' | 'datetime';

export interface PluggedFunction {
  name: string;
  summary: string;
  takes: readonly PlainType[];
  gives: PlainType;
  volatile?: boolean;
  run(...args: never[]): unknown;
}

export const pluggedFunctions = new Map<string, PluggedFunction>();

/** The types whose values a plug-in gets as the engine holds them, each with the test of a result. */
const HELD_AS_THEY_ARE: Partial<Record<PlainType, (value: unknown) => boolean>> = {
  string: (value) => typeof value === 'string',
  integer: (value) => typeof value === 'number' && (value | 0) === value,
  bigint: (value) => typeof value === 'bigint' && BigInt.asIntN(64, value) === value,
  double: Number.isFinite,
};

function functionOf({ name, summary, takes, gives, volatile, run }: PluggedFunction): FunctionDeclaration {
  const fits = HELD_AS_THEY_ARE[gives];
  const converts = takes.some((type) => !HELD_AS_THEY_ARE[type]);
  const plain = (args: Native[], timeZone: string): unknown[] =>
    takes.map((type, index) =>
      HELD_AS_THEY_ARE[type] ? args[index] : storedValue(args[index] ?? null, type, timeZone).text,
    );

  function call(args: Native[], timeZone: string): Native {
    const result: unknown = Reflect.apply(run, undefined, converts ? plain(args, timeZone) : args);
    if (result === null || result === undefined) return null;
    if (fits?.(result)) return result as Native;
    if (!fits && typeof result === 'string') return nativeOf({ type: gives, text: result }, timeZone);
    throw new Failure(`It gave the ${typeof result} ${String(result).slice(0, 40)}, which is no ${gives}.`);
  }

  const form = strict(takes, gives, function (...args) {
    try {
      return call(args as Native[], this.timeZone) as never;
    } catch (error) {
      // Only a Failure rejects the row, and not the whole session.
      throw new Failure(`${name}: ${messageOf(error)}`);
    }
  });
  const signature = `${name}(${takes.join(', ')})`;
  const example = { expression: signature, result: null };
  return { name, signature, summary, example, volatile, forms: () => [form], sql: { reason: 'It is a plug-in.' } };
}

export function plugFunction(plugged: PluggedFunction): void {
  pluggedFunctions.set(plugged.name, plugged);
  addFunction(functionOf(plugged));
}
