import { type Place, type Reach, reachOf } from './heading.ts';
import type { Entry, ParameterFile, Section } from './parse.ts';

export interface ParameterValue extends Entry {
  heading: string;
  /** -1 for Global and Service, 0 for the workflow's section, and n for one that names the nth step of the path. */
  depth: number;
}

/** The narrowest first. Equals stay in the file's order. */
export function sectionsFor(file: ParameterFile, place: Place): (Reach & { section: Section })[] {
  return file.sections
    .flatMap((section) => {
      const reach = section.repeats === undefined && reachOf(section.scope, place);
      return reach ? [{ ...reach, section }] : [];
    })
    .sort((a, b) => b.depth - a.depth || b.precision - a.precision);
}

/** What applies at a place, by name in lower case, `$` or `$$` included. */
export function valuesFor(file: ParameterFile, place: Place): Map<string, ParameterValue> {
  const values = new Map<string, ParameterValue>();
  for (const { section, depth } of sectionsFor(file, place)) {
    for (const entry of section.entries) {
      const key = entry.name.toLowerCase();
      if (!values.has(key)) values.set(key, { ...entry, heading: section.heading, depth });
    }
  }
  return values;
}
