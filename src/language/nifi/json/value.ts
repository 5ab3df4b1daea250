// JSON in memory, with nothing altered: numbers keep their digits, and objects the order of their keys.

export class JsonNumber {
  /** @param text As JSON spells it. */
  constructor(readonly text: string) {}
}

export type JsonObject = Map<string, Json>;
export type Json = null | boolean | string | JsonNumber | Json[] | JsonObject;

/** A value, and where it stands. The root has no parent. */
export interface Place {
  value: Json;
  key: string | number;
  parent: Place | undefined;
}

export const rootOf = (value: Json): Place => ({ value, key: '', parent: undefined });

export function isContainer(value: Json | undefined): value is Json[] | JsonObject {
  return Array.isArray(value) || value instanceof Map;
}

export function childrenOf(parent: Place): Place[] {
  if (!isContainer(parent.value)) return [];
  return Array.from<[string | number, Json], Place>(parent.value.entries(), ([key, value]) => ({ value, key, parent }));
}

/** The place and all that lies below it, each before its children. */
export function descendantsOf(place: Place, found: Place[] = []): Place[] {
  found.push(place);
  for (const child of childrenOf(place)) descendantsOf(child, found);
  return found;
}

/** A negative index counts from the end. */
export function elementsAt(parent: Place, indexes: number[]): Place[] {
  const list = parent.value;
  if (!Array.isArray(list)) return [];
  return indexes
    .map((index) => (index < 0 ? index + list.length : index))
    .filter((key) => key >= 0 && key < list.length)
    .map((key) => ({ value: list[key] as Json, key, parent }));
}

export function setAt(place: Place, value: Json): void {
  const holder = place.parent?.value;
  if (holder instanceof Map) holder.set(place.key as string, value);
  else if (Array.isArray(holder)) holder[place.key as number] = value;
  place.value = value;
}

export function removeAll(places: Place[]): void {
  const doomed = new Map<Json[], Set<string | number>>();
  for (const { parent, key } of places) {
    if (parent?.value instanceof Map) parent.value.delete(key as string);
    else if (Array.isArray(parent?.value)) doomed.set(parent.value, (doomed.get(parent.value) ?? new Set()).add(key));
  }
  for (const [list, indexes] of doomed) {
    let kept = 0;
    for (const [index, item] of list.entries()) if (!indexes.has(index)) list[kept++] = item;
    list.length = kept;
  }
}

export function copyJson(value: Json): Json {
  if (Array.isArray(value)) return value.map(copyJson);
  return value instanceof Map ? new Map(Array.from(value, ([key, member]) => [key, copyJson(member)])) : value;
}

const NEEDS_ESCAPES = /[^ !#-[\]-\ud7ff]/;

const inQuotes = (text: string): string => (NEEDS_ESCAPES.test(text) ? JSON.stringify(text) : `"${text}"`);

/** `margin` turns on the layout of Jackson's pretty printer, which is NiFi's. */
function write(value: Json, margin: string | undefined): string {
  if (typeof value === 'string') return inQuotes(value);
  if (value instanceof JsonNumber) return value.text;
  if (!isContainer(value)) return String(value);
  if (Array.isArray(value)) {
    const items = value.map((item) => write(item, margin));
    return margin ? `[ ${items.join(', ')}${items.length > 0 ? ' ' : ''}]` : `[${items.join(',')}]`;
  }
  const inner = margin && `${margin}  `;
  let text = '';
  for (const [key, member] of value)
    text += `${text && ','}${inner ?? ''}${inQuotes(key)}${margin ? ' : ' : ':'}${write(member, inner)}`;
  return `{${text}${margin ? (text ? margin : ' ') : ''}}`;
}

export function writeJson(value: Json, pretty = false): string {
  return write(value, pretty ? '\n' : undefined);
}

/** A string without its quotes, and anything else as JSON. */
export function textOfJson(value: Json): string | null {
  return value === null || typeof value === 'string' ? value : writeJson(value);
}
