// The rows that a step gives, and which column of them holds each port.
import { Failure } from '../../../common/failure.ts';
import { freshName } from '../../draft.ts';
import type { Element } from '../../xml.ts';
import type { Node, Port } from './graph.ts';

export interface Stream {
  from: string;
  columns: Map<Port, string>;
  /** Every column's name, in lower case. */
  taken: Set<string>;
  /** The passive transformations that have been applied since the last active one. */
  applied: Set<Node>;
}

export class Unsupported extends Failure {
  constructor(where: Node | Element, what: string) {
    super('instance' in where ? `${where.instance.place}: ${where.name}: ${what}` : `${where.place}: ${what}`);
  }
}

export const emptyStream = (from: string): Stream => ({
  from,
  columns: new Map(),
  taken: new Set(),
  applied: new Set(),
});

export const copyOf = ({ from, columns, taken, applied }: Stream): Stream => ({
  from,
  columns: new Map(columns),
  taken: new Set(taken),
  applied: new Set(applied),
});

const columnName = ({ name }: Port): string => name.replace(/\W/g, '_').replace(/^\d/, '_$&');

/** Where its own name is taken, a port gets that of the port it is linked to, by which later expressions know it. */
export function addColumn(stream: Stream, port: Port): string {
  const { reader } = port;
  const isFree = (each: Port | undefined): boolean => !!each && !stream.taken.has(columnName(each).toLowerCase());
  const name = freshName(columnName([port, reader, reader?.reader].find(isFree) ?? port), stream.taken);
  stream.columns.set(port, name);
  return name;
}

export const columnOf = ({ columns }: Stream, port: Port): string => columns.get(port) ?? port.name;

/** An entry of a list such as `select`. */
export const renaming = (name: string, from: string): unknown => (name === from ? name : { [name]: from });
