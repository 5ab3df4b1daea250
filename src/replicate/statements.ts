// Compiles REPLICATE statements to a plan.
import { Failure } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import { displayName } from '../connectors/database.ts';
import type { LogicalType } from '../connectors/types.ts';
import { parseReplicate } from '../language/replicate/parse.ts';
import { mainTable, plainSelect, selectAsDuckDb } from '../language/replicate/select.ts';
import type { ColumnDefinition, ReplicateStatement, ReplicateTable } from '../language/replicate/statement.ts';
import type { TablePlan } from './plan.ts';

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

/** Options that ask for what happens anyway, or that cannot change the result. */
const HARMLESS =
  /^(BatchSize=.*|AlterSchema=true|(DropTable|TruncateTable|AutoTruncateStrings|ContinueOnError)=false)$/i;

function modeOf({ options }: ReplicateTable): TablePlan['mode'] {
  const asked = options.map(({ name, value }) => `${name}=${value}`).filter((option) => !HARMLESS.test(option));
  const unsupported = asked.find((option) => !/^TruncateTable=true$/i.test(option));
  if (unsupported === undefined) return asked.length > 0 ? 'replace' : 'merge';
  throw new Failure(
    `The option ${unsupported} is not supported.`,
    'Remove it. To replace every row, write WITH TruncateTable.',
  );
}

/** A SELECT that only picks columns needs no computing, and keeps the fastest path. */
export function selectPlan(select: string): Pick<TablePlan, 'source' | 'columns' | 'destination'> {
  const plain = plainSelect(select);
  if (plain) return { source: { kind: 'table', name: displayName(plain.table) }, columns: plain.columns };
  return { source: { kind: 'select', sql: selectAsDuckDb(select) }, destination: mainTable(select)?.name };
}

function tablePlan(statement: ReplicateTable): TablePlan {
  const { source, destination, excludeColumns, columns, key } = statement;
  const isSameName = source.kind === 'table' && displayName(source.table) === displayName(destination);
  return {
    ...(source.kind === 'select'
      ? selectPlan(source.sql)
      : { source: { kind: 'table', name: displayName(source.table) } }),
    destination: isSameName ? undefined : destination,
    mode: modeOf(statement),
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
        mode: 'merge',
        excluded: excludeColumns.map((column) => ({ column })),
      }));
    case 'all':
      return [
        {
          source: { kind: 'pattern', pattern: '*', except: statement.excludeTables.map(displayName) },
          mode: 'merge',
          excluded: statement.excludeColumns.map(({ table, column }) => ({ table: displayName(table), column })),
        },
      ];
  }
}

export function compileStatements(text: string): TablePlan[] {
  return parseReplicate(text).flatMap(plansOf);
}
