// What a session says about its mapping. With no session, these are PowerCenter's defaults.
import type { Yaml } from '../../draft.ts';
import type { Element } from '../../xml.ts';
import { isYes, nameOf, setting } from '../repository.ts';
import { connectionOf, type Site } from '../surroundings.ts';

export class SessionSettings {
  /** Commands that stand in for a source's or a target's own, as hooks of the session. */
  readonly hooks: Record<'before' | 'success', Yaml[]> = { before: [], success: [] };
  readonly highPrecision: boolean;

  /** `layers` are the session's instance, if it overrides anything, and then the session. */
  constructor(
    private readonly site: Site,
    readonly layers: Element[],
  ) {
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

  overridesOf = (instance: string): Element[] => [
    ...this.about('SESSTRANSFORMATIONINST', instance),
    ...this.about('SESSIONEXTENSION', instance),
  ];

  /** `fallback` is a connection's name, `$Source` or `$Target`. */
  connection(overrides: Element[], fallback: string, databaseType: string): string {
    const reference = overrides
      .flatMap((each) => each.all('CONNECTIONREFERENCE'))
      .find((each) => each.get('VARIABLE') || each.get('CONNECTIONNAME'));
    const written = reference ? reference.get('VARIABLE') || reference.get('CONNECTIONNAME') : fallback;
    const role = /^\$(Source|Target)$/i.exec(written)?.[1];
    const name = role ? this.setting(`$${role} connection value`) || this.onlyConnection(role) || written : written;
    return connectionOf(this.site, name, reference?.get('CONNECTIONSUBTYPE') || databaseType);
  }

  get name(): string {
    return this.layers[0] ? nameOf(this.layers[0]) : '';
  }

  private about(tag: string, instance: string): Element[] {
    return this.layers.flatMap((layer) => layer.all(tag)).filter((each) => each.get('SINSTANCENAME') === instance);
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
