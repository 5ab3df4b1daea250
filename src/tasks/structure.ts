// Nested YAML values with placeholders in them, as a request's JSON and a script's input are.
import * as z from 'zod';
import { isTemplate } from '../definition/options.ts';
import { wasUnquoted } from '../definition/yaml-node.ts';
import { renderText } from '../language/render.ts';
import type { Template } from '../language/template.ts';
import type { Value } from '../language/value.ts';

export const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

function marked(written: unknown): unknown {
  if (typeof written === 'string') return { $syntax: 'text', parts: [written] } satisfies Template;
  if (typeof written !== 'object' || written === null) return written;
  // The YAML reader keeps as text a number that JavaScript would respell, such as 19.90.
  const member = (item: unknown, step: string | number): unknown =>
    typeof item === 'string' && JSON_NUMBER.test(item) && wasUnquoted(written, step)
      ? { $numeral: item }
      : marked(item);
  if (Array.isArray(written)) return written.map(member);
  return Object.fromEntries(Object.entries(written).map(([key, item]) => [key, member(item, key)]));
}

export const structure: z.ZodType<unknown> = z.unknown().transform(marked);

/** A number keeps every digit. */
export function valueAsJson({ type, text }: Value): string {
  const isNumber = ['integer', 'bigint', 'decimal', 'double'].includes(type) && JSON_NUMBER.test(text ?? '');
  return isNumber ? String(text) : JSON.stringify(text);
}

/** A placeholder that stands alone keeps its type, and is written by `write`. Within text, it is text. */
export function structureAsJson(node: unknown, write: (value: Value) => string = valueAsJson): string {
  if (isTemplate(node)) {
    const [first, ...rest] = node.parts;
    return typeof first === 'object' && rest.length === 0 ? write(first.value) : JSON.stringify(renderText(node.parts));
  }
  if (Array.isArray(node)) return `[${node.map((item) => structureAsJson(item, write)).join(',')}]`;
  if (typeof node !== 'object' || node === null) return JSON.stringify(node);
  if ('$numeral' in node) {
    const text = String(node.$numeral);
    return write({ type: text.replace(/\D/g, '').length > 15 ? 'decimal' : 'double', text });
  }
  const members = Object.entries(node).map(([key, item]) => `${JSON.stringify(key)}:${structureAsJson(item, write)}`);
  return `{${members.join(',')}}`;
}
