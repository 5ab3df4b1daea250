// better-sqlite3 blocks its thread and cannot be interrupted, so it runs in a process that can be killed.
import { Worker } from 'node:worker_threads';
import type { Database as Sqlite } from 'better-sqlite3';
import { codeOf, Failure, messageOf } from '../../common/failure.ts';
import { openSqlite } from '../../store/open-sqlite.ts';
import { titleWith } from '../connector.ts';
import { RowFailure } from '../loading/fit.ts';
import { type Opened, type Operations, operationsOn, type Reply, type Report, type Request } from './operations.ts';

const parent = process.argv[2];

/** Waiting for a lock ends when the lock is free, or when the parent kills this process. */
const LONGEST_WAIT_MS = 2 ** 31 - 1;

// The main thread may be deep in a statement when the parent dies, so another one keeps watch.
const WATCHDOG = `setInterval(() => {
  try {
    if (process.ppid === ${Number(parent)} && process.kill(process.ppid, 0)) return;
  } catch {}
  process.kill(process.pid, 'SIGKILL');
}, 100)`;
setImmediate(() => new Worker(WATCHDOG, { eval: true }).unref());

/** Closing a connection does not undo these pragmas. */
const SETS_THE_PROCESS = /heap_limit|_store_directory/i;

let opened: Opened;
let isAltered = false;
let sqlite: Sqlite | undefined;
let operations: Operations | undefined;
let resume: (() => void) | undefined;
let queue = Promise.resolve();

const send = (reply: Reply) => new Promise<void>((resolve) => process.send?.(reply, () => resolve()));

const report: Report = (part, paced) =>
  new Promise((resolve) => {
    resume = resolve;
    send({ part, paced }).then(() => paced || resolve());
  });

function perform(request: Exclude<Request, 'next' | { open: Opened }>): unknown {
  if (request === 'close') {
    // Closing rolls back whatever is open.
    sqlite?.close();
    [sqlite, operations] = [undefined, undefined];
    process.title = titleWith('');
    return !isAltered;
  }
  const { operation, argument } = request;
  if (operation === 'execute') isAltered ||= SETS_THE_PROCESS.test((argument as { sql: string }).sql);
  sqlite ??= openSqlite(opened.path, { fileMustExist: opened.access === 'read', timeout: LONGEST_WAIT_MS });
  operations ??= operationsOn(sqlite, report);
  return operations[operation](argument as never);
}

async function answer(request: Parameters<typeof perform>[0]): Promise<void> {
  try {
    await send({ result: await perform(request) });
  } catch (error) {
    const { problem, fix } = error instanceof Failure ? error : { problem: messageOf(error), fix: undefined };
    const fault = error instanceof RowFailure ? error.fault : undefined;
    await send({ error: { problem, fix, fault, code: codeOf(error) } });
  }
}

process.on('message', (request: Request) => {
  if (request === 'next') resume?.();
  else if (request !== 'close' && 'open' in request) {
    opened = request.open;
    process.title = titleWith(opened.tag);
  } else queue = queue.then(() => answer(request));
});
process.on('disconnect', () => {
  try {
    sqlite?.close();
  } finally {
    process.exit();
  }
});
// Ctrl-C reaches the whole process group, and it is for the parent to act on.
process.on('SIGINT', () => {});
