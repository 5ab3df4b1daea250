import type { Draft } from './draft.ts';

export interface Report {
  objects: {
    kind: string;
    name: string;
    file: string;
    status: 'converted' | 'needs_work';
    reasons: string[];
    notes: string[];
  }[];
  /** Left to fill in. */
  connections: string[];
  secrets: string[];
  blanks: string[];
}

export function reportOf({ objects, connections, blanks }: Draft, texts: string[]): Report {
  const secrets = texts.flatMap((text) => Array.from(text.matchAll(/\{secret:(\w+)\}/g), ([, name = '']) => name));
  return {
    objects: objects
      .toSorted((a, b) => (a.file < b.file ? -1 : 1))
      .map(({ kind, label, name, file, reasons, notes }) => ({
        kind: label ?? kind,
        name,
        file,
        status: reasons.size > 0 ? 'needs_work' : 'converted',
        reasons: [...reasons],
        notes: [...notes],
      })),
    connections: [...connections.keys()].sort(),
    secrets: [...new Set(secrets)].sort(),
    blanks: [...blanks].sort(),
  };
}

export function summaryOf({ objects }: Report): string[] {
  return [...new Set(objects.map(({ kind }) => kind))].map((kind) => {
    const all = objects.filter((object) => object.kind === kind);
    return `${all.filter(({ status }) => status === 'converted').length} of ${all.length} ${kind}s converted`;
  });
}

export function reportText(report: Report): string {
  const { objects, connections, secrets, blanks } = report;
  const list = (lines: string[]): string =>
    lines.map((line) => `- ${line.replace(/\s+/g, ' ').replace(/[\\<*[`]/g, '\\$&')}`).join('\n');
  const section = (title: string, about: string, parts: string[]): string[] =>
    parts.join('') === '' ? [] : [`## ${title}`, about, ...parts];
  const byFile = (field: 'reasons' | 'notes'): string[] =>
    objects
      .filter((object) => object[field].length > 0)
      .flatMap((object) => [`### ${object.file}`, list(object[field])]);
  const parts = [
    '# Import report',
    list(summaryOf(report)),
    ...section('Connections to fill in', 'Complete these in millrace.yaml.', [list(connections)]),
    ...section('Secrets to set', 'Put these in .env, or store them with `millrace secrets set`.', [list(secrets)]),
    ...section('Blanks to fill in', 'The exports do not give these. A parameter takes a `default`, or --param.', [
      list(blanks),
    ]),
    ...section(
      'Needs work',
      'These refuse to run. Mend each, then delete the `needs_work` at the end of its file.',
      byFile('reasons'),
    ),
    ...section('To look at', 'These carried over.', byFile('notes')),
  ];
  return `${parts.join('\n\n')}\n`;
}
