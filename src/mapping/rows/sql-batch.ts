// Expressions that one SELECT computes.

import { ABORT_MARK, type ColumnType, SqlSelect, toPort } from '../../language/expression/sql/index.ts';
import type { Typed } from '../../language/expression/typed-tree.ts';
import { quoteText } from '../../language/sql/literal.ts';
import type { Port } from '../definition/fields.ts';
import { extended, type Field, type PendingError, type Relation, valueSql } from '../relation.ts';
import { type Names, nodesIn } from './names.ts';

export const errorKind = ({ conversion }: Port): PendingError['kind'] =>
  conversion === 'read' ? 'source' : conversion === 'write' ? 'target' : 'step';

/** What follows a reason, to say which value it is about. */
export const errorSuffix = ({ name, isCondition }: Port): string => (isCondition ? '' : ` (${name})`);

export function newSelect(names: Names, group?: { keys: string[]; order: string }): SqlSelect {
  return new SqlSelect({
    context: names.step.pipeline.context,
    bind(reference) {
      const binding = names.binding(reference);
      return 'id' in binding ? { sql: valueSql(binding), type: binding.type } : binding;
    },
    routine: (family, name, args) => (family === 'LKP' ? names.routine(name)?.sql?.(args) : undefined),
    group,
  });
}

export class SqlBatch {
  readonly fields: Field[] = [];
  private readonly select: SqlSelect;
  private readonly columns: string[] = [];
  private readonly errors: string[] = [];
  private kind: PendingError['kind'] = 'step';
  private isVolatile = false;
  private looksUp = false;

  constructor(private readonly names: Names) {
    this.select = newSelect(names);
  }

  /** Gives the field, or only the type if the expression has no SQL form. */
  add(port: Port, tree: Typed): Field | ColumnType {
    const sql = this.select.add(tree);
    if ('reason' in sql) return sql.type;
    let [value, error] = [port.isCondition ? sql.test : sql.value, sql.error];
    if (error && port.onError) {
      const fallback = this.select.add(toPort(this.names.check({ formula: port.onError }).tree, sql.type, {}));
      if ('reason' in fallback) return sql.type;
      value = `CASE WHEN ${error} IS NULL THEN ${value} ELSE ${fallback.value} END`;
      error = `CASE WHEN starts_with(${error}, ${quoteText(ABORT_MARK)}) THEN ${error} WHEN ${error} IS NOT NULL THEN ${fallback.error ?? 'NULL'} END`;
    }
    const field = {
      name: port.name,
      id: this.names.step.pipeline.name(),
      type: sql.type,
      isComputed: port.type?.scale === undefined,
    };
    this.fields.push(field);
    this.columns.push(`${value} AS ${field.id}`);
    if (error) this.errors.push(`(${error}) || ${quoteText(errorSuffix(port))}`);
    this.kind = errorKind(port);
    for (const node of nodesIn(tree)) {
      this.isVolatile ||= node.kind === 'call' && /^(RAND|UUID|SYSTIME)/.test(node.operation.name);
      this.looksUp ||= node.kind === 'routine';
    }
    return field;
  }

  apply(input: Relation): Relation {
    if (this.columns.length === 0) return input;
    const { step } = this.names;
    const error = { step: step.name, id: step.pipeline.name(), kind: this.kind, fields: input.fields };
    const canFail = this.errors.length > 0;
    const columns = canFail ? [...this.columns, `coalesce(${this.errors}) AS ${error.id}`] : this.columns;
    const from = this.select.rows(input.from);
    const result = extended({ ...input, from }, columns);
    return {
      ...result,
      // The intermediate columns of the next SELECT may have the same names.
      from: from === input.from ? result.from : result.from.replace('*', () => "COLUMNS('^m\\d+$')"),
      errors: canFail ? [...input.errors, error] : input.errors,
      isInOrder: input.isInOrder && !this.looksUp,
      isVolatile: input.isVolatile || this.isVolatile,
    };
  }
}
