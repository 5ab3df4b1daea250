// Finds the tables that SQL names, in any dialect. It does not see into views, routines or SQL that is built as text.
import { SQL_RULES } from './dialect.ts';
import { lexStatements } from './split.ts';
import { nameOf, spelling, type Token } from './token.ts';

export interface StatementTables {
  reads: string[];
  writes: string[];
}

const RULES = { ...SQL_RULES.postgres, backtickNames: true };
const PLACEHOLDER = /\{\w+:[^{}]*\}|\$\$(?!(?:begin|declare|select)\b)\w+|(?<![\w$])\$[a-z]\w*(?![\w$])/gi;
const BEFORE_A_NAME = /^(TABLE|ONLY|LATERAL|IF|NOT|EXISTS|INTO|FROM|OR|IGNORE|REPLACE|TEMP|TEMPORARY|UNLOGGED)$/;
const NOT_A_NAME = /^(SELECT|WITH|VALUES|SET|OUTFILE|DUMPFILE|STDIN|STDOUT|DUAL|\d.*)$/;
const ENDS_A_LIST =
  /^(WHERE|GROUP|HAVING|ORDER|LIMIT|WINDOW|QUALIFY|UNION|EXCEPT|INTERSECT|SELECT|SET|RETURNING|FOR|WHEN|CONFLICT|DUPLICATE|VALUES|INSERT|ADD|RENAME|ALTER|DROP)$/;

type Access = keyof StatementTables;

/** One level of parentheses. */
interface Level {
  /** FROM is also a word of EXTRACT, TRIM and their kin. */
  isQuery?: boolean;
  /** What a comma here goes on with. */
  list?: Access;
}

const isName = (token: Token | undefined): token is Token => token?.kind === 'name' || token?.kind === 'word';

/** What is done to the table that is named after the word at this place, if one is. */
function accessAt(words: string[], at: number, level: Level): Access | undefined {
  const [word, previous = ''] = [words[at], words[at - 1]];
  switch (word) {
    case 'FROM':
      if (previous === 'DELETE') return 'writes';
      return level.isQuery && !(previous === 'DISTINCT' && /^(IS|NOT)$/.test(words[at - 2] ?? ''))
        ? 'reads'
        : undefined;
    case 'JOIN':
      return 'reads';
    case 'USING':
      return words[at + 1] !== '(' && /^(MERGE|DELETE|WITH)$/.test(words[0] ?? '') ? 'reads' : undefined;
    case 'INTO':
    case 'TRUNCATE':
      return words[at + 1] === '(' ? undefined : 'writes';
    case 'INSERT':
    case 'MERGE':
    case 'UPDATE':
    case 'DELETE':
      return /^(FOR|DO|KEY|THEN|ON|OR|AFTER|BEFORE|GRANT|REVOKE|,)$/.test(previous) ? undefined : 'writes';
    case 'TABLE':
    case 'VIEW':
      return /^(CREATE|ALTER|DROP)$/.test(words[0] ?? '') && at < 6 ? 'writes' : undefined;
    case 'COPY':
      return at > 0
        ? undefined
        : words.find((each) => each === 'FROM' || each === 'TO') === 'FROM' && words[1] !== '('
          ? 'writes'
          : 'reads';
    case 'TO':
      return previous === 'RENAME' ? 'writes' : undefined;
    default:
      return word === ',' ? level.list : undefined;
  }
}

/** The dotted name that starts here, and the place after it. */
function nameAt(tokens: Token[], start: number): { name: string; end: number } | undefined {
  let at = start;
  while (BEFORE_A_NAME.test(spelling(tokens[at])) && spelling(tokens[at + 1]) !== '.') at++;
  const mark = /^[#@]$/.test(spelling(tokens[at])) ? tokens[at++]?.text : '';
  const parts: string[] = [];
  for (let token = tokens[at]; isName(token) && !NOT_A_NAME.test(spelling(token)); token = tokens[++at]) {
    parts.push(nameOf(token));
    if (spelling(tokens[++at]) !== '.') break;
  }
  return parts.length > 0 ? { name: mark + parts.join('.'), end: at } : undefined;
}

/** The names that WITH defines, in lower case. */
function commonTablesOf(tokens: Token[], words: string[]): Set<string> {
  const isDefinedAt = (at: number): boolean => {
    let next = at + 1;
    if (words[next] === '(')
      while (words[next++] !== ')') if (next >= words.length || words[next] === '(') return false;
    return words[next] === 'AS' && /^(\(|NOT|MATERIALIZED)$/.test(words[next + 1] ?? '');
  };
  const defined = tokens.filter(
    (token, at) => isName(token) && /^(WITH|RECURSIVE|,)$/.test(words[at - 1] ?? '') && isDefinedAt(at),
  );
  return new Set(defined.map((token) => nameOf(token).toLowerCase()));
}

function tablesOf(tokens: Token[]): StatementTables {
  const words = tokens.map(spelling);
  const common = commonTablesOf(tokens, words);
  const found: StatementTables = { reads: [], writes: [] };
  const aliases = new Map<string, string>();
  const levels: Level[] = [{}];
  for (const [at, word] of words.entries()) {
    const level = levels.at(-1) ?? {};
    const opensJoin = word === '(' && level.list === 'reads' && /^(FROM|JOIN)$/.test(words[at - 1] ?? '');
    const access = opensJoin ? 'reads' : accessAt(words, at, level);
    if (word === '(') levels.push(opensJoin ? { list: 'reads' } : {});
    if (word === ')') levels.pop();
    if (/^(SELECT|UPDATE|DELETE)$/.test(word)) level.isQuery = true;
    if (ENDS_A_LIST.test(word)) level.list = undefined;
    if (!access) continue;
    if (/^(FROM|USING|TRUNCATE)$/.test(word) || words[0] === 'DROP') level.list = access;
    const { name, end = 0 } = nameAt(tokens, at + 1) ?? {};
    const isFunction = access === 'reads' && words[end] === '(' && word !== 'COPY';
    if (name === undefined || isFunction || name.startsWith('@') || common.has(name.toLowerCase())) continue;
    found[access].push(name);
    const alias = tokens[words[end] === 'AS' ? end + 1 : end];
    if (access === 'reads' && isName(alias)) aliases.set(nameOf(alias).toLowerCase(), name);
  }
  const byAlias = /^(UPDATE|DELETE)$/.test(words[0] ?? '');
  const writes = [...new Set(found.writes.map((name) => (byAlias && aliases.get(name.toLowerCase())) || name))];
  const renamed = words.includes('RENAME') && writes.length === 2 ? writes.splice(0, 1) : [];
  return { reads: [...new Set([...found.reads, ...renamed])], writes };
}

/** Turns placeholders into words, which a parser takes as names or parts of names. */
export function hidePlaceholders(sql: string): { plain: string; restore(name: string): string } {
  const hidden: string[] = [];
  const index = (written: string): number =>
    hidden.includes(written) ? hidden.indexOf(written) : hidden.push(written) - 1;
  return {
    plain: sql.replace(PLACEHOLDER, (written) => `millrace_${index(written)}_placeholder`),
    restore: (name) => name.replace(/millrace_(\d+)_placeholder/g, (word, place) => hidden[Number(place)] ?? word),
  };
}

/** For each statement that names any. A temporary table stands for those that filled it. Placeholders stay in names. */
export function tablesIn(sql: string): StatementTables[] {
  const { plain, restore } = hidePlaceholders(sql);
  const temporary = new Map<string, Set<string>>();
  return lexStatements(plain, RULES).flatMap(({ tokens }) => {
    const found = tablesOf(tokens);
    const reads = new Set(found.reads.flatMap((name) => [...(temporary.get(name.toLowerCase()) ?? [name])]));
    const makesTemporary =
      spelling(tokens[0]) === 'CREATE' && tokens.slice(1, 4).some((token) => /^TEMP(ORARY)?$/.test(spelling(token)));
    const writes = found.writes.filter((name) => {
      const earlier = temporary.get(name.toLowerCase());
      if (!earlier && !makesTemporary && !name.startsWith('#')) return true;
      temporary.set(name.toLowerCase(), new Set([...(earlier ?? []), ...reads]));
      return false;
    });
    return reads.size + writes.length > 0 ? [{ reads: [...reads].map(restore), writes: writes.map(restore) }] : [];
  });
}
