// Text functions in SQL. Both sides count code points.
import { LONGEST_RESULT } from '../limits.ts';
import { reason, type SqlCall, type SqlForm, sharing } from './call.ts';
import { Sql } from './value.ts';

/** DuckDB's `greatest` skips NULL, where this keeps it. */
export function atLeast(sql: SqlCall, text: string, least: number): string {
  const value = sql.name(text);
  return `CASE WHEN ${value} < ${least} THEN ${least} ELSE ${value} END`;
}

function countOf(sql: SqlCall, count: Sql, least: number): string {
  const { constant } = count.facts;
  return typeof constant === 'number' ? String(Math.max(constant, least)) : atLeast(sql, count.text, least);
}

export const substringSql: SqlForm = (sql, given, start, length?: Sql) => {
  const rest = length ? `, ${countOf(sql, length, 0)}` : '';
  if (Number(start.facts.constant) >= 0) return `substr(${given}, ${countOf(sql, start, 1)}${rest})`;
  const [text, place] = [sql.share(given), sql.share(start)];
  const from = atLeast(sql, `CASE WHEN ${place} < 0 THEN length(${text}) + ${place} + 1 ELSE ${place} END`, 1);
  return `substr(${text}, ${from}${rest})`;
};

export function paddingSql(name: 'lpad' | 'rpad'): SqlForm {
  return (sql, given, size, filler?: Sql) => {
    const pad = filler ? sql.share(filler).text : "' '";
    const length = sql.name(countOf(sql, size, 0));
    const isPlain = Number(size.facts.constant) <= LONGEST_RESULT && (!filler || filler.facts.constant);
    if (isPlain) return `${name}(${given}, ${length}, ${pad})`;
    const text = sql.share(given);
    const isTooLong = `${length} > ${LONGEST_RESULT}`;
    sql.failIf(
      `${isTooLong} AND ${pad} <> '' AND length(${text}) < ${length}`,
      reason`The result would be longer than the limit of 10,000,000 characters.`,
    );
    const cut = `CASE WHEN ${pad} IS NOT NULL THEN substr(${text}, 1, ${length}) END`;
    return `CASE WHEN ${pad} = '' OR ${isTooLong} THEN ${cut} ELSE ${name}(${text}, CAST(${length} AS INTEGER), ${pad}) END`;
  };
}

/** With no set, DuckDB takes off every kind of space. With one it is slow, so text with nothing to lose is spared. */
export function trimmingSql(name: 'ltrim' | 'rtrim', test: 'starts_with' | 'ends_with'): SqlForm {
  return (sql, given, set?: Sql) => {
    if (set) return `${name}(${given}, ${set})`;
    const text = sql.share(given);
    // ASCII has only one kind of space.
    const inAscii = `WHEN strlen(${text}) = length(${text}) THEN ${name}(${text})`;
    return `CASE WHEN NOT ${test}(${text}, ' ') THEN ${text} ${inAscii} ELSE ${name}(${text}, ' ') END`;
  };
}

/** DuckDB turns ß into ẞ. */
function capitals(text: Sql | string): string {
  const around = `array_to_string(list_transform(string_split(${text}, 'ß'), lambda piece: upper(piece)), 'ß')`;
  return `CASE WHEN contains(${text}, 'ß') THEN ${around} ELSE upper(${text}) END`;
}

export const upperCaseSql = sharing((_, text) => capitals(text));

export const capitalizeSql = sharing((_, text) => {
  const words = String.raw`regexp_extract_all(${text}, '[\pL\pN][\pL\pM\pN]*|[^\pL\pN]+')`;
  const capitalized = `CASE WHEN starts_with(word, 'ß') THEN 'ß' ELSE upper(substr(word, 1, 1)) END || lower(substr(word, 2))`;
  const each = String.raw`CASE WHEN regexp_matches(word, '^[\pL\pN]') THEN ${capitalized} ELSE word END`;
  return `array_to_string(list_transform(${words}, lambda word: ${each}), '')`;
});

/** DuckDB's own keeps an accent with its letter, and CR with LF. */
export const reverseSql = sharing((_, text) => {
  const each = `array_to_string(list_reverse(regexp_extract_all(${text}, '(?s).')), '')`;
  return `CASE WHEN strlen(${text}) = length(${text}) AND NOT contains(${text}, chr(13)) THEN reverse(${text}) ELSE ${each} END`;
});

export const characterSql = sharing((sql, code) => {
  const isCode = `${code} BETWEEN 0 AND 1114111 AND ${code} NOT BETWEEN 55296 AND 57343`;
  const character = new Sql(`chr(CASE WHEN ${isCode} THEN ${code} END)`, { type: 'string' });
  return sql.required(character, [code], reason`${code} is not the code of a character.`);
});

/** As `atob` reads it: blanks do not count, and the padding may be left out. */
export const fromBase64Sql = sharing((sql, text) => {
  const packed = sql.name(String.raw`regexp_replace(${text}, '[\t\n\f\r ]', '', 'g')`);
  const digit = '[A-Za-z0-9+/]';
  const isValid = `regexp_full_match(${packed}, '(${digit}{4})*(${digit}{2}(==)?|${digit}{3}=?)?')`;
  const padded = `${packed} || repeat('=', (4 - strlen(${packed}) % 4) % 4)`;
  const bytes = new Sql(`from_base64(CASE WHEN ${isValid} THEN ${padded} END)`, { type: 'binary' });
  return sql.required(bytes, [text], reason`${text} is not Base64.`);
});
