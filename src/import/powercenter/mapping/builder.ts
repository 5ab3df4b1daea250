// Ports are linked one by one, and steps pass whole rows. This finds the chain of steps whose rows hold given ports.
import { freshName, plainName, type Yaml } from '../../draft.ts';
import type { Element } from '../../xml.ts';
import { descriptionOf, isYes, tidy } from '../repository.ts';
import type { Remarks, Site } from '../surroundings.ts';
import { type Graph, groupOf, is, type Node, type Port, withParts } from './graph.ts';
import type { SessionSettings } from './session-settings.ts';
import { addColumn, columnOf, copyOf, type Stream, Unsupported } from './stream.ts';
import { converts, typeText } from './types.ts';

export interface Conversion {
  /** Adds columns to a stream's rows, one row for one. It may change the stream that it is given. */
  passive?(node: Node, stream: Stream, builder: Builder): Stream;
  /** Gives new rows, by the name of the output group if it has several. */
  active?(node: Node, builder: Builder): Stream | Map<string, Stream>;
  /** Gives the text of a call from an expression. */
  called?(node: Node, args: string[], builder: Builder): string;
}

/** What a mapping shares with its mapplets. */
export interface Project {
  site: Site;
  session: SessionSettings;
  remarks: Remarks;
  everyNode: Node[];
  conversionOf(node: Node): Conversion;
  /** Gives the name of the mapplet's file. */
  saveMapplet(mapplet: Element, body: Yaml): string;
}

/** Whether writing its step on two branches would change what happens. */
const mustRunOnce = (node: Node): boolean =>
  node.ports.some(({ source }) => source?.node.type === 'Sequence') ||
  withParts([node]).some(
    (part) => /^(Sequence|Stored)$/.test(part.type) || isYes(part.setting('Dynamic Lookup Cache')),
  );

export class Builder {
  readonly steps: Record<string, Yaml> = {};
  /** The rows of each active node. A node that is being converted has none yet. */
  readonly outputs = new Map<Node, Stream | Map<string, Stream> | undefined>();
  readonly site: Site;
  readonly session: SessionSettings;
  readonly remarks: Remarks;
  readonly everyNode: Node[];
  private readonly stepNames = new Set<string>();
  private readonly derived = new Map<Stream, Stream[]>();
  private readonly routines = new Map<string, string>();

  constructor(
    readonly graph: Graph,
    readonly project: Project,
  ) {
    ({ site: this.site, session: this.session, remarks: this.remarks, everyNode: this.everyNode } = project);
  }

  /** For a connection that no session describes. */
  get databaseType(): string {
    const types = this.everyNode.map(({ definition }) => definition.get('DATABASETYPE'));
    return types.find((type) => /^(?!Flat|VSAM|PWX)./.test(type)) ?? '';
  }

  /** Gives the step's name. A suffix marks a step that only prepares the node's own. */
  step(node: Node, from: string | string[] | undefined, body: Yaml, suffix = ''): string {
    const name = freshName(plainName(node.name) + suffix, this.stepNames);
    const description = suffix ? undefined : descriptionOf(node.instance, node.definition);
    this.steps[name] = { description, from, ...body };
    return name;
  }

  /** The stream after an expression step, if there is anything to compute. */
  computing(node: Node, stream: Stream, expression: Yaml, suffix = ''): Stream {
    if (Object.keys(expression).length === 0) return stream;
    return { ...stream, from: this.step(node, stream.from, { expression }, suffix) };
  }

  /** The name of a step that expressions call. It is written once for each `body`. */
  routine(node: Node, body: Yaml, suffix = ''): string {
    const key = node.name + JSON.stringify(body);
    const step = this.routines.get(key) ?? this.step(node, undefined, body, suffix);
    this.routines.set(key, step);
    return step;
  }

  call(name: string, args: string[], caller: Node): string {
    const node = [...this.graph.nodes.values()].find((each) => each.name.toLowerCase() === name.toLowerCase());
    const text = node && this.project.conversionOf(node).called?.(node, args, this);
    if (!text) throw new Unsupported(caller, `it calls "${name}", which is no lookup or procedure of the mapping.`);
    return text;
  }

  /** Rows that hold these input ports of a node, converted as each link converts. */
  inputs(node: Node, used: Port[], group: Port[] = node.ports): Stream {
    const sources = group.flatMap(({ source }) => source ?? []);
    return this.arrive(node, used, copyOf(this.streamWith(node, sources)));
  }

  /** Changes the stream that it is given. */
  arrive(node: Node, ports: Port[], upstream: Stream): Stream {
    let stream = upstream;
    const sequences = ports.flatMap(({ source }) => (source?.node.type === 'Sequence' ? source.node : []));
    for (const sequence of new Set(sequences))
      stream = this.project.conversionOf(sequence).passive?.(sequence, stream, this) ?? stream;
    const computed: Yaml = {};
    for (const port of new Set(ports)) {
      const { source, type, element } = port;
      const given = source ? columnOf(stream, source) : 'NULL';
      const written = is(port, 'INPUT') ? element.get('DEFAULTVALUE') : '';
      const fallback = written && tidy(written).replace(/^(NULL|ERROR\('transformation error'\))$/i, '');
      const value = fallback ? `IIF(ISNULL(${given}), ${fallback}, ${given})` : given;
      const isKept =
        source && !fallback && (node.type === 'Target' || !converts(source.type, type, this.session.highPrecision));
      if (isKept) stream.columns.set(port, given);
      else computed[addColumn(stream, port)] = { value, type: typeText(type) };
    }
    return this.computing(node, stream, computed, '_in');
  }

  private outputOf(port: Port): Stream {
    const { node } = port;
    if (this.outputs.has(node) && !this.outputs.get(node)) throw new Unsupported(node, 'its links form a cycle.');
    if (!this.outputs.has(node)) {
      this.outputs.set(node, undefined);
      try {
        this.outputs.set(node, this.project.conversionOf(node).active?.(node, this));
      } catch (error) {
        this.outputs.delete(node);
        throw error;
      }
    }
    const output = this.outputs.get(node);
    const stream = output instanceof Map ? output.get(groupOf(port)) : output;
    if (!stream) throw new Unsupported(node, `it has no group "${groupOf(port)}".`);
    return stream;
  }

  /** Passive branches that meet again are put one after another. */
  private streamWith(consumer: Node, sources: Port[]): Stream {
    const [passive, seen, origins] = [new Set<Node>(), new Set<Node>(), new Set<Stream>()];
    const visit = (port: Port): void => {
      const { node } = port;
      if (seen.has(node) || node.type === 'Sequence') return;
      if (!this.project.conversionOf(node).passive) return void origins.add(this.outputOf(port));
      seen.add(node);
      for (const { source } of node.ports) if (source) visit(source);
      passive.add(node);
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
      if (made.some(({ applied }) => applied.has(node)) && mustRunOnce(node))
        throw new Unsupported(node, 'it must run once, and feeds branches that cannot share one chain of steps.');
      stream = this.project.conversionOf(node).passive?.(node, copyOf(stream), this) ?? stream;
      stream.applied.add(node);
      made.push(stream);
    }
    return stream;
  }
}
