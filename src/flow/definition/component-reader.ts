// Reads the kind and the options of a processor or a service, and checks the names in them.
import * as z from 'zod';
import { nearest, suggest } from '../../common/nearest.ts';
import { connectionFault, type DeclaredConnection } from '../../definition/connections.ts';
import { expectMap, parseNode } from '../../definition/parse-node.ts';
import { type Located, Problems } from '../../definition/problems.ts';
import type { Project } from '../../definition/project.ts';
import { child, descend, entriesOf, isEmpty, type YamlNode } from '../../definition/yaml-node.ts';
import type { Processor, Service } from '../processor.ts';
import type { Parameters } from './parameters.ts';
import type { ServicePlan } from './plan.ts';

export interface Group {
  /** Empty, or the group's full name and a dot. */
  prefix: string;
  outer: Group | undefined;
  parameters: Parameters;
  services: Map<string, ServicePlan>;
  /** Those too that could not be read, so that they cause no more problems. */
  serviceNames: Set<string>;
}

export interface Component<Declaration> {
  declaration: Declaration;
  /** Undefined if they have problems, or values that only a run would have. */
  options: unknown;
  body: YamlNode;
}

/** NiFi's names have hyphens and slashes, as in "SQL Pre-Query", which may be written as they are or as underscores. */
function withDeclaredNames(body: YamlNode, { options, aliases = {} }: Processor | Service): YamlNode {
  if (body.kind !== 'map' || !(options instanceof z.ZodObject)) return body;
  const plain = (name: string): string => name.replace(/[-/]/g, '_');
  const declared = new Map([
    ...Object.keys(options.shape).map((name) => [plain(name), name] as const),
    ...Object.entries(aliases),
  ]);
  const entries = Array.from(body.entries, ([written, entry]) => {
    const name = declared.get(plain(written)) ?? written;
    return [body.entries.has(name) ? written : name, entry] as const;
  });
  return { ...body, entries: new Map(entries) };
}

export class ComponentReader {
  constructor(
    private readonly project: Project,
    private readonly connections: Map<string, DeclaredConnection>,
    private readonly problems: Problems,
  ) {}

  /** `others` are the keys that may stand beside the kind. */
  read<Declaration extends Processor | Service>(
    name: string,
    { key, node }: { key: Located; node: YamlNode },
    declarations: readonly Declaration[],
    others: string[],
    group: Group,
  ): Component<Declaration> | undefined {
    const { problems } = this;
    const kinds = declarations.map(({ kind }) => kind);
    const keys = [...expectMap(node, name, problems)].filter(([written]) => !others.includes(written));
    const [first, second] = keys.filter(([written]) => kinds.includes(written));
    for (const [written, entry] of keys.filter(([each]) => !kinds.includes(each))) {
      const guess = nearest(written.replace(/(?<=[a-z])(?=[A-Z])/g, '_'), [...kinds, ...others]);
      const fix = guess ? `Did you mean "${guess}"?` : suggest(written, first ? others : kinds);
      problems.error(entry.key, `"${written}" is not a known ${first ? 'key here' : 'kind'}.`, fix);
    }
    if (keys.length === 0) problems.error(key, `"${name}" has no kind.`, suggest('', kinds));
    if (second) problems.error(second[1].key, `"${name}" has two kinds.`, 'Keep one.');
    const declaration = declarations.find(({ kind }) => kind === first?.[0]);
    if (!first || !declaration) return undefined;

    const written: YamlNode = isEmpty(first[1].node)
      ? { ...first[1].key, kind: 'map', entries: new Map() }
      : withDeclaredNames(first[1].node, declaration);
    const disabled = child(node, 'disabled');
    const { value: options, node: body } = this.filled(
      written,
      group,
      (filled, found) => parseNode(declaration.options, filled, declaration.kind, found),
      disabled?.kind === 'scalar' && disabled.value === true,
    );
    return { declaration, options, body };
  }

  /** Reads a node with its parameters filled in. A value that is not known yet is not found fault with. */
  filled<Value>(
    written: YamlNode,
    { parameters }: Group,
    read: (node: YamlNode, problems: Problems) => Value,
    isUnused = false,
  ): { value: Value; node: YamlNode } {
    const unfilled: YamlNode[] = [];
    const node = parameters.fill(written, this.problems, unfilled, isUnused);
    const [found, places] = [new Problems(), new Problems()];
    const value = read(node, found);
    for (const each of unfilled) places.error(each, '', '');
    const excused = new Set(places.list().map(({ at }) => `${at.line}:${at.column}`));
    for (const problem of found.list()) {
      if (!excused.has(`${problem.at.line}:${problem.at.column}`)) this.problems.add(problem);
    }
    return { value, node };
  }

  /** Call it once the group's services have all been read. */
  checkNames({ declaration, options, body }: Component<Processor | Service>, group: Group): void {
    const { problems, project } = this;
    for (const [option, { node }] of entriesOf(body)) {
      const name = node.kind === 'scalar' ? String(node.value) : '{';
      if (name.includes('{')) continue;
      const needs = declaration.connections?.[option];
      const fault = needs && connectionFault(name, needs, this.connections, project.components.connectors);
      if (fault) problems.error(node, ...fault);
      const role = declaration.services?.[option];
      const service = group.services.get(name)?.declaration;
      if (role && !group.serviceNames.has(name)) {
        const fix = group.serviceNames.size > 0 ? suggest(name, group.serviceNames) : 'Add it under "services".';
        problems.error(node, `There is no service "${name}".`, fix);
      } else if (role && service && service.role.name !== role.name) {
        problems.error(node, `"${name}" is a ${service.kind}, which is no ${role.name}.`, 'Name another service.');
      }
    }
    if (options === undefined) return;
    declaration.check?.(options, {
      error: (path, cause, fix) => problems.error(descend(body, path), cause, fix),
      workflow(path, name) {
        const kinds = ['workflow'] as const;
        if (name.includes('{') || project.catalog.find(kinds, name, problems)) return;
        problems.error(descend(body, path), `There is no workflow "${name}".`, project.catalog.suggest(kinds, name));
      },
    });
  }
}
