import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { withDatabase } from '../../connectors/connect.ts';
import type { Cell, Database, Transaction } from '../../connectors/database.ts';
import { mayWrite } from '../../connectors/script.ts';
import { template, text } from '../../definition/fields.ts';
import { selectAsDuckDb } from '../../language/replicate/select.ts';
import { renderSql } from '../../language/sql/render.ts';
import { quoteName } from '../../language/sql/token.ts';
import type { Template } from '../../language/template.ts';
import { withExactArithmetic } from '../../replicate/select/exact-arithmetic.ts';
import { parseSelect } from '../../replicate/select/syntax.ts';
import { boundParts, forEachRow } from '../bound-sql.ts';
import { shownConnection } from '../definition/file-fields.ts';
import type { Live } from '../pipeline.ts';
import { type Relation, selectInOrder, sideBySide, unknownRelation } from '../relation.ts';
import { Results } from '../sources/results.ts';
import { byNumber, storedField, tableRelation } from '../sources/tables.ts';
import { defineStep, type Step } from '../step.ts';

/** Such SQL commits once in a run. What a procedure does is not known, so a retry calls it again. */
const CHANGES_ROWS = /(?<!\bFOR\s+)\b(INSERT|UPDATE|DELETE|MERGE|REPLACE\s+INTO)\b/i;

const longForm = z.strictObject({
  query: template('sql').meta({
    description:
      'With a connection: SQL for each row, which reads columns as ?name?. Otherwise a SELECT over the inputs.',
  }),
  connection: text.optional().meta({ description: 'The database to run it in.' }),
});

/** Each input is a table, named as its step is. */
async function overInputs(query: Template, step: Step, { session }: Live): Promise<Relation> {
  const { pipeline } = step;
  const counts: number[] = [];
  for (const [index, input] of step.inputs.entries()) {
    const stored = await step.store(input, true);
    const columns = stored.fields.map(({ id, name }) => `${id} AS ${quoteName(name)}`);
    await session.run(
      `CREATE OR REPLACE TEMP VIEW ${quoteName(step.plan.from[index]?.alias ?? '')} AS ${selectInOrder(stored, columns)}`,
    );
    counts.push(stored.rows);
  }
  const written = selectAsDuckDb(renderSql(query, 'duckdb')).replace(/[\s;]+$/, '');
  const exact = await withExactArithmetic(session, written, await parseSelect(session, written));
  const describe = (sql: string) => session.select<{ column_name: string; column_type: string }>(`DESCRIBE ${sql}`);
  const [named, typed] = [await describe(written), await describe(exact)];
  const fields = typed.map(({ column_type }, index) => ({
    ...storedField(
      named[index]?.column_name ?? '',
      pipeline.name(),
      column_type === '"NULL"' ? 'INTEGER' : column_type,
      pipeline,
    ),
    isComputed: true,
  }));
  const created = await pipeline.createTable(`FROM (${exact}\n) AS result(${fields.map(({ id }) => id)})`);
  pipeline.log(step.name, `${counts.join(' and ')} rows became ${created.rows}.`);
  return tableRelation(created, fields, byNumber(`"${step.name}"`), pipeline);
}

/** Each row of a result follows the input's row. One with no result is passed on once, with NULLs. */
async function forEachInputRow(
  query: Template,
  connection: string,
  step: Step,
  { surroundings, deliveries }: Live,
): Promise<Relation> {
  const input = await step.store(step.input, true);
  const results = new Results(step.pipeline);
  const words = query.parts.map((part) => (typeof part === 'string' ? part : '0')).join('');
  const writes = mayWrite(words);
  if (writes && !deliveries) throw new Failure('Its SQL may change the database, so a preview does not run it.');
  const runAll = (access: Pick<Database, 'sql'>) =>
    forEachRow(access, query, input, step, async (run, row) => {
      const number: Cell = { kind: 'integer', text: String(row) };
      await run(({ names, types, rows }) =>
        results.add({
          names: ['', ...names],
          types: types && [{ kind: 'integer', bits: 64 }, ...types],
          rows: rows.map((cells) => [number, ...cells]),
        }),
      );
    });
  const settings = surroundings.connection(connection);
  deliveries?.noteRead(settings);
  if (deliveries && writes && CHANGES_ROWS.test(words) && input.rows > 0) {
    const record = deliveries.ledger.recordOf(step.name);
    async function write(transaction: Transaction): Promise<void> {
      await runAll(transaction);
      record.gaveRows = results.names && true;
    }
    await step.pipeline.watch(step.name, input, 'input');
    if (
      !(await deliveries.commitAlone(settings, step.name, { label: `"${settings.name}"`, write })) &&
      record.gaveRows
    ) {
      throw new Failure(
        'An earlier attempt committed its changes, and the rows that they gave cannot be had without making them again.',
        'Undo the changes and start a new run.',
      );
    }
  } else {
    if (writes) await deliveries?.ledger.noteEffect();
    await withDatabase(settings, writes ? 'write' : 'read', surroundings, (database) =>
      writes ? database.transaction(runAll) : runAll(database),
    );
  }
  if (!results.names) return { ...input, isOpen: input.rows === 0 };
  const found = await results.load('the result', { keeps: () => true });
  const [number, ...fields] = found.fields;
  const from = `(FROM ${input.from} LEFT JOIN ${found.from} ON ${input.order[0]?.id} = ${number?.id}::BIGINT)`;
  const order = [...input.order, ...found.order];
  return step.recount(
    { ...input, from, fields: sideBySide(input.fields, fields, step.name), order, isInOrder: false },
    [input.rows],
  );
}

export const sqlStep = defineStep({
  kind: 'sql',
  summary:
    "Runs a query or a procedure's call on a connection for each row, and adds its columns; or a SELECT over its inputs.",
  options: z.union([template('sql').transform((query): z.output<typeof longForm> => ({ query })), longForm]),
  example: { connection: 'erp', query: 'SELECT rate FROM rates WHERE currency = ?Currency?' },
  inputs: [1, Infinity],
  reads: ({ connection }) => (connection === undefined ? 'all' : undefined),
  isEnd: true,
  async build({ query, connection }, step) {
    if (connection === undefined)
      return (await step.pipeline.whenLive((live) => overInputs(query, step, live))) ?? unknownRelation();
    if (step.inputs.length > 1)
      step.problem('connection', 'With a connection, it takes its rows from one step.', 'Join them first.');
    step.mapping.checkConnection?.(connection, step.locate(connection));
    step.how = `in ${shownConnection(connection)}, once for each row`;
    boundParts(query, step.input, step);
    return (
      (await step.pipeline.whenLive((live) => forEachInputRow(query, connection, step, live))) ?? {
        ...step.input,
        isOpen: true,
      }
    );
  },
});
