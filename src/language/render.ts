// Joins a template's text and values, escaping each value for its place. SQL and shells have files of their own.
import { Failure } from '../common/failure.ts';
import type { Insert, Template } from './template.ts';

export function render(
  parts: Template['parts'],
  escapeValue: (text: string, before: string, insert: Insert) => string,
): string {
  return parts.reduce<string>(
    (before, part) => before + (typeof part === 'string' ? part : escapeValue(part.value.text ?? '', before, part)),
    '',
  );
}

export function renderText(parts: Template['parts']): string {
  return render(parts, (text) => text);
}

const LONGEST_URL = 100_000;
const PATH_SCHEME = /^(file|sqlite|duckdb):/i;

/** A value that starts the URL may be all of it. Any other is one piece of it, and cannot add another. */
export function renderUrl({ parts }: Template): string {
  return render(parts, (text, before, { source }) => {
    if (before.length > LONGEST_URL)
      throw new Failure('The URL is longer than 100,000 characters.', 'Send the values in a body.');
    if (before === '' || PATH_SCHEME.test(before)) return text;
    if (/^\.\.?$/.test(text) && /^[^?#]*\/\.?$/.test(before)) {
      throw new Failure(
        `${source} is "${text}", which would lead out of its place in the URL.`,
        'Give it another value.',
      );
    }
    const isHostAndPort = /^[^/]*\/\/([^/?#]*@)?$/.test(before) && /^([\w.-]+|\[[\da-f:]+\]):\d+$/i.test(text);
    return isHostAndPort ? text : encodeURIComponent(text);
  });
}
