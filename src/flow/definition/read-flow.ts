import { suggest } from '../../common/nearest.ts';
import type { Definition } from '../../definition/catalog.ts';
import { TASK_NAME } from '../../definition/language-fields.ts';
import { expectMap, parseFields } from '../../definition/parse-node.ts';
import type { Located, Problems } from '../../definition/problems.ts';
import { connectionsOf, type Project } from '../../definition/project.ts';
import { child, descend, entriesOf, type MapNode, without, type YamlNode } from '../../definition/yaml-node.ts';
import { processors } from '../processors/list.ts';
import { services } from '../services/list.ts';
import { ComponentReader, type Group } from './component-reader.ts';
import { type Inputs, Parameters } from './parameters.ts';
import type { FlowPlan, ProcessorPlan } from './plan.ts';
import { END, inFlowOrder, type Pending, readRoutes, relationshipNamed } from './routes.ts';
import { flowFields, groupFields, processorFields, retention } from './schemas.ts';

const SECTIONS = ['parameters', 'services', 'processors', 'groups'];

/** Reports every problem of a flow. Without `inputs` it is only checked, and the plan must not be run. */
export function readFlow(project: Project, { name, node }: Definition, problems: Problems, inputs?: Inputs): FlowPlan {
  const fields = parseFields(flowFields, node, problems, new Set(['flow', 'connections', ...SECTIONS]));
  const connections = connectionsOf(project, child(node, 'connections'), problems);
  const variables = new Parameters(undefined, inputs, project.overrides.variables);
  for (const { plan, node: written } of project.variables.values()) variables.declare(plan.name, written);
  for (const [key, entry] of entriesOf(project.overrides.variables)) variables.declare(key, entry.node);

  const reader = new FlowReader(new ComponentReader(project, connections, problems), problems);
  const outside = {
    prefix: '',
    outer: undefined,
    parameters: variables,
    services: new Map(),
    serviceNames: new Set<string>(),
  };
  const { parameters } = reader.readGroup(node, outside, undefined);
  if (reader.pending.size === 0) problems.error(node, 'The flow has no processors.', 'Add some under "processors".');
  return {
    name,
    description: fields.description,
    enabled: fields.enabled,
    runsOn: fields.runs_on,
    defaultRunsOn: project.defaults.runs_on,
    processors: reader.link(),
    parameters,
    connections: Object.fromEntries(Array.from(connections, ([key, { url, options }]) => [key, { url, options }])),
    timeZone: fields.timezone ?? project.defaults.timezone ?? 'UTC',
    stopGrace: fields.stop_grace ?? project.defaults.stop_grace ?? 5000,
    provenance: fields.provenance ?? retention.parse({}),
  };
}

class FlowReader {
  readonly pending = new Map<string, Pending>();
  private readonly retries = new Map<ProcessorPlan, YamlNode>();

  constructor(
    private readonly components: ComponentReader,
    private readonly problems: Problems,
  ) {}

  /** With no name, it is the flow itself. */
  readGroup(node: YamlNode, outer: Group, name: string | undefined): Group {
    const { components, problems } = this;
    const declared = this.named(node, 'services');
    const group: Group = {
      prefix: name === undefined ? '' : `${outer.prefix}${name}.`,
      outer: name === undefined ? undefined : outer,
      parameters: outer.parameters.within(child(node, 'parameters'), problems),
      services: new Map(outer.services),
      serviceNames: new Set([...outer.serviceNames, ...declared.map(([key]) => key)]),
    };
    const read = declared.flatMap(([key, entry]) => {
      const service = components.read(key, entry, services, ['description'], group);
      if (service) group.services.set(key, { ...service, name: group.prefix + key, services: group.services });
      return service ?? [];
    });
    for (const service of read) components.checkNames(service, group);
    for (const [key, entry] of this.named(node, 'processors')) this.readProcessor(key, entry, group);
    for (const [key, entry] of this.named(node, 'groups')) {
      expectMap(entry.node, key, problems);
      parseFields(groupFields, entry.node, problems, new Set(SECTIONS));
      this.readGroup(entry.node, group, key);
    }
    return group;
  }

  link(): ProcessorPlan[] {
    for (const each of this.pending.values()) {
      if (!each.routes) readRoutes(each, undefined, this.pending, this.problems);
      else
        this.components.filled(each.routes, each.group, (node, found) => readRoutes(each, node, this.pending, found));
    }
    for (const [{ retry, routes, options }, node] of this.retries) {
      if (!retry?.on || options === undefined) continue;
      retry.on = retry.on.map((written, index) => {
        const found = relationshipNamed(written, [...routes.keys()]);
        const at = descend(node, ['retry', 'on', index]);
        if (!found) this.problems.error(at, `There is no relationship "${written}".`, suggest(written, routes.keys()));
        return found ?? written;
      });
    }
    return inFlowOrder([...this.pending.values()].flatMap(({ plan }) => plan ?? []));
  }

  private named(node: YamlNode, section: string): [string, { key: Located; node: YamlNode }][] {
    const entries = [...expectMap(child(node, section), section, this.problems)];
    for (const [name, { key }] of entries) {
      if (TASK_NAME.test(name) && name !== END) continue;
      const fix = name === END ? 'In a route it ends the item. Choose another.' : 'Use letters, digits, "_" and "-".';
      this.problems.error(key, `"${name}" cannot be used as a name here.`, fix);
    }
    return entries;
  }

  private readProcessor(name: string, entry: { key: Located; node: YamlNode }, group: Group): void {
    const { key, node } = entry;
    const known = Object.keys(processorFields);
    const component = this.components.read(name, entry, processors, [...known, 'routes'], group);
    const pending: Pending = { plan: undefined, group, key, routes: child(node, 'routes') };
    this.pending.set(group.prefix + name, pending);
    if (!component) return;
    this.components.checkNames(component, group);
    const settings = without(node as MapNode, ...[...entriesOf(node).keys()].filter((each) => !known.includes(each)));
    const { value: fields } = this.components.filled(settings, group, (filled, found) =>
      parseFields(processorFields, filled, found),
    );
    const { declaration, options } = component;
    pending.plan = {
      ...fields,
      name: group.prefix + name,
      declaration,
      options,
      services: group.services,
      routes: new Map(),
      failures: declaration.failures?.length ? declaration.failures : ['failure'],
      concurrentTasks: declaration.isSerial ? 1 : (fields.concurrent_tasks ?? 1),
      disabled: fields.disabled ?? false,
    };
    this.retries.set(pending.plan, node);
  }
}
