// A mapping as one session runs it.
import type { Yaml } from '../../draft.ts';
import type { Element } from '../../xml.ts';
import { descriptionOf, isYes } from '../repository.ts';
import type { Remarks } from '../surroundings.ts';
import { Builder, type Project } from './builder.ts';
import { declarationsOf } from './declarations.ts';
import { type Graph, readGraph, withParts } from './graph.ts';
import { loadGroupsOf, mayDepend } from './load-order.ts';
import { Unsupported } from './stream.ts';
import { addTarget } from './targets.ts';
import { conversionOf } from './transformations/list.ts';
import { convertMapplet } from './transformations/mapplet.ts';
import { addLoadProcedures } from './transformations/procedure.ts';

const USUAL_DATE_FORMAT = 'MM/DD/YYYY HH24:MI:SS.US';

export type Given = Omit<Project, 'everyNode' | 'conversionOf'>;

function attempt(convert: () => void, { reasons }: Remarks): void {
  try {
    convert();
  } catch (error) {
    if (!(error instanceof Unsupported)) throw error;
    reasons.add(error.message);
  }
}

function read(holder: Element, given: Given): [Graph, Project] {
  const graph = readGraph(holder, given.session.overridesOf, given.site.repository, given.remarks);
  return [graph, { ...given, conversionOf, everyNode: withParts(graph.nodes.values()) }];
}

/** A mapplet that no mapping of these files uses. */
export function convertLoneMapplet(mapplet: Element, given: Given): void {
  attempt(() => convertMapplet(...read(mapplet, given)), given.remarks);
}

/** The options of the steps that read a file or a database. */
const placesIn = (steps: Yaml[]): Yaml[] =>
  steps.flatMap(({ source, lookup, procedure, sql }) => (source ?? lookup ?? procedure ?? sql ?? []) as Yaml[]);

export function convertMapping(mapping: Element, given: Given): Yaml {
  const { session, remarks } = given;
  const inMapplets: Yaml[] = [];
  const saveMapplet: Given['saveMapplet'] = (mapplet, body) => {
    inMapplets.push(...Object.values(body.steps as Record<string, Yaml>));
    return given.saveMapplet(mapplet, body);
  };
  const builder = new Builder(...read(mapping, { ...given, saveMapplet }));
  let uncommitted: Yaml[] = [];
  for (const group of loadGroupsOf(builder.graph)) {
    const [earlier, known] = [[...uncommitted], Object.keys(builder.steps).length];
    for (const target of group) attempt(() => uncommitted.push(addTarget(target, builder)), remarks);
    const places = placesIn([...Object.values(builder.steps).slice(known), ...inMapplets.splice(0)]);
    if (!earlier.some((target) => places.some((place) => mayDepend(place, target)))) continue;
    (earlier.at(-1) as Yaml).commit = true;
    uncommitted = uncommitted.slice(earlier.length);
  }
  addLoadProcedures(builder);
  for (const reason of session.unsupported()) remarks.reasons.add(reason);
  if (!isYes(mapping.get('ISVALID') || 'YES'))
    remarks.notes.add('PowerCenter held it to be invalid, and did not run it.');

  const limit = session.configured('Stop on errors');
  if (limit.startsWith('$'))
    remarks.notes.add(`Its limit on row errors was ${limit}. Set max_errors if that was not 0.`);
  const dateFormat = session.configured('DateTime Format String');
  return {
    description: descriptionOf(mapping),
    max_errors: Number(limit) > 0 ? Number(limit) - 1 : 'any',
    high_precision: session.highPrecision ? undefined : false,
    lenient_numbers: true,
    date_format: dateFormat === USUAL_DATE_FORMAT ? undefined : dateFormat || undefined,
    ...declarationsOf(builder),
    steps: builder.steps,
  };
}
