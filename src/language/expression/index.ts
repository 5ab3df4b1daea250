// PowerCenter's expression language: parse the text, check it to a typed tree, compile that to closures.
export { checkExpression } from './check.ts';
export { STATUS_CODES, TASK_VARIABLES } from './constants.ts';
export { evaluate } from './evaluate.ts';
export { functions } from './functions/index.ts';
export { parseExpression } from './parse.ts';
export { type Expression, ExpressionError, type LocatedReference, type Reference } from './syntax.ts';
export { convertValue, datetimeValue, instantOf, isTrue } from './values.ts';
