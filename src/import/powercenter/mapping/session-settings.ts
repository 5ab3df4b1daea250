// What a session says about its mapping. With no session, these are PowerCenter's defaults.
import type { Yaml } from '../../draft.ts';
import type { Element } from '../../xml.ts';
import { isYes, nameOf, setting } from '../repository.ts';
import { connectionOf, type Site } from '../surroundings.ts';

const PER_PARTITION = /^(Sql Query|Source Filter|Source filename|Output filename|Command)$/i;
const NO_CONNECTOR = /Teradata|DB2|Sybase|Informix|Netezza/i;

const referenceIn = (overrides: Element[]): Element | undefined =>
  overrides
    .flatMap((each) => each.all('CONNECTIONREFERENCE'))
    .find((each) => each.get('VARIABLE') || each.get('CONNECTIONNAME'));

export class SessionSettings {
  /** The SQL of its mapping, in which the workflow's variables may stand. */
  readonly sql: string[] = [];
  /** Commands and SQL of its mapping that run as hooks of the session. */
  readonly hooks: Record<'before' | 'success', Yaml[]> = { before: [], success: [] };
  readonly notes = new Set<string>();
  readonly highPrecision: boolean;
  /** Its settings for single instances. */
  private readonly parts: Element[];

  /** `layers` are the session's instance, if it overrides anything, and then the session. */
  constructor(
    private readonly site: Site,
    readonly layers: Element[],
  ) {
    this.parts = ['SESSTRANSFORMATIONINST', 'SESSIONEXTENSION'].flatMap((tag) =>
      layers.flatMap((layer) => layer.all(tag)),
    );
    this.highPrecision = isYes(this.setting('Enable high precision'));
  }

  setting(name: string): string {
    return setting(name, ...this.layers);
  }

  /** A setting of its configuration object. */
  configured(name: string): string {
    const references = this.layers.flatMap((layer) => layer.all('CONFIGREFERENCE'));
    const shared = references.map((each) => this.site.repository.find('CONFIG', each.get('REFOBJECTNAME'), each));
    return setting(name, ...references, ...shared);
  }

  overridesOf = (instance: string): Element[] =>
    this.parts
      .filter((part) => part.get('SINSTANCENAME') === instance)
      .flatMap((part) => [...part.all('PARTITION'), part]);

  /** What it asks for that no mapping does. */
  unsupported(): string[] {
    const isOwn = (each: Element): boolean => PER_PARTITION.test(nameOf(each)) && each.get('VALUE') !== '';
    const divided = this.parts.filter((part) =>
      part
        .all('PARTITION')
        .slice(1)
        .some(({ children }) => children.some(isOwn)),
    );
    return [
      ...divided.map(
        (part) => `${part.place}: each partition of ${part.get('SINSTANCENAME')} has its own rows. Make them one.`,
      ),
      ...(isYes(this.setting('Incremental Aggregation'))
        ? [`${this.layers[0]?.place}: the session aggregates incrementally.`]
        : []),
    ];
  }

  databaseType(overrides: Element[]): string | undefined {
    return referenceIn(overrides)?.get('CONNECTIONSUBTYPE') || undefined;
  }

  /** `fallback` is a connection's name, `$Source` or `$Target`. */
  connection(overrides: Element[], fallback: string, databaseType: string): string {
    const reference = referenceIn(overrides);
    const written = reference ? reference.get('VARIABLE') || reference.get('CONNECTIONNAME') : fallback;
    const role = /^\$(Source|Target)$/i.exec(written)?.[1];
    const name = role ? this.setting(`$${role} connection value`) || this.onlyConnection(role) || written : written;
    const type = this.databaseType(overrides) ?? databaseType;
    if (NO_CONNECTOR.test(type))
      this.notes.add(`Millrace has no connector for ${type}. Give ${name} a database that it has one for.`);
    return connectionOf(this.site, name, type);
  }

  get name(): string {
    return this.layers[0] ? nameOf(this.layers[0]) : '';
  }

  /** With no value of its own, `$Target` is the connection of the session's targets. */
  private onlyConnection(role: string): string | undefined {
    const type = /^s/i.test(role) ? 'READER' : 'WRITER';
    const extensions = this.layers
      .flatMap((layer) => layer.all('SESSIONEXTENSION'))
      .filter((each) => each.get('TYPE') === type);
    const names = extensions
      .flatMap((each) => each.all('CONNECTIONREFERENCE'))
      .map((each) => each.get('VARIABLE') || each.get('CONNECTIONNAME'));
    return names.find((name) => name !== '' && !/^\$(Source|Target)$/i.test(name));
  }
}
