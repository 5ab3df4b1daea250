import type { Value } from './value.ts';

/** How values are escaped where they stand. */
export type Syntax = 'text' | 'sql' | 'shell' | 'url' | 'mail';

/** A placeholder with its value. Secrets are already revealed. */
export interface Insert {
  /** As the definition spells it: `{pipeline:region}`. */
  source: string;
  value: Value;
}

/** Text whose values are kept apart from it, so that the code that knows the syntax can escape them. */
export interface Template {
  $syntax: Syntax;
  parts: (string | Insert)[];
}
