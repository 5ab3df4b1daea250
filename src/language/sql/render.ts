import { Failure } from '../../common/failure.ts';
import type { Insert, Template } from '../template.ts';
import { isIdentifier } from '../value.ts';
import { SQL_RULES, type SqlDialect, type SqlRules } from './dialect.ts';
import { tokenize } from './lexer.ts';
import {
  dollarQuote,
  escapeBackslashes,
  escapeQuotes,
  isBareNumber,
  keepingLineBreaks,
  splitDollarString,
  withPlainQuotes,
} from './literal.ts';
import { routineBodies } from './routine-body.ts';
import { comparedColumns, speltLike } from './text-dates.ts';
import { HOLE, isSignificant, nameOf, quoteNameFor, spelling, type Token } from './token.ts';

const WORD_CHARACTERS = /^[\p{L}\p{M}\p{N}_]*$/u;
const UNSENDABLE = /[\0\p{Surrogate}]/u;

/** The SQL with each value escaped for the place where it stands. */
export function renderSql(template: Template, dialect: SqlDialect): string {
  const inserts: Insert[] = [];
  const pieces = template.parts.map((part) => {
    const [source, text] = typeof part === 'string' ? ['The SQL', part] : [part.source, part.value.text];
    if (text !== null && UNSENDABLE.test(text)) {
      const what = text.includes(HOLE) ? 'a NUL character' : 'half of a Unicode surrogate pair';
      throw new Failure(`${source} holds ${what}, which SQL text cannot carry.`, 'Remove it from the text.');
    }
    if (typeof part === 'string') return part;
    if (part.value.type === 'identifier') return checkedIdentifier(part);
    if (part.value.type === 'sql' && text !== null) return text;
    inserts.push(part);
    return HOLE;
  });
  const rules = SQL_RULES[dialect];
  let sql = pieces.join('');
  if (rules.flattensSpaces && inserts.length > 0) sql = tokenize(sql, rules).map(withPlainQuotes).join('');
  return new Renderer(inserts.reverse(), rules).code(sql);
}

function checkedIdentifier({ source, value: { text } }: Insert): string {
  if (text !== null && isIdentifier(text)) return text;
  throw new Failure(
    `${source} is an identifier, but its value is not a plain name such as orders or sales.orders.`,
    `For any other name, declare it as a string and write [${source}].`,
  );
}

/** Fills the holes of a text from left to right. */
class Renderer {
  /** @param pending The value of the first hole comes last. */
  constructor(
    private readonly pending: Insert[],
    private readonly rules: SqlRules,
  ) {}

  code(sql: string): string {
    if (!sql.includes(HOLE)) return sql;
    const tokens = tokenize(sql, this.rules);
    const bodies = this.rules.codeInStrings ? routineBodies(tokens) : undefined;
    const hasDates = this.rules.textDates && this.pending.some(({ value }) => value.type === 'datetime');
    const compared = hasDates ? comparedColumns(tokens) : undefined;
    let previous: Token | undefined;
    const pieces = tokens.map((token) => {
      const piece = token.text.includes(HOLE)
        ? (this.dateLike(compared?.get(token)) ?? this.token(token, sql, previous, bodies?.get(token)))
        : token.text;
      if (isSignificant(token)) previous = token;
      return piece;
    });
    return pieces.join('');
  }

  /** The next value, if it is a date and is compared with a column. */
  private dateLike(column: string | undefined): string | undefined {
    const value = this.pending.at(-1)?.value;
    const date = column && value?.type === 'datetime' && value.text ? speltLike(column, value.text) : undefined;
    if (date) this.take();
    return date;
  }

  /** @param language Set when the token is a string that holds code. */
  private token(token: Token, sql: string, previous: Token | undefined, language: string | undefined): string {
    const { kind, text, start } = token;
    if (token.unclosed) this.refuse('stands after a quote, bracket or comment that is never closed.', 'Close it.');
    if (kind === 'comment') return this.fill(text, (value) => value.replace(/[\r\n*/'"$]|--+/g, ' ') || ' ');
    if (kind === 'conditionalCode') return this.fillWithWords(text, 'stands in a comment that the server runs');
    if (kind === 'word') return this.word(token, sql, previous);
    if (kind === 'dollarString') {
      const [body, tag] = splitDollarString(text);
      return dollarQuote(this.content(body, language), tag);
    }
    if (kind === 'alternativeString') {
      const quote = text.indexOf("'");
      return ` ${text.slice(0, quote - 1)}${this.quoted(this.fill(text.slice(quote + 2, -2)))}`;
    }
    const isUnicode = this.rules.escapeStrings && sql.slice(Math.max(0, start - 2), start).toUpperCase() === 'U&';
    if (kind === 'escapeString' || isUnicode || (kind === 'string' && this.rules.backslashStrings)) {
      return this.withBackslashes(token, language);
    }
    // Brackets become quotes here, since a value could make them look like an array's.
    if (kind === 'name') return quoteNameFor(this.fill(nameOf(token)), this.rules);
    const quote = text[0] as string;
    const isNational = spelling(previous) === 'N' && previous?.start === start - 1;
    return this.quoted(this.content(text.slice(1, -1).replaceAll(quote + quote, quote), language), isNational);
  }

  private quoted(text: string, isNational = false): string {
    const literal = `'${escapeQuotes(this.rules.backslashStrings ? escapeBackslashes(text) : text)}'`;
    if (!this.rules.nationalStrings) return literal;
    const unbroken = keepingLineBreaks(literal);
    return isNational || !/\P{ASCII}/u.test(text) ? unbroken : ` N${unbroken}`;
  }

  /** The value of a string, before it is quoted again. */
  private content(text: string, language: string | undefined): string {
    if (language === undefined) return this.fill(text);
    return /^(sql|plpgsql)$/.test(language) ? this.code(text) : this.fillWithWords(text, `stands in ${language} code`);
  }

  private withBackslashes({ text }: Token, language: string | undefined): string {
    if (language !== undefined) return this.fillWithWords(text, 'stands in code that is written as an escape string');
    const quote = text.slice(-1);
    return text.replace(/\\.|\0/gs, (match) => {
      if (!match.includes(HOLE)) return match;
      if (match !== HOLE) this.refuse('follows a backslash in an escape string.', 'Double the backslash.');
      return this.fill(match, (value) => escapeBackslashes(value).replaceAll(quote, quote + quote));
    });
  }

  private word({ text, start }: Token, sql: string, previous: Token | undefined): string {
    const before = sql[start - 1] ?? ' ';
    const after = sql[start + text.length] ?? ' ';
    if (text !== HOLE || before === '.' || after === '.') return this.fillWithWords(text, 'is part of a bare name');

    const { value } = this.take();
    let literal = value.text ?? 'NULL';
    if (value.text !== null && !isBareNumber(value, this.rules)) {
      literal = this.quoted(previous?.kind === 'escapeString' ? escapeBackslashes(literal) : literal);
    } else if (literal.startsWith('-') && sql.startsWith('::', start + 1)) {
      literal = `(${literal})`;
    }
    // The spaces keep it from fusing with a neighbour into a comment, an operator or a longer string.
    return `${/[\s(,[]/.test(before) ? '' : ' '}${literal}${/['"]/.test(after) ? ' ' : ''}`;
  }

  private fill(text: string, escaped: (value: string) => string = (value) => value): string {
    return text.replaceAll(HOLE, () => escaped(this.take().value.text ?? ''));
  }

  /** For a place that has no way to escape. */
  private fillWithWords(text: string, place: string): string {
    return text.replaceAll(HOLE, () => {
      const { source, value } = this.take();
      if (value.text !== null && WORD_CHARACTERS.test(value.text)) return value.text;
      throw new Failure(
        `${source} ${place}, so its value can hold only letters, digits and underscores${value.text === null ? ', but it is NULL' : ''}.`,
        `Put a whole name in brackets, as in [sales_${source}], and text in plain quotes, as in '${source}'.`,
      );
    });
  }

  private take(): Insert {
    return this.pending.pop() as Insert;
  }

  private refuse(problem: string, fix: string): never {
    throw new Failure(`${this.take().source} ${problem}`, fix);
  }
}
