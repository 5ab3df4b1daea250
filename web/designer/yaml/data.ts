// A file's content. It is never changed in place, and Maps keep the order of keys that look like numbers.
export type Scalar = string | number | boolean | null;
export type Data = Scalar | Data[] | Entries;
export type Entries = Map<string, Data>;
export type Path = readonly (string | number)[];

export const isMap = (data: Data | undefined): data is Entries => data instanceof Map;
export const isScalar = (data: Data | undefined): data is Scalar | undefined => typeof data !== 'object' || !data;
export const entriesOf = (data: Data | undefined): Entries => (isMap(data) ? data : new Map());
export const textOf = (data: Data | undefined): string => (isScalar(data) ? String(data ?? '') : '');

/** One item counts as a list of one. */
export function itemsOf(data: Data | undefined): Data[] {
  return Array.isArray(data) ? data : data === undefined || data === null ? [] : [data];
}

export function fromJson(json: unknown): Data {
  if (Array.isArray(json)) return json.map(fromJson);
  if (typeof json !== 'object' || json === null) return (json ?? null) as Scalar;
  return new Map(Object.entries(json).map(([key, value]) => [key, fromJson(value)]));
}

export function get(data: Data | undefined, ...path: Path): Data | undefined {
  return path.reduce<Data | undefined>(
    (within, step) => (Array.isArray(within) ? within[step as number] : entriesOf(within).get(step as string)),
    data,
  );
}

/** With no value, it removes what is there. */
export function put(data: Data | undefined, [step, ...rest]: Path, value: Data | undefined): Data {
  if (step === undefined) return value ?? null;
  const inner = rest.length > 0 ? put(get(data, step), rest, value) : value;
  if (typeof step === 'number') return itemsOf(data).toSpliced(step, 1, ...(inner === undefined ? [] : [inner]));
  const entries = new Map(entriesOf(data));
  if (inner === undefined) entries.delete(step);
  else entries.set(step, inner);
  return entries;
}

/** As `put`, but a new key goes where `order` has it among the keys that are there. */
export function putInOrder(data: Data | undefined, key: string, value: Data | undefined, order: string[]): Entries {
  const entries = [...entriesOf(data)];
  const next = entries.findIndex(([each]) => order.indexOf(each) > order.indexOf(key));
  if (value === undefined || next < 0 || get(data, key) !== undefined) return entriesOf(put(data, [key], value));
  return new Map(entries.toSpliced(next, 0, [key, value]));
}

export function renameKey(data: Data | undefined, from: string, to: string): Entries {
  return new Map(Array.from(entriesOf(data), ([key, value]) => [key === from ? to : key, value]));
}

export function isSame(a: Data | undefined, b: Data | undefined): boolean {
  if (a === b) return true;
  if (isMap(a) && isMap(b)) return isSame([...a], [...b]);
  return Array.isArray(a) && Array.isArray(b) && a.length === b.length && a.every((item, at) => isSame(item, b[at]));
}

export const isWithin = (path: Path, outer: Path): boolean => outer.every((step, index) => path[index] === step);

/** The name itself if it is free, or else with the first free number after it. */
export function freeName(name: string, taken: string[]): string {
  let free = name;
  for (let number = 2; taken.includes(free); number++) free = `${name}_${number}`;
  return free;
}
