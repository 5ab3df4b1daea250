// Remote process groups: routes where the other end is in the same export, and else site-to-site processors.
import { type Component, component, type Group, groupsOf, link, type RemoteGroup, type RemotePort } from './export.ts';

type Side = 'inputPorts' | 'outputPorts';

/** Each group's path from the root, itself included. */
function pathsFrom(group: Group, outer: Group[] = []): Group[][] {
  const path = [...outer, group];
  return [path, ...group.processGroups.flatMap((inner) => pathsFrom(inner, path))];
}

/** Joins two funnels through a new port in each group that lies between them. */
function bridge(from: [id: string, path: Group[]], to: [id: string, path: Group[]], name: string): void {
  const shared = from[1].filter((group) => to[1].includes(group));
  const crossed = (path: Group[], side: Side) => path.slice(shared.length).map((group) => ({ group, side }));
  const ports = [...crossed(from[1], 'outputPorts').reverse(), ...crossed(to[1], 'inputPorts')].map(
    ({ group, side }, step) => {
      const identifier = `${from[0]}/${to[0]}/${step}`;
      group[side].push(component.parse({ identifier, name }));
      return identifier;
    },
  );
  const ids = [from[0], ...ports, to[0]];
  for (const [step, id] of ids.slice(1).entries())
    shared.at(-1)?.connections.push(link.parse({ source: { id: ids[step] }, destination: { id } }));
}

function siteToSite(port: RemotePort, side: Side, remote: RemoteGroup, group: Group, root: Group): Component {
  const urls = remote.targetUris || remote.targetUri;
  const tls = 'site-to-site/tls';
  const isSecure = /^\s*https:/i.test(urls);
  // NiFi showed its own certificate, which no export names.
  const stores = {
    'Keystore Filename': '#{site_to_site_keystore}',
    'Truststore Filename': '#{site_to_site_truststore}',
  };
  if (isSecure && root.controllerServices.every(({ identifier }) => identifier !== tls)) {
    const service = { identifier: tls, name: 'site_to_site', type: 'StandardSSLContextService', properties: stores };
    root.controllerServices.push(component.parse(service));
  }
  for (const each of group.connections)
    if (each.source.id === port.identifier) each.selectedRelationships = ['success'];
  const isProxied = remote.transportProtocol === 'HTTP' && remote.proxyHost !== '';
  return component.parse({
    ...port,
    place: remote.place,
    type: side === 'inputPorts' ? 'RemoteInputPort' : 'RemoteOutputPort',
    schedulingPeriod: side === 'outputPorts' ? remote.yieldDuration : undefined,
    autoTerminatedRelationships: side === 'inputPorts' ? ['success'] : [],
    properties: {
      URLs: urls,
      Port: port.name || port.targetId || port.identifier,
      'Communications Timeout': remote.communicationsTimeout,
      'SSL Context Service': isSecure ? tls : null,
      ...(isProxied && {
        'Proxy Host': remote.proxyHost,
        'Proxy Port': remote.proxyPort || null,
        'Proxy Username': remote.proxyUser || null,
      }),
    },
  });
}

/** Changes the groups in place. */
export function replaceRemoteGroups(root: Group): void {
  const paths = pathsFrom(root);
  const linked = new Set(
    groupsOf(root).flatMap(({ connections }) => connections.flatMap((each) => [each.source.id, each.destination.id])),
  );
  const sides = ['inputPorts', 'outputPorts'] as const;
  const uses = paths.flatMap((path) =>
    (path.at(-1) as Group).remoteProcessGroups.flatMap((remote) =>
      sides.flatMap((side) =>
        remote[side].filter(({ identifier }) => linked.has(identifier)).map((port) => ({ path, remote, side, port })),
      ),
    ),
  );
  const publicPorts = paths.flatMap((path) =>
    sides.flatMap((side) => (path.at(-1) as Group)[side].map((port) => ({ path, side, port }))),
  );
  for (const { path, remote, side, port } of uses) {
    const group = path.at(-1) as Group;
    const target = publicPorts.find(
      (each) =>
        each.side === side &&
        port.targetId !== '' &&
        [each.port.identifier, each.port.instanceIdentifier].includes(port.targetId),
    );
    // Those who pull from one port share its items, where routes would copy them.
    const isShared = side === 'outputPorts' && uses.filter((each) => each.port.targetId === port.targetId).length > 1;
    if (!target || isShared) {
      group.processors.push(siteToSite(port, side, remote, group, root));
      continue;
    }
    const owner = target.path.at(-1) as Group;
    if (!owner.funnels.includes(target.port)) owner.funnels.push(target.port);
    owner[side] = owner[side].filter((each) => each !== target.port);
    group.funnels.push(component.parse(port));
    const [near, far]: [[string, Group[]], [string, Group[]]] = [
      [port.identifier, path],
      [target.port.identifier, target.path],
    ];
    if (side === 'inputPorts') bridge(near, far, port.name);
    else bridge(far, near, port.name);
  }
}
