// Writes each mapping once, as its first session runs it. Other sessions override what they do differently.
import { isDeepStrictEqual } from 'node:util';
import type { Imported, Yaml } from '../draft.ts';
import type { Element } from '../xml.ts';
import { pruned } from '../yaml-text.ts';
import { convertLoneMapplet, convertMapping, type Given } from './mapping/convert.ts';
import { SessionSettings } from './mapping/session-settings.ts';
import { identityOf, nameOf } from './repository.ts';
import type { Remarks, Site } from './surroundings.ts';

const isMap = (value: unknown): value is Yaml => typeof value === 'object' && value !== null && !Array.isArray(value);

/** What must merge into `base` to give `wanted`, or undefined where merging cannot, as when a key must go. */
function difference(base: Yaml, wanted: Yaml): Yaml | undefined {
  if (Object.keys(base).some((key) => !Object.hasOwn(wanted, key))) return undefined;
  const changes = Object.entries(wanted)
    .filter(([key, value]) => !isDeepStrictEqual(base[key], value))
    .map(([key, value]) => [key, isMap(value) && isMap(base[key]) ? difference(base[key], value) : value]);
  return changes.some(([, change]) => change === undefined) ? undefined : Object.fromEntries(changes);
}

/** The keys of a session that make `base` run as `wanted`. */
function sessionKeys(base: Yaml, wanted: Yaml): Yaml | undefined {
  const { steps = {}, ...settings } = difference(base, wanted) ?? { parameters: true };
  const overrides = Object.entries(steps as Record<string, Yaml>).map(([name, { source, target, lookup, ...rest }]) => {
    const isOverridable = Object.hasOwn(base.steps as Yaml, name) && Object.keys(rest).length === 0;
    return [name, isOverridable ? (source ?? target ?? lookup) : undefined];
  });
  const fits = overrides.every(([, options]) => options) && !('parameters' in settings || 'variables' in settings);
  return fits ? { overrides: Object.fromEntries(overrides), ...settings } : undefined;
}

export class Mappings {
  private readonly written = new Map<string, Imported[]>();
  private readonly used = new Set<Element>();
  private readonly isRun = new Set<string>();

  constructor(private readonly site: Site) {}

  /** Gives the body of the session task. */
  use(mapping: Element, session: SessionSettings): Yaml {
    const given = this.given(session);
    const body = convertMapping(mapping, given);
    return this.save(mapping, body, given.remarks, session, sessionKeys);
  }

  addIfUnused(element: Element): void {
    if (this.used.has(element)) return;
    const session = new SessionSettings(this.site, []);
    if (element.tag === 'MAPPING') {
      // Another export's copy of a mapping that a session runs would differ only in lacking that session.
      if (!this.isRun.has(identityOf(element))) this.use(element, session);
      return;
    }
    if (this.written.has(identityOf(element))) return;
    const given = this.given(session);
    convertLoneMapplet(element, given);
    if (!this.used.has(element)) this.save(element, {}, given.remarks, session, () => undefined);
    Object.assign(this.written.get(identityOf(element))?.[0] ?? {}, given.remarks);
  }

  private given(session: SessionSettings): Given {
    const noRemarks = (): Remarks => ({ reasons: new Set(), notes: new Set() });
    const ifEqual = (base: Yaml, wanted: Yaml): Yaml | undefined => (isDeepStrictEqual(base, wanted) ? {} : undefined);
    return {
      site: this.site,
      session,
      remarks: { reasons: new Set(), notes: session.notes },
      saveMapplet: (mapplet, body) => this.save(mapplet, body, noRemarks(), session, ifEqual).mapping,
    };
  }

  /** Writes a new version, unless `adapt` gives the keys with which a session makes an earlier one do. */
  private save(
    element: Element,
    body: Yaml,
    { reasons, notes }: Remarks,
    session: SessionSettings,
    adapt: (base: Yaml, wanted: Yaml) => Yaml | undefined,
  ): { mapping: string } {
    const identity = identityOf(element);
    const versions = this.written.get(identity) ?? [];
    this.used.add(element);
    if (session.name) this.isRun.add(identity);
    for (const version of versions) {
      const keys = isDeepStrictEqual(version.reasons, reasons)
        ? adapt(pruned(version.body) as Yaml, pruned(body) as Yaml)
        : undefined;
      if (!keys) continue;
      for (const note of notes) version.notes.add(note);
      return { mapping: version.name, ...keys };
    }
    const suffix = versions.length > 0 && session.name ? `_${session.name}` : '';
    const added = this.site.draft.add('mapping', nameOf(element) + suffix);
    Object.assign(added, {
      body,
      reasons,
      label: element.tag === 'MAPPLET' ? 'mapplet' : undefined,
      notes: new Set([...added.notes, ...notes]),
    });
    this.written.set(identity, [...versions, added]);
    return { mapping: added.name };
  }
}
