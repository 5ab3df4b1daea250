import { Failure } from '../../../common/failure.ts';
import { nearest } from '../../../common/nearest.ts';
import type { FunctionDeclaration } from '../declaration.ts';
import { aggregateFunctions } from './aggregates.ts';
import { choiceFunctions } from './choice.ts';
import { conversionFunctions } from './conversion.ts';
import { dateFunctions } from './dates.ts';
import { encodingFunctions } from './encoding.ts';
import { financeFunctions } from './finance.ts';
import { numberFunctions } from './numbers.ts';
import { patternFunctions } from './patterns.ts';
import { phoneticFunctions } from './phonetic.ts';
import { runningFunctions } from './running.ts';
import { searchFunctions } from './search.ts';
import { textFunctions } from './text.ts';

export const functions: FunctionDeclaration[] = [
  ...choiceFunctions,
  ...conversionFunctions,
  ...textFunctions,
  ...searchFunctions,
  ...patternFunctions,
  ...phoneticFunctions,
  ...dateFunctions,
  ...numberFunctions,
  ...financeFunctions,
  ...encodingFunctions,
  ...aggregateFunctions,
  ...runningFunctions,
];

/** What to write for the functions that people know from SQL. */
const EQUIVALENTS: [names: string[], fix: string][] = [
  [['COALESCE', 'NVL', 'IFNULL'], 'IIF(ISNULL(a), b, a)'],
  [['NULLIF'], 'IIF(a = b, NULL, a)'],
  [['TRIM'], 'LTRIM(RTRIM(text))'],
  [['NOW', 'GETDATE', 'TODAY'], 'SYSDATE'],
  [['LEN'], 'LENGTH(text)'],
  [['SUBSTRING', 'LEFT', 'RIGHT'], 'SUBSTR(text, start, length)'],
  [['REPLACE'], 'REPLACESTR(1, text, old, new)'],
  [['TO_NUMBER', 'CAST'], 'TO_DECIMAL, TO_INTEGER, TO_CHAR or TO_DATE'],
  [['DATEADD', 'ADD_MONTHS'], 'ADD_TO_DATE(date, part, amount)'],
  [['LOOKUP'], ':LKP.name(…), with a lookup step of that name'],
];

let byName: Map<string, FunctionDeclaration> | undefined;

/** It takes the place of one that has its name. */
export function addFunction(declaration: FunctionDeclaration): void {
  const at = functions.findIndex(({ name }) => name === declaration.name);
  functions[at < 0 ? functions.length : at] = declaration;
  byName = undefined;
}

export function findFunction(name: string): FunctionDeclaration {
  byName ??= new Map(functions.map((declaration) => [declaration.name, declaration]));
  const found = byName.get(name.toUpperCase());
  if (found) return found;
  const equivalent = EQUIVALENTS.find(([names]) => names.includes(name.toUpperCase()))?.[1];
  const guess = nearest(name, byName.keys());
  const otherwise = guess ? `Did you mean "${guess}"?` : "The manual's table of functions lists them all.";
  throw new Failure(`There is no function "${name}".`, equivalent ? `Write ${equivalent}.` : otherwise);
}
