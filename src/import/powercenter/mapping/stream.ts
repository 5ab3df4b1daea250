// Ports are linked one by one, and steps pass whole rows. This finds the chain of steps whose rows hold given ports.
import { Failure } from '../../../common/failure.ts';
import { freshName, plainName, type Yaml } from '../../draft.ts';
import type { Element } from '../../xml.ts';
import { descriptionOf, nameOf, tidy } from '../repository.ts';
import type { Remarks, Site } from '../surroundings.ts';
import { type Graph, is, type Node, type Port } from './graph.ts';
import type { SessionSettings } from './session-settings.ts';
import { converts, typeText } from './types.ts';

/** The rows that a step gives. */
export interface Stream {
  from: string;
  /** The column that holds each port's value. */
  columns: Map<Port, string>;
  /** Every column's name, in lower case. */
  taken: Set<string>;
  /** The passive transformations that have been applied since the last active one. */
  applied: Set<Node>;
}

export interface Conversion {
  /** Adds columns to a stream's rows, one row for one. */
  passive?(node: Node, stream: Stream, builder: Builder): Stream;
  /** Gives new rows, by the name of the output group if it has several. */
  active?(node: Node, builder: Builder): Stream | Map<string, Stream>;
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

export function addColumn(stream: Stream, port: Port): string {
  const name = freshName(port.name.replace(/\W/g, '_').replace(/^\d/, '_$&'), stream.taken);
  stream.columns.set(port, name);
  return name;
}

export const columnOf = ({ columns }: Stream, port: Port): string => columns.get(port) ?? port.name;

const TOKEN = /'[^']*'|--.*|\/\/.*|:\w+\s*\.\s*\w+|\$+[\w.@]+|\d[\w.]*|[\p{L}_#][\p{L}\p{N}_#$@]*/gu;

/** A word before a bracket is a function, even if a port has its name. */
const portAt = (word: string, index: number, text: string, node: Node): Port | undefined =>
  /^\s*\(/.test(text.slice(index + word.length, index + word.length + 40)) ? undefined : node.port(word);

/** The ports that an expression reads. */
export function portsIn(text: string, node: Node): Port[] {
  return [...text.matchAll(TOKEN)].flatMap(({ 0: word, index }) => portAt(word, index, text, node) ?? []);
}

export class Builder {
  readonly steps: Record<string, Yaml> = {};
  private readonly stepNames = new Set<string>();
  private readonly outputs = new Map<Node, Stream | Map<string, Stream> | undefined>();
  private readonly derived = new Map<Stream, Stream[]>();
  private readonly routines = new Map<Node, string>();

  constructor(
    readonly site: Site,
    readonly graph: Graph,
    readonly session: SessionSettings,
    readonly remarks: Remarks,
    private readonly conversions: Record<string, Conversion>,
    private readonly defineRoutine: (node: Node, builder: Builder) => string,
  ) {}

  /** Gives the step's name. A suffix marks a step that only prepares the node's own. */
  step(node: Node, from: string | string[] | undefined, body: Yaml, suffix = ''): string {
    const name = freshName(plainName(node.name) + suffix, this.stepNames);
    this.steps[name] = {
      description: suffix ? undefined : descriptionOf(node.instance, node.definition),
      from,
      ...body,
    };
    return name;
  }

  /** An expression of the node, with its ports' names replaced by their columns'. */
  expression(text: string, node: Node, stream: Stream): string {
    return text.replace(TOKEN, (word, index: number) => {
      const [, called] = /^:LKP\s*\.\s*(\w+)/i.exec(word) ?? [];
      if (called !== undefined) return `:LKP.${this.routine(called, node)}`;
      const [, instance] = /^\$PM(\w+)@TableName$/i.exec(word) ?? [];
      if (instance !== undefined) return `'${this.tableOf(instance, node)}'`;
      const port = portAt(word, index, text, node);
      return port ? columnOf(stream, port) : word;
    });
  }

  /** Rows that hold these input ports of a node, converted as each link converts. */
  inputs(node: Node, used: Port[], group: Port[] = node.ports): Stream {
    const sources = group.flatMap(({ source }) => source ?? []);
    return this.arrive(node, used, this.streamWith(node, sources));
  }

  arrive(node: Node, ports: Port[], upstream: Stream): Stream {
    const stream = copyOf(upstream);
    for (const sequence of new Set(
      ports.flatMap(({ source }) => (source?.node.type === 'Sequence' ? source.node : [])),
    )) {
      Object.assign(stream, this.conversion(sequence).passive?.(sequence, stream, this));
    }
    const computed: Yaml = {};
    for (const port of new Set(ports)) {
      const { source, type, element } = port;
      const given = source ? columnOf(stream, source) : 'NULL';
      const fallback = is(port, 'INPUT')
        ? tidy(element.get('DEFAULTVALUE')).replace(/^(NULL|ERROR\('transformation error'\))$/i, '')
        : '';
      const value = fallback ? `IIF(ISNULL(${given}), ${fallback}, ${given})` : given;
      const isKept =
        source && !fallback && (node.type === 'Target' || !converts(source.type, type, this.session.highPrecision));
      if (isKept) stream.columns.set(port, given);
      else computed[addColumn(stream, port)] = { value, type: typeText(type) };
    }
    if (Object.keys(computed).length > 0) stream.from = this.step(node, stream.from, { expression: computed }, '_in');
    return stream;
  }

  private conversion(node: Node): Conversion {
    const conversion = Object.hasOwn(this.conversions, node.type) ? this.conversions[node.type] : undefined;
    if (!conversion) throw new Unsupported(node, `Millrace has no ${node.type} transformation.`);
    return conversion;
  }

  private tableOf(instance: string, caller: Node): string {
    const node = [...this.graph.nodes.values()].find(({ name }) => name.toLowerCase() === instance.toLowerCase());
    if (!node) throw new Unsupported(caller, `it asks for the table of "${instance}", which is not in the mapping.`);
    return node.setting('Target Table Name') || node.setting('Source Table Name') || nameOf(node.definition);
  }

  private routine(name: string, caller: Node): string {
    const wanted = (caller.name.replace(/[^.]*$/, '') + name).toLowerCase();
    const node = [...this.graph.nodes.values()].find((each) => each.name.toLowerCase() === wanted);
    if (!node) throw new Unsupported(caller, `it calls the lookup "${name}", which is not in the mapping.`);
    const step = this.routines.get(node) ?? this.defineRoutine(node, this);
    this.routines.set(node, step);
    return step;
  }

  private outputOf({ node, element }: Port): Stream {
    if (this.outputs.has(node) && !this.outputs.get(node)) throw new Unsupported(node, 'its links form a cycle.');
    if (!this.outputs.has(node))
      this.outputs.set(node, undefined).set(node, this.conversion(node).active?.(node, this));
    const output = this.outputs.get(node);
    const stream = output instanceof Map ? output.get(element.get('GROUP')) : output;
    if (!stream) throw new Unsupported(node, `it has no group "${element.get('GROUP')}".`);
    return stream;
  }

  /** Passive branches that meet again are put one after another. */
  private streamWith(consumer: Node, sources: Port[]): Stream {
    const [passive, seen, origins] = [new Set<Node>(), new Set<Node>(), new Set<Stream>()];
    const visit = (port: Port): void => {
      const { node } = port;
      if (!this.conversion(node).passive) origins.add(this.outputOf(port));
      else if (node.type !== 'Sequence' && !seen.has(node)) {
        seen.add(node);
        for (const { source } of node.ports) if (source) visit(source);
        passive.add(node);
      }
    };
    sources.forEach(visit);
    const [origin, second] = origins;
    if (!origin || second)
      throw new Unsupported(consumer, origin ? 'it takes ports from rows of two origins.' : 'no source leads to it.');

    const made = this.derived.get(origin) ?? [{ ...origin, applied: new Set() }];
    this.derived.set(origin, made);
    const usable = made.filter(({ applied }) => [...applied].every((node) => passive.has(node)));
    let stream = usable.reduce((best, each) => (each.applied.size > best.applied.size ? each : best));
    for (const node of passive) {
      if (stream.applied.has(node)) continue;
      const takesNumbers = node.ports.some(({ source }) => source?.node.type === 'Sequence');
      if (takesNumbers && made.some(({ applied }) => applied.has(node))) {
        throw new Unsupported(node, 'its sequence numbers go to branches that cannot share one chain of steps.');
      }
      stream = copyOf(this.conversion(node).passive?.(node, stream, this) ?? stream);
      stream.applied.add(node);
      made.push(stream);
    }
    return stream;
  }
}
