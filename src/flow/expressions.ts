// Option fields in NiFi's languages, and the world that their expressions see.
import { randomUUID } from 'node:crypto';
import { hostname, networkInterfaces } from 'node:os';
import * as z from 'zod';
import { Failure } from '../common/failure.ts';
import type { Path } from '../definition/component.ts';
import { text } from '../definition/fields.ts';
import {
  type Attributes,
  compileProperty,
  type Host,
  type JavaPattern,
  javaPattern,
  NO_ATTRIBUTES,
  type Property,
  quotePattern,
} from '../language/nifi/index.ts';
import type { Template } from '../language/template.ts';
import type { Item } from './item.ts';
import type { OptionChecker } from './processor.ts';

let counter = 0;
let timeZone: string | undefined;
let environment: Map<string, string | undefined> | undefined;

export const host: Host = {
  get timeZone() {
    timeZone ??= new Intl.DateTimeFormat().resolvedOptions().timeZone ?? 'UTC';
    return timeZone;
  },
  now: () => Date.now(),
  random: Math.random,
  uuid: () => randomUUID(),
  nextInt: () => counter++,
  environment(name) {
    // Every missing attribute is looked for here, and process.env is slow.
    environment ??= new Map(Object.entries(process.env).filter(([key]) => !key.startsWith('MILLRACE_')));
    return environment.get(name);
  },
  hostname: (full) => (full ? hostname() : (hostname().split('.')[0] as string)),
  ip: () =>
    Object.values(networkInterfaces())
      .flat()
      .find((each) => each?.family === 'IPv4' && !each.internal)?.address ?? '127.0.0.1',
};

/** Values that a processor gives its expressions. They hide attributes of the same name. */
export type Supplied = Pick<Attributes, 'get' | 'state'>;

const FACTS = new Map<string, (item: Item) => number>([
  ['fileSize', (item) => item.size],
  ['entryDate', (item) => item.identity.entryDate],
  ['lineageStartDate', (item) => item.identity.lineageStartDate],
  ['lastQueueDate', () => Date.now()],
  ['flowFileId', (item) => item.id],
  ['queueDateIndex', (item) => item.id],
]);

class ItemAttributes implements Attributes {
  constructor(
    private readonly item: Item | undefined,
    private readonly supplied: Supplied | undefined,
  ) {}

  get(name: string): string | undefined {
    const { item } = this;
    return this.supplied?.get(name) ?? (item && (FACTS.get(name)?.(item).toString() ?? item.get(name)));
  }

  keys(): Iterable<string> {
    return this.item?.attributes().keys() ?? [];
  }

  state(key: string): string | undefined {
    return this.supplied?.state?.(key);
  }
}

/** A property in NiFi's expression language. */
export class Expression {
  /** The value, if the text holds no expression. */
  readonly constant: string | undefined;
  readonly #property: Property;

  constructor(readonly text: string) {
    this.#property = compileProperty(text, host);
    this.constant = this.#property.constant;
  }

  evaluate(item?: Item, supplied?: Supplied): string {
    return (
      this.constant ?? this.#property.evaluate(item || supplied ? new ItemAttributes(item, supplied) : NO_ATTRIBUTES)
    );
  }

  /** The author's text and the evaluated values apart, for SQL, commands, URLs and patterns. */
  parts(item?: Item, supplied?: Supplied): Template['parts'] {
    return this.#property.parts(new ItemAttributes(item, supplied));
  }
}

/** Text that `compile` turns into something. The Failure that it throws is a definition error. */
export function compiled<Result>(compile: (written: string) => Result): z.ZodType<Result, string | number | boolean> {
  return text.transform((written, context) => {
    try {
      return compile(written);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      context.addIssue(error.message);
      return z.NEVER;
    }
  });
}

export const expression = compiled((written) => new Expression(written));

/** A Java regular expression. */
export const regex: z.ZodType<JavaPattern, string | number | boolean> = compiled((written) => javaPattern(written));

/** An expression whose value `convert` reads. With no `${…}` in it, it is read once, and a bad one is a definition error. */
export function expressionOf<Result>(
  convert: (value: string) => Result,
): z.ZodType<(item?: Item) => Result, string | number | boolean> {
  return compiled((written) => {
    const source = new Expression(written);
    if (source.constant === undefined) return (item?: Item) => convert(source.evaluate(item));
    const result = convert(source.constant);
    return () => result;
  });
}

/** A regular expression in which what each `${…}` gives stands for itself. */
export function patternOf(source: Expression, item?: Item, flags = ''): JavaPattern {
  const quote = (part: Template['parts'][number]): string =>
    typeof part === 'string' ? part : quotePattern(part.value.text ?? '');
  return javaPattern(source.constant ?? source.parts(item).map(quote).join(''), flags);
}

export const patternExpression = compiled((written) => {
  const source = new Expression(written);
  if (source.constant !== undefined) patternOf(source);
  return source;
});

/** Whether an expression gave true. */
export function isTrue(value: string): boolean {
  return value === 'true' || (value !== 'false' && value.trim().toLowerCase() === 'true');
}

/** Reports the Failure that `work` throws as a definition error. */
export function checkOption(checker: OptionChecker, path: Path, work: () => unknown): void {
  try {
    work();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    checker.error(path, error.problem, error.fix ?? '');
  }
}
