// Compiles REPLICATE statements to a plan.
import { Failure } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import { displayName } from '../connectors/database.ts';
import type { LogicalType } from '../connectors/types.ts';
import { withCdataFunctions } from '../language/replicate/functions.ts';
import { usesMark } from '../language/replicate/marks.ts';
import { parseReplicate } from '../language/replicate/parse.ts';
import { mainTable, plainSelect, selectAsDuckDb } from '../language/replicate/select.ts';
import type { ColumnDefinition, ReplicateStatement, ReplicateTable } from '../language/replicate/statement.ts';
import type { TablePlan } from './plan.ts';
import { statementOptions } from './statement-options.ts';

type TypeMaker = (sizes: readonly number[]) => LogicalType;

const TYPES: [names: string, make: TypeMaker][] = [
  ['BOOLEAN BOOL BIT', () => ({ kind: 'boolean' })],
  ['SMALLINT TINYINT', () => ({ kind: 'integer', bits: 16 })],
  ['INT INTEGER', () => ({ kind: 'integer', bits: 32 })],
  ['BIGINT LONG', () => ({ kind: 'integer', bits: 64 })],
  [
    'DECIMAL NUMERIC',
    ([precision, scale = 0]) => (precision ? { kind: 'decimal', precision, scale } : { kind: 'decimal' }),
  ],
  ['REAL', () => ({ kind: 'float', bits: 32 })],
  ['DOUBLE FLOAT', () => ({ kind: 'float', bits: 64 })],
  ['VARCHAR NVARCHAR CHAR NCHAR TEXT STRING', ([length]) => ({ kind: 'text', length })],
  ['BINARY VARBINARY BLOB', () => ({ kind: 'binary' })],
  ['DATE', () => ({ kind: 'date' })],
  ['TIME', () => ({ kind: 'time' })],
  ['DATETIME TIMESTAMP', () => ({ kind: 'timestamp' })],
  ['TIMESTAMPTZ DATETIMEOFFSET', () => ({ kind: 'timestamptz' })],
  ['UUID', () => ({ kind: 'uuid' })],
  ['JSON', () => ({ kind: 'json' })],
];

function declaredType({ name, type }: ColumnDefinition): LogicalType {
  const typeName = type.name.toUpperCase().replace('DOUBLE PRECISION', 'DOUBLE').replace(' WITH TIME ZONE', 'TZ');
  const make = TYPES.find(([names]) => names.split(' ').includes(typeName))?.[1];
  if (make) return make(type.sizes);
  const known = TYPES.flatMap(([names]) => names.split(' '));
  throw new Failure(`The column "${name}" has the unknown type ${type.name}.`, suggest(type.name, known));
}

/** A SELECT, or part of one, as DuckDB runs it. */
export const computable = (sql: string): string => withCdataFunctions(selectAsDuckDb(sql));

/** A SELECT that only picks columns needs no computing, and keeps the fastest path. */
export function selectPlan(select: string): Pick<TablePlan, 'source' | 'columns' | 'destination'> {
  const plain = plainSelect(select);
  if (plain) return { source: { kind: 'table', name: displayName(plain.table) }, columns: plain.columns };
  return { source: { kind: 'select', sql: computable(select) }, destination: mainTable(select)?.name };
}

function endsOf({ source, destination }: Pick<ReplicateTable, 'source' | 'destination'>) {
  const isSameName = source.kind === 'table' && displayName(source.table) === displayName(destination);
  return {
    ...(source.kind === 'select'
      ? selectPlan(source.sql)
      : { source: { kind: 'table' as const, name: displayName(source.table) } }),
    destination: isSameName ? undefined : destination,
  };
}

function tablePlan(statement: ReplicateTable): TablePlan {
  const { excludeColumns, columns, key, options } = statement;
  const plan = { ...endsOf(statement), ...statementOptions(options) };
  if (plan.source.kind === 'select' && usesMark(plan.source.sql) && /^(full|cdc)$/.test(plan.mode)) {
    throw new Failure(`The mode "${plan.mode}" has no use for REPLICATE_LASTMODTIME().`, 'Remove one of them.');
  }
  return {
    ...plan,
    excluded: excludeColumns.map((column) => ({ column })),
    key: key.length > 0 ? key : undefined,
    types: columns.map((column) => ({ name: column.name, type: declaredType(column) })),
  };
}

function plansOf(statement: ReplicateStatement): TablePlan[] {
  switch (statement.kind) {
    case 'table':
      return [tablePlan(statement)];
    case 'tables':
      return statement.tables.map(({ table, excludeColumns }) => ({
        source: { kind: 'table', name: displayName(table) },
        ...statementOptions(statement.options),
        excluded: excludeColumns.map((column) => ({ column })),
      }));
    case 'check': {
      const { repairs, skipsModified, skipsDeleted, start, end } = statement;
      const window = { start: start && computable(start), end: end && computable(end) };
      return [{ ...endsOf(statement), mode: 'merge', comparison: { repairs, skipsModified, skipsDeleted, ...window } }];
    }
    case 'all':
      return [
        {
          source: { kind: 'pattern', pattern: '*', except: statement.excludeTables.map(displayName) },
          ...statementOptions(statement.options),
          excluded: statement.excludeColumns.map(({ table, column }) => ({ table: displayName(table), column })),
        },
      ];
  }
}

export function compileStatements(text: string): TablePlan[] {
  return parseReplicate(text).flatMap(plansOf);
}
