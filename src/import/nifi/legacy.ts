// Processors that NiFi has retired, rewritten as those that cover them.
import { type Component, component, type Group, link } from './export.ts';
import { keyOf } from './keys.ts';

type Properties = Record<string, string | null>;

interface Successor {
  type: string;
  /** Those that it adds. The properties that were not taken stay. */
  properties: Properties;
  /** For each old relationship, the new ones. */
  relationships?: Record<string, string[]>;
  ended?: string[];
  /** What an UpdateAttribute after it sets on the way to `success`. */
  attributes?: Properties;
  services?: [type: string, properties: Properties][];
  note?: string;
}

type Take = (key: string) => string | null;

function request(take: Take, method: string): Properties {
  return {
    'HTTP Method': method,
    'HTTP URL': take('URL'),
    'Connection Timeout': take('Connection Timeout') ?? '30 sec',
    'Socket Read Timeout': take('Data Timeout') ?? '30 sec',
    'Request Username': take('Username'),
    'Request Password': take('Password'),
    'User-Agent': take('User Agent'),
  };
}

const SUCCESSORS: Record<string, (take: Take, id: string) => Successor> = {
  GetHTTP(take) {
    take('redirect-cookie-policy');
    return {
      type: 'InvokeHTTP',
      properties: {
        ...request(take, 'GET'),
        'Follow Redirects': take('Follow Redirects') ?? 'false',
        'Skip Unchanged': 'true',
        Accept: take('Accept Content-Type'),
      },
      relationships: { success: ['Response'] },
      ended: ['Original'],
      attributes: { filename: take('Filename') },
    };
  },
  PostHTTP(take) {
    for (const tuning of ['Max Batch Size', 'Use Chunked Encoding']) take(tuning);
    const unless = (key: string, plain: string): Properties => {
      const value = take(key);
      return { [key]: value === plain ? null : value };
    };
    return {
      type: 'InvokeHTTP',
      properties: {
        ...request(take, 'POST'),
        'Request Header Attributes Pattern': take('Attributes to Send as HTTP Headers (Regex)'),
        ...unless('Send as FlowFile', 'false'),
        ...unless('Compression Level', '0'),
      },
      relationships: { success: ['Original'], failure: ['Failure', 'Retry', 'No Retry'] },
      ended: ['Response'],
    };
  },
  HashContent(take) {
    const algorithm = (take('Hash Algorithm') ?? 'MD5').toUpperCase().replace(/^SHA$/, 'SHA-1');
    const attribute = `content_${algorithm}`;
    return {
      type: 'CryptographicHashContent',
      properties: { 'Hash Algorithm': algorithm },
      attributes: {
        [take('Hash Attribute Name') ?? 'hash.value']: `\${'${attribute}'}`,
        'Delete Attributes Expression': attribute,
      },
    };
  },
  ConvertJSONToAvro(take, id) {
    const schema = {
      'Schema Access Strategy': 'schema-text-property',
      'Schema Text': take('Record schema'),
    };
    const compression = take('kite-compression-type') ?? 'SNAPPY';
    return {
      type: 'ConvertRecord',
      properties: { 'Record Reader': `${id}/JsonTreeReader`, 'Record Writer': `${id}/AvroRecordSetWriter` },
      services: [
        ['JsonTreeReader', schema],
        ['AvroRecordSetWriter', { 'Compression Format': compression }],
      ],
      note: 'A record that does not fit the schema fails its whole item.',
    };
  },
};

function replace(old: Component, group: Group, note: (text: string) => void): void {
  const left = new Map(Object.entries(old.properties).map((entry) => [keyOf(entry[0]), entry]));
  const take: Take = (key) => {
    const [, value = null] = left.get(keyOf(key)) ?? [];
    left.delete(keyOf(key));
    return value;
  };
  const { identifier: id, name, place } = old;
  const successor = SUCCESSORS[old.type]?.(take, id);
  if (!successor) return;
  note(`"${name}" was a ${old.type}, and is imported as ${successor.type}. ${successor.note ?? ''}`.trim());
  const renamed = (names: string[]): string[] => names.flatMap((each) => successor.relationships?.[each] ?? each);
  const links = group.connections.filter(({ source }) => source.id === id);
  const successes = links.filter(({ selectedRelationships }) => selectedRelationships.includes('success'));
  if (successor.attributes && successes.length > 0) {
    const after = { id: `${id}/attributes` };
    const properties = successor.attributes;
    const setter = { identifier: after.id, name: `${name} attributes`, place, type: 'UpdateAttribute', properties };
    group.processors.splice(group.processors.indexOf(old) + 1, 0, component.parse(setter));
    for (const each of successes) {
      group.connections.push({ ...each, source: after, selectedRelationships: ['success'] });
      each.selectedRelationships = each.selectedRelationships.filter((relationship) => relationship !== 'success');
      if (each.selectedRelationships.length === 0) group.connections.splice(group.connections.indexOf(each), 1);
    }
    const selectedRelationships = renamed(['success']);
    group.connections.push(link.parse({ source: { id }, destination: after, selectedRelationships }));
  }
  for (const each of links) each.selectedRelationships = renamed(each.selectedRelationships);
  for (const [type, properties] of successor.services ?? [])
    group.controllerServices.push(
      component.parse({ identifier: `${id}/${type}`, name: type, place, type, properties }),
    );
  Object.assign(old, {
    type: successor.type,
    properties: { ...Object.fromEntries(left.values()), ...successor.properties },
    relationships: [],
    autoTerminatedRelationships: [...renamed(old.autoTerminatedRelationships), ...(successor.ended ?? [])],
    retriedRelationships: renamed(old.retriedRelationships),
  });
}

/** NiFi 1.x let a MongoDB processor name its server itself. */
function moveMongoUri(processor: Component, group: Group): void {
  const { 'Mongo URI': uri, 'ssl-context-service': tls, ...others } = processor.properties;
  if (!uri) return;
  const identifier = `mongo/${uri}`;
  const service = {
    identifier,
    name: 'mongo',
    type: 'MongoDBControllerService',
    properties: { 'Mongo URI': uri, 'ssl-context-service': tls ?? null },
  };
  if (!group.controllerServices.some((each) => each.identifier === identifier))
    group.controllerServices.push(component.parse(service));
  processor.properties = { ...others, 'mongo-client-service': others['mongo-client-service'] ?? identifier };
}

/** Changes the group in place. */
export function replaceRetired(group: Group, note: (text: string) => void): void {
  for (const old of group.processors.filter(({ type }) => Object.hasOwn(SUCCESSORS, type))) replace(old, group, note);
  for (const each of group.processors) moveMongoUri(each, group);
}
