// Finds the placeholders in text.
import { type Reference, TASK_VARIABLES } from './expression/index.ts';
import { remembering } from './expression/limits.ts';
import { isServiceVariable, isSessionParameter } from './parameters.ts';
import type { Syntax } from './template.ts';

export interface Placeholder {
  source: string;
  reference: Reference;
}

/** A `$` has other meanings in SQL and in shells, so `$` forms are placeholders only where their name is known. */
export interface KnownNames {
  variable(name: string): boolean;
  task(path: string): boolean;
  parameter(name: string): boolean;
  /** In a hook, `$Status` and its kin speak of the hook's owner. */
  inHook: boolean;
}

export const NO_NAMES: KnownNames = { variable: () => false, task: () => false, parameter: () => false, inHook: false };

const LONGEST_NAME = 256;
const WORD = '[\\p{L}\\p{N}_]';
const CANDIDATE = new RegExp(
  `\\{(pipeline|secret|env): *(${WORD}[\\p{L}\\p{N}_.-]*) *\\}|\\$\\$(${WORD}+)|\\$(${WORD}[\\p{L}\\p{N}_.-]*)`,
  'gu',
);
const LEADING_WORD = new RegExp(`^${WORD}*`, 'u');

export function mayHoldPlaceholders(text: string): boolean {
  return /[{$]/.test(text);
}

export function splitText(text: string, known: KnownNames, syntax?: Syntax): (string | Placeholder)[] {
  if (!mayHoldPlaceholders(text)) return [text];
  const parts: (string | Placeholder)[] = [];
  const isSet = remembering((name) => scriptSets(text, name));
  let copied = 0;
  for (const match of text.matchAll(CANDIDATE)) {
    const [source, kind, braced, doubled, single] = match;
    let found: Placeholder | undefined;
    if (braced !== undefined) found = { source, reference: bracedReference(kind, braced, known) };
    else if (syntax === 'shell' && text[match.index - 1] === '\\') continue;
    else if (doubled !== undefined) found = variableAt(doubled, known);
    else if (single !== undefined && !(syntax === 'shell' && isSet(leadingWord(single))))
      found = dollarNameAt(single, known);
    if (!found) continue;
    if (match.index > copied) parts.push(text.slice(copied, match.index));
    parts.push(found);
    copied = match.index + found.source.length;
  }
  if (copied < text.length) parts.push(text.slice(copied));
  return parts;
}

export function placeholdersIn(text: string, known: KnownNames, syntax?: Syntax): Placeholder[] {
  return splitText(text, known, syntax).filter((part) => typeof part !== 'string');
}

/** The `$$name`s that were left as text although they do not look like PostgreSQL's dollar quotes. */
export function strayVariables(parts: (string | Placeholder)[], syntax?: Syntax): string[] {
  const text = parts.filter((part) => typeof part === 'string').join(' ');
  if (syntax === 'sql' && /\$\$(?![\p{L}_])/u.test(text)) return [];
  return Array.from(text.matchAll(/(?<![\\$])\$\$([\p{L}_][\p{L}\p{N}_]*)/gu), ([, name]) => name ?? '');
}

function bracedReference(kind: string | undefined, name: string, known: KnownNames): Reference {
  if (kind === 'secret' || kind === 'env') return { kind, name };
  const dot = name.lastIndexOf('.');
  const ofTask = dot > 0 && known.task(name.slice(0, dot));
  return ofTask ? { kind: 'task', task: name.slice(0, dot), name: name.slice(dot + 1) } : { kind: 'variable', name };
}

/** Names may touch the text after them, as in `$$day_final.csv`. */
function longestKnown(word: string, isKnown: (name: string) => boolean): string | undefined {
  for (let end = Math.min(word.length, LONGEST_NAME); end > 0; end--) {
    if (isKnown(word.slice(0, end))) return word.slice(0, end);
  }
  return undefined;
}

function variableAt(word: string, known: KnownNames): Placeholder | undefined {
  const name = longestKnown(word, known.variable);
  return name === undefined ? undefined : { source: `$$${name}`, reference: { kind: 'variable', name } };
}

function dollarNameAt(dotted: string, known: KnownNames): Placeholder | undefined {
  for (let dot = dotted.lastIndexOf('.', LONGEST_NAME); dot > 0; dot = dotted.lastIndexOf('.', dot - 1)) {
    const task = dotted.slice(0, dot);
    const name = leadingWord(dotted.slice(dot + 1));
    if (name && known.task(task)) return { source: `$${task}.${name}`, reference: { kind: 'task', task, name } };
  }
  const word = leadingWord(dotted);
  if (known.inHook && Object.hasOwn(TASK_VARIABLES, word)) {
    return { source: `$${word}`, reference: { kind: 'task', task: undefined, name: word } };
  }
  // A missing $InputFile10 must not be read as $InputFile1 and a zero.
  const isWhole = (name: string): boolean => !/^[\p{L}\p{N}]/u.test(word.slice(name.length));
  const name =
    longestKnown(word, (start) => isWhole(start) && (isServiceVariable(start) || known.parameter(start))) ??
    (isSessionParameter(word) ? word : undefined);
  return name === undefined ? undefined : { source: `$${name}`, reference: { kind: 'parameter', name } };
}

function leadingWord(text: string): string {
  return LEADING_WORD.exec(text)?.[0] ?? '';
}

/** Whether a script has a variable of its own by this name. */
function scriptSets(script: string, name: string): boolean {
  return [`${name}=`, `for ${name} `, `read ${name}`, `read -r ${name}`].some((setter) => script.includes(setter));
}
