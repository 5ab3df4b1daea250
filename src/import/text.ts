import { isAscii } from 'node:buffer';
import { markedEncoding } from '../connectors/formats/text-file.ts';

/** A byte order mark outranks the `declared` encoding, which an editor leaves as it was. Throws on bytes that fit neither. */
export function textOf(bytes: Buffer, declared?: string): string {
  const decoder = new TextDecoder(markedEncoding(bytes) ?? declared, { fatal: true });
  // A decoder gives large texts two bytes a character, which slows all that is cut from them.
  if (isAscii(bytes)) return bytes.toString('latin1');
  // Unless it streams, Node 20 reads windows-1252 as ISO 8859-1, and so loses € and the curly quotes.
  return decoder.decode(bytes, { stream: decoder.encoding === 'windows-1252' });
}
