// What an operation's SQL form works with. No form may throw in DuckDB: for a bad row it gives any value, and a reason.
import type { Context } from '../declaration.ts';
import type { Natives, Type } from '../types.ts';
import type { Layers } from './layers.ts';
import { NoSqlForm, Sql, textLiteral } from './value.ts';

/** Starts the reason that ABORT gives. */
export const ABORT_MARK = '\u0001';

/** Plain text has the type that the call gives. An argument that is written twice must be shared first. */
export type SqlForm = (sql: SqlCall, ...args: Sql[]) => Sql | string;

/** Why an operation runs only on its TypeScript meaning. */
export interface WithoutSql {
  reason: string;
  /** Its decimals have no more places than its arguments'. */
  keepsScale?: boolean;
}

/** A value, with the SQL for why it could not be computed: NULL in a good row. */
export interface Outcome {
  value: Sql;
  error?: string;
}

export function firstError(errors: (string | undefined)[]): string | undefined {
  const present = [...new Set(errors)].filter((error) => error !== undefined);
  return present.length > 1 ? `COALESCE(${present.join(', ')})` : present[0];
}

/** SQL for a reason that names a value: reason`${text} is not a date.` Text is quoted whole, so a secret can be masked. */
export function reason(words: TemplateStringsArray, ...values: (Sql | string | number)[]): string {
  const parts: string[] = [];
  let text = words[0] as string;
  for (const [index, value] of values.entries()) {
    const quote = value instanceof Sql && value.type === 'string' ? '"' : '';
    if (value instanceof Sql) parts.push(textLiteral(text + quote), value.text);
    text = (value instanceof Sql ? quote : text + value) + words[index + 1];
  }
  return parts.length === 0 ? textLiteral(text) : `concat(${parts.join(', ')}, ${textLiteral(text)})`;
}

/** A name, a field of one, or a short literal. */
const CHEAP = /^(?:[\w.]+|"(?:[^"]|"")*"|'[^']{0,40}'|CAST\((?:[-\w.]+|'[^']*') AS [\w,()]+\))$/;

export class SqlCall {
  constructor(
    private readonly layers: Layers,
    readonly context: Context,
    readonly gives: Type,
    /** Those of the arguments, in their order, then the call's own. */
    private errors: (string | undefined)[],
  ) {}

  get error(): string | undefined {
    return firstError(this.errors);
  }

  /** Text that is cheap to repeat. */
  name(text: string): string {
    return CHEAP.test(text) ? text : this.layers.name(text);
  }

  volatile(text: string): string {
    return this.layers.name(text, true);
  }

  share(value: Sql): Sql {
    return value.facts.constant === undefined ? new Sql(this.name(value.text), value) : value;
  }

  fail(error: string | undefined): void {
    this.errors.push(error);
  }

  failIf(condition: string, because: string): void {
    this.fail(`CASE WHEN ${condition} THEN ${because} END`);
  }

  /** For a result that is NULL where it could not be computed from its `inputs`, which are shared. */
  required(result: Sql, inputs: Sql[], because: string): Sql {
    const value = this.share(result);
    const unknown = inputs.filter(({ facts }) => (facts.constant ?? null) === null);
    this.failIf([`${value} IS NULL`, ...unknown.map((input) => `${input} IS NOT NULL`)].join(' AND '), because);
    return value;
  }

  /** For a form that evaluates only some of its arguments. It must pass their errors to `fail` itself. */
  lazily(args: Sql[]): Outcome[] {
    const errors = this.errors.splice(0);
    return args.map((value, index) => ({ value, error: errors[index] }));
  }

  /** Works on a lazy argument, whose error takes in what fails here. */
  continuing({ value, error }: Outcome, work: (value: Sql) => Sql): Outcome {
    const outer = this.errors;
    this.errors = [error];
    const outcome = { value: work(value), error: this.error };
    this.errors = outer;
    return outcome;
  }
}

/** An argument that shapes the SQL, such as a format. Parameters count as constants. */
export function constant<Of extends Type>(value: Sql, _type: Of, what: string): Natives[Of] {
  if (value.facts.constant === undefined) throw new NoSqlForm(`Its ${what} changes from row to row.`);
  return value.facts.constant as Natives[Of];
}

/** A form whose arguments may be repeated. */
export function sharing(form: SqlForm): SqlForm {
  return (sql, ...args) => form(sql, ...args.map((argument) => sql.share(argument)));
}
