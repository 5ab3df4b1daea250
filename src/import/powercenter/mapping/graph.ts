// A mapping's instances and links, with its mapplets written out in place.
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
  isRead: boolean;
}

export class Node {
  readonly ports: Port[];
  readonly type: string;

  constructor(
    /** Within a mapplet, `instance.part`. */
    readonly name: string,
    readonly instance: Element,
    readonly definition: Element,
    /** The session's settings for it, the strongest first. */
    readonly overrides: Element[],
  ) {
    const kind = definition.get('TEMPLATENAME') || definition.get('TYPE');
    this.type =
      { SOURCE: 'Source', TARGET: 'Target' }[definition.tag] ?? kind.replace(/ (Transformation|Procedure)$/, '');
    const fields = fieldsOf(
      definition,
      definition.tag === 'TRANSFORMATION' ? 'TRANSFORMFIELD' : `${definition.tag}FIELD`,
    );
    this.ports = fields.map((element) => ({
      node: this,
      name: nameOf(element),
      element,
      type: typeOf(element),
      isRead: false,
    }));
  }

  setting(name: string): string {
    return setting(name, ...this.overrides, this.instance, this.definition);
  }

  port(name: string): Port | undefined {
    const wanted = name.toLowerCase();
    return this.ports.find((port) => port.name.toLowerCase() === wanted);
  }

  /** Its ports that have all of these roles, such as INPUT or MASTER. */
  having(...roles: string[]): Port[] {
    return this.ports.filter((port) => roles.every((role) => is(port, role)));
  }
}

export const is = ({ element }: Port, role: string): boolean => element.get('PORTTYPE').split('/').includes(role);
export const expressionOf = ({ element }: Port): string => tidy(element.get('EXPRESSION'));

/** A COBOL record's groups give way to the fields in them. */
function fieldsOf(holder: Element, tag: string): Element[] {
  return holder.all(tag).flatMap((field) => (field.get('FIELDTYPE') === 'GRPITEM' ? fieldsOf(field, tag) : field));
}

export interface Graph {
  nodes: Map<string, Node>;
  variables: Element[];
}

const TAGS: Record<string, string> = { SOURCE: 'SOURCE', TARGET: 'TARGET', MAPPLET: 'MAPPLET' };

export function readGraph(
  mapping: Element,
  overridesOf: (name: string) => Element[],
  repository: Repository,
  { reasons }: Remarks,
): Graph {
  const graph: Graph = { nodes: new Map(), variables: [] };

  function read(holder: Element, prefix: string, within: Element[]): void {
    const mapplets = new Map<string, Element>();
    graph.variables.push(...holder.all('MAPPINGVARIABLE'));
    for (const instance of holder.all('INSTANCE')) {
      const [name, wanted] = [prefix + nameOf(instance), instance.get('TRANSFORMATION_NAME')];
      const tag = TAGS[instance.get('TYPE')] ?? 'TRANSFORMATION';
      const isSameDatabase = (each: Element): boolean =>
        tag !== 'SOURCE' || [each.get('DBDNAME'), ''].includes(instance.get('DBDNAME'));
      const definition = repository.find(tag, wanted, instance, isSameDatabase);
      if (!definition || within.includes(definition))
        reasons.add(`${instance.place}: "${wanted}" is not defined in these files.`);
      else if (tag === 'MAPPLET') {
        mapplets.set(nameOf(instance), definition);
        read(definition, `${name}.`, [...within, definition]);
      } else if (definition.get('TYPE') !== 'Mapplet')
        graph.nodes.set(name, new Node(name, instance, definition, overridesOf(name)));
    }

    const end = (instance: string, field: string): Port | undefined => {
      const face = mapplets
        .get(instance)
        ?.all('TRANSFORMATION')
        .find((each) => each.get('TYPE') === 'Mapplet');
      const outer = face?.all('TRANSFORMFIELD').find((each) => nameOf(each) === field);
      const inner = outer && `${instance}.${outer.get('MAPPLETGROUP')}`;
      return graph.nodes.get(prefix + (inner ?? instance))?.port(outer?.get('REF_FIELD') ?? field);
    };
    for (const link of holder.all('CONNECTOR')) {
      const [from, to] = [
        end(link.get('FROMINSTANCE'), link.get('FROMFIELD')),
        end(link.get('TOINSTANCE'), link.get('TOFIELD')),
      ];
      if (from && to) Object.assign(to, { source: Object.assign(from, { isRead: true }) });
      else if (reasons.size === 0)
        reasons.add(
          `${link.place}: the link from ${link.get('FROMINSTANCE')}.${link.get('FROMFIELD')} names a port that does not exist.`,
        );
    }
  }

  read(mapping, '', [mapping]);
  return graph;
}
