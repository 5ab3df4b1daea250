// NiFi's exports as flows.
import type { Draft, Export, Imported, Yaml } from '../draft.ts';
import { type Group, groupsOf, type NifiExport, readNifiExport } from './export.ts';
import { FlowWriter } from './flow.ts';
import { replaceRetired } from './legacy.ts';
import { placeOf } from './options.ts';
import { replaceRemoteGroups } from './remote.ts';
import { Services } from './services.ts';
import { type Placed, Values } from './values.ts';

const CACHE_USER = /^(Wait|Notify|DetectDuplicate)$|MapCache$/;

const partsOf = ({ processors, inputPorts, outputPorts, funnels, connections }: Group): number =>
  [processors, inputPorts, outputPorts, funnels, connections].flat().length;

/** A server's canvas that holds only separate groups gives a flow for each, unless they may share a cache. */
function flowGroups({ root, isServer }: NifiExport): Group[] {
  const inner = root.processGroups;
  const cached = inner.filter((group) =>
    groupsOf(group).some(({ processors }) => processors.some(({ type }) => CACHE_USER.test(type))),
  );
  const isWrapper = partsOf(root) === 0 && (inner.length === 1 || (isServer && inner.length > 1 && cached.length < 2));
  return isWrapper ? inner : [root];
}

function servicesOf(source: NifiExport): Placed[] {
  const within = (group: Group, outer: Group[]): Placed[] => {
    const groups = [group, ...outer];
    return [
      ...group.controllerServices.map((component) => ({ component, groups, source })),
      ...group.processGroups.flatMap((inner) => within(inner, groups)),
    ];
  };
  return [
    ...source.controllerServices.map((component) => ({ component, groups: [], source })),
    ...within(source.root, []),
  ];
}

/** With no pattern NiFi writes a date as milliseconds since 1970, which no option here asks for. */
function judgeDates(flow: Imported, services: Yaml): void {
  const text = JSON.stringify(flow.body);
  const kinds = ['date', 'time', 'timestamp'];
  const typed = kinds.filter((kind) => new RegExp(`logicalType[\\\\":\\s]+${kind}\\b`).test(text));
  for (const [name, service] of Object.entries(services)) {
    const written = JSON.stringify(service);
    if (!/"(csv|json)_record_set_writer":/.test(written)) continue;
    const unset = kinds.filter((kind) => !written.includes(`"${kind}_format":`));
    const told = `The writer ${name} writes dates and times in ISO 8601, where NiFi wrote milliseconds since 1970.`;
    if (unset.some((kind) => typed.includes(kind) || text.includes(`"${kind}_format":`)))
      flow.reasons.add(`${told} Give it a pattern, or accept that.`);
    else if (unset.length > 0 && /"(avro_reader|execute_sql_record|query_database_table_record)":/.test(text))
      flow.notes.add(told);
  }
}

function importFlow(group: Group, source: NifiExport, others: Placed[], draft: Draft): void {
  const { root, file } = source;
  const named = source.isServer ? group : root;
  const flow = draft.add('flow', named.name.trim() || file.replace(/\..*/, ''));
  for (const each of groupsOf(group)) replaceRetired(each, (text) => flow.notes.add(text));
  const own = servicesOf(source);
  const known = new Map<string, Placed>();
  for (const at of [...others, ...own])
    for (const id of [at.component.instanceIdentifier, at.component.identifier]) if (id) known.set(id, at);

  const values = new Values(group, draft, flow);
  const services = new Services(known, draft, flow, values);
  const { description, ...contents } = new FlowWriter(group, group === root ? [] : [root], source, services).group();
  const written = services.written(contents);
  const outerTexts = group === root ? [] : [root.comments, ...root.labels.map(({ label }) => label)];
  flow.body = {
    description: [...outerTexts, description].filter(Boolean).join('\n\n').trim() || undefined,
    // A server must not start taking files before someone has read the flow.
    enabled: false,
    parameters: values.parameters,
    services: written,
    ...contents,
  };
  judgeDates(flow, written);
  for (const name of values.blanks) draft.blanks.add(`${flow.file}: the parameter ${name}`);
  for (const at of own.filter((each) => !services.used.has(each) && (named === root || each.groups.includes(group))))
    flow.notes.add(`${placeOf(at)}: nothing that was imported uses this ${at.component.type}, so it is left out.`);
  for (const { name } of source.reportingTasks) flow.notes.add(`The server's reporting task "${name}" is left out.`);
}

export function importNifi(exports: Export[], draft: Draft): void {
  const sources = exports.map(readNifiExport);
  for (const { root } of sources) replaceRemoteGroups(root);
  const services = sources.flatMap(servicesOf);
  for (const source of sources) for (const group of flowGroups(source)) importFlow(group, source, services, draft);
}
