// Turns typed trees into the columns of one SELECT.
import { Failure } from '../../../common/failure.ts';
import { conversion } from '../conversion.ts';
import { Decimal, QUOTIENT_SCALE } from '../decimal.ts';
import type { Context } from '../declaration.ts';
import type { LocatedReference, RoutineFamily } from '../syntax.ts';
import type { Typed } from '../typed-tree.ts';
import type { ColumnType, Native, Type } from '../types.ts';
import { type AggregateForm, isAggregateForm } from './aggregates.ts';
import { firstError, type Outcome, SqlCall } from './call.ts';
import { convertSql, spellingSql } from './conversions.ts';
import { Layers } from './layers.ts';
import { literal, NoSqlForm, Sql } from './value.ts';

/** `sql` has exactly the DuckDB type that `sqlType` gives for `type`. */
export interface SqlColumn {
  sql: string;
  type: ColumnType;
}

export interface SqlScope {
  /** Its `now` is the session's start, which SYSDATE gives in every row. */
  context: Context;
  /** A column, or a parameter's value with the text that it was given as. */
  bind(reference: LocatedReference): SqlColumn | { value: Native; spelling?: string | null };
  /** Undefined where the lookup or procedure has no SQL form. It is evaluated for every row, so it must not throw. */
  routine?(family: RoutineFamily, name: string, args: string[]): SqlColumn | undefined;
  /** For an aggregate step. `order` is a column that rises from row to row. */
  group?: { keys: string[]; order: string };
}

export interface SqlExpression {
  type: ColumnType;
  value: string;
  /** The value as a BOOLEAN. Only for a number. */
  test: string;
  /** Over `rows()`: NULL in a good row, else the reason. Absent if nothing can fail. */
  error?: string;
  /** The same for a group, over `groups()`. */
  groupError?: string;
}

export type SqlResult = SqlExpression | { type: ColumnType; reason: string };

export class SqlSelect {
  private readonly rowLayers = new Layers('__x');
  private readonly groupLayers = new Layers('__g');
  private readonly aggregates: string[] = [];
  private layers: Layers;
  private rowErrors: (string | undefined)[] = [];
  private refusal: string | undefined;
  private previous: Outcome | undefined;

  constructor(private readonly scope: SqlScope) {
    this.layers = scope.group ? this.groupLayers : this.rowLayers;
  }

  add(tree: Typed): SqlResult {
    const sizes = [this.rowLayers.size, this.groupLayers.size, this.aggregates.length] as const;
    this.rowErrors = [];
    this.refusal = undefined;
    const { value, error } = this.outcome(tree);
    const type = value.columnType;
    if (this.refusal !== undefined) {
      this.rowLayers.truncate(sizes[0]);
      this.groupLayers.truncate(sizes[1]);
      this.aggregates.length = sizes[2];
      return { type, reason: this.refusal };
    }
    const errors = this.scope.group ? { error: firstError(this.rowErrors), groupError: error } : { error };
    const { text } = value.type === 'null' ? literal(null, 'string') : value;
    return { type, value: text, test: value.test, ...errors };
  }

  /** The relation with the intermediate columns that the expressions read. */
  rows(relation: string): string {
    return this.rowLayers.over(relation);
  }

  /** A row for each group of the good rows of `rows()`. No rows make no group, even with no keys. */
  groups(rows: string): string {
    const keys = this.scope.group?.keys ?? [];
    const columns = [...keys, ...this.aggregates.map((text, index) => `${text} AS __a${index}`)];
    const grouping = keys.length > 0 ? `GROUP BY ${keys.join(', ')}` : 'HAVING count(*) > 0';
    return this.groupLayers.over(`(SELECT ${columns.join(', ') || 'count(*)'} FROM ${rows} ${grouping})`);
  }

  /** After a part with no SQL form the walk goes on, as the result's precision and scale are still wanted. */
  private outcome(node: Typed): Outcome {
    try {
      return this.written(node);
    } catch (error) {
      if (!(error instanceof NoSqlForm || error instanceof Failure)) throw error;
      this.refusal ??= node.kind === 'call' ? `${node.operation.name}: ${error.message}` : error.message;
      return { value: new Sql('NULL', { type: node.type }) };
    }
  }

  private written(node: Typed): Outcome {
    switch (node.kind) {
      case 'literal':
        return { value: literal(node.value, node.type) };
      case 'reference':
      case 'spelling':
        return this.reference(node);
      case 'convert': {
        const operand = this.outcome(node.operand);
        const convert = conversion(node.operand.type, node.type);
        const run = ([value = null]: Native[]): Native => (value === null ? null : (convert?.(value, context) ?? null));
        const { context } = this.scope;
        return folded(node.type, [operand], run) ?? this.apply(node.type, [operand], convertSql);
      }
      case 'call':
        return this.call(node);
      case 'routine':
        return this.apply(node.type, this.outcomes(node.args), (sql, ...args) => {
          const names = args.map(({ text }) => sql.name(text));
          const column = this.scope.routine?.(node.family, node.name, names);
          if (!column) throw new NoSqlForm(`:${node.family}.${node.name} is called row by row.`);
          return sql.share(columnSql(column));
        });
      case 'steps':
        for (const step of node.steps) this.previous = this.outcome(step);
        return this.previous as Outcome;
      case 'previous':
        return this.previous as Outcome;
    }
  }

  private outcomes(nodes: Typed[]): Outcome[] {
    return nodes.map((node) => this.outcome(node));
  }

  private reference({ kind, type, reference }: Typed & { kind: 'reference' | 'spelling' }): Outcome {
    const bound = this.scope.bind(reference);
    if ('value' in bound) {
      const spelling = bound.spelling ?? bound.value?.toString() ?? null;
      return { value: literal(kind === 'spelling' ? spelling : bound.value, type) };
    }
    const { group } = this.scope;
    // Outside an aggregate, a port that is no key gives the group's last row.
    const isLast = group && this.layers === this.groupLayers && !group.keys.includes(bound.sql);
    const sql = isLast ? this.aggregate(`arg_max_null(${bound.sql}, ${group.order})`) : bound.sql;
    const value = columnSql({ sql, type: bound.type });
    return kind === 'spelling' ? this.apply(type, [{ value }], spellingSql) : { value };
  }

  private call({ operation, form, args: nodes, type }: Typed & { kind: 'call' }): Outcome {
    const { sql } = operation;
    if (isAggregateForm(sql)) return this.aggregateCall(sql, nodes, type);
    const args = this.outcomes(nodes);
    if (!operation.needs && !operation.volatile) {
      const readers = (values: Native[]): (() => Native)[] => values.map((value) => () => value);
      const known = folded(type, args, (values) => form.compile(readers(values), this.scope.context, [])());
      if (known) return known;
    }
    if (form.isStrict && args.some(({ value }) => value.facts.constant === null)) {
      return { value: literal(null, type), error: firstError(args.map(({ error }) => error)) };
    }
    if (typeof sql === 'function') return this.apply(type, args, sql);
    this.refusal ??= `${operation.name}: ${sql.reason}`;
    const scale = Math.max(0, ...args.map(({ value }) => value.scale));
    return { value: new Sql('NULL', type === 'decimal' && sql.keepsScale ? { type, scale } : { type }) };
  }

  private aggregateCall({ ofRows }: AggregateForm, nodes: Typed[], type: Type): Outcome {
    const order = this.scope.group?.order ?? '';
    let finish: ReturnType<AggregateForm['ofRows']>;
    this.layers = this.rowLayers;
    try {
      const args = this.outcomes(nodes);
      const rows = this.start(type, args);
      finish = ofRows(rows, rows.lazily(args.map(({ value }) => value)), order, (text) => this.aggregate(text));
      this.rowErrors.push(rows.error);
    } finally {
      this.layers = this.groupLayers;
    }
    return this.apply(type, [], finish);
  }

  private aggregate(text: string): string {
    const index = this.aggregates.indexOf(text);
    return `__a${index < 0 ? this.aggregates.push(text) - 1 : index}`;
  }

  private start(type: Type, args: Outcome[]): SqlCall {
    const errors = args.map(({ error }) => error);
    return new SqlCall(this.layers, this.scope.context, type, errors);
  }

  private apply(type: Type, args: Outcome[], form: (sql: SqlCall, ...args: Sql[]) => Sql | string): Outcome {
    const call = this.start(type, args);
    const result = form(call, ...args.map(({ value }) => value));
    let value = typeof result === 'string' ? new Sql(result, { type }) : result;
    if (value.text.length > LONGEST_INLINE) value = call.share(value);
    return { value, error: call.error };
  }
}

/** Keeps a long chain of operators within the depth that DuckDB parses. */
const LONGEST_INLINE = 4000;

/** A declared precision does not bound a whole number, and is no concern of text. */
function columnSql({ sql, type }: SqlColumn): Sql {
  return new Sql(sql, type.type === 'decimal' ? type : { type: type.type });
}

/** Computes now what is the same in every row. A failure is left to the SQL form, as no row may ever reach it. */
function folded(type: Type, args: Outcome[], run: (values: Native[]) => Native): Outcome | undefined {
  if (args.some(({ value, error }) => value.facts.constant === undefined || error)) return undefined;
  try {
    const result = run(args.map(({ value }) => value.facts.constant ?? null));
    const isQuotient = result instanceof Decimal && result.scale >= QUOTIENT_SCALE;
    return { value: literal(isQuotient ? result.trimmed() : result, type) };
  } catch (error) {
    if (error instanceof Failure) return undefined;
    throw error;
  }
}
