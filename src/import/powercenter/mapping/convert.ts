// A mapping as one session runs it.
import type { Yaml } from '../../draft.ts';
import type { Element } from '../../xml.ts';
import { descriptionOf, isYes, nameOf } from '../repository.ts';
import { type Remarks, type Site, variableOf } from '../surroundings.ts';
import { type Graph, type Node, readGraph } from './graph.ts';
import { unconnectedLookup } from './lookups.ts';
import type { SessionSettings } from './session-settings.ts';
import { Builder, Unsupported } from './stream.ts';
import { addTarget } from './targets.ts';
import { conversions } from './transformations.ts';

const SQL_KEYS = ['query', 'where', 'pre_sql', 'post_sql', 'update_sql'];
const USUAL_DATE_FORMAT = 'MM/DD/YYYY HH24:MI:SS.US';

const loadOrder = ({ name, instance }: Node): number =>
  Number(
    instance.parent
      ?.all('TARGETLOADORDER')
      .find((each) => each.get('TARGETINSTANCE') === name)
      ?.get('ORDER') ?? 0,
  );

function targetsInOrder({ nodes }: Graph): Node[] {
  const targets = [...nodes.values()].filter(
    ({ type, ports }) => type === 'Target' && ports.some(({ source }) => source),
  );
  return targets.sort((a, b) => loadOrder(a) - loadOrder(b));
}

function variablesOf({ variables }: Graph, steps: Record<string, Yaml>, { reasons }: Remarks): Yaml {
  const bodies = Object.values(steps).flatMap((step) => Object.entries(step));
  const sql = bodies
    .flatMap(([, body]) => SQL_KEYS.map((key) => Object(body)[key]))
    .filter((text) => typeof text === 'string');
  const expressions = JSON.stringify(
    bodies.filter(([kind]) => /^(expression|filter|route|aggregate)$/.test(kind)),
  ).toLowerCase();
  const sections: Record<'parameters' | 'variables', Yaml> = { parameters: {}, variables: {} };
  for (const element of variables) {
    const [name, declaration] = variableOf(element, { sql, shell: [] });
    if (isYes(element.get('ISEXPRESSIONVARIABLE')) && expressions.includes(`$$${name.toLowerCase()}`)) {
      reasons.add(
        `${element.place}: the value of $$${name} is read as an expression. Write that expression in its place.`,
      );
    }
    const keeps = /^(MAX|MIN)$/.exec(element.get('AGGFUNCTION'))?.[0].toLowerCase();
    if (isYes(element.get('ISPARAM'))) sections.parameters[name] = declaration;
    else sections.variables[name] = { ...declaration, keeps };
  }
  return sections;
}

/** Later load groups saw what earlier ones wrote, and no step of a session does. */
function refuseReadingOwnWrites(targets: Node[]): void {
  const feeders = (node: Node, seen = new Set<Node>()): Set<Node> => {
    for (const { source } of node.ports)
      if (source && !seen.has(source.node)) feeders(source.node, seen.add(source.node));
    return seen;
  };
  for (const later of targets) {
    const written = targets.filter(
      (each) => loadOrder(each) < loadOrder(later) && each.definition.get('DATABASETYPE') !== 'Flat File',
    );
    const read = [...feeders(later)].map((node) =>
      node.type === 'Source' ? nameOf(node.definition) : node.setting('Lookup table name'),
    );
    const clash = written.find((each) => read.includes(nameOf(each.definition)));
    if (clash)
      throw new Unsupported(
        later,
        `its rows are read from ${nameOf(clash.definition)}, which an earlier load group writes. Split the mapping into two sessions.`,
      );
  }
}

export function convertMapping(mapping: Element, session: SessionSettings, site: Site, remarks: Remarks): Yaml {
  const graph = readGraph(mapping, session.overridesOf, site.repository, remarks);
  const builder = new Builder(site, graph, session, remarks, conversions, unconnectedLookup);
  const attempt = (convert: () => void): void => {
    try {
      convert();
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      remarks.reasons.add(error.message);
    }
  };
  const targets = targetsInOrder(graph);
  for (const target of targets) attempt(() => addTarget(target, builder));
  attempt(() => refuseReadingOwnWrites(targets));
  for (const node of graph.nodes.values()) {
    const when = node.type === 'Stored' ? node.setting('Stored Procedure Type') : '';
    if (/load/i.test(when))
      remarks.reasons.add(`${node.instance.place}: ${node.name} runs at "${when}". Call it from pre_sql or post_sql.`);
  }
  if (isYes(session.setting('Incremental Aggregation')))
    remarks.reasons.add(`${session.layers[0]?.place}: the session aggregates incrementally.`);

  const limit = session.configured('Stop on errors');
  if (limit.startsWith('$'))
    remarks.notes.add(`Its limit on row errors was ${limit}. Set max_errors if that was not 0.`);
  const dateFormat = session.configured('DateTime Format String');
  return {
    description: descriptionOf(mapping),
    max_errors: Number(limit) > 0 ? Number(limit) - 1 || undefined : 'any',
    high_precision: session.highPrecision ? undefined : false,
    lenient_numbers: true,
    date_format: dateFormat === USUAL_DATE_FORMAT ? undefined : dateFormat || undefined,
    ...variablesOf(graph, builder.steps, remarks),
    steps: builder.steps,
  };
}
