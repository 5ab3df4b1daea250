// The text of an expression: the ports that it reads, and the routines that it calls.
import type { Element } from '../../xml.ts';
import { nameOf, tidy } from '../repository.ts';
import type { Builder } from './builder.ts';
import type { Node, Port } from './graph.ts';
import { columnOf, type Stream, Unsupported } from './stream.ts';

const TOKEN = /'[^']*'|--.*|\/\/.*|:\w+\s*\.\s*\w+|\$+[\w.@]+|\d[\w.]*|[\p{L}_#][\p{L}\p{N}_#$@]*/gu;
const CALL = /'[^']*'|--.*|\/\/.*|:(LKP|SP|UDF)\s*\.\s*(\w+)\s*\(/gi;
const PUNCTUATION = /'[^']*'|--.*|\/\/.*|[(),]/g;

const isCalled = (word: string, index: number, text: string): boolean =>
  /^\s*\(/.test(text.slice(index + word.length, index + word.length + 40));

/** A word before a bracket is a function, even if a port has its name. */
function portAt(word: string, index: number, text: string, node: Node): Port | undefined {
  const port = node.port(word);
  return port && !isCalled(word, index, text) ? port : undefined;
}

export function portsIn(text: string, node: Node): Port[] {
  return [...text.matchAll(TOKEN)].flatMap(({ 0: word, index }) => portAt(word, index, text, node) ?? []);
}

/** The arguments that follow a call's opening bracket, and the length of their text with the closing one. */
function argumentsOf(text: string): { args: string[]; length: number } | undefined {
  const args: string[] = [];
  let [depth, start] = [0, 0];
  for (const { 0: mark, index } of text.matchAll(PUNCTUATION)) {
    if (depth === 0 && (mark === ',' || mark === ')')) {
      args.push(text.slice(start, index).replace(/^\s+|[ \t]+$/g, ''));
      start = index + 1;
      if (mark === ')') return { args: args.join('') === '' ? [] : args, length: start };
    } else depth += mark === '(' ? 1 : mark === ')' ? -1 : 0;
  }
  return undefined;
}

const enclosed = (text: string): string =>
  /^([\w$]+|'[^']*')$/.test(text) ? text : `(${text}${/(--|\/\/).*$/.test(text) ? '\n' : ''})`;

/** A user-defined function is its expression, with the arguments in place of their names. */
function expanded(macro: Element, args: string[], node: Node): string {
  const names = macro
    .all('MACROARGUMENT')
    .sort((a, b) => Number(a.get('ORDER')) - Number(b.get('ORDER')))
    .map((each) => nameOf(each).toLowerCase());
  if (names.length !== args.length)
    throw new Unsupported(node, `it gives ${nameOf(macro)} ${args.length} arguments, and that takes ${names.length}.`);
  const body = tidy(macro.get('EXPRESSION'));
  return body.replace(TOKEN, (word, index: number) => {
    const given = args[names.indexOf(word.toLowerCase())];
    return given === undefined || isCalled(word, index, body) ? word : enclosed(given);
  });
}

function withCalls(text: string, node: Node, builder: Builder, within: Element[] = []): string {
  const call = text.includes(':') && [...text.matchAll(CALL)].find(([, family]) => family);
  const start = call ? call.index + call[0].length : 0;
  const found = call && argumentsOf(text.slice(start));
  if (!call || !found) return text;
  const [, family = '', name = ''] = call;
  const args = found.args.map((each) => withCalls(each, node, builder, within));
  const written = (): string => {
    if (family.toUpperCase() !== 'UDF') return builder.call(name, args, node);
    const macro = builder.site.repository.find('EXPRMACRO', name, node.definition);
    if (!macro || within.includes(macro))
      throw new Unsupported(node, `it calls the function ${name}, which is not defined in these files.`);
    return enclosed(withCalls(expanded(macro, args, node), node, builder, [...within, macro]));
  };
  return text.slice(0, call.index) + written() + withCalls(text.slice(start + found.length), node, builder, within);
}

function tableOf(instance: string, caller: Node, { everyNode }: Builder): string {
  const node = everyNode.find(({ name }) => name.toLowerCase() === instance.toLowerCase());
  if (!node) throw new Unsupported(caller, `it asks for the table of "${instance}", which is not in the mapping.`);
  return node.setting('Target Table Name') || node.setting('Source Table Name') || nameOf(node.definition);
}

/** An expression of the node, with its ports' names replaced by their columns'. */
export function formulaOf(text: string, node: Node, stream: Stream, builder: Builder): string {
  const renamed = text.replace(TOKEN, (word, index: number) => {
    const instance = word[0] === '$' ? /^\$PM(\w+)@TableName$/i.exec(word)?.[1] : undefined;
    if (instance !== undefined) return `'${tableOf(instance, node, builder)}'`;
    const port = portAt(word, index, text, node);
    return port ? columnOf(stream, port) : word;
  });
  return withCalls(renamed, node, builder);
}
