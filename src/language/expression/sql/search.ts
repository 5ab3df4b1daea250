// Finding and replacing literal text, in SQL.
import { lowerCase, upperCase } from '../functions/characters.ts';
import { constant, reason, type SqlCall, type SqlForm, sharing } from './call.ts';
import { atLeast } from './text.ts';
import { cast, type Sql, textLiteral } from './value.ts';

export const findTextSql = sharing((sql, text, wanted, start?: Sql, occurrence?: Sql) => {
  const [from, nth] = [start?.text ?? '1', occurrence?.text ?? '1'];
  const position = (found: string): Sql =>
    cast(
      `CASE WHEN ${[text, wanted, from, nth].map((each) => `${each} IS NULL`).join(' OR ')} THEN NULL WHEN ${wanted} = '' THEN 0 ELSE ${found} END`,
      { type: 'integer' },
    );
  const isForward = !start || Number(start.facts.constant) >= 0;
  if (isForward && nth === '1') {
    const skipped = Math.max(Number(from), 1) - 1;
    if (skipped === 0) return position(`instr(${text}, ${wanted})`);
    return position(`COALESCE(NULLIF(instr(substr(${text}, ${skipped + 1}), ${wanted}), 0) + ${skipped}, 0)`);
  }
  if (!(Number(nth) >= 1)) {
    const allGiven = [text, wanted, from].map((each) => `${each} IS NOT NULL`).join(' AND ');
    sql.failIf(`${nth} < 1 AND ${allGiven}`, reason`INSTR cannot find occurrence ${occurrence ?? 1}.`);
  }
  // Occurrences may overlap, so every place is tried.
  const places = `CASE WHEN ${from} < 0 THEN range(length(${text}) + ${from} + 1, 0, -1) ELSE range(${atLeast(sql, from, 1)}, length(${text}) + 1) END`;
  const matches = `list_filter(${places}, lambda __place: substr(${text}, __place, length(${wanted})) = ${wanted})`;
  return position(`COALESCE(${matches}[${nth}], 0)`);
});

/** A character as RE2 writes it, with those that have the same small letter. RE2's own (?i) folds by other rules. */
function alike(character: string): string {
  const small = lowerCase(character);
  // Capitals that no small letter turns back into, such as İ and the sign for kelvins.
  const rare = Array.from('\u0130\u212A\u212B\u2126\u03F4\u1E9E\u01C5\u01C8\u01CB\u01F2');
  const candidates = [small, character, upperCase(small), ...rare];
  const same = new Set(candidates.filter((each) => lowerCase(each) === small));
  return Array.from(same, (each) => `\\x{${each.codePointAt(0)?.toString(16)}}`).join('');
}

const hasCase = (text: string): boolean => text.toLowerCase() !== text.toUpperCase();

/** Whether the text to find can be taken as it stands. If not, it must be a constant. */
function countsCase(flag: Sql, old: Sql): boolean {
  const known = old.facts.constant;
  return Boolean(constant(flag, 'integer', 'case flag')) || (known !== undefined && !hasCase(String(known ?? '')));
}

function replaceMatches(text: Sql | string, pattern: string, replacement: string): string {
  return String.raw`regexp_replace(${text}, ${textLiteral(pattern)}, replace(${replacement}, '\', '\\'), 'g')`;
}

const orEmpty = (sql: SqlCall, text: Sql): string =>
  sql.name(text.facts.constant ? text.text : `COALESCE(${text}, '')`);

export const replaceCharactersSql: SqlForm = (sql, flag, text, set, replacement) => {
  const substitute = `substr(${orEmpty(sql, replacement)}, 1, 1)`;
  if (!countsCase(flag, set)) {
    const unwanted = Array.from(constant(set, 'string', 'text to find, whose case is ignored,'), alike);
    return replaceMatches(text, `[${unwanted.join('')}]`, substitute);
  }
  const characters = orEmpty(sql, set);
  if (String(set.facts.constant).length === 1) return `replace(${text}, ${characters}, ${substitute})`;
  return `translate(${text}, ${characters}, repeat(${substitute}, length(${characters})))`;
};

export const replaceStringsSql: SqlForm = (sql, flag, text, ...others) => {
  const replacement = orEmpty(sql, others.pop() as Sql);
  return others.reduce((result, old) => {
    if (countsCase(flag, old)) return `replace(${result}, ${orEmpty(sql, old)}, ${replacement})`;
    const letters = Array.from(
      constant(old, 'string', 'text to find, whose case is ignored,'),
      (each) => `[${alike(each)}]`,
    );
    return replaceMatches(result, letters.join(''), replacement);
  }, text.text);
};
