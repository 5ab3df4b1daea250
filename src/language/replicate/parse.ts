import { Failure } from '../../common/failure.ts';
import { type LexedStatement, lexStatements } from '../sql/split.ts';
import { spelling, type Token } from '../sql/token.ts';
import { parse } from './replicate.generated.js';
import { mainTable, REPLICATE_RULES } from './select.ts';
import type { ReplicateStatement } from './statement.ts';

/** What the generated parser throws: its own complaint, or a refusal by the grammar. */
type Complaint = { location: { start: { offset: number } } } & (
  | { expected: { description?: string; text?: string }[] }
  | { problem: string; fix: string }
);

const EXAMPLE = 'A statement looks like REPLICATE [Orders], or REPLICATE [Orders] SELECT id, total FROM [Sales].';

/** Parses statements that are separated by semicolons. */
export function parseReplicate(text: string): ReplicateStatement[] {
  const statements = lexStatements(text, REPLICATE_RULES);
  if (statements.length === 0) throw new Failure('The query holds no statement.', EXAMPLE);
  return statements.map((statement) => {
    refuseKnownFaults(text, statement.tokens);
    return { ...parseStatement(text, statement), line: statement.line };
  });
}

function failureAt(text: string, offset: number, problem: string, fix: string): Failure {
  const lines = text.slice(0, offset).split('\n');
  return new Failure(`Line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1} of the query: ${problem}`, fix);
}

function refuseKnownFaults(text: string, tokens: Token[]): void {
  for (const [index, token] of tokens.entries()) {
    const refuse = (problem: string, fix: string) => failureAt(text, token.start, problem, fix);
    if (token.unclosed) {
      throw refuse(`this ${token.kind.replace(/.*String/, 'string')} is never closed.`, 'Add its closing mark.');
    }
    // Elsewhere the word may be a function or a column, but neither is followed by a name in brackets.
    if (index > 0 && /^(REPLICATE|CHECKCACHE)$/.test(spelling(token)) && tokens[index + 1]?.kind === 'name') {
      throw refuse('a new statement starts before the last one has ended.', 'Put a semicolon between them.');
    }
  }
}

function parseStatement(text: string, { tokens, start, end }: LexedStatement): ReplicateStatement {
  let withoutComments = '';
  for (const token of tokens) withoutComments += ' '.repeat(token.start - start - withoutComments.length) + token.text;
  try {
    const select = (offset: number) => text.slice(start + offset, end);
    return parse(withoutComments, { select, tableOf: mainTable }) as ReplicateStatement;
  } catch (error) {
    if (!(error instanceof Object && 'location' in error)) throw error;
    const complaint = error as Complaint;
    const offset = start + complaint.location.start.offset;
    if ('problem' in complaint) throw failureAt(text, offset, complaint.problem, complaint.fix);
    const wanted = new Set(complaint.expected.map((item) => item.description ?? (item.text && `"${item.text}"`)));
    const choices =
      [...wanted]
        .filter(Boolean)
        .join(', ')
        .replace(/, (?!.*, )/, ' or ') || 'a name';
    const found = tokens.find((token) => token.start >= offset);
    const problem = `expected ${choices}, but ${found ? `found ${found.text.slice(0, 40)}` : 'the statement ends'}.`;
    const hint = found?.text === '-' ? 'Put a name that holds a hyphen in brackets: [sales-2024].' : EXAMPLE;
    throw failureAt(text, offset, problem, hint);
  }
}
