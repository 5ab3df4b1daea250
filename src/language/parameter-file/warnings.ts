// One file may serve many workflows, so a warning needs a reason to think that the line was meant for this one.
import { nearest, suggest } from '../../common/nearest.ts';
import { type HeadingStep, type PathStep, type Place, type Scope, stepMatches } from './heading.ts';
import type { Entry, ParameterFile, Section } from './parse.ts';
import { sectionsFor } from './values.ts';

export interface Known extends Omit<Place, 'path'> {
  otherWorkflows: string[];
  /** The path of every worklet and task. */
  paths: PathStep[][];
  /** With their `$` or `$$`. */
  names: string[];
}

export interface Warning {
  line: number;
  cause: string;
  fix: string;
}

const FORMS =
  'Write [Global], [WF:workflow], [WF:workflow.WT:worklet.ST:task] or [task]; a folder and a dot may come first.';

const stemOf = (name: string): string => name.replace(/^\$+/, '').toLowerCase();

/** Very short names, and those that differ only in a number, are alike on purpose. */
function lookAlike(name: string, candidates: string[]): string | undefined {
  const stem = stemOf(name);
  const stems = candidates.map(stemOf);
  if (stems.includes(stem)) return candidates[stems.indexOf(stem)];
  const guess = nearest(stem, stems);
  if (guess === undefined || stem.length < 3 || guess.replace(/\d+/g, '0') === stem.replace(/\d+/g, '0'))
    return undefined;
  return candidates[stems.indexOf(guess)];
}

function didYouMean(written: string, guess: string): string {
  const caseOnly = written.toLowerCase() === guess.toLowerCase();
  return `Did you mean "${guess}"?${caseOnly ? ' Letter case counts in a heading.' : ''}`;
}

function fixForSteps(steps: HeadingStep[], paths: PathStep[][]): string | undefined {
  let within = paths;
  for (const [index, step] of steps.entries()) {
    const siblings = within.flatMap((path) => path[index] ?? []);
    within = within.filter((path) => stepMatches(step, path[index]));
    if (within.length > 0) continue;
    const elsewhere = paths.find((path) => path.at(-1)?.names.includes(step.name));
    if (elsewhere) return `After the workflow, write ${spell(elsewhere)}.`;
    const names = [...new Set(siblings.flatMap((sibling) => sibling.names))];
    const guess = nearest(step.name, names);
    return guess ? didYouMean(step.name, guess) : suggest(step.name, names);
  }
  return undefined;
}

const spell = (path: PathStep[]): string =>
  path.map(({ kind, names }) => `.${kind === 'task' ? 'ST' : 'WT'}:${names[0]}`).join('');

function fixForTask(task: string, { workflow, otherWorkflows, paths }: Known): string | undefined {
  const names = paths.flatMap((path) => path.at(-1)?.names ?? []);
  const guess = lookAlike(task, [...names, 'Global', workflow, ...otherWorkflows]);
  const path = paths.find((each) => guess !== undefined && each.at(-1)?.names.includes(guess));
  if (guess === undefined || (!path && guess !== workflow && guess !== 'Global')) return undefined;
  if (path?.at(-1)?.kind === 'task' || guess === 'Global') return guess === task ? undefined : didYouMean(task, guess);
  return `Did you mean "WF:${workflow}${spell(path ?? [])}"?`;
}

/** For a scope that reaches nothing here: how to mend it, if it looks meant for this workflow. */
function fixForScope(scope: Scope, known: Known): string | undefined {
  if (scope.kind === 'unreadable') return FORMS;
  if (scope.kind === 'global' || scope.kind === 'service') return undefined;
  if (scope.kind === 'workflow' && scope.workflow !== known.workflow) {
    const isOurs =
      !known.otherWorkflows.includes(scope.workflow) &&
      lookAlike(scope.workflow, [known.workflow, ...known.otherWorkflows]) === known.workflow;
    return isOurs ? didYouMean(scope.workflow, known.workflow) : undefined;
  }
  if (scope.folder !== undefined && known.folder !== undefined && scope.folder !== known.folder) {
    return lookAlike(scope.folder, [known.folder]) && didYouMean(scope.folder, known.folder);
  }
  return scope.kind === 'task' ? fixForTask(scope.task, known) : fixForSteps(scope.steps, known.paths);
}

function entryWarning(entry: Entry, section: Section, known: Known, first: Map<string, Entry>): Warning | undefined {
  const { name, line } = entry;
  // There is no comment character, but people write one to put a line out of use.
  if (!/^[$\p{L}_]\S*$/u.test(name)) return undefined;
  const earlier = first.get(name.toLowerCase());
  if (known.names.some((each) => each.toLowerCase() === name.toLowerCase())) {
    if (earlier === entry) return undefined;
    return {
      line,
      cause: `${name} is already set on line ${earlier?.line}, which wins.`,
      fix: 'Remove one of the two.',
    };
  }
  const cause = `Nothing in workflow "${known.workflow}" is called ${name}.`;
  const guess = lookAlike(name, known.names);
  if (guess !== undefined && !first.has(guess.toLowerCase())) return { line, cause, fix: `Did you mean "${guess}"?` };
  const isMeantForUs = section.scope.kind === 'workflow' && name.startsWith('$$');
  return isMeantForUs ? { line, cause, fix: 'Declare the variable, or remove the line.' } : undefined;
}

function contentWarnings(section: Section, known: Known): Warning[] {
  const first = new Map(section.entries.toReversed().map((entry) => [entry.name.toLowerCase(), entry]));
  return [
    ...section.entries.flatMap((entry) => entryWarning(entry, section, known, first) ?? []),
    ...section.strays.map(({ text, line }) => ({
      line,
      cause: `"${text.split(/[\s:]/)[0]}" has no "=", so the line is a comment.`,
      fix: 'Write name=value.',
    })),
  ];
}

export function parameterFileWarnings(file: ParameterFile, known: Known): Warning[] {
  const applying = new Set<Section>();
  // With no folder or service to go by, two sections can fit equally well, and only their order decides.
  const rivals = new Map<Section, Section>();
  for (const path of [[], ...known.paths]) {
    const reached = sectionsFor(file, { ...known, path });
    for (const [index, { section, depth, precision }] of reached.entries()) {
      applying.add(section);
      const before = reached[index - 1];
      if (before?.depth === depth && before.precision === precision && section.scope.kind !== 'global')
        rivals.set(section, before.section);
    }
  }
  const applyingLines = new Set([...applying].map(({ line }) => line));

  const warnings = file.sections.flatMap((section): Warning[] => {
    const { heading, line, scope, repeats } = section;
    if (repeats !== undefined) {
      const cause = `[${heading}] repeats the heading on line ${repeats}, so its values are not used.`;
      return applyingLines.has(repeats) ? [{ line, cause, fix: 'Move them under the first heading.' }] : [];
    }
    if (!applying.has(section)) {
      const fix = fixForScope(scope, known);
      const fault = scope.kind === 'unreadable' ? 'cannot be read' : `matches nothing in workflow "${known.workflow}"`;
      return fix ? [{ line, cause: `The heading "${heading}" ${fault}, so its values are not used.`, fix }] : [];
    }
    const rival = rivals.get(section);
    const cause = `[${heading}] applies as well as [${rival?.heading}] on line ${rival?.line}, which wins where both set a name.`;
    return [
      ...(rival ? [{ line, cause, fix: 'Keep only the section that is meant for this workflow.' }] : []),
      ...contentWarnings(section, known),
    ];
  });
  return warnings.sort((a, b) => a.line - b.line);
}
