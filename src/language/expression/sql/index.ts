// What a mapping needs of the language: expressions as DuckDB SQL, and as closures for those that SQL cannot express.
export { compileExpression } from '../compile.ts';
export { Abort, emptyValue } from '../functions/choice.ts';
export { toPort } from '../port.ts';
export type { ColumnType } from '../types.ts';
export { ABORT_MARK } from './call.ts';
export { type SqlColumn, SqlSelect } from './select.ts';
export { sqlLiteral, sqlType } from './value.ts';
