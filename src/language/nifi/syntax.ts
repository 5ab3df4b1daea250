import { Failure } from '../../common/failure.ts';

/** A fault in a property's text. `offset` counts from the start of that text. */
export class PropertyError extends Failure {
  constructor(
    readonly offset: number,
    problem: string,
    fix?: string,
  ) {
    super(problem, fix);
  }
}

export interface Call {
  kind: 'call';
  name: string;
  args: Syntax[];
  offset: number;
}

export interface Chain {
  kind: 'chain';
  subject: Syntax;
  calls: Call[];
  offset: number;
}

export type Syntax =
  | Call
  | Chain
  | { kind: 'name' | 'string'; text: string; offset: number }
  | { kind: 'literal'; value: bigint | number | boolean | null; offset: number };

interface Complaint {
  location: { start: { offset: number } };
  expected: { description?: string; text?: string }[] | null;
  message: string;
}

/** Runs a generated parser, and words its complaint. `start` is where the text stands in its property. */
export function parsed<Tree>(
  parse: (text: string) => unknown,
  text: string,
  what: string,
  fix: string,
  start = 0,
): Tree {
  try {
    return parse(text) as Tree;
  } catch (error) {
    if (error instanceof RangeError) throw new PropertyError(start, `${what} is nested too deeply.`, 'Split it up.');
    if (!(error instanceof Object && 'location' in error)) throw error;
    const { location, expected, message } = error as Complaint;
    const { offset } = location.start;
    const wanted = new Set(expected?.map((item) => item.description ?? (item.text && `"${item.text}"`)));
    const choices = [...wanted]
      .filter(Boolean)
      .join(', ')
      .replace(/, (?!.*, )/, ' or ');
    const found = offset < text.length ? `found "${text[offset]}"` : 'it ends';
    const cause = expected ? `expected ${choices || 'something else'}, but ${found}` : message;
    throw new PropertyError(start + offset, `${what} is not valid at character ${start + offset + 1}: ${cause}.`, fix);
  }
}

export function checkArguments(signature: string, { name, args }: { name: string; args: unknown[] }): void {
  const names = signature
    .slice(name.length + 1, -1)
    .split(', ')
    .filter(Boolean);
  const least = names.filter((each) => !each.endsWith('?')).length;
  if (args.length >= least && (args.length <= names.length || signature.includes('…'))) return;
  throw new Failure(
    `${name}() does not take ${args.length} argument${args.length === 1 ? '' : 's'}.`,
    `Write ${signature}.`,
  );
}
