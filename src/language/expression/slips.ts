// Syntax errors, with a fix for the habits that people bring from SQL, the shell and JavaScript.
import { DEEPEST_NESTING, quoted } from './limits.ts';
import { ExpressionError } from './syntax.ts';

const FIXES: [found: RegExp, fix: string][] = [
  [/^==/, 'Compare with a single =.'],
  [/^&/, 'Write AND for "and", and || to join text.'],
  [/^\|/, 'Write OR for "or", and || to join text.'],
  [
    /^["`\u2018\u2019\u201c\u201d]/,
    "Text takes straight single quotes, as in 'text'. A name with spaces takes brackets: [Order Date].",
  ],
  [/^!/, 'Write NOT (…) to negate, and != for "is not equal".'],
  [/^\^/, 'Write POWER(x, y) to raise to a power.'],
  [/^\*/, 'Write POWER(x, y) to raise to a power. Only COUNT takes * as its argument.'],
  [/^\?/, 'Write IIF(condition, a, b) to choose.'],
  [/^IS\b/i, 'Write ISNULL(x) or NOT ISNULL(x).'],
  [/^(NOT\s+)?IN\b/i, 'Write IN(value, a, b, …).'],
  [/^(NOT\s+)?LIKE\b/i, "Write REG_MATCH(text, 'pattern') or INSTR(text, 'part') > 0."],
  [/^(NOT\s+)?BETWEEN\b/i, 'Write x >= low AND x <= high.'],
  [/^(WHEN|THEN)\b/i, 'Write IIF(condition, a, b), or DECODE(TRUE, condition, a, …).'],
  [/^[${]/, 'A variable is $$name or {pipeline:name}, and what a task gave is $task.name.'],
  [/^\./, 'What a task gave is read as $task.name, with one $.'],
  [/^\)/, 'Check that the brackets pair up, and that no value is missing before this one.'],
];

export function syntaxError(text: string, offset: number, expected: string): ExpressionError {
  const rest = text.slice(offset);
  if (rest === '')
    return new ExpressionError(offset, `The expression ends where it needs ${expected}.`, 'Complete it.');
  const [found = rest] = /^(\w+|[=&|]+|.)/su.exec(rest) ?? [];
  const fix = FIXES.find(([pattern]) => pattern.test(rest))?.[1];
  return new ExpressionError(
    offset,
    `The expression has ${quoted(found)} at character ${offset + 1}, where it needs ${expected}.`,
    fix ?? "If this is meant as text, put it in single quotes: 'like this'.",
  );
}

export function nestingError(offset: number): ExpressionError {
  return new ExpressionError(
    offset,
    `The expression is nested more than ${DEEPEST_NESTING} deep.`,
    'Split it over several variables, or write nested IIFs as one DECODE(TRUE, …).',
  );
}
