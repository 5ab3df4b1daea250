import { Failure } from '../../../common/failure.ts';
import { type Form, type FunctionDeclaration, strict } from '../declaration.ts';
import { requireRoom } from '../limits.ts';
import { concatenation } from '../operators.ts';
import type { SqlForm } from '../sql/call.ts';
import { joinSql } from '../sql/choice.ts';
import {
  capitalizeSql,
  characterSql,
  paddingSql,
  reverseSql,
  substringSql,
  trimmingSql,
  upperCaseSql,
} from '../sql/text.ts';
import { cast } from '../sql/value.ts';
import { type Characters, charactersOf, lowerCase, textBetween, upperCase } from './characters.ts';

function substring(text: string, start: number, length?: number): string {
  const characters = charactersOf(text);
  const from = Math.max(0, start < 0 ? characters.length + start : start - 1);
  return textBetween(characters, from, length === undefined ? undefined : from + Math.max(0, length));
}

function padding(join: (text: string, fill: string) => string): Form {
  return strict(['string', 'integer', 'string?'], 'string', (text, length, pad = ' ') => {
    const characters = charactersOf(text);
    const missing = length - characters.length;
    if (missing <= 0) return textBetween(characters, 0, Math.max(0, length));
    if (pad === '') return text;
    requireRoom(length);
    const unit = charactersOf(pad);
    return join(text, pad.repeat(Math.floor(missing / unit.length)) + textBetween(unit, 0, missing % unit.length));
  });
}

/** Only a surrogate pair in the set can match half of one in the text. */
const trimmable = (text: string, set: string): Characters => (set.length === 1 ? text : charactersOf(text));

function trimStart(text: string, set = ' '): string {
  const characters = trimmable(text, set);
  let start = 0;
  while (start < characters.length && set.includes(characters[start] as string)) start++;
  return textBetween(characters, start);
}

function trimEnd(text: string, set = ' '): string {
  const characters = trimmable(text, set);
  let end = characters.length;
  while (end > 0 && set.includes(characters[end - 1] as string)) end--;
  return textBetween(characters, 0, end);
}

function character(code: number): string {
  if (code >= 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff)) return String.fromCodePoint(code);
  throw new Failure(`${code} is not the code of a character.`, 'Give CHR a Unicode code point, from 0 to 1114111.');
}

const firstCode = (): Form[] => [strict(['string'], 'integer', (text) => text.codePointAt(0) ?? 0)];

const firstCodeSql: SqlForm = (sql, given) => {
  const code = sql.name(`unicode(${given})`);
  return `CASE WHEN ${code} < 0 THEN 0 ELSE ${code} END`;
};

function capitalize(text: string): string {
  return text.replace(
    /([\p{L}\p{N}])([\p{L}\p{M}\p{N}]*)/gu,
    (_, first: string, rest: string) => upperCase(first) + lowerCase(rest),
  );
}

export const textFunctions: FunctionDeclaration[] = [
  {
    name: 'SUBSTR',
    signature: 'SUBSTR(text, start [, length])',
    summary: 'A part of the text. The first character is 1, and a negative start counts from the end.',
    example: { expression: "SUBSTR('Millrace', 5, 3)", result: 'rac' },
    forms: () => [strict(['string', 'integer', 'integer?'], 'string', substring)],
    sql: substringSql,
  },
  {
    name: 'LENGTH',
    signature: 'LENGTH(text)',
    summary: 'The number of characters, trailing blanks included.',
    example: { expression: "LENGTH('café ')", result: '5' },
    forms: () => [strict(['string'], 'integer', (text) => charactersOf(text).length)],
    sql: (_, text) => cast(`length(${text})`, { type: 'integer' }),
  },
  {
    name: 'CONCAT',
    signature: 'CONCAT(a, b)',
    summary: 'The two texts joined. A NULL is skipped.',
    example: { expression: "CONCAT('mill', 'race')", result: 'millrace' },
    forms: () => [concatenation(2)],
    sql: joinSql,
  },
  {
    name: 'LPAD',
    signature: 'LPAD(text, length [, pad])',
    summary: 'The text filled on the left to the length, with blanks by default. Longer text is cut.',
    example: { expression: "LPAD('42', 5, '0')", result: '00042' },
    forms: () => [padding((text, fill) => fill + text)],
    sql: paddingSql('lpad'),
  },
  {
    name: 'RPAD',
    signature: 'RPAD(text, length [, pad])',
    summary: 'The text filled on the right to the length, with blanks by default. Longer text is cut.',
    example: { expression: "RPAD('ab', 5, '.-')", result: 'ab.-.' },
    forms: () => [padding((text, fill) => text + fill)],
    sql: paddingSql('rpad'),
  },
  {
    name: 'LTRIM',
    signature: 'LTRIM(text [, characters])',
    summary: 'The text without any of these characters at its start; spaces by default.',
    example: { expression: "LTRIM('00420', '0')", result: '420' },
    forms: () => [strict(['string', 'string?'], 'string', trimStart)],
    sql: trimmingSql('ltrim', 'starts_with'),
  },
  {
    name: 'RTRIM',
    signature: 'RTRIM(text [, characters])',
    summary: 'The text without any of these characters at its end; spaces by default.',
    example: { expression: "RTRIM('done?!', '!?')", result: 'done' },
    forms: () => [strict(['string', 'string?'], 'string', trimEnd)],
    sql: trimmingSql('rtrim', 'ends_with'),
  },
  {
    name: 'UPPER',
    signature: 'UPPER(text)',
    summary: 'The text in capitals.',
    example: { expression: "UPPER('café')", result: 'CAFÉ' },
    forms: () => [strict(['string'], 'string', upperCase)],
    sql: upperCaseSql,
  },
  {
    name: 'LOWER',
    signature: 'LOWER(text)',
    summary: 'The text in small letters.',
    example: { expression: "LOWER('EU')", result: 'eu' },
    forms: () => [strict(['string'], 'string', lowerCase)],
    sql: (_, text) => `lower(${text})`,
  },
  {
    name: 'INITCAP',
    signature: 'INITCAP(text)',
    summary: 'Each word with a capital, then small letters. A word starts after anything that is no letter or digit.',
    example: { expression: "INITCAP('anne-marie DUPONT')", result: 'Anne-Marie Dupont' },
    forms: () => [strict(['string'], 'string', capitalize)],
    sql: capitalizeSql,
  },
  {
    name: 'REVERSE',
    signature: 'REVERSE(text)',
    summary: 'The characters in the opposite order.',
    example: { expression: "REVERSE('flow')", result: 'wolf' },
    forms: () => [strict(['string'], 'string', (text) => Array.from(text).reverse().join(''))],
    sql: reverseSql,
  },
  {
    name: 'CHR',
    signature: 'CHR(code)',
    summary: 'The character with this Unicode code point.',
    example: { expression: 'CHR(39)', result: "'" },
    forms: () => [strict(['integer'], 'string', character)],
    sql: characterSql,
  },
  {
    name: 'CHRCODE',
    signature: 'CHRCODE(text)',
    summary: "The Unicode code point of the first character. '' gives 0.",
    example: { expression: "CHRCODE('€')", result: '8364' },
    forms: firstCode,
    sql: firstCodeSql,
  },
  {
    name: 'ASCII',
    signature: 'ASCII(text)',
    summary: 'The same as CHRCODE.',
    example: { expression: "ASCII('A')", result: '65' },
    forms: firstCode,
    sql: firstCodeSql,
  },
];
