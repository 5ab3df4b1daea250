import { once } from 'node:events';
import { codeOf } from '../common/failure.ts';
import { runQuery } from '../replicate/query.ts';
import { endpoint } from './endpoint.ts';
import { write } from './output.ts';
import { JsonRows, TableRows } from './result-rows.ts';
import { withStandaloneWork } from './standalone.ts';

export async function query(
  connection: string,
  sql: string,
  { json, env }: { json?: boolean; env?: string },
): Promise<void> {
  const printer = json ? new JsonRows() : new TableRows();
  await withStandaloneWork({ env }, async (context) => {
    async function print(text: string): Promise<void> {
      if (write(process.stdout, text)) return;
      await once(process.stdout, 'drain', { signal: context.signal });
    }
    try {
      const changed = await runQuery(endpoint(connection, context), sql, (batch) => print(printer.add(batch)), context);
      await print(printer.end(changed));
    } catch (error) {
      // A reader such as `head` has seen enough.
      if (codeOf(error) !== 'EPIPE') throw error;
    }
  });
}
