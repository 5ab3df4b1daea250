// Text operations that the expression language and RecordPath share.
import { requireRoom } from '../../expression/limits.ts';

type Cut = (text: string, mark: string | null) => string;

function cut(find: 'indexOf' | 'lastIndexOf', keep: 'before' | 'after'): Cut {
  return (text, mark) => {
    const index = mark ? text[find](mark) : -1;
    if (index < 0 || !mark) return text;
    return keep === 'before' ? text.slice(0, index) : text.slice(index + mark.length);
  };
}

/** Each gives the whole text when the mark is absent. */
export const CUTS: Record<string, Cut> = {
  substringBefore: cut('indexOf', 'before'),
  substringBeforeLast: cut('lastIndexOf', 'before'),
  substringAfter: cut('indexOf', 'after'),
  substringAfterLast: cut('lastIndexOf', 'after'),
};

export function replaceLiteral(text: string, search: string, replacement: string): string {
  let length = text.length;
  return text.replaceAll(search, () => {
    length += replacement.length - search.length;
    if (length > text.length) requireRoom(length);
    return replacement;
  });
}

export function pad(text: string, side: 'padStart' | 'padEnd', length: number, filler: string | null): string {
  requireRoom(length);
  return text[side](length, filler || '_');
}
