// The letters of java.time's patterns, in US English.
import { Failure } from '../../../common/failure.ts';
import { quoted } from '../../expression/limits.ts';

export interface Field {
  letter: string;
  width: number;
}

/** Text stands for itself. The brackets of an optional section are fields. */
export type DateToken = Field | string;

export const MONTHS = 'January February March April May June July August September October November December'.split(
  ' ',
);
export const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');

const LETTERS = 'GyuYMLdDQqwWFEecahHkKmsSnNAVzOXxZ';
const LONGEST_PATTERN = 200;
const MOST_SECTIONS = 12;

export function dateTokens(pattern: string): DateToken[] {
  const refuse = (cause: string): never => {
    throw new Failure(
      `The date pattern ${quoted(pattern)} ${cause}.`,
      "Put plain text in single quotes, as in yyyy-MM-dd'T'HH:mm:ss.",
    );
  };
  if (pattern.length > LONGEST_PATTERN || pattern.split('[').length > MOST_SECTIONS + 1)
    refuse('has more than 200 characters or 12 optional sections');
  let open = 0;
  const tokens = Array.from(
    pattern.matchAll(/'((?:[^']|'')*)'|([a-zA-Z])\2*|[\s\S]/g),
    ([token, text, letter]): DateToken => {
      if (text !== undefined) return text.replaceAll("''", "'") || "'";
      if (token === "'") refuse('has a quote that is never closed');
      if (token === '[' || token === ']') {
        open += token === '[' ? 1 : -1;
        return open < 0 ? refuse('has a "]" with no "["') : { letter: token, width: 1 };
      }
      if (letter === undefined) return token;
      return LETTERS.includes(letter) ? { letter, width: token.length } : refuse(`has the unknown letter "${letter}"`);
    },
  );
  return [...tokens, ...Array.from({ length: open }, () => ({ letter: ']', width: 1 }))];
}

export function isNumeric(token: DateToken | undefined): boolean {
  if (typeof token !== 'object') return false;
  return 'MLQqec'.includes(token.letter) ? token.width < 3 : 'yuYdDwWFhHkKmsSnNA'.includes(token.letter);
}
