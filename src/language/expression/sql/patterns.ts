// Regular expressions in SQL. DuckDB has RE2 too, but throws on a bad pattern, so it gets only constants that compile.
import type { RE2JS } from 're2js';
import { constant, type SqlForm } from './call.ts';
import { NoSqlForm, type Sql, textLiteral, truthOf } from './value.ts';

type Compile = (pattern: string) => RE2JS;

function patternOf(argument: Sql, compile: Compile): { source: string; groups: number } {
  const source = constant(argument, 'string', 'pattern');
  if (/\(\?<|\\Q/.test(source)) throw new NoSqlForm('DuckDB reads its pattern differently.');
  return { source, groups: compile(source).groupCount() };
}

export function matchSql(compile: Compile): SqlForm {
  return (_, text, pattern) =>
    truthOf(`regexp_full_match(${text}, ${textLiteral(patternOf(pattern, compile).source)})`);
}

export function extractSql(compile: Compile): SqlForm {
  return (sql, given, pattern, group?: Sql, fromStart?: Sql) => {
    const { source, groups } = patternOf(pattern, compile);
    const wanted = group ? constant(group, 'integer', 'group') : Math.min(groups, 1);
    if (wanted < 0 || wanted > groups) throw new NoSqlForm('Its pattern has no such group.');
    const text = sql.share(given);
    // Only the list tells a group that took no part from one that matched nothing.
    const first = (anchored: string): string => `regexp_extract_all(${text}, ${textLiteral(anchored)}, ${wanted})[1]`;
    const whole = `\\A(?:${source})\\z`;
    const part = fromStart && constant(fromStart, 'integer', 'flag') ? `\\A(?:${source})` : source;
    return `CASE WHEN regexp_matches(${text}, ${textLiteral(whole)}) THEN ${first(whole)} ELSE ${first(part)} END`;
  };
}

/** An endless repeat, with something shorter to fall back on, can make RE2 read to the text's end for every match. */
function mayReadAhead(pattern: string): boolean {
  const syntax = pattern.replace(/\\.|\[\^?\]?(?:\\.|[^\]\\])*\]/gs, 'x');
  return /[*+]|,\}/.test(syntax) && /\||\)[?*+{]/.test(syntax);
}

export function replaceSql(compile: Compile): SqlForm {
  return (_, text, pattern, replacement, limit?: Sql) => {
    const { source, groups } = patternOf(pattern, compile);
    const count = limit ? constant(limit, 'integer', 'count') : 0;
    if (count > 1) throw new NoSqlForm('DuckDB replaces the first match or all of them.');
    if (count < 1 && mayReadAhead(source)) throw new NoSqlForm('DuckDB could take quadratic time over its pattern.');
    // Right after a match, DuckDB skips an empty one, which Perl replaces.
    if (count < 1 && (compile(source).matches('') || /\\[bB]/.test(source)))
      throw new NoSqlForm('Its pattern can match empty text.');
    const rewrite = constant(replacement, 'string', 'replacement').replace(
      /\\\$|[$\\]([1-9])|\\/g,
      (written, digit?: string) => {
        if (written === '\\$') return '$';
        return digit && Number(digit) <= groups ? `\\${digit}` : written.replace('\\', '\\\\');
      },
    );
    return `regexp_replace(${text}, ${textLiteral(source)}, ${textLiteral(rewrite)}${count < 1 ? ", 'g'" : ''})`;
  };
}
