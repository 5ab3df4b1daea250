// An XML template, respelt as a flow definition's JSON.
import type { Yaml } from '../draft.ts';
import type { Element } from '../xml.ts';

const textsOf = (element: Element | undefined): Yaml =>
  Object.fromEntries(element?.children.flatMap((each) => (each.children.length ? [] : [[each.tag, each.text]])) ?? []);

const listOf = (element: Element | undefined, tag: string): string[] => element?.all(tag).map(({ text }) => text) ?? [];

function entriesOf(element: Element | undefined, read: (value: Element | undefined) => unknown): Yaml {
  return Object.fromEntries(
    element?.all('entry').map((each) => [each.first('key')?.text, read(each.first('value'))]) ?? [],
  );
}

const valuesOf = (element: Element | undefined): Yaml => entriesOf(element, (value) => value?.text ?? null);

function componentOf(element: Element): Yaml {
  const config = element.first('config') ?? element;
  const relationships = element.all('relationships').map(textsOf);
  const marked = (flag: string) => relationships.filter((each) => each[flag] === 'true').map(({ name }) => name);
  return {
    ...textsOf(element),
    ...textsOf(config),
    identifier: element.first('id')?.text,
    place: element.place,
    bundle: textsOf(element.first('bundle')),
    scheduledState: element.first('state')?.text,
    properties: valuesOf(config.first('properties')),
    propertyDescriptors: entriesOf(config.first('descriptors'), textsOf),
    relationships: relationships.map(({ name }) => name),
    autoTerminatedRelationships: [...marked('autoTerminate'), ...listOf(config, 'autoTerminatedRelationships')],
    retriedRelationships: [...marked('retry'), ...listOf(config, 'retriedRelationships')],
  };
}

function remoteGroupOf(element: Element): Yaml {
  const ports = (tag: string): Yaml[] => element.first('contents')?.all(tag).map(componentOf) ?? [];
  return {
    ...textsOf(element),
    place: element.place,
    inputPorts: ports('inputPorts'),
    outputPorts: ports('outputPorts'),
  };
}

function groupOf(element: Element, contents: Element | undefined): Yaml {
  const all = (tag: string): Element[] => contents?.all(tag) ?? [];
  const components = ['processors', 'inputPorts', 'outputPorts', 'funnels', 'controllerServices'];
  const texts = textsOf(element);
  return {
    name: texts.name,
    comments: texts.comments ?? texts.description,
    flowFileConcurrency: texts.flowfileConcurrency,
    flowFileOutboundPolicy: texts.flowfileOutboundPolicy,
    variables: valuesOf(element.first('variables')),
    ...Object.fromEntries(components.map((tag) => [tag, all(tag).map(componentOf)])),
    labels: all('labels').map(textsOf),
    remoteProcessGroups: all('remoteProcessGroups').map(remoteGroupOf),
    processGroups: all('processGroups').map((inner) => groupOf(inner, inner.first('contents'))),
    connections: all('connections').map((link) => ({
      ...textsOf(link),
      source: textsOf(link.first('source')),
      destination: textsOf(link.first('destination')),
      selectedRelationships: listOf(link, 'selectedRelationships'),
      prioritizers: listOf(link, 'prioritizers'),
    })),
  };
}

export function templateAsJson(template: Element): Yaml | undefined {
  const snippet = template.first('snippet');
  return snippet && groupOf(template, snippet);
}
