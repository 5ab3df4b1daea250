import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { valueOfCell } from '../../connectors/cell-value.ts';
import { withDatabase } from '../../connectors/connect.ts';
import type { Cell } from '../../connectors/database.ts';
import { runScript } from '../../connectors/script.ts';
import { template, text } from '../../definition/fields.ts';
import { type Native, valueTypeOf } from '../../language/expression/types.ts';
import { convertValue, nativeOf } from '../../language/expression/values.ts';
import { boundParts, sqlOf, statementWith } from '../bound-sql.ts';
import { columnType } from '../definition/fields.ts';
import { shownConnection } from '../definition/file-fields.ts';
import { StepFailure } from '../failure.ts';
import type { Live } from '../pipeline.ts';
import { type Field, UNREAD, unknownRelation } from '../relation.ts';
import { defineStep } from '../step.ts';

export const procedureStep = defineStep({
  kind: 'procedure',
  summary: 'SQL on a connection that expressions call as :SP.step(…). It gives the first value of its result.',
  options: z.strictObject({
    connection: text.meta({ description: 'The database to run it in.' }),
    query: template('sql').meta({ description: 'What each call runs. It reads the arguments as ?name?.' }),
    arguments: z.record(z.string(), columnType).optional().meta({ description: 'Their names and types, in order.' }),
    returns: columnType.optional().meta({ description: 'The type of the result. Default string.' }),
  }),
  example: { connection: 'erp', query: 'SELECT next_code(?region?)', arguments: { region: 'string' } },
  inputs: [0, 0],
  groups: () => [],
  async build({ connection, query, arguments: declared = {}, returns }, step) {
    const { pipeline } = step;
    const gives = returns?.type ?? 'string';
    const fields = Object.entries(declared).map(
      ([name, type]): Field => ({ name, id: UNREAD, type, isComputed: true }),
    );
    const bound = boundParts(query, { ...unknownRelation(), isOpen: false, fields }, step);
    step.mapping.checkConnection?.(connection, step.locate(connection));
    step.how = `in ${shownConnection(connection)}, once for each call`;

    function resultOf(cell: Cell): Native {
      const { timeZone } = pipeline.context;
      return nativeOf(convertValue(valueOfCell(cell), valueTypeOf(gives), timeZone), timeZone);
    }
    pipeline.procedures.set(step.name.toLowerCase(), {
      signature: { takes: fields.map(({ type }) => type.type), gives },
      async connected(work) {
        const { surroundings, deliveries } = pipeline.live as Live;
        if (!deliveries) throw new Failure(`:SP.${step.name} may change the database, so a preview does not run it.`);
        deliveries.noteRead(surroundings.connection(connection));
        await deliveries.ledger.noteEffect();
        return withDatabase(surroundings.connection(connection), 'write', surroundings, (database) => {
          const sql = sqlOf(database);
          return work(async (args) => {
            let first: Cell[] | undefined;
            const statement = statementWith(
              bound,
              (field) => args[fields.indexOf(field)] ?? null,
              sql,
              pipeline.context.timeZone,
            );
            await runScript(sql, statement, ({ rows }) => {
              first ??= rows[0];
            }).catch((error: unknown) => {
              // What it has done is not known, so this is more than a row error.
              throw error instanceof Failure
                ? new StepFailure(`:SP.${step.name} failed. ${error.problem}`, error.fix)
                : error;
            });
            return resultOf(first?.[0] ?? null);
          });
        });
      },
    });
    return undefined;
  },
});
