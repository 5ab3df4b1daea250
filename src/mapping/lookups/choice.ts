// The SQL that chooses one of a lookup's rows for each key that is asked for.
import type { Comparison } from '../definition/fields.ts';
import { MIRRORED } from '../pairing.ts';
import type { Pipeline } from '../pipeline.ts';

/** A column of the lookup, and the one that holds what is asked of it. */
export interface Compared {
  own: string;
  operator: Comparison;
  asked: string;
}

interface Choice {
  /** The column that orders the lookup's rows. */
  place: string;
  /** The column that gets the number of matches. */
  count: string;
  isLast: boolean;
}

export const comparisonSql = (operator: Comparison): string => (operator === '=' ? 'IS NOT DISTINCT FROM' : operator);

export const chosenAmong = (candidates: string, keys: string[], { place, count, isLast }: Choice): string =>
  `SELECT *, count(*) OVER (PARTITION BY ${keys}) AS ${count} FROM ${candidates}
    QUALIFY row_number() OVER (PARTITION BY ${keys} ORDER BY ${place} ${isLast ? 'DESC' : ''}) = 1`;

/**
 * With a single bound, as in `valid_from <= day`, a key may match most rows. So the choice among all the rows up to each
 * bound is made once, and a key takes that of the nearest. Undefined for any other comparison.
 */
export function chosenByBound(
  questions: string,
  table: string,
  terms: Compared[],
  { place, count, isLast }: Choice,
  pipeline: Pipeline,
): string | undefined {
  const [bound, another] = terms.filter(({ operator }) => operator !== '=');
  if (!bound || another || bound.operator === '!=') return undefined;
  const equal = terms.filter((term) => term !== bound).map(({ own }) => own);
  const reach = `OVER (${equal.length > 0 ? `PARTITION BY ${equal}` : ''} ORDER BY ${bound.own} ${bound.operator.startsWith('>') ? 'DESC' : ''})`;
  const [best, ...edges] = [place, ...terms].map(() => pipeline.name());
  const choices = `(SELECT ${terms.map(({ own }, index) => `${own} AS ${edges[index]}`)},
    ${isLast ? 'max' : 'min'}(${place}) ${reach} AS ${best}, count(*) ${reach} AS ${count}
    FROM ${table} WHERE ${bound.own} IS NOT NULL)`;
  const nearest = terms.map(
    ({ asked, operator }, index) => `${asked} ${comparisonSql(MIRRORED[operator] ?? operator)} ${edges[index]}`,
  );
  return `FROM ${questions} ASOF JOIN ${choices} ON ${nearest.join(' AND ')} JOIN ${table} ON ${place} = ${best}`;
}
