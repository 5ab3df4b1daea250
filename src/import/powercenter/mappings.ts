// Writes each mapping once, as its first session runs it. Other sessions override what they do differently.
import { isDeepStrictEqual } from 'node:util';
import type { Imported, Yaml } from '../draft.ts';
import type { Element } from '../xml.ts';
import { pruned } from '../yaml-text.ts';
import { convertMapping } from './mapping/convert.ts';
import { SessionSettings } from './mapping/session-settings.ts';
import { nameOf } from './repository.ts';
import type { Site } from './surroundings.ts';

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
  private readonly written = new Map<Element, Imported[]>();

  constructor(private readonly site: Site) {}

  /** Gives the body of the session task. */
  use(mapping: Element, session: SessionSettings): Yaml {
    const remarks = { reasons: new Set<string>(), notes: new Set<string>() };
    const body = pruned(convertMapping(mapping, session, this.site, remarks)) as Yaml;
    const versions = this.written.get(mapping) ?? [];
    for (const version of versions) {
      const keys = isDeepStrictEqual(version.reasons, remarks.reasons) ? sessionKeys(version.body, body) : undefined;
      if (!keys) continue;
      for (const note of remarks.notes) version.notes.add(note);
      return { mapping: version.name, ...keys };
    }
    const added = this.site.draft.add(
      'mapping',
      versions.length > 0 ? `${nameOf(mapping)}_${session.name}` : nameOf(mapping),
    );
    Object.assign(added, { body, reasons: remarks.reasons, notes: new Set([...added.notes, ...remarks.notes]) });
    this.written.set(mapping, [...versions, added]);
    return { mapping: added.name };
  }

  addIfUnused(mapping: Element): void {
    if (!this.written.has(mapping)) this.use(mapping, new SessionSettings(this.site, []));
  }
}
