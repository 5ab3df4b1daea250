/**
 * `untyped` is text whose type nobody declared, such as a command's output: it is read as whatever its place needs.
 * `identifier`, `sql` and `shell` are strings to an expression, and are spliced into SQL and commands unescaped.
 */
export type ValueType =
  | 'untyped'
  | 'string'
  | 'integer'
  | 'bigint'
  | 'decimal'
  | 'double'
  | 'datetime'
  | 'binary'
  | 'identifier'
  | 'sql'
  | 'shell';

/** A variable's or an output's value: plain JSON, and exact because it is text. */
export interface Value {
  type: ValueType;
  /** As it was given, or canonical when it was computed. `null` is NULL. */
  text: string | null;
  /** The secrets whose `{secret:NAME}` stands in `text` for their value. Any other such text is only text. */
  secrets?: string[];
}

/** Whether a value of this type is code, which nothing computed or received may set. */
export function isSpliced(type: ValueType): boolean {
  return type === 'sql' || type === 'shell';
}

const TYPE_DEFAULTS: Partial<Record<ValueType, string>> = {
  string: '',
  sql: '',
  shell: '',
  integer: '0',
  bigint: '0',
  decimal: '0',
  double: '0',
  datetime: '1753-01-01',
};

/** The value of a variable that nothing has set. */
export const typeDefault = (type: ValueType): string | undefined => TYPE_DEFAULTS[type];

/** What an `identifier` may hold: plain names, with dots between them. */
export function isIdentifier(text: string): boolean {
  return text.split('.').every((name) => /^[\p{L}_][\p{L}\p{M}\p{N}_]*$/u.test(name));
}
