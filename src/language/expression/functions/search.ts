// Finding and replacing literal text.

import { Failure } from '../../../common/failure.ts';
import { holds } from '../conversion.ts';
import { type Compiled, type FunctionDeclaration, lazy, nullable, repeated, strict } from '../declaration.ts';
import { requireRoom } from '../limits.ts';
import { findTextSql, replaceCharactersSql, replaceStringsSql } from '../sql/search.ts';
import { charactersOf, lowerCase, textBetween } from './characters.ts';

function findText(text: string, wanted: string, start = 1, occurrence = 1): number {
  if (occurrence < 1) throw new Failure(`INSTR cannot find occurrence ${occurrence}.`, 'Count occurrences from 1.');
  const characters = charactersOf(text);
  const backward = start < 0;
  const first = backward ? characters.length + start : Math.max(start, 1) - 1;
  if (wanted === '' || first < 0) return 0;
  const step = backward ? -1 : 1;
  let at = textBetween(characters, 0, first).length - step;
  for (let found = 0; found < occurrence; found++) {
    if (at + step < 0) return 0;
    at = backward ? text.lastIndexOf(wanted, at + step) : text.indexOf(wanted, at + step);
    if (at < 0) return 0;
  }
  return charactersOf(text.slice(0, at)).length + 1;
}

/** Folding keeps every character's place, so a match in folded text is a match at the same place in the original. */
const folding = (caseFlag: number | null): ((text: string) => string) => (holds(caseFlag) ? String : lowerCase);

function replaceCharacters(
  caseFlag: number | null,
  text: string | null,
  set: string | null,
  replacement: string | null,
): string | null {
  if (text === null || !set) return text;
  const fold = folding(caseFlag);
  const unwanted = new Set(fold(set));
  const [substitute = ''] = replacement ?? '';
  return Array.from(text, (character) => (unwanted.has(fold(character)) ? substitute : character)).join('');
}

function replaceText(text: string, old: string, replacement: string, fold: (text: string) => string): string {
  const [folded, wanted] = [fold(text), fold(old)];
  let result = '';
  let from = 0;
  for (let at = folded.indexOf(wanted); at >= 0; at = folded.indexOf(wanted, from)) {
    result += text.slice(from, at) + replacement;
    from = at + wanted.length;
    requireRoom(result.length + text.length - from);
  }
  return result + text.slice(from);
}

function replaceStrings([caseFlag, ...texts]: [Compiled<number | null>, ...Compiled<string | null>[]]): Compiled {
  return () => {
    const fold = folding(caseFlag());
    const [text = null, ...olds] = texts.map((each) => each());
    const replacement = olds.pop() ?? '';
    if (text === null) return null;
    return olds.reduce((result: string, old) => (old ? replaceText(result, old, replacement, fold) : result), text);
  };
}

export const searchFunctions: FunctionDeclaration[] = [
  {
    name: 'INSTR',
    signature: 'INSTR(text, wanted [, start [, occurrence]])',
    summary: 'Where `wanted` occurs in the text, or 0. A negative start counts from the end, and searches backward.',
    example: { expression: "INSTR('in/2024/a.csv', '/', -1)", result: '8' },
    forms: () => [strict(['string', 'string', 'integer?', 'integer?'], 'integer', findText)],
    sql: findTextSql,
  },
  {
    name: 'REPLACECHR',
    signature: 'REPLACECHR(case_flag, text, characters, new)',
    summary:
      "Each of the characters replaced by the first of `new`; NULL or '' deletes them. A flag of 0 ignores case.",
    example: { expression: "REPLACECHR(0, '(555) 0100', '() ', NULL)", result: '5550100' },
    forms: () => [nullable(['integer', 'string', 'string', 'string'], 'string', replaceCharacters)],
    sql: replaceCharactersSql,
  },
  {
    name: 'REPLACESTR',
    signature: 'REPLACESTR(case_flag, text, old [, old]…, new)',
    summary: "Each `old` in turn replaced by `new`; NULL or '' deletes it. A flag of 0 ignores case.",
    example: { expression: "REPLACESTR(0, 'Main STREET', 'street', 'St')", result: 'Main St' },
    forms: (types) => [lazy(['integer', ...repeated('string', types.length - 1, 3)], 'string', replaceStrings)],
    sql: replaceStringsSql,
  },
];
