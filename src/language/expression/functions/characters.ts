// Text as a row of Unicode characters. JavaScript counts one beyond U+FFFF as two.

/** A string serves as its own list of characters unless it holds a surrogate pair, which spares an array a row. */
export type Characters = string | string[];

export function charactersOf(text: string): Characters {
  return /[\uD800-\uDFFF]/.test(text) ? Array.from(text) : text;
}

export function textBetween(characters: Characters, start: number, end?: number): string {
  const part = characters.slice(start, end);
  return typeof part === 'string' ? part : part.join('');
}

/** Characters whose usual mapping is to several, but which have a mapping to one as well: İ, and Greek with an iota below. */
const SIMPLE_CASES = /[\u0130\u1F80-\u1F87\u1F90-\u1F97\u1FA0-\u1FA7\u1FB3\u1FC3\u1FF3]/;

function simpleCase(character: string): string {
  const code = character.charCodeAt(0);
  return character === 'İ' ? 'i' : String.fromCharCode(code + (code < 0x1fb0 ? 8 : 9));
}

/** One character for one, whatever its neighbours, as databases do it: ß stays ß, and lengths never change. */
function changingCase(change: (text: string) => string): (text: string) => string {
  const changeOne = (character: string): string => {
    const changed = change(character);
    if (changed.length === character.length) return changed;
    return SIMPLE_CASES.test(character) ? simpleCase(character) : character;
  };
  return (text) => (/^[ -~]*$/.test(text) ? change(text) : Array.from(text, changeOne).join(''));
}

export const upperCase = changingCase((text) => text.toUpperCase());
export const lowerCase = changingCase((text) => text.toLowerCase());
