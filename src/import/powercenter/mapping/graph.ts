// The instances and links of a mapping or a mapplet.
import type { Element } from '../../xml.ts';
import { nameOf, type Repository, setting, tidy } from '../repository.ts';
import type { Remarks } from '../surroundings.ts';
import { type PortType, typeOf } from './types.ts';

export interface Port {
  node: Node;
  name: string;
  element: Element;
  type: PortType;
  source?: Port;
  /** The first of the ports that it is linked to. */
  reader?: Port;
}

export interface Graph {
  holder: Element;
  nodes: Map<string, Node>;
}

export class Node {
  readonly name: string;
  readonly ports: Port[];
  readonly type: string;
  private readonly byName: Map<string, Port>;

  constructor(
    readonly instance: Element,
    /** Of a mapplet, the transformation that lists its ports. */
    readonly definition: Element,
    /** The session's settings for it, the strongest first. */
    readonly overrides: Element[],
    /** Of a mapplet, its parts. */
    readonly inner?: Graph,
  ) {
    const { tag } = definition;
    const kind = definition.get('TEMPLATENAME') || definition.get('TYPE');
    this.name = nameOf(instance);
    this.type = { SOURCE: 'Source', TARGET: 'Target' }[tag] ?? kind.replace(/ (Transformation|Procedure)$/, '');
    this.ports = fieldsOf(definition, tag === 'TRANSFORMATION' ? 'TRANSFORMFIELD' : `${tag}FIELD`).map((element) => ({
      node: this,
      name: nameOf(element),
      element,
      type: typeOf(element),
      source: undefined,
      reader: undefined,
    }));
    this.byName = new Map(this.ports.toReversed().map((port) => [port.name.toLowerCase(), port]));
  }

  setting(name: string): string {
    return setting(name, ...this.overrides, this.instance, this.definition);
  }

  port(name: string): Port | undefined {
    return this.byName.get(name.toLowerCase());
  }

  /** Its ports that have a role, such as INPUT or MASTER. */
  having(role: string): Port[] {
    return this.ports.filter((port) => is(port, role));
  }

  /** The kind of reader or writer that the session gives it. */
  extension(type: 'READER' | 'WRITER'): string | undefined {
    return this.overrides.find((each) => each.get('TYPE') === type)?.get('SUBTYPE');
  }
}

export const is = ({ element }: Port, role: string): boolean => element.get('PORTTYPE').includes(role);
export const isRead = ({ reader }: Port): boolean => reader !== undefined;
export const expressionOf = ({ element }: Port): string => tidy(element.get('EXPRESSION'));
export const groupOf = ({ element }: Port): string => element.get('GROUP') || element.get('MAPPLETGROUP');

/** A COBOL record's groups give way to the fields in them. */
function fieldsOf(holder: Element, tag: string): Element[] {
  return holder.all(tag).flatMap((field) => (field.get('FIELDTYPE') === 'GRPITEM' ? fieldsOf(field, tag) : field));
}

/** These nodes, and the parts of the mapplets among them. */
export function withParts(nodes: Iterable<Node>): Node[] {
  return [...nodes].flatMap((node) => [node, ...withParts(node.inner?.nodes.values() ?? [])]);
}

/** The nodes whose rows reach this one. */
export function upstreamOf(node: Node): Node[] {
  const seen = new Set([node]);
  for (const { ports } of seen) for (const { source } of ports) if (source) seen.add(source.node);
  return withParts(seen);
}

export function readGraph(
  holder: Element,
  overridesOf: (name: string) => Element[],
  repository: Repository,
  remarks: Remarks,
  within: Element[] = [holder],
): Graph {
  const nodes = new Map<string, Node>();
  const { reasons } = remarks;
  for (const instance of holder.all('INSTANCE')) {
    const [name, wanted, type] = [nameOf(instance), instance.get('TRANSFORMATION_NAME'), instance.get('TYPE')];
    const tag = /^(SOURCE|TARGET|MAPPLET)$/.test(type) ? type : 'TRANSFORMATION';
    const isSameDatabase = (each: Element): boolean =>
      tag !== 'SOURCE' || [each.get('DBDNAME'), ''].includes(instance.get('DBDNAME'));
    const found = repository.find(tag, wanted, instance, isSameDatabase);
    const isFace = (each: Element): boolean => each.get('TYPE') === 'Mapplet';
    const definition = tag === 'MAPPLET' ? found?.all('TRANSFORMATION').find(isFace) : found;
    if (!found || !definition || within.includes(found))
      reasons.add(`${instance.place}: "${wanted}" is not defined in these files.`);
    else if (tag === 'MAPPLET') {
      const inner = readGraph(found, (part) => overridesOf(`${name}.${part}`), repository, remarks, [...within, found]);
      nodes.set(name, new Node(instance, definition, [], inner));
    } else if (!isFace(definition)) nodes.set(name, new Node(instance, definition, overridesOf(name)));
  }
  for (const link of holder.all('CONNECTOR')) {
    const from = nodes.get(link.get('FROMINSTANCE'))?.port(link.get('FROMFIELD'));
    const to = nodes.get(link.get('TOINSTANCE'))?.port(link.get('TOFIELD'));
    if (from && to) {
      to.source = from;
      from.reader ??= to;
    } else if (reasons.size === 0)
      reasons.add(
        `${link.place}: the link from ${link.get('FROMINSTANCE')}.${link.get('FROMFIELD')} names a port that does not exist.`,
      );
  }
  return { holder, nodes };
}
