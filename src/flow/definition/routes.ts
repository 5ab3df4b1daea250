// Reads a processor's routes, and orders the processors along them.
import { suggest } from '../../common/nearest.ts';
import { expectMap, parseNode } from '../../definition/parse-node.ts';
import type { Located, Problems } from '../../definition/problems.ts';
import { child, entriesOf, itemsOf, type YamlNode } from '../../definition/yaml-node.ts';
import { loosely } from '../spelling.ts';
import type { Group } from './component-reader.ts';
import { type ProcessorPlan, type RoutePlan, routesOf } from './plan.ts';
import { longRoute } from './schemas.ts';

export const END = 'end';

/** A processor whose routes are still to be read. Without a plan, it could not be read itself. */
export interface Pending {
  plan: ProcessorPlan | undefined;
  group: Group;
  key: Located;
  routes: YamlNode | undefined;
}

export function relationshipNamed(written: string, relationships: string[]): string | undefined {
  return relationships.includes(written) ? written : relationships.find((name) => loosely(name) === loosely(written));
}

export function readRoutes(
  { plan, group, key }: Pending,
  node: YamlNode | undefined,
  all: Map<string, Pending>,
  problems: Problems,
): void {
  const { relationships: declared = [], input = 'required', kind } = plan?.declaration ?? {};
  const isKnown = plan && (Array.isArray(declared) || plan.options !== undefined);
  const own = Array.isArray(declared) ? declared : isKnown ? declared.of(plan.options) : [...entriesOf(node).keys()];
  const failures = plan?.failures ?? [];
  const relationships = [...new Set([...own, ...(input === 'required' || input === 'optional' ? failures : [])])];
  const from = kind === 'output_port' ? (group.outer ?? group) : group;
  const routed = new Map<string, RoutePlan[]>();

  for (const [written, entry] of expectMap(node, 'routes', problems)) {
    const targets = itemsOf(entry.node);
    const routes = targets.flatMap((target) => readRoute(target, from, all, problems));
    const relationship = relationshipNamed(written, relationships);
    if (targets.length === 0) problems.error(entry.key, `"${written}" leads nowhere.`, 'Name a processor, or "end".');
    if (new Set(routes.map(({ to }) => to)).size < routes.length) {
      problems.error(entry.node, `"${written}" names a processor twice.`, 'Remove one.');
    }
    if (relationship && routed.has(relationship))
      problems.error(entry.key, `"${written}" is routed twice.`, 'Keep one.');
    else if (relationship) routed.set(relationship, routes);
    else if (isKnown && !relationshipNamed(written, plan.declaration.optionalRoutes ?? [])) {
      problems.error(entry.key, `A ${kind} has no relationship "${written}".`, suggest(written, relationships));
    }
  }
  if (!plan) return;
  if (kind === 'funnel' && routed.size === 0) plan.disabled = true;
  for (const relationship of relationships) {
    plan.routes.set(relationship, routed.get(relationship) ?? 'dead');
    if (routed.has(relationship) || failures.includes(relationship) || plan.disabled) continue;
    problems.error(
      node ?? key,
      `"${plan.name}" has no route for "${relationship}".`,
      `Add "${relationship}: end" under its "routes", or name a processor.`,
    );
  }
}

function readRoute(node: YamlNode, group: Group, all: Map<string, Pending>, problems: Problems): RoutePlan[] {
  const long: YamlNode =
    node.kind === 'map' ? node : { ...node, kind: 'map', entries: new Map([['to', { key: node, node }]]) };
  const route = parseNode(longRoute, long, 'routes', problems);
  if (!route) return [];
  const { back_pressure: backPressure, prioritize, expire } = route;
  return route.to.flatMap((name, index) => {
    if (name === END) return [];
    const at = itemsOf(child(long, 'to'))[index] ?? node;
    const to = group.prefix + name;
    const fault = faultOfTarget(name, all.get(to), group, all);
    if (fault) problems.error(at, ...fault);
    return fault ? [] : { to, backPressure, prioritize, expire };
  });
}

function faultOfTarget(
  name: string,
  target: Pending | undefined,
  group: Group,
  all: Map<string, Pending>,
): [cause: string, fix: string] | undefined {
  const isNear = ({ group: its, plan }: Pending): boolean =>
    its === group || (its.outer === group && (!plan || plan.declaration.kind === 'input_port'));
  if (!target) {
    if (all.has(name)) return [`"${name}" is outside this group.`, 'Route to an output_port, and from that to it.'];
    const near = [...all].flatMap(([full, each]) => (isNear(each) ? full.slice(group.prefix.length) : []));
    return [`There is no processor "${name}".`, suggest(name, [...near, END])];
  }
  if (!isNear(target)) return [`"${name}" is inside another group.`, 'Route to an input_port of that group.'];
  const { input, kind } = target.plan?.declaration ?? {};
  if (input !== 'none' && input !== 'listener') return undefined;
  return [`"${name}" is a ${kind}, which takes no items.`, 'Route to another processor.'];
}

/** Puts each processor before those that it feeds, and marks the routes that loop back. */
export function inFlowOrder(processors: ProcessorPlan[]): ProcessorPlan[] {
  const byName = new Map(processors.map((plan) => [plan.name, plan]));
  const fed = new Set(processors.flatMap((plan) => routesOf(plan).flatMap(({ to }) => (to === plan.name ? [] : to))));
  const visits = new Map<string, 'open' | 'done'>();
  const order: ProcessorPlan[] = [];
  const visit = (plan: ProcessorPlan | undefined): void => {
    if (!plan || visits.has(plan.name)) return;
    visits.set(plan.name, 'open');
    for (const route of routesOf(plan).reverse()) {
      route.loopsBack = visits.get(route.to) === 'open';
      visit(byName.get(route.to));
    }
    visits.set(plan.name, 'done');
    order.push(plan);
  };
  for (const plan of [...processors.filter(({ name }) => !fed.has(name)).reverse(), ...processors]) visit(plan);
  return order.reverse();
}
