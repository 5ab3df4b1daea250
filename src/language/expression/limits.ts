import { Failure } from '../../common/failure.ts';

export const LONGEST_EXPRESSION = 1_000_000;
export const DEEPEST_NESTING = 200;
export const LONGEST_RESULT = 10_000_000;

/** Called before a result is built, so that a huge one costs neither time nor memory. */
export function requireRoom(length: number): void {
  if (length > LONGEST_RESULT) {
    throw new Failure(
      'The result would be longer than the limit of 10,000,000 characters or bytes.',
      'Check the lengths and counts in the expression.',
    );
  }
}

const LONGEST_QUOTE = 200;

/** A value as a message shows it: whole and unescaped, or not at all, so that a secret in it can still be masked. */
export function quoted(text: string): string {
  return text.length > LONGEST_QUOTE ? `(a text of ${text.length} characters)` : `"${text}"`;
}

const MOST_REMEMBERED = 500;

/** Patterns and formats nearly always repeat from row to row, but may come from the data, so the memory is bounded. */
export function remembering<Result>(compute: (text: string) => Result): (text: string) => Result {
  const known = new Map<string, Result>();
  return (text) => {
    let result = known.get(text);
    if (result === undefined) {
      if (known.size >= MOST_REMEMBERED) known.clear();
      result = compute(text);
      known.set(text, result);
    }
    return result;
  };
}
