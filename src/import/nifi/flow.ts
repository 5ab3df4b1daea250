// One process group, and all that is in it, as a flow.

import { relationshipNamed } from '../../flow/definition/routes.ts';
import type { Processor } from '../../flow/processor.ts';
import { processors as declarations } from '../../flow/processors/list.ts';
import { freshName, plainName, type Yaml } from '../draft.ts';
import {
  type Component,
  component as componentSchema,
  type Group,
  groupsOf,
  type Link,
  type NifiExport,
} from './export.ts';
import { placeOf } from './options.ts';
import type { Services } from './services.ts';
import { routeOf, settingsOf } from './settings.ts';
import type { Placed } from './values.ts';

const PORTS = { inputPorts: 'input_port', outputPorts: 'output_port', funnels: 'funnel' } as const;
/** Where a relationship's items went before NiFi had it. */
const FORMERLY: Record<string, string> = { 'nonzero status': 'output stream' };

interface Node extends Placed {
  name: string;
  declaration: Processor | undefined;
}

/** Those of NiFi, if its options can be read. One that is named by a parameter's value cannot be known. */
function relationshipsOf({ declaration }: Node, body: Yaml): string[] | undefined {
  if (!declaration) return undefined;
  if (Array.isArray(declaration.relationships)) return declaration.relationships;
  const options = declaration.options.safeParse(body[declaration.kind] ?? {});
  return options.success ? declaration.relationships.of(options.data) : undefined;
}

export class FlowWriter {
  private readonly nodes = new Map<string, Node>();
  private readonly members = new Map<Group, Node[]>();
  private readonly groupNames = new Map<Group, string>();
  private readonly outgoing = new Map<string, Link[]>();
  private readonly fed = new Set<string>();

  /** @param outer The groups around `root`, whose variables it sees. */
  constructor(
    private readonly root: Group,
    outer: Group[],
    private readonly source: NifiExport,
    private readonly services: Services,
  ) {
    for (const group of groupsOf(root)) separateTwinLinks(group);
    this.name([root, ...outer], root);
    for (const link of groupsOf(root).flatMap(({ connections }) => connections)) {
      const { source: from, destination: to } = link;
      this.outgoing.set(from.id, [...(this.outgoing.get(from.id) ?? []), link]);
      if (from.id !== to.id) this.fed.add(to.id);
    }
  }

  group(group: Group = this.root): Yaml {
    const { reasons } = this.services.flow;
    const needs = (reason: string) => reasons.add(`${this.source.file}: the group "${group.name}" ${reason}`);
    if (group.flowFileConcurrency !== 'UNBOUNDED')
      needs(`takes items by ${group.flowFileConcurrency}, which is not supported.`);
    if (group.flowFileOutboundPolicy === 'BATCH_OUTPUT' && group.flowFileConcurrency !== 'UNBOUNDED')
      needs('holds its output until it has drained, which is not supported.');
    if (group.executionEngine === 'STATELESS')
      needs('runs as one transaction on the stateless engine, which is not supported.');
    const members = this.members.get(group) ?? [];
    if (group.versionedFlowCoordinates && members.length + group.processGroups.length === 0)
      needs('is kept in a registry, and its contents are not in the export.');
    const texts = [group.comments, ...group.labels.map(({ label }) => label)].map((text) => text.trim());
    return {
      description: texts.filter(Boolean).join('\n\n') || undefined,
      processors: Object.fromEntries(members.map((node) => [node.name, this.processor(node)])),
      groups: Object.fromEntries(group.processGroups.map((inner) => [this.groupNames.get(inner), this.group(inner)])),
    };
  }

  private name(groups: Group[], group: Group): void {
    const taken = new Set(['end']);
    const fresh = (wanted: string) => freshName(plainName(wanted.trim()).replace(/(?<=.)_$/, ''), taken);
    const node = (component: Component, declaration: Processor | undefined, otherwise: string): Node => ({
      component,
      groups,
      source: this.source,
      declaration,
      name: fresh(component.name || otherwise),
    });
    const ports = (part: keyof typeof PORTS): Node[] =>
      group[part].map((each) =>
        node(
          each,
          declarations.find(({ kind }) => kind === PORTS[part]),
          PORTS[part],
        ),
      );
    const members = [
      ...ports('inputPorts'),
      ...group.processors.map((each) =>
        node(
          each,
          declarations.find(({ nifi }) => nifi.includes(each.type)),
          each.type,
        ),
      ),
      ...ports('funnels'),
      ...ports('outputPorts'),
    ];
    for (const member of members) this.nodes.set(member.component.identifier, member);
    this.members.set(group, alongLinks(members, group.connections));
    for (const inner of group.processGroups) {
      this.groupNames.set(inner, fresh(inner.name || 'group'));
      this.name([inner, ...groups], inner);
    }
  }

  private processor(node: Node): Yaml {
    const { component, declaration } = node;
    const { flow, values } = this.services;
    const note = (text: string) => flow.notes.add(`${placeOf(node)}: ${text}`);
    const body = this.services.body(declaration, node);
    const own = relationshipsOf(node, body);
    const routes = this.routes(node, own);
    const failures = declaration?.failures ?? ['failure'];
    const open = own?.filter((name) => !failures.includes(name) && !relationshipNamed(name, Object.keys(routes))) ?? [];
    const isStuck = open.length > 0 && declaration?.kind !== 'funnel';
    if (isStuck)
      note(`nothing takes its "${open.join('", "')}", so as in NiFi it does not run and items wait before it.`);
    if (declaration?.kind === 'input_port' && !this.fed.has(component.identifier)) note('nothing leads to this port.');
    if (component.allowRemoteAccess === 'true')
      note('other NiFis could reach this port by site-to-site, and now cannot.');
    if (component.type.startsWith('Remote')) note('it speaks site-to-site over HTTP, which the other NiFi must allow.');
    const isDisabled = isStuck || component.scheduledState === 'DISABLED';
    if (isDisabled) values.excuse(component);
    if (component.schedulingStrategy === 'CRON_DRIVEN')
      note('its schedule is read in UTC, unless the flow gets a "timezone".');
    const schedulingPeriod = values.property('', component.schedulingPeriod, node);
    return {
      description: component.comments.trim() || undefined,
      ...body,
      ...settingsOf({ ...component, schedulingPeriod }, declaration, this.fed.has(component.identifier)),
      disabled: isDisabled || undefined,
      routes,
    };
  }

  private routes(node: Node, own: string[] | undefined): Yaml {
    const { identifier, autoTerminatedRelationships: ended, relationships: had } = node.component;
    const routes = new Map<string, unknown[]>();
    const isPort = node.declaration?.nifi.length === 0;
    for (const link of this.outgoing.get(identifier) ?? []) {
      const route = routeOf(link, this.target(node, link));
      for (const name of isPort ? ['success'] : link.selectedRelationships)
        routes.set(name, [...(routes.get(name) ?? []), route]);
    }
    for (const name of ended)
      if (!routes.has(name) && (!own || relationshipNamed(name, own))) routes.set(name, ['end']);
    for (const name of had.length > 0 && own ? own : []) {
      const former = routes.get(FORMERLY[name] ?? '');
      if (former && !had.includes(name)) routes.set(name, former);
    }
    const sorted = [...routes].sort(([a], [b]) => (own?.indexOf(a) ?? 0) - (own?.indexOf(b) ?? 0) || (a < b ? -1 : 1));
    return Object.fromEntries(sorted.map(([name, targets]) => [name, targets.length === 1 ? targets[0] : targets]));
  }

  private target(from: Node, { destination }: Link): string {
    const to = this.nodes.get(destination.id);
    if (!to) {
      this.services.flow.reasons.add(`${placeOf(from)}: it leads to something outside the export.`);
      return 'outside';
    }
    const seenFrom = from.groups[from.declaration?.kind === 'output_port' ? 1 : 0];
    const [group] = to.groups;
    return group === seenFrom || !group ? to.name : `${this.groupNames.get(group)}.${to.name}`;
  }
}

/** NiFi lets one relationship lead to a processor twice, with a copy on each way. Here the second goes by a funnel. */
function separateTwinLinks(group: Group): void {
  const seen = new Set<string>();
  for (const [index, each] of [...group.connections].entries()) {
    const { source, destination, selectedRelationships } = each;
    const ways = (selectedRelationships.length > 0 ? selectedRelationships : ['']).map(
      (name) => `${source.id} ${destination.id} ${name}`,
    );
    if (ways.some((way) => seen.has(way))) {
      const funnel = { id: `${source.id}/copy/${index}` };
      group.funnels.push(componentSchema.parse({ identifier: funnel.id, name: 'copy' }));
      group.connections.push({ ...each, source: funnel });
      each.destination = funnel;
    } else for (const way of ways) seen.add(way);
  }
}

/** Sources first, each followed by what it feeds, so that the file reads as the items travel. */
function alongLinks(members: Node[], links: Link[]): Node[] {
  const byId = new Map(members.map((node) => [node.component.identifier, node]));
  const next = new Map<string, string[]>();
  for (const { source, destination } of links) next.set(source.id, [...(next.get(source.id) ?? []), destination.id]);
  const fed = new Set(
    links.filter(({ source, destination }) => source.id !== destination.id).map((each) => each.destination.id),
  );
  const ids = [...byId.keys()];
  const waiting = [...ids.filter((id) => !fed.has(id)), ...ids].reverse();
  const order = new Set<Node>();
  for (let id = waiting.pop(); id !== undefined; id = waiting.pop()) {
    const node = byId.get(id);
    if (!node || order.has(node)) continue;
    order.add(node);
    waiting.push(...(next.get(id) ?? []).toReversed());
  }
  return [...order];
}
