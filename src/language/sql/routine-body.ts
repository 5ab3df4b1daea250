import { isSignificant, spelling, type Token } from './token.ts';

const STRINGS = new Set(['string', 'escapeString', 'dollarString']);

/** The strings that PostgreSQL will run as code, each with its language in lower case. */
export function routineBodies(tokens: Token[]): Map<Token, string> {
  const bodies = new Map<Token, string>();
  let statement: Token[] = [];
  for (const token of tokens.filter(isSignificant)) {
    if (spelling(token) !== ';') {
      statement.push(token);
      continue;
    }
    addBodies(statement, bodies);
    statement = [];
  }
  addBodies(statement, bodies);
  return bodies;
}

function addBodies(statement: Token[], bodies: Map<Token, string>): void {
  const words = statement.map(spelling);
  const definesRoutine = words.includes('CREATE') && (words.includes('FUNCTION') || words.includes('PROCEDURE'));
  const languageAt = words.lastIndexOf('LANGUAGE');
  const named = languageAt < 0 ? undefined : statement[languageAt + 1];
  const language = named?.text.replace(/['"]/g, '').toLowerCase() ?? 'plpgsql';
  statement.forEach((token, index) => {
    if (!STRINGS.has(token.kind) || token === named) return;
    const before = words[index - 1];
    const followsDo = before === 'DO' || (words[index - 3] === 'DO' && words[index - 2] === 'LANGUAGE');
    if (followsDo || (definesRoutine && before === 'AS')) bodies.set(token, language);
    else if (before === 'EXECUTE') bodies.set(token, 'sql');
  });
}
