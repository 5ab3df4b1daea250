import type { Syntax, Template } from '../language/template.ts';
import type { Path } from './component.ts';

export function isTemplate(value: unknown): value is Template {
  return typeof value === 'object' && value !== null && '$syntax' in value && 'parts' in value;
}

function mayHoldTexts(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !('$expression' in value || '$verbatim' in value);
}

/** Whether any text that `mapTexts` would meet passes the test. It copies nothing, and so is much faster. */
export function someText(options: unknown, test: (text: string) => boolean): boolean {
  if (typeof options === 'string') return test(options);
  if (!mayHoldTexts(options)) return false;
  for (const key in options) if (someText(Reflect.get(options, key), test)) return true;
  return false;
}

/** Copies a component's options, passing each text and template in them through `change`. Expressions are kept. */
export function mapTexts(
  options: unknown,
  change: (text: string, syntax: Syntax | undefined, path: Path) => unknown,
  path: Path = [],
): unknown {
  if (typeof options === 'string') return change(options, undefined, path);
  if (!mayHoldTexts(options)) return options;
  if (isTemplate(options)) return change(options.parts.join(''), options.$syntax, path);
  if (Array.isArray(options)) return options.map((item, index) => mapTexts(item, change, [...path, index]));
  const copy: Record<string, unknown> = { ...options };
  for (const key of Object.keys(copy)) copy[key] = mapTexts(copy[key], change, [...path, key]);
  return copy;
}
