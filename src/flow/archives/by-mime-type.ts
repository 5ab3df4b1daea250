import { Failure } from '../../common/failure.ts';
import type { Item } from '../item.ts';

export const FROM_MIME_TYPE = 'use mime.type attribute';

/** The format that an option names, or else the item's. Undefined for an item of some other type. */
export function byMimeType<Format extends string>(
  chosen: NoInfer<Format> | typeof FROM_MIME_TYPE,
  formats: Record<Format, { mimeTypes: string[] }>,
  item: Item,
  option: string,
): Format | undefined {
  if (chosen !== FROM_MIME_TYPE) return chosen;
  const mimeType = item.get('mime.type')?.toLowerCase();
  if (mimeType === undefined) throw new Failure('The item has no mime.type.', `Set "${option}".`);
  return (Object.keys(formats) as Format[]).find((format) => formats[format].mimeTypes.includes(mimeType));
}
