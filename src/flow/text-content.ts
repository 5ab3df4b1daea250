// Reading and writing an item's content as text, in bounded memory.

import { readFileSync } from 'node:fs';
import { codeOf, Failure } from '../common/failure.ts';
import { codePath } from '../connectors/local/project-path.ts';
import { parseJson } from '../language/nifi/json/parse.ts';
import { type Json, textOfJson } from '../language/nifi/json/value.ts';
import { Charset } from './charset.ts';
import { Content } from './content.ts';
import { choice } from './fields.ts';
import type { Step } from './processor.ts';

/** Content up to this size is handled at once, with nothing to wait for. */
export const SMALL_BYTES = 256 * 1024;
const MEGABYTE = 1024 * 1024;

export function wholeText(content: Content, megabytes: number, what: string): string {
  if (content.size <= megabytes * MEGABYTE) return Charset.utf8.decode(content.bytes());
  throw new Failure(
    `The content is over ${megabytes} MB, the most that is read as one ${what}.`,
    'Split it first, or use a record processor.',
  );
}

export function readJson(content: Content): Json {
  return parseJson(wholeText(content, 64, 'JSON document'));
}

export const nullRepresentation = choice(['empty string', "the string 'null'"], { null: "the string 'null'" })
  .prefault('empty string')
  .meta({ description: 'What a JSON null becomes.' });

export function jsonAsText(value: Json, representation: 'empty string' | "the string 'null'"): string {
  return textOfJson(value) ?? (representation === 'empty string' ? '' : 'null');
}

/** Each line keeps its LF, CR or CRLF. `longest` counts characters. */
export function* linesOf(content: Content, charset: Charset, longest: number): Generator<string> {
  const checked = (line: string): string => {
    if (line.length <= longest) return line;
    throw new Failure(
      `A line is longer than the limit of ${longest} characters.`,
      'Check the line endings, or raise maximum_buffer_size.',
    );
  };
  let begun = '';
  let heldReturn = '';
  for (const piece of content.size <= SMALL_BYTES ? [charset.decode(content.bytes())] : charset.pieces(content)) {
    const text = heldReturn + piece;
    // A CR at the end may be the first half of a CRLF.
    const ends = /\n|\r\n|\r(?!$)/g;
    let start = 0;
    while (ends.test(text)) {
      yield checked(begun + text.slice(start, ends.lastIndex));
      [begun, start] = ['', ends.lastIndex];
    }
    heldReturn = text.endsWith('\r') ? '\r' : '';
    begun = checked(begun + text.slice(start, text.length - heldReturn.length));
  }
  if (begun || heldReturn) yield begun + heldReturn;
}

export function endingOf(line: string): string {
  return line.endsWith('\n') ? (line.endsWith('\r\n') ? '\r\n' : '\n') : line.endsWith('\r') ? '\r' : '';
}

/** Calls `use` with the texts as new content: at once if they are small, else when they have been streamed to disk. */
export function writeTexts(
  texts: Iterator<string>,
  charset: Charset,
  step: Step,
  use: (content: Content) => void,
): void | Promise<void> {
  let isDone = false;
  const gather = (): string => {
    let text = '';
    while (!isDone && text.length < SMALL_BYTES) {
      const next = texts.next();
      if (next.done) isDone = true;
      else text += next.value;
    }
    return text;
  };
  const first = charset.encode(gather());
  if (isDone) return use(Content.of(first));
  function* chunks(): Generator<Buffer> {
    yield first;
    while (!isDone) yield charset.encode(gather(), false);
  }
  return step.write(chunks()).then(use);
}

export const isInlineJson = (written: string): boolean => /^\s*([[{]|\/[/*])/.test(written);

/** An option that holds JSON text, or the path of a file that does. */
export function jsonOrFile(written: string, root: string): string {
  try {
    return isInlineJson(written) ? written : readFileSync(codePath(root, written.trim()), 'utf8');
  } catch (error) {
    throw new Failure(
      `"${written}" is neither JSON nor a file that can be read (${codeOf(error)}).`,
      "A path starts from the project's folder.",
    );
  }
}
