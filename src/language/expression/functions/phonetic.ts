// Codes for how an English name sounds. Only the letters A to Z count.

import { type FunctionDeclaration, strict } from '../declaration.ts';
import type { SqlForm } from '../sql/call.ts';

const lettersOf = (text: string): string => text.replace(/[^a-z]/gi, '').toUpperCase();

const SOUNDEX_GROUPS = ['BFPV', 'CGJKQSXZ', 'DT', 'L', 'MN', 'R'];

function soundex(text: string): string | null {
  const letters = lettersOf(text);
  if (letters === '') return null;
  // A vowel keeps two like consonants apart, but H and W do not.
  const sounded = letters.charAt(0) + letters.slice(1).replace(/[HW]/g, '');
  const digits = Array.from(sounded, (letter) => SOUNDEX_GROUPS.findIndex((group) => group.includes(letter)) + 1);
  const code = digits.filter((digit, index) => index > 0 && digit !== 0 && digit !== digits[index - 1]);
  return (letters.charAt(0) + code.slice(0, 3).join('')).padEnd(4, '0');
}

const soundexSql: SqlForm = (sql, text) => {
  const letters = sql.name(`NULLIF(upper(regexp_replace(${text}, '[^a-zA-Z]', '', 'g')), '')`);
  const sounded = `left(${letters}, 1) || translate(substr(${letters}, 2), 'HW', '')`;
  const groups = ['AEIOUYHW', ...SOUNDEX_GROUPS];
  const digits = `translate(${sounded}, '${groups.join('')}', '${groups.map((group, digit) => String(digit).repeat(group.length)).join('')}')`;
  const runs = groups.map((_, digit) => `(${digit})+`).join('|');
  const single = `regexp_replace(${digits}, '${runs}', '${groups.map((_, digit) => `\\${digit + 1}`).join('')}', 'g')`;
  return `rpad(left(${letters}, 1) || replace(substr(${single}, 2), '0', ''), 4, '0')`;
};

/** Lawrence Philips's rules. At each place the first that matches gives the sound, else the letter stays; `0` is "th", and `X` is "sh". */
const METAPHONE_RULES: [spelling: string, sound: string][] = [
  ['^[GKP](?=N)|^W(?=R)|(?<=M)B$', ''],
  ['^AE', 'E'],
  ['^WH', 'W'],
  ['^X', 'S'],
  ['(?<=S)C(?=[EIY])|C(?=K)|T(?=CH)', ''],
  ['(?<=S)CH', 'K'],
  ['C(?=IA)|CH|SH|[ST](?=I[AO])', 'X'],
  ['C(?=[EIY])|Z', 'S'],
  ['DG(?=[EIY])', 'J'],
  ['GH(?![AEIOU])|G(?=N$|NED$)', ''],
  ['G(?=[EIY])', 'J'],
  ['GG|GH|[CGQ]', 'K'],
  ['PH|V', 'F'],
  ['TH', '0'],
  ['D', 'T'],
  ['X', 'KS'],
  ['(?<!^)[AEIOU]|[HWY](?![AEIOU])', ''],
];

let metaphonePattern: RegExp | undefined;

function metaphone(text: string, length: number | undefined): string | null {
  // A doubled letter sounds once. CC may be two sounds, and GG stays hard before E.
  const letters = lettersOf(text).replace(/([^CG])\1+/g, '$1');
  if (letters === '') return null;
  metaphonePattern ??= new RegExp(METAPHONE_RULES.map(([spelling]) => `(${spelling})`).join('|'), 'g');
  const code = letters.replace(
    metaphonePattern,
    (written, ...groups: unknown[]) => METAPHONE_RULES[groups.indexOf(written)]?.[1] ?? written,
  );
  return length === undefined || length <= 0 ? code : code.slice(0, length);
}

export const phoneticFunctions: FunctionDeclaration[] = [
  {
    name: 'SOUNDEX',
    signature: 'SOUNDEX(text)',
    summary: 'A letter and three digits that are the same for names that sound alike. NULL if there are no letters.',
    example: { expression: "SOUNDEX('Robert')", result: 'R163' },
    forms: () => [strict(['string'], 'string', soundex)],
    sql: soundexSql,
  },
  {
    name: 'METAPHONE',
    signature: 'METAPHONE(text [, length])',
    summary: 'The consonant sounds of an English word. NULL if there are no letters.',
    example: { expression: "METAPHONE('Knight')", result: 'NT' },
    forms: () => [strict(['string', 'integer?'], 'string', metaphone)],
    sql: { reason: 'Its rules look ahead and behind, which the patterns of DuckDB cannot.' },
  },
];
