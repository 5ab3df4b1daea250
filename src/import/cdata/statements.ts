// A job's statements, each with the job's options written into its WITH.
import { REPLICATE_RULES } from '../../language/replicate/select.ts';
import { escapeQuotes } from '../../language/sql/literal.ts';
import { lexStatements } from '../../language/sql/split.ts';
import { nameOf, spelling, type Token } from '../../language/sql/token.ts';

export interface JobStatement {
  /** What a task that runs it should be called. */
  name: string;
  text: string;
  kind: 'replicate' | 'sql' | 'unknown';
}

/** A statement, and its tokens, whose places count from `start`. */
interface Piece {
  text: string;
  start: number;
  tokens: Token[];
}

const OPENING = /^(REPLICATE|CHECKCACHE)$/;
const SQL_VERB = /^(SELECT|WITH|INSERT|UPDATE|DELETE|MERGE|CREATE|ALTER|DROP|TRUNCATE|CALL|EXEC|EXECUTE|GRANT)$/;
const SAME_OPTION: Record<string, string> = { TRUNCATETABLEDATA: 'TRUNCATETABLE' };
const optionKey = (name: string): string => SAME_OPTION[name.toUpperCase()] ?? name.toUpperCase();

/** Sync takes one statement a task, so files of them often have no semicolons. */
function pieces(text: string): Piece[] {
  return lexStatements(text, REPLICATE_RULES).flatMap(({ tokens }) => {
    const opens = (token: Token, at: number): boolean =>
      at === 0 ||
      (OPENING.test(spelling(token)) &&
        /\n[ \t]*$/.test(text.slice(tokens[at - 1]?.start, token.start)) &&
        tokens[at + 1]?.text !== '(');
    const firsts = tokens.flatMap((token, at) => (opens(token, at) ? at : []));
    return firsts.map((first, at) => {
      const own = tokens.slice(first, firsts[at + 1]);
      const [start, last] = [own[0]?.start ?? 0, own.at(-1) as Token];
      return { text: text.slice(start, last.start + last.text.length), start, tokens: own };
    });
  });
}

/** The index of the first token after the destination, its exclusions and its columns. */
function afterDestination(tokens: Token[]): number {
  const word = (at: number): string => spelling(tokens[at]);
  let at = /^(SELECT|WITH|\()$/.test(word(1)) ? 1 : 2;
  for (let depth = 0; at < tokens.length; at++) {
    if (word(at) === '(' && (depth > 0 || word(at + 1) !== 'SELECT')) depth++;
    else if (depth > 0) depth -= Number(word(at) === ')');
    else if (word(at) === '.' || word(at) === 'EXCLUDE') at++;
    else break;
  }
  return at;
}

function withOptions({ text, start, tokens }: Piece, options: Map<string, string>): string {
  const at = afterDestination(tokens);
  const hasOwn = spelling(tokens[at]) === 'WITH' && !/^(AS|\()$/.test(spelling(tokens[at + 2]));
  const select = tokens.findIndex((token) => spelling(token) === 'SELECT');
  const own = hasOwn ? tokens.slice(at, select < 0 ? undefined : select).map((each) => optionKey(spelling(each))) : [];
  const added = [...options]
    .filter(([name]) => !own.includes(optionKey(name)))
    .map(([name, value]) => `${name} = '${escapeQuotes(value)}'`)
    .join(', ');
  if (added === '') return text;
  const offset = (tokens[hasOwn ? at + 1 : at]?.start ?? Infinity) - start;
  const [before, after] = [text.slice(0, offset).replace(/ *$/, ''), text.slice(offset)];
  return `${before} ${hasOwn ? `${added},` : `WITH ${added}`} ${after}`.trimEnd();
}

export function statementsOf(queries: string[], options: Map<string, string>): JobStatement[] {
  return queries.flatMap(pieces).map((piece) => {
    const { text, tokens } = piece;
    const verb = spelling(tokens[0]);
    const named = tokens[spelling(tokens[2]) === '.' ? 3 : 1];
    const table = named && OPENING.test(verb) ? nameOf(named) : verb.toLowerCase();
    return {
      name: verb === 'CHECKCACHE' ? `check_${table}` : table,
      text: verb === 'REPLICATE' ? withOptions(piece, options) : text,
      kind: OPENING.test(verb) ? 'replicate' : SQL_VERB.test(verb) ? 'sql' : 'unknown',
    };
  });
}
