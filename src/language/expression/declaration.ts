// How a function or an operator is declared.
import type { AggregateForm } from './sql/aggregates.ts';
import type { SqlForm, WithoutSql } from './sql/call.ts';
import type { RoutineFamily } from './syntax.ts';
import type { Native, Natives, Type } from './types.ts';

/** Gives a value for the current row, or for the one evaluation. */
export type Compiled<Held = Native> = () => Held;

/** The state of one aggregate call in one group. */
interface Accumulator {
  /** Takes in the current row. */
  add(): void;
  result(): Native;
}

export type RowType = 'insert' | 'update' | 'delete' | 'reject';

/** What only a mapping can do. All but `rowType` are called once, while compiling. */
export interface MappingHooks {
  /** The mapping calls `start` for each group; what it returns here reads the result of the current group. */
  aggregate(start: () => Accumulator): Compiled;
  /** Holds the value that a good run saves. It begins as the variable's start value. */
  variable(name: string): { current: Native };
  rowType(): RowType;
  routine(family: RoutineFamily, name: string): (args: Native[]) => Native;
}

/** All that a running expression knows of the world. */
export interface Context {
  /** Milliseconds since 1970, whole. Read at each use. */
  readonly now: number;
  readonly timeZone: string;
  /** From 0 up to 1. */
  random(): number;
  /** A session's format for dates to and from text. */
  readonly dateFormat?: string;
  readonly mapping?: MappingHooks;
}

/** With `?`, the argument may be left out. */
export type Parameter = Type | `${Type}?`;

/** One way to call a function. Arguments are converted to `takes` before it sees them. */
export interface Form {
  takes: readonly Parameter[];
  gives: Type;
  /** Any NULL argument makes the result NULL. */
  isStrict?: boolean;
  /** `names` holds the name of each argument that is a plain reference. */
  compile(args: Compiled[], context: Context, names: (string | undefined)[]): Compiled;
  /** By position, what tries out a literal argument, so that a bad pattern or format is found before any run. */
  literals?: Record<number, (text: string) => unknown>;
}

/** `rows`: it is evaluated for each row of a mapping. `groups`: it sums up the rows of a group. */
export type Need = 'rows' | 'groups';

export interface Operation {
  name: string;
  /** The candidates for arguments of these types. It throws a Failure for types that cannot go together. */
  forms(types: readonly Type[]): Form[];
  /** The same meaning in DuckDB's SQL, for whichever form was chosen. */
  sql: SqlForm | AggregateForm | WithoutSql;
  needs?: Need;
  /** Constant arguments do not make its result a constant. */
  volatile?: boolean;
  /** Its first argument names the variable that it changes. */
  setsVariable?: boolean;
}

export interface FunctionDeclaration extends Operation {
  signature: string;
  summary: string;
  /**
   * `result` is the value's text, in UTC. In a function that needs rows or groups,
   * it is the last result as the port `x` goes 1, 2, 6, with `$$v` starting at 0.
   */
  example: { expression: string; result: string | null };
}

type Arguments<Takes extends readonly Parameter[], Absent = never> = {
  -readonly [Index in keyof Takes]: Takes[Index] extends `${infer Optional extends Type}?`
    ? Natives[Optional] | Absent | undefined
    : Natives[Takes[Index] & Type] | Absent;
};

type Meaning<Takes extends readonly Parameter[], Gives extends Type, Absent = never> = (
  this: Context,
  ...args: Extract<Arguments<Takes, Absent>, unknown[]>
) => Natives[Gives] | null;

type AnyMeaning = (this: Context, ...args: Native[]) => Native;

/** Up to three arguments are spelt out, as most calls on a row have that many and need no array. */
function compileStrict(run: AnyMeaning, args: Compiled[], context: Context): Compiled {
  const [first, second, third] = args;
  if (first && args.length === 1) {
    return () => {
      const value = first();
      return value === null ? null : run.call(context, value);
    };
  }
  if (first && second && args.length === 2) {
    return () => {
      const left = first();
      const right = second();
      return left === null || right === null ? null : run.call(context, left, right);
    };
  }
  if (first && second && third && args.length === 3) {
    return () => {
      const a = first();
      const b = second();
      const c = third();
      return a === null || b === null || c === null ? null : run.call(context, a, b, c);
    };
  }
  return () => {
    const values = args.map((argument) => argument());
    return values.includes(null) ? null : run.apply(context, values);
  };
}

/** A form that gives NULL when any argument is NULL. */
export function strict<const Takes extends readonly Parameter[], Gives extends Type>(
  takes: Takes,
  gives: Gives,
  run: Meaning<Takes, Gives>,
  literals?: Form['literals'],
): Form {
  return {
    takes,
    gives,
    literals,
    isStrict: true,
    compile: (args, context) => compileStrict(run as unknown as AnyMeaning, args, context),
  };
}

/** A form that sees its NULL arguments. */
export function nullable<const Takes extends readonly Parameter[], Gives extends Type>(
  takes: Takes,
  gives: Gives,
  run: Meaning<Takes, Gives, null>,
): Form {
  const meaning = run as unknown as AnyMeaning;
  return {
    takes,
    gives,
    compile: (args, context) => () =>
      meaning.apply(
        context,
        args.map((argument) => argument()),
      ),
  };
}

/** A form that evaluates its arguments itself: to skip some, to take any number, or to keep state between rows. */
export function lazy<Args extends (Compiled | undefined)[] = Compiled[]>(
  takes: readonly Parameter[],
  gives: Type,
  compile: (args: Args, context: Context, names: (string | undefined)[]) => Compiled,
): Form {
  return { takes, gives, compile: compile as unknown as Form['compile'] };
}

/** The parameters of a function that takes a list: `count` of them, but at least `least`. */
export function repeated(type: Type, count: number, least: number): Type[] {
  return new Array<Type>(Math.max(count, least)).fill(type);
}

export const truth = (condition: boolean): number => (condition ? 1 : 0);
