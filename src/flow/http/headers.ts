import { isUtf8 } from 'node:buffer';

/** Headers by the names that they were sent under. Values of one name are joined by commas. */
export function headersOf(raw: string[]): Map<string, string> {
  const headers = new Map<string, string>();
  for (let at = 0; at < raw.length; at += 2) {
    const [name, latin1] = [raw[at] as string, raw[at + 1] as string];
    const bytes = Buffer.from(latin1, 'latin1');
    const value = isUtf8(bytes) ? bytes.toString() : latin1;
    headers.set(name, headers.has(name) ? `${headers.get(name)},${value}` : value);
  }
  return headers;
}
