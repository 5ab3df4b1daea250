// Finds the columns of numbers that a word such as N/A has made text of, so that 10 still comes after 9.
import { hasSeveralKinds } from '../../connectors/sqlite/kinds.ts';
import { GAP } from '../../language/expression/comparison.ts';
import type { Live } from '../pipeline.ts';
import { type Field, type Relation, UNREAD } from '../relation.ts';

const NUMBER_OR_GAP = String.raw`(?i)-?(0|[1-9]\d*)(\.\d+)?|${GAP}`;
/** Most text shows at once that it is text. */
const FIRST_ROWS = 100;

export async function withNumbersMarked(relation: Relation, { session }: Live): Promise<Relation> {
  let marked = relation.fields.filter(
    ({ id, type, isLoose, source }) =>
      id !== UNREAD && type.type === 'string' && (source ? hasSeveralKinds(source) : isLoose),
  );
  for (const from of [`(FROM ${relation.from} LIMIT ${FIRST_ROWS})`, relation.from]) {
    if (marked.length === 0) break;
    const tests = marked.map(({ id }) => `(bool_and(regexp_full_match(${id}, '${NUMBER_OR_GAP}')) IS NOT FALSE)::INT`);
    const [found] = await session.select<{ holds: unknown[] }>(`SELECT [${tests}] AS holds FROM ${from}`);
    marked = marked.filter((_, index) => Number(found?.holds[index]) === 1);
  }
  const isNumbers = (field: Field) =>
    marked.includes(field) || (field.isLoose && field.source?.type.kind === 'decimal');
  return {
    ...relation,
    fields: relation.fields.map((field) => (isNumbers(field) ? { ...field, isNumbers: true } : field)),
  };
}
