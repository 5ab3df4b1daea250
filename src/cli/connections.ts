import { counted } from '../common/count.ts';
import { Failure } from '../common/failure.ts';
import { withDatabase } from '../connectors/connect.ts';
import type { ConnectionSettings } from '../connectors/connector.ts';
import { type Rows, sourceLabel } from '../connectors/database.ts';
import { decodeRows } from '../connectors/formats/wire.ts';
import { sendRequest } from '../connectors/http/client.ts';
import { checkSmtp } from '../connectors/mail/smtp.ts';
import { schemeOf } from '../definition/connections.ts';
import { SourceTables } from '../replicate/source-tables.ts';
import type { ConnectionContext } from '../tasks/task.ts';
import { endpoint } from './endpoint.ts';
import { print, printJson, table } from './output.ts';
import { withStandaloneWork } from './standalone.ts';

const ROWS_SHOWN = 50;
const LONGEST_SHOWN = 500;

async function firstRows(source: Rows): Promise<(string | null)[][]> {
  let rows: (string | null)[][] = [];
  for await (const batch of source.read()) {
    rows = [...rows, ...decodeRows(batch).slice(0, ROWS_SHOWN - rows.length)];
    if (rows.length === ROWS_SHOWN) break;
  }
  return rows.map((row) =>
    row.map((text) => (text && text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}…` : text)),
  );
}

export function tables(
  connection: string,
  name: string | undefined,
  { json, env }: { json?: boolean; env?: string },
): Promise<void> {
  return withStandaloneWork({ env }, (context) => {
    const settings = endpoint(connection, context);
    return withDatabase(settings, 'read', context, async (database) => {
      if (name === undefined) {
        const names = (await database.listTables()).map(sourceLabel).sort();
        return json ? printJson({ tables: names }) : print(names.join('\n') || 'It has no tables.');
      }
      const all = await SourceTables.of(database, settings.name);
      const source = await all.rowsOf(all.get(name));
      const columns = source.columns.map((column) => ({
        name: column.name,
        type: column.type.kind,
        isKey: source.key.includes(column.name),
      }));
      if (json) return printJson({ columns, rows: await firstRows(source) });
      print(...table(columns.map((column) => [column.name, column.type, column.isKey ? 'key' : ''])));
    });
  });
}

export async function tryOut(settings: ConnectionSettings, context: ConnectionContext): Promise<string> {
  const scheme = schemeOf(settings.url) ?? '';
  if (/^smtps?$/.test(scheme)) return checkSmtp(settings, context).then(() => 'The mail server took the login.');
  if (/^https?$/.test(scheme)) {
    const { status, statusText, body } = await sendRequest({ method: 'HEAD', url: '' }, settings, context);
    for await (const _ of body) break;
    if (status === 401 || status === 403 || status >= 500)
      throw new Failure(`The server answered ${status} ${statusText}.`);
    return `The server answered ${status} ${statusText}.`;
  }
  const found = await withDatabase(settings, 'read', context, (database) => database.listTables());
  return `It holds ${counted(found.length, 'table')}.`;
}

export function connect(connection: string, { json, env }: { json?: boolean; env?: string }): Promise<void> {
  return withStandaloneWork({ env }, async (context) => {
    const message = await tryOut(endpoint(connection, context), context);
    if (json) printJson({ message });
    else print(`Connected. ${message}`);
  });
}
