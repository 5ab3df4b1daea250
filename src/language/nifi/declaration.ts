// What a function of the language declares, and the shapes that most of them share.
import { Failure } from '../../common/failure.ts';
import { textOf, type Value, wholeOf } from './values.ts';

/** A Map is one. */
export interface Attributes {
  get(name: string): string | undefined;
  keys(): Iterable<string>;
  /** The processor's stored values, for getStateValue. */
  state?(key: string): string | undefined;
}

export const NO_ATTRIBUTES: Attributes = new Map();

/** All that an expression can learn of the world. */
export interface Host {
  timeZone: string;
  /** Milliseconds since 1970. */
  now(): number;
  /** From 0 up to 1. */
  random(): number;
  uuid(): string;
  nextInt(): number;
  environment(name: string): string | undefined;
  hostname(full: boolean): string;
  ip(): string;
}

/** `constant` is set on a literal. */
export type Evaluator = ((attributes: Attributes) => Value) & { constant?: Value };

export interface Site {
  name: string;
  subject: Evaluator;
  args: Evaluator[];
  host: Host;
  /** Compiles text that the data brought. */
  compile(text: string): Evaluator;
}

export interface FunctionDeclaration {
  /** Gives the name and the arguments: `padLeft(length, pad?)`, `in(values…)`. */
  signature: string;
  summary: string;
  /** By default a function needs a subject. */
  subject?: 'none' | 'optional';
  /** It gives true or false, so it can end a chain over several values. */
  isTest?: boolean;
  compile(site: Site): Evaluator;
}

export function constant(value: Value): Evaluator {
  return Object.assign(() => value, { constant: value });
}

export const NOTHING = constant(null);

type Reader<Result> = (attributes: Attributes) => Result;

/** Reads an argument through `convert`. A literal is converted once, so that a bad one is found before any item runs. */
export function argument<Result>(site: Site, index: number, convert: (value: Value) => Result): Reader<Result> {
  const read = site.args[index] ?? NOTHING;
  if (read.constant === undefined) return (attributes) => convert(read(attributes));
  const result = convert(read.constant);
  return () => result;
}

/** An argument that must have a value, unless it is left out and has a `fallback`. */
export function textArgument<Result = string>(
  site: Site,
  index: number,
  convert: (text: string) => Result = (text) => text as Result,
  fallback?: string,
): Reader<Result> {
  return argument(site, index, (value) =>
    convert(
      textOf(value) ?? (index >= site.args.length ? fallback : undefined) ?? missing(site, index, 'has no value'),
    ),
  );
}

export function integerArgument(site: Site, index: number): Reader<number> {
  return argument(site, index, (value) => Number(wholeOf(value) ?? missing(site, index, 'is not a number')));
}

function missing({ name }: Site, index: number, cause: string): never {
  throw new Failure(
    `Argument ${index + 1} of ${name}() ${cause}.`,
    'Check the attribute, or give it a fallback with replaceNull().',
  );
}

/** Works on the subject as text, and gives `whenNull` for a missing one. */
export function onText(
  { subject }: Site,
  work: (text: string, attributes: Attributes) => Value,
  whenNull: Value = null,
): Evaluator {
  return (attributes) => {
    const text = textOf(subject(attributes));
    return text === null ? whenNull : work(text, attributes);
  };
}

/** A function of the subject's text and at most one other text, which may be missing. */
export function textFunction(
  signature: string,
  summary: string,
  work: (text: string, other: string | null) => Value,
  whenNull: Value = null,
): FunctionDeclaration {
  return {
    signature,
    summary,
    isTest: typeof whenNull === 'boolean',
    compile(site) {
      const other = argument(site, 0, textOf);
      return onText(site, (text, attributes) => work(text, other(attributes)), whenNull);
    },
  };
}

/** False when the subject or the argument is missing. */
export function textTest(
  signature: string,
  summary: string,
  test: (text: string, other: string) => boolean,
): FunctionDeclaration {
  return textFunction(signature, summary, (text, other) => other !== null && test(text, other), false);
}
