// better-sqlite3 blocks its thread and cannot be interrupted, so it runs in a process that can be killed.
import { Worker } from 'node:worker_threads';
import type { Database as Sqlite } from 'better-sqlite3';
import { codeOf, Failure, messageOf } from '../../common/failure.ts';
import { openSqlite } from '../../store/open-sqlite.ts';
import { RowFailure } from '../loading/fit.ts';
import { type Operations, operationsOn, type Reply, type Report, type Request } from './operations.ts';

const [path = '', access, parent] = process.argv.slice(2);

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

async function answer({ operation, argument }: Exclude<Request, 'next'>): Promise<void> {
  try {
    sqlite ??= openSqlite(path, { fileMustExist: access === 'read', timeout: LONGEST_WAIT_MS });
    operations ??= operationsOn(sqlite, report);
    await send({ result: await operations[operation](argument as never) });
  } catch (error) {
    const { problem, fix } = error instanceof Failure ? error : { problem: messageOf(error), fix: undefined };
    const fault = error instanceof RowFailure ? error.fault : undefined;
    await send({ error: { problem, fix, fault, code: codeOf(error) } });
  }
}

process.on('message', (request: Request) => {
  if (request === 'next') resume?.();
  else queue = queue.then(() => answer(request));
});
process.on('disconnect', () => {
  try {
    // Closing rolls back whatever is open.
    sqlite?.close();
  } finally {
    process.exit();
  }
});
// Ctrl-C reaches the whole process group, and it is for the parent to act on.
process.on('SIGINT', () => {});
