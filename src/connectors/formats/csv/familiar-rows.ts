// Most rows of a large file show nothing new about it. V8 compiles a regular expression to machine code
// that passes over such rows in well under half the time that the scanner and the surveys take.
import { COMMA, QUOTE } from '../bytes.ts';
import type { ColumnSurvey } from '../inference/column-survey.ts';
import type { Syntax } from './scanner.ts';

/** Past these, the expression takes too long to compile, or too much stack to run. */
const MOST_FIELDS = 300;
export const MOST_MATCHED_BYTES = 2 << 20;

export interface KnownColumn {
  survey: ColumnSurvey;
  hasQuotedEmpty: boolean;
}

/** The source of an expression for one row that would change nothing that is known, if there can be one. */
export function familiarRow(
  columns: KnownColumn[],
  syntax: Syntax,
  quotesEverything: boolean,
  lastName?: Buffer,
): string | undefined {
  if (syntax.quote !== QUOTE || syntax.escape !== QUOTE || syntax.spaced || columns.length > MOST_FIELDS)
    return undefined;
  // Such a delimiter would cut a number or a date in two.
  if (/[-+.: ]/.test(String.fromCharCode(syntax.delimiter))) return undefined;
  const delimiter = `\\x${syntax.delimiter.toString(16).padStart(2, '0')}`;
  const fields: string[] = [];
  for (const { survey, hasQuotedEmpty } of columns) {
    const typed = survey.familiarValues(syntax.delimiter !== COMMA);
    if (typed === undefined && !survey.isText && survey.isTyped) return undefined;
    const bare = survey.isText ? [String.raw`[^${delimiter}"\r\n]*`] : [typed, ''];
    const quoted = survey.isText ? '"(?!"[^"])[^"]*(?:""[^"]*)*"' : typed && `"${typed}"`;
    const spellings = [...(quotesEverything ? [] : bare), quoted, hasQuotedEmpty ? '""' : undefined];
    fields.push(`(?:${[...spellings.filter((spelling) => spelling !== undefined), '[]'].join('|')})`);
  }
  // Empty rows, those that may end a COPY, and those that may be the header again are the scanner's.
  if (lastName)
    fields.push(String.raw`(?!"?${lastName.toString('hex').replace(/../g, '\\x$&')}"?\r?\n)${fields.pop()}`);
  return String.raw`(?![ \t"${delimiter}]*[\r\n]|\\)${fields.join(delimiter)}\r?\n`;
}
