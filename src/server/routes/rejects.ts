// A session's rejected rows. The request names a task, and only the store names the file.
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import * as z from 'zod';
import { Conflict, NotFound } from '../../common/failure.ts';
import { WireScanner, WireWriter } from '../../connectors/formats/wire.ts';
import { REJECTS_HEADER } from '../../mapping/rejects.ts';
import type { Service } from '../../runtime/serving/service.ts';
import type { TaskState } from '../../workflow/state.ts';
import { pageSize } from '../documents.ts';
import { route } from '../route.ts';
import { runOf } from './runs.ts';

const WINDOW = 256 * 1024;
const ofTask = z.object({ task: z.string().meta({ description: "The session's path in the run." }) });

interface RejectFile {
  name: string;
  path: string;
  size: number;
}

const bytesOf = (path: string, start: number, length: number): Promise<Buffer> =>
  buffer(createReadStream(path, { start, end: start + length - 1 }));

async function rejectFileOf(service: Service, id: string, task: string): Promise<RejectFile> {
  const run = await runOf(service, id);
  const state = (await service.store.readStates<TaskState>(run.id)).find(({ path }) => path === task);
  const name = state?.rows?.rejectFile;
  if (name === undefined) throw new NotFound(`The task "${task}" has no rejected rows.`);
  const path = resolve(service.workspace.root, name);
  const found = await stat(path).catch(() => undefined);
  const fate = service.cluster ? "is on a worker's disk, or has been moved or deleted" : 'has been moved or deleted';
  if (!found?.isFile()) throw new NotFound(`Its reject file ${name} ${fate}.`);
  const isLater = !name.includes(run.id) && found.mtimeMs > (state?.endedAt ?? Infinity) + 1;
  if (isLater || String(await bytesOf(path, 0, REJECTS_HEADER.length)) !== REJECTS_HEADER) {
    throw new Conflict(
      `Its reject file ${name} has been written again since.`,
      'To keep one for each run, put {pipeline:runid} in "reject_file".',
    );
  }
  return { name, path, size: found.size };
}

/** The whole rows that start at a byte, and the byte after them. */
async function rowsFrom(
  file: RejectFile,
  start: number,
  most: number,
  window = WINDOW,
): Promise<{ rows: string[][]; end: number }> {
  const bytes = await bytesOf(file.path, start, window);
  const rows: string[][] = [];
  let [row, end] = [[] as string[], start];
  for (const field = new WireScanner(bytes); rows.length < most && field.next() && field.position <= bytes.length; ) {
    row.push(field.text() ?? '');
    if (!field.endsRow) continue;
    rows.push(row);
    [row, end] = [[], start + field.position];
  }
  if (rows.length > 0) return { rows, end };
  return bytes.length < window ? { rows, end: file.size } : rowsFrom(file, start, most, window * 4);
}

async function* asSpreadsheet(file: RejectFile): AsyncIterable<Buffer> {
  for (let start = 0; start < file.size; ) {
    const { rows, end } = await rowsFrom(file, start, Infinity);
    const writer = new WireWriter();
    for (const row of rows) {
      for (const field of row) writer.text(field.replace(/^[=+\-@\t\r]/, "'$&"));
      writer.endRow();
    }
    yield writer.take().bytes;
    start = end;
  }
}

export const rejectRoutes = [
  route({
    id: 'readRejects',
    method: 'GET',
    path: '/runs/:id/rejects',
    summary: 'The rows that a session rejected, and why.',
    role: 'operator',
    query: ofTask.extend({
      limit: pageSize,
      cursor: z.coerce.number().int().min(0).optional().meta({ description: 'The "next" of the page before.' }),
    }),
    answer: z.object({
      file: z.string(),
      rejects: z.array(
        z.object({
          step: z.string(),
          where: z.string().meta({ description: 'Its line or its key.' }),
          reason: z.string(),
          row: z.string().meta({ description: 'Its values, as JSON.' }),
        }),
      ),
      next: z.number().nullable(),
    }),
    async handle({ service, params, query }) {
      const file = await rejectFileOf(service, params.id, query.task);
      const { rows, end } = await rowsFrom(
        file,
        Math.min(query.cursor ?? REJECTS_HEADER.length, file.size),
        query.limit,
      );
      const rejects = rows.map(([step = '', where = '', reason = '', row = '']) => ({ step, where, reason, row }));
      return { file: file.name, rejects, next: end < file.size ? end : null };
    },
  }),
  route({
    id: 'downloadRejects',
    method: 'GET',
    path: '/runs/:id/rejects.csv',
    summary: 'All of them as CSV. A field that a spreadsheet would take for a formula gets an apostrophe in front.',
    role: 'operator',
    query: ofTask,
    answer: 'text/csv; charset=utf-8',
    handle: async ({ service, params, query }) =>
      Readable.from(asSpreadsheet(await rejectFileOf(service, params.id, query.task)), { highWaterMark: 1 }),
  }),
];
