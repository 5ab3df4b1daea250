// Picking attributes by a list of names or by a pattern.
import { text } from '../definition/fields.ts';
import type { JavaPattern } from '../language/nifi/index.ts';
import type { Item } from './item.ts';

export const CORE_ATTRIBUTES = [
  'uuid',
  'filename',
  'path',
  'absolute.path',
  'mime.type',
  'priority',
  'discard.reason',
  'alternate.identifier',
];

/** Names with commas between them, or a YAML list. A name that holds a comma stands in double quotes. */
export const attributeNames = text
  .transform((list) =>
    Array.from(list.matchAll(/\s*"([^"]*)"|[^,]+/g), ([bare, quoted]) => quoted ?? bare.trim()).filter(Boolean),
  )
  .or(text.array());

/** The listed names, then those that match. Undefined when neither way of choosing is given. */
export function chosenNames(item: Item, listed: string[] = [], pattern?: JavaPattern): string[] | undefined {
  if (!pattern) return listed.length > 0 ? listed : undefined;
  return [...new Set([...listed, ...[...item.attributes().keys()].filter((name) => pattern.matches(name))])];
}
