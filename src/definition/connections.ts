import { suggest } from '../common/nearest.ts';
import { NO_NAMES, splitText } from '../language/placeholders.ts';
import type { Capability, ConnectorSpec } from './component.ts';
import { expectMap, parseNode } from './parse-node.ts';
import type { ConnectionPlan } from './plan.ts';
import type { Problems } from './problems.ts';
import { child, toPlain, without, type YamlNode } from './yaml-node.ts';

export interface DeclaredConnection extends ConnectionPlan {
  node: YamlNode;
  /** Unknown until the run when a placeholder gives the whole URL. */
  connector: ConnectorSpec | undefined;
}

/** One letter before a colon is a Windows drive. */
export function schemeOf(url: string): string | undefined {
  return /^([a-z][a-z\d+.-]+):/i.exec(url)?.[1]?.toLowerCase();
}

export function connectorFor(url: string, connectors: readonly ConnectorSpec[]): ConnectorSpec | undefined {
  const scheme = schemeOf(url) ?? '';
  return connectors.find(({ schemes }) => schemes.includes(scheme));
}

function unknownSchemeFix(url: string, connectors: readonly ConnectorSpec[]): string {
  const scheme = schemeOf(url);
  if (scheme === undefined) return `Write a URL such as ${connectors.map(({ example }) => example).join(', ')}.`;
  const schemes = connectors.flatMap((connector) => connector.schemes);
  return suggest(scheme, schemes);
}

const ABILITIES: Record<Capability, string> = {
  tables: 'hold tables',
  sql: 'run SQL',
  mail: 'send mail',
  http: 'take HTTP requests',
  s3: 'reach an S3 bucket',
  sftp: 'reach an SFTP server',
};

/** Why a connection's name or URL will not do. */
export function connectionFault(
  name: string,
  needs: Capability,
  connections: Map<string, DeclaredConnection>,
  connectors: readonly ConnectorSpec[],
): [cause: string, fix: string] | undefined {
  const declared = connections.get(name);
  const connector = declared ? declared.connector : connectorFor(name, connectors);
  if (connector && !connector.capabilities.includes(needs)) {
    const able = connectors.filter(({ capabilities }) => capabilities.includes(needs)).map((each) => each.name);
    return [`A ${connector.name} connection cannot ${ABILITIES[needs]}.`, `Use ${able.join(', ')}.`];
  }
  if (declared || connector) return undefined;
  if (schemeOf(name)) return ['No connector takes this URL.', unknownSchemeFix(name, connectors)];
  const fix = connections.size > 0 ? suggest(name, connections.keys()) : 'Add it under "connections" in millrace.yaml.';
  return [`There is no connection "${name}".`, fix];
}

export function readConnections(
  node: YamlNode | undefined,
  connectors: readonly ConnectorSpec[],
  problems: Problems,
): Map<string, DeclaredConnection> {
  const connections = new Map<string, DeclaredConnection>();
  for (const [name, entry] of expectMap(node, 'connections', problems)) {
    const urlNode = child(entry.node, 'url') ?? entry.node;
    const url = urlNode.kind === 'scalar' ? String(urlNode.value ?? '') : '';
    const connector = connectorFor(url, connectors);
    const optionsNode = entry.node.kind === 'map' ? without(entry.node, 'url') : undefined;
    if (url === '') {
      problems.error(entry.node, `The connection "${name}" has no URL.`, 'Write a URL, or a map with "url:".');
    } else if (connector && optionsNode) parseNode(connector.options, optionsNode, name, problems);
    else if (!connector && typeof splitText(url, NO_NAMES)[0] === 'string' && !url.startsWith('$')) {
      problems.error(urlNode, `No connector takes the URL of "${name}".`, unknownSchemeFix(url, connectors));
    }
    const options = optionsNode ? (toPlain(optionsNode) as Record<string, unknown>) : {};
    connections.set(name, { url, options, node: entry.node, connector });
  }
  return connections;
}
