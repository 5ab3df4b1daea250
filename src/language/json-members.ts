import { Failure, messageOf } from '../common/failure.ts';

interface Member {
  /** Its key, or in an array the empty string. */
  name: string;
  /** A string's content, or else its JSON as written, so that no digit of a number is lost. */
  text: string | null;
  isObject: boolean;
}

/** The members of a JSON array or object. */
export function jsonMembers(json: string): Member[] {
  try {
    JSON.parse(json);
  } catch (error) {
    throw new Failure(`The text is not valid JSON: ${messageOf(error)}.`, 'Check what gave it.');
  }
  const members: Member[] = [];
  let depth = 0;
  let start = 0;
  let name = '';
  for (const { 0: token, index } of json.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}:,]/g)) {
    if (token === '[' || token === '{') depth++;
    if (depth === 1 && !token.startsWith('"')) {
      const piece = json.slice(start, index).trim();
      start = index + 1;
      if (token === ':') name = JSON.parse(piece);
      else if (piece !== '') {
        members.push({
          name,
          text: /^("|null$)/.test(piece) ? JSON.parse(piece) : piece,
          isObject: piece.startsWith('{'),
        });
      }
    }
    if (token === ']' || token === '}') depth--;
  }
  return members;
}
