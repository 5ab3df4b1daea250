import { Failure } from '../../common/failure.ts';
import { type Scope, scopeOf } from './heading.ts';

export interface Entry {
  /** As written, with its `$` or `$$` and any mapplet's prefix. */
  name: string;
  value: string | null;
  line: number;
}

export interface Section {
  /** The text between the brackets. */
  heading: string;
  /** 0 for the entries before the first heading, which count as Global. */
  line: number;
  scope: Scope;
  /** The line of an earlier section with the same heading, which makes this one count for nothing. */
  repeats?: number;
  entries: Entry[];
  /** Lines that start like an entry but have no `=`, and so are comments. */
  strays: { text: string; line: number }[];
}

/** Plain JSON, as it is stored with a run. */
export interface ParameterFile {
  sections: Section[];
}

function startSection(text: string, line: number): Section {
  const heading = /^\[([^\]]*)\]\s*(?:$|[#;]|--|\/\/)/.exec(text)?.[1]?.trim();
  // A broken heading still ends the section before it, which must not gain values meant for another.
  const scope: Scope = heading === undefined ? { kind: 'unreadable' } : scopeOf(heading);
  return { heading: heading ?? text, line, scope, entries: [], strays: [] };
}

export function parseParameterFile(text: string): ParameterFile {
  if (text.includes('\0'))
    throw new Failure('The parameter file is not UTF-8 text.', 'Save it with the encoding UTF-8.');
  const preamble = startSection('[Global]', 0);
  const sections: Section[] = [];
  const firstLines = new Map<string, number>();
  for (const [index, written] of text.split(/\r\n?|\n/).entries()) {
    const line = index + 1;
    // Trimming also takes a byte order mark, even where files have been joined.
    const content = written.trim();
    const equals = written.indexOf('=');
    const current = sections.at(-1) ?? preamble;
    if (content.startsWith('[')) {
      const section = startSection(content, line);
      const key = JSON.stringify(section.scope);
      if (section.scope.kind !== 'unreadable' && firstLines.has(key)) section.repeats = firstLines.get(key);
      else firstLines.set(key, line);
      sections.push(section);
    } else if (equals >= 0) {
      const value = written.slice(equals + 1);
      current.entries.push({
        name: written.slice(0, equals).trim(),
        value: /^(<null>)?$/i.test(value) ? null : value,
        line,
      });
    } else if (/^(\w+\.)?\$+[\p{L}_]/u.test(content)) {
      current.strays.push({ text: content, line });
    }
  }
  return { sections: preamble.entries.length + preamble.strays.length > 0 ? [preamble, ...sections] : sections };
}
