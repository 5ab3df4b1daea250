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

/** One character for one, whatever its neighbours, as databases do it: ß stays ß, and lengths never change. */
function changingCase(change: (text: string) => string): (text: string) => string {
  const changeOne = (character: string): string => {
    const changed = change(character);
    return changed.length === character.length ? changed : character;
  };
  return (text) => (/^[ -~]*$/.test(text) ? change(text) : Array.from(text, changeOne).join(''));
}

export const upperCase = changingCase((text) => text.toUpperCase());
export const lowerCase = changingCase((text) => text.toLowerCase());
