// An API's endpoints as tables. All the pages are fetched to a file first, so that types come from every row.
import { createWriteStream } from 'node:fs';
import { posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Failure } from '../../common/failure.ts';
import type { Database, Opening, Rows, Since, TableEntry } from '../database.ts';
import { mergeRows } from '../files/merge.ts';
import { spooledTable } from '../formats/jsonl/spooled.ts';
import { parseUrl } from '../network.ts';
import { Scratch } from '../scratch.ts';
import { Api } from './api.ts';
import type { Endpoint, RestOptions } from './options.ts';
import { Page } from './page.ts';
import { Pager, type Step } from './paging.ts';
import { requestFor } from './requests.ts';

type Table = Endpoint & { path: string };

function tablesOf({ settings, options }: Opening<RestOptions>): Map<string, Table> {
  const { pathname, hostname } = parseUrl(settings.url, `The connection "${settings.name}"`);
  const { tables = { [posix.parse(pathname).name || hostname]: { path: '' } }, records, paging } = options;
  return new Map(Object.entries(tables).map(([name, table]) => [name, { path: name, records, paging, ...table }]));
}

export async function openApi(opening: Opening<RestOptions>): Promise<Database> {
  const { settings, context } = opening;
  const [tables, api, scratch] = [tablesOf(opening), new Api(opening), new Scratch()];

  async function* recordsOf(
    name: string,
    table: Table,
    pager: Pager,
    since: Since | undefined,
  ): AsyncGenerator<Buffer> {
    let [from, rows, { records }] = ['', 0, table];
    const isList = table.cursor !== undefined || (table.paging?.type ?? 'none') !== 'none';
    for (let step: Step | undefined = pager.first; step; ) {
      const page = await Page.of(await api.fetch(requestFor(table, step, since, from)), pager.pages + 1, {
        name,
        isList,
        records,
      });
      const { isNew, next } = pager.after(page);
      if (isNew) yield page.lines;
      // Later pages must have their rows where the first had them, or an error's text could be taken for a row.
      if (page.count > 0) records ??= page.recordsAt;
      [from, rows, step] = [page.reply.url, rows + page.count, next];
      context.progress({ label: name, rows });
    }
  }

  async function rowsOf({ name }: TableEntry, since?: Since): Promise<Rows> {
    const table = tables.get(name) as Table;
    const [path, pager] = [scratch.newPath(), new Pager(table.paging, name)];
    await pipeline(recordsOf(name, table, pager, since), createWriteStream(path));
    const rows = await spooledTable(name, path, table, context.signal);
    if (rows.key.length === 0 || pager.pages === 1) return rows;
    // A row that moves while the pages are read comes twice, and the later one is newer.
    const merged = await mergeRows(undefined, rows, 'upsert', scratch, context);
    return { ...merged.rows, estimatedCount: merged.written };
  }

  return {
    hasSchemas: false,
    ignoresCase: false,
    listTables: async () =>
      [...tables].map(([name, { cursor }]) => ({ name, inDefaultSchema: true, cursor: cursor?.column })),
    rowsOf,
    transaction: () =>
      Promise.reject(
        new Failure(`The API "${settings.name}" can only be read as tables.`, 'Send to it with an http task.'),
      ),
    close: async () => scratch.remove(),
  };
}
