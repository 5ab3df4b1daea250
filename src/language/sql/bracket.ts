// Decides whether a "[" opens a name or belongs to an array.
import type { SqlRules } from './dialect.ts';
import { spelling, type Token } from './token.ts';

/** After these, an operand is expected, so a bracket cannot be a subscript. */
const KEYWORDS = new Set(
  `ADD ALL ALTER ANALYZE AND AS BETWEEN BY CASE COLUMN CONSTRAINT COPY DATABASE DELETE DISTINCT DROP ELSE EXISTS
   FROM HAVING ILIKE IN INDEX INSERT INTO IS JOIN LIKE NOT ON ONLY OR REFERENCES RENAME REPLICATE RETURNING SCHEMA
   SELECT SET TABLE THEN TO TRIGGER TRUNCATE UPDATE USING VIEW WHEN WHERE WITH`.split(/\s+/),
);
/** After these, only a name can come. */
const BEFORE_NAMES = new Set(['.', 'AS', 'INTO', 'JOIN', 'TABLE', 'UPDATE', 'COLUMN']);

const NUMBER = String.raw`[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?`;
const LONE_NUMBER = new RegExp(String.raw`^\s*${NUMBER}\s*$`, 'i');
const LIST_START = new RegExp(
  String.raw`^\s*(?:['"[{(?]|\$[\d$]|e'|(?:date|time|timestamp|interval)\s+'|(?:${NUMBER}|\0)\s*(?:,|::)|` +
    String.raw`(?:null|true|false)\s*(?:,|::|$)|[^'\0]*\sfor\s+\w+\s+in\s)`,
  'i',
);
const INDEX = /^\s*\d+\s*(?::\s*\d*\s*)?$/;

export interface BracketSite {
  /** The start of what follows the bracket, up to the first "]". */
  content: string;
  previous: Token | undefined;
  /** Whether nothing stands between `previous` and the bracket. */
  touches: boolean;
  insideArray: boolean;
}

function endsOperand(token: Token | undefined): boolean {
  if (token === undefined) return false;
  if (token.kind === 'symbol') return token.text === ')' || token.text === ']' || token.text === '}';
  return !KEYWORDS.has(spelling(token));
}

export function opensName({ content, previous, touches, insideArray }: BracketSite, rules: SqlRules): boolean {
  if (!rules.arrays) return true;
  const before = spelling(previous);
  if (content.trim() === '' || before === 'ARRAY') return false;
  if (endsOperand(previous)) return !touches && !INDEX.test(content);
  if (BEFORE_NAMES.has(before) && !content.trimStart().startsWith("'")) return true;
  if (insideArray && (/[,'\0[]/.test(content) || LONE_NUMBER.test(content))) return false;
  if (rules.lists === 'none') return true;
  return !LIST_START.test(content) && !(rules.lists === 'all' && LONE_NUMBER.test(content));
}
