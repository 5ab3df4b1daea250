// Ports that hold expressions.
import type { Yaml } from '../../../draft.ts';
import { tidy } from '../../repository.ts';
import type { Builder, Conversion } from '../builder.ts';
import { formulaOf, portsIn } from '../formulas.ts';
import { expressionOf, is, isRead, type Node, type Port } from '../graph.ts';
import { addColumn, columnOf, type Stream } from '../stream.ts';
import { typeText } from '../types.ts';

const isVariable = (port: Port): boolean => is(port, 'LOCAL VARIABLE');
const isBlank = (text: string): boolean => text.replace(/(--|\/\/).*/g, '').trim() === '';
export const roleOf = ({ element }: Port): string => element.get('EXPRESSIONTYPE');
export const passed = (node: Node): Port[] => node.having('INPUT').filter(isRead);

/** Its variables, and those of its outputs that something reads, as PowerCenter evaluates no others. */
export function computedOf(node: Node): Port[] {
  return node.ports.filter(
    (port) => isVariable(port) || (isRead(port) && !is(port, 'INPUT') && roleOf(port) !== 'RANKINDEX'),
  );
}

export const readBy = (node: Node, texts: string[]): Port[] =>
  texts.flatMap((text) => portsIn(text, node)).filter((port) => is(port, 'INPUT'));
export const usedBy = (node: Node): Port[] => [...passed(node), ...readBy(node, computedOf(node).map(expressionOf))];

export function computedColumns(node: Node, stream: Stream, builder: Builder, ports = computedOf(node)): Yaml {
  for (const port of ports) addColumn(stream, port);
  const entries = ports.map((port) => {
    const formula = formulaOf(isBlank(expressionOf(port)) ? 'NULL' : expressionOf(port), node, stream, builder);
    const fallback = tidy(port.element.get('DEFAULTVALUE')).replace(/^ERROR\(.*/is, '') || undefined;
    const value = isVariable(port) ? { variable: formula } : { value: formula, on_error: fallback };
    return [columnOf(stream, port), { ...value, type: typeText(port.type) }];
  });
  return Object.fromEntries(entries);
}

export function compute(node: Node, stream: Stream, builder: Builder, suffix = ''): Stream {
  return builder.computing(node, stream, computedColumns(node, stream, builder), suffix);
}

export const expression: Conversion = {
  passive: (node, stream, builder) => compute(node, builder.arrive(node, usedBy(node), stream), builder),
};
