// Rewrites the function calls of a SELECT, from the inside out.
import { Failure } from '../../common/failure.ts';
import { tokenize } from '../sql/lexer.ts';
import { isSignificant, spelling } from '../sql/token.ts';
import { REPLICATE_RULES } from './select.ts';

/** Is given a name in upper case and the arguments as SQL. Undefined leaves the call as it is. */
export type CallRewriter = (name: string, args: string[]) => string | undefined;

/** An argument may be spelt twice in what replaces its call, so nesting could double the text at each level. */
const MOST_CHARACTERS = 10_000_000;

export function rewriteCalls(sql: string, rewrite: CallRewriter): string {
  /** The open parentheses. `start` is where the name before one begins in the text around it. */
  const open: { around: string[]; name?: string; start: number }[] = [];
  let args = [''];
  let word: { name: string; start: number } | undefined;
  let follows = '';
  const append = (text: string) => {
    args[args.length - 1] += text;
  };
  for (const token of tokenize(sql, REPLICATE_RULES)) {
    const start = args.at(-1)?.length ?? 0;
    const mark = token.kind === 'word' ? '' : spelling(token);
    const call = mark === ')' ? open.pop() : undefined;
    if (mark === '(') {
      open.push({ around: args, name: word?.name, start: word?.start ?? start });
      args = [''];
    } else if (call) {
      const inner = args;
      const given = inner.length === 1 && inner[0]?.trim() === '' ? [] : inner;
      const replacement = call.name === undefined ? undefined : rewrite(call.name, given);
      args = call.around;
      if (replacement !== undefined) args[args.length - 1] = args.at(-1)?.slice(0, call.start) ?? '';
      append(replacement ?? `(${inner.join(',')})`);
      if ((replacement?.length ?? 0) > MOST_CHARACTERS)
        throw new Failure('The SELECT nests its functions too deeply.', 'Simplify it.');
    } else if (mark === ',' && open.length > 0) args.push('');
    else append(token.text);
    if (!isSignificant(token)) continue;
    word = token.kind === 'word' && follows !== '.' ? { name: spelling(token), start } : undefined;
    follows = token.text;
  }
  // Parentheses that are never closed are for DuckDB to complain of.
  return open.length > 0 ? sql : (args[0] as string);
}
