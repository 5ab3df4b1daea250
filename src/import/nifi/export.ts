// NiFi's three export formats, read into the shape of a flow definition.
import { basename } from 'node:path';
import { gunzipSync } from 'node:zlib';
import * as z from 'zod';
import { BadCall, codeOf, messageOf } from '../../common/failure.ts';
import type { Export } from '../draft.ts';
import { readXml } from '../xml.ts';
import { templateAsJson } from './template.ts';

const MOST_BYTES = 500 * 1024 * 1024;
const FIX = 'Give a template (.xml), a flow definition (.json) or a flow.json.gz.';

const or = <Value>(schema: z.ZodType<Value>, absent: () => Value): z.ZodType<Value> =>
  schema.nullish().transform((value) => value ?? absent());
const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const word = (absent = '') => or(scalar, () => absent);
const list = <Value>(schema: z.ZodType<Value>) => or(z.array(schema), () => []);
const map = <Value>(schema: z.ZodType<Value>) => or<Record<string, Value>>(z.record(z.string(), schema), () => ({}));
const listOrMap = <Value>(schema: z.ZodType<Value>) =>
  z.union([list(schema), map(schema).transform((byName) => Object.values(byName))]);

const descriptor = z.object({ displayName: word(), sensitive: word(), dynamic: word() });

/** A processor, service, port or funnel. */
export const component = z.object({
  identifier: z.string(),
  instanceIdentifier: word(),
  name: word(),
  comments: word(),
  place: word(),
  type: word().transform((type) => type.slice(type.lastIndexOf('.') + 1)),
  bundle: z.object({ version: word() }).nullish(),
  properties: map(scalar.nullable()),
  propertyDescriptors: map(descriptor),
  annotationData: word(),
  scheduledState: word(),
  allowRemoteAccess: word(),
  schedulingStrategy: word(),
  schedulingPeriod: word('0 sec'),
  penaltyDuration: word('30 sec'),
  yieldDuration: word('1 sec'),
  concurrentlySchedulableTaskCount: word('1'),
  /** All that it had in that version of NiFi. Only a template says. */
  relationships: list(z.string()),
  autoTerminatedRelationships: list(z.string()),
  retriedRelationships: list(z.string()),
  retryCount: word('10'),
  backoffMechanism: word(),
  maxBackoffPeriod: word('10 mins'),
});
export type Component = z.output<typeof component>;

const end = z.object({ id: z.string() });

export const link = z.object({
  source: end,
  destination: end,
  selectedRelationships: list(z.string()),
  backPressureObjectThreshold: word('10000'),
  backPressureDataSizeThreshold: word('1 GB'),
  flowFileExpiration: word('0 sec'),
  prioritizers: list(z.string()),
});
export type Link = z.output<typeof link>;

const remotePort = z.object({
  identifier: z.string(),
  name: word(),
  comments: word(),
  /** Its id on the other NiFi. */
  targetId: word(),
  concurrentlySchedulableTaskCount: word('1'),
});
export type RemotePort = z.output<typeof remotePort>;

const remoteGroup = z.object({
  place: word(),
  targetUris: word(),
  targetUri: word(),
  transportProtocol: word('RAW'),
  communicationsTimeout: word('30 sec'),
  yieldDuration: word('10 sec'),
  proxyHost: word(),
  proxyPort: word(),
  proxyUser: word(),
  inputPorts: list(remotePort),
  outputPorts: list(remotePort),
});
export type RemoteGroup = z.output<typeof remoteGroup>;

const groupFields = z.object({
  name: word(),
  comments: word(),
  processors: list(component),
  inputPorts: list(component),
  outputPorts: list(component),
  funnels: list(component),
  controllerServices: list(component),
  connections: list(link),
  labels: list(z.object({ label: word() })),
  remoteProcessGroups: list(remoteGroup),
  variables: map(word()),
  parameterContextName: word(),
  flowFileConcurrency: word('UNBOUNDED'),
  flowFileOutboundPolicy: word('STREAM_WHEN_AVAILABLE'),
  executionEngine: word(),
  versionedFlowCoordinates: z.unknown().optional(),
});
export type Group = z.output<typeof groupFields> & { processGroups: Group[] };
const group: z.ZodType<Group> = groupFields.extend({ processGroups: z.lazy(() => list(group)) });

const parameter = z.object({ name: z.string(), description: word(), sensitive: word(), value: scalar.nullish() });
export type Parameter = z.output<typeof parameter>;

const document = z.object({
  root: group,
  parameterContexts: listOrMap(
    z.object({ name: z.string(), parameters: list(parameter), inheritedParameterContexts: list(z.string()) }),
  ),
  externalControllerServices: map(z.object({ name: word() })),
  controllerServices: list(component),
  reportingTasks: list(z.object({ name: word() })),
});

export type NifiExport = z.output<typeof document> & { file: string; isServer: boolean };

function contentOf({ path, bytes: packed }: Export): Record<string, unknown> {
  try {
    const isGzip = packed[0] === 0x1f && packed[1] === 0x8b;
    const bytes = isGzip ? gunzipSync(packed, { maxOutputLength: MOST_BYTES }) : packed;
    if (bytes.length === 0) throw new Error('it is empty');
    if (!/^\s*</.test(new TextDecoder().decode(bytes.subarray(0, 1000))))
      return { ...JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes)) };
    const root = readXml({ path, bytes });
    if (root.tag === 'flowController')
      throw new BadCall(`${path} is a server's flow.xml.`, 'Give the flow.json.gz beside it, or export a template.');
    return root.tag === 'template' ? { flowContents: templateAsJson(root) } : {};
  } catch (error) {
    if (error instanceof BadCall) throw error;
    if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE')
      throw new BadCall(`${path} unpacks to more than 500 MB.`, 'Export it in parts.');
    // A JSON error quotes the text around it, which may be a password.
    const place = /at position \d+/.exec(messageOf(error))?.[0];
    const cause = error instanceof SyntaxError ? `it is not whole JSON${place ? ` (${place})` : ''}` : messageOf(error);
    throw new BadCall(`${path} cannot be read: ${cause}.`, FIX);
  }
}

export function readNifiExport(given: Export): NifiExport {
  const content = contentOf(given);
  const root = content.flowContents ?? content.rootGroup;
  if (!root) throw new BadCall(`${given.path} is not an export of NiFi.`, FIX);
  try {
    return { ...document.parse({ ...content, root }), file: basename(given.path), isServer: !content.flowContents };
  } catch (error) {
    const issue = error instanceof z.ZodError ? error.issues[0] : undefined;
    const cause = issue ? `${issue.path.slice(1).join('.')}: ${issue.message}` : 'its groups nest too deep';
    throw new BadCall(`${given.path} is not a whole export of NiFi: ${cause}.`, 'Export it again.');
  }
}

export function groupsOf(outer: Group): Group[] {
  return [outer, ...outer.processGroups.flatMap(groupsOf)];
}
