// The controller services that a flow uses: as services, as connections, or as the flow's own caches.
import type { Processor, Service } from '../../flow/processor.ts';
import { services as declarations } from '../../flow/services/list.ts';
import { type Draft, freshName, type Imported, plainName, type Yaml } from '../draft.ts';
import { adjusted } from './adjust.ts';
import { component } from './export.ts';
import { fromJdbc } from './jdbc.ts';
import { keyOf } from './keys.ts';
import { givenProperties, optionsOf, placeOf, type Surroundings } from './options.ts';
import type { Placed, Values } from './values.ts';

const TO_FILL_IN = 'postgres://HOST/DATABASE';

export class Services implements Surroundings {
  readonly used = new Set<Placed>();
  private readonly bodies = new Map<Placed, [name: string, write: () => Yaml]>();
  private readonly taken = new Set(['end']);

  /** @param known The services of all the exports, by id. The flow's own export comes last. */
  constructor(
    private readonly known: Map<string, Placed>,
    private readonly draft: Draft,
    readonly flow: Imported,
    readonly values: Values,
  ) {}

  /** A kind and its options. A type that has no kind keeps its properties, for whoever replaces it. */
  body(declaration: Processor | Service | undefined, at: Placed): Yaml {
    if (declaration) {
      const options = adjusted(declaration.kind, optionsOf(declaration, at, this), at, this);
      return { [declaration.kind]: Object.keys(options).length > 0 ? options : null };
    }
    const { type } = at.component;
    this.flow.reasons.add(`${placeOf(at)}: ${type} is not supported.`);
    const properties = givenProperties(at.component).map(([key, value]) => [key, this.values.property(key, value, at)]);
    return { [type]: properties.length > 0 ? Object.fromEntries(properties) : null };
  }

  /** Those that `mentions` still names, and those that they name. */
  written(mentions: unknown): Yaml {
    const written: Yaml = {};
    let text = JSON.stringify(mentions);
    for (let isGrowing = true; isGrowing; ) {
      isGrowing = false;
      for (const [name, write] of this.bodies.values()) {
        if (Object.hasOwn(written, name) || !text.includes(`"${name}"`)) continue;
        written[name] = write();
        text += JSON.stringify(written[name]);
        isGrowing = true;
      }
    }
    return written;
  }

  service(id: string, user: Placed): string {
    const at = this.find(id, user) ?? this.standIn(id, user);
    if (!at) {
      const name = outsideName(id, user);
      this.flow.reasons.add(`${placeOf(user)}: its service "${name}" is not in the export. Import its group too.`);
      return plainName(name);
    }
    const { name, type, comments } = at.component;
    const declaration = declarations.find(({ nifi }) => nifi.includes(type));
    const entry = this.bodies.get(at) ?? [
      freshName(plainName(name || type), this.taken),
      () => ({ description: comments || undefined, ...this.body(declaration, at) }),
    ];
    this.bodies.set(at, entry);
    return entry[0];
  }

  pool(id: string, user: Placed): string {
    const at = this.find(id, user);
    if (!at) {
      const name = this.connection(outsideName(id, user), () => TO_FILL_IN);
      this.flow.notes.add(`The export does not say where the connection ${name} leads.`);
      return name;
    }
    const jdbc = this.setting(at, 'Database Connection URL', 'hikaricp-connection-url');
    const login = this.setting(at, 'Database User', 'hikaricp-username');
    const translated = (name: string) => fromJdbc(jdbc, login, this.draft.secret(name, 'password'));
    const name = this.connection(at.component.name, (each) => translated(each)?.url ?? TO_FILL_IN);
    const leftOut = translated(name)?.leftOut;
    const driver = /^jdbc:(\w+)/.exec(jdbc)?.[1];
    if (!/^(DBCP|HikariCP)ConnectionPool$/.test(at.component.type))
      this.flow.reasons.add(`${placeOf(at)}: ${at.component.type} is not supported.`);
    else if (!leftOut && driver && !fromJdbc(`jdbc:${driver}://host`, '', ''))
      this.flow.reasons.add(`${placeOf(at)}: there is no connector for ${driver}.`);
    else if (!leftOut) this.flow.notes.add(`${placeOf(at)}: write its address in the connection ${name}.`);
    else if (leftOut.length > 0)
      this.flow.notes.add(`${placeOf(at)}: the connection ${name} lacks the driver's settings ${leftOut.join(', ')}.`);
    return name;
  }

  /** Clients of one server share a cache. */
  cache(id: string, user: Placed): string {
    const at = this.find(id, user);
    this.flow.notes.add('Its caches are kept with the flow, start empty, and are not shared with other flows.');
    if (!at) return plainName(outsideName(id, user));
    const host = this.setting(at, 'Server Hostname');
    const server = host ? `${host}_${this.setting(at, 'Server Port') || 4557}` : at.component.name;
    return server === 'localhost_4557' ? 'default' : plainName(server);
  }

  proxy(id: string, user: Placed): [string, string][] | undefined {
    const at = this.find(id, user);
    const type = at && (this.setting(at, 'Proxy Type') || 'DIRECT');
    if (!at || type !== 'HTTP') return type === 'DIRECT' ? [] : undefined;
    const keys = {
      'Proxy Host': 'Proxy Server Host',
      'Proxy Port': 'Proxy Server Port',
      'Proxy Username': 'Proxy User Name',
    };
    return Object.entries(keys).flatMap(([own, key]) => (this.setting(at, key) ? [[own, this.setting(at, key)]] : []));
  }

  isPlainTls(id: string, user: Placed): boolean {
    const at = this.find(id, user);
    if (!at || this.setting(at, 'Keystore Filename')) return false;
    return /(^|[\\/]cacerts)$/.test(this.setting(at, 'Truststore Filename'));
  }

  private find(id: string, user: Placed): Placed | undefined {
    const found = this.known.get(id) ?? this.known.get(this.values.resolved(id, user));
    if (found) this.used.add(found);
    return found;
  }

  /** An Avro file carries its schema, so an outer group's reader or writer needs no settings to keep every value. */
  private standIn(id: string, user: Placed): Placed | undefined {
    const name = outsideName(id, user);
    const type = /Avro(Reader|RecordSetWriter)/.exec(name)?.[0];
    if (!type) return undefined;
    const comments =
      "It stands in for a service of an outer group. Give it that one's schema or compression, if it had any.";
    const at = { ...user, component: component.parse({ identifier: id, name, type, comments }) };
    this.known.set(id, at);
    this.draft.blanks.add(`${this.flow.file}: the settings of the service ${name}, which has the defaults`);
    return at;
  }

  private setting(at: Placed, ...keys: string[]): string {
    const [, value = ''] = givenProperties(at.component).find(([key]) => keys.map(keyOf).includes(keyOf(key))) ?? [];
    return this.values.resolved(value, at);
  }

  /** Pools of one name are one connection only if they lead to one place. */
  private connection(wanted: string, urlFor: (name: string) => string): string {
    const tried = new Set<string>();
    for (;;) {
      const name = freshName(plainName(wanted), tried);
      const url = urlFor(name);
      if ((this.draft.connections.get(name) ?? url) === url) return this.draft.connection(name, url);
    }
  }
}

function outsideName(id: string, { source }: Placed): string {
  return source.externalControllerServices[id]?.name || id;
}
