// SQL that runs on a connection once for each row, with that row's values in it.
import { Failure } from '../common/failure.ts';
import type { Database, ResultReceiver, SqlAccess } from '../connectors/database.ts';
import { runScript } from '../connectors/script.ts';
import { type Native, valueTypeOf } from '../language/expression/types.ts';
import { storedValue } from '../language/expression/values.ts';
import { renderSql } from '../language/sql/render.ts';
import type { Template } from '../language/template.ts';
import type { Live } from './pipeline.ts';
import { type Field, isWallClock, type Relation, ZONED } from './relation.ts';
import { batchesOf } from './rows/vectors.ts';
import type { Step } from './step.ts';

/** As PowerCenter's SQL transformation and its update override write them. */
const COLUMN = /\?([\p{L}_][\p{L}\p{N}_.]*)\?|:TU\.([\p{L}\p{N}_]+)/iu;

/** The parts of a statement, with a field wherever it names a column. */
export function boundParts({ parts }: Template, relation: Relation, step: Step): (Template['parts'][number] | Field)[] {
  return parts.flatMap((part): (Template['parts'][number] | Field)[] => {
    if (typeof part !== 'string') return [part];
    return part
      .split(COLUMN)
      .flatMap((piece, index): (string | Field)[] =>
        piece === undefined ? [] : [index % 3 === 0 ? piece : step.field(relation, piece)],
      );
  });
}

export function sqlOf({ sql }: Pick<Database, 'sql'>): SqlAccess {
  if (!sql) throw new Failure('Its connection does not run SQL.', 'Name a database.');
  return sql;
}

export function statementWith(
  bound: ReturnType<typeof boundParts>,
  read: (field: Field) => Native,
  { dialect }: SqlAccess,
  timeZone: string,
): string {
  const parts = bound.map((part) => {
    if (typeof part === 'string' || !('id' in part)) return part;
    const { type } = part.type;
    // PostgreSQL would read a bare time in the server's zone, and ignores an offset where it needs none.
    const isInstant = dialect === 'postgres' && (isWallClock(part) || part.stored?.type === ZONED);
    const { text } = storedValue(read(part), type, isInstant ? timeZone : 'UTC');
    if (isInstant) return { source: part.name, value: { type: 'string' as const, text } };
    // A date is on the wall clock, with no zone, and one that had no time of day gets none.
    const wall =
      type === 'datetime'
        ? text
            ?.replace('T', ' ')
            .replace(/Z$/, '')
            .slice(0, part.stored?.type === 'DATE' ? 10 : undefined)
        : undefined;
    return {
      source: part.name,
      value: wall ? { type: 'string' as const, text: wall } : { type: valueTypeOf(type), text },
    };
  });
  return renderSql({ $syntax: 'sql', parts }, dialect);
}

/** The relation is in a table. `each` gets a function that runs the statement, and the row's number from 0. */
export async function forEachRow(
  access: Pick<Database, 'sql'>,
  statement: Template,
  relation: Relation,
  step: Step,
  each: (run: (receive?: ResultReceiver) => Promise<number>, row: number) => Promise<void>,
): Promise<void> {
  const sql = sqlOf(access);
  const { session } = step.pipeline.live as Live;
  const { timeZone } = step.pipeline.context;
  const bound = boundParts(statement, relation, step);
  step.pipeline.problems.throwErrors();
  const fields = bound.filter((part) => typeof part !== 'string' && 'id' in part);
  const origin: Field = { name: '', id: relation.origin, type: { type: 'bigint' } };
  let done = 0;
  for await (const { size, columns } of batchesOf(session, relation, [...fields, origin])) {
    for (let row = 0; row < size; row++) {
      const text = statementWith(bound, (field) => columns[fields.indexOf(field)]?.[row] ?? null, sql, timeZone);
      try {
        await each((receive) => runScript(sql, text, receive ?? (() => {})), done++);
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        const [where] = await step.pipeline.origins.describe([Number(columns.at(-1)?.[row])]);
        throw new Failure(`For ${where}: ${error.problem}`, error.fix);
      }
    }
  }
}
