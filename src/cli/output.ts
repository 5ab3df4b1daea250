import { once } from 'node:events';
import { codeOf } from '../common/failure.ts';
import type { Status } from '../workflow/state.ts';

export type Stream = NodeJS.WriteStream;

const guarded = new Set<Stream>();

/** Output that a full disk has cut short must not pass for whole. */
function reportLostOutput(error: Error): void {
  if (codeOf(error) === 'EPIPE' || process.stdout.isTTY || process.exitCode) return;
  process.exitCode = 1;
  write(process.stderr, `The output cannot be written: ${error.message}.\n`);
}

/** A reader that has gone, as `head` does, must not end a run. */
export function write(stream: Stream, text: string): boolean {
  if (!guarded.has(stream))
    guarded.add(stream.on('error', stream === process.stdout ? reportLostOutput : () => undefined));
  return stream.write(text);
}

/** Node would keep in memory all that a slow pipe has not taken. From now on, its reader sets the pace. */
export function paceByReader(): void {
  // Both, as they may be one pipe, and Node unblocks it when it first opens either.
  const streams: (Stream & { _handle?: { setBlocking(blocks: boolean): void } })[] = [process.stdout, process.stderr];
  for (const stream of streams) stream._handle?.setBlocking(true);
}

/** What `--json` prints for a call that ends before its own document has begun. */
export function printFailure(error: string): void {
  if (!guarded.has(process.stdout)) printJson({ error });
}

export function print(...lines: string[]): void {
  write(process.stdout, `${lines.join('\n')}\n`);
}

export function printJson(document: unknown): void {
  print(JSON.stringify(document, undefined, 2));
}

/** Prints in flat memory, and stops when the reader has gone. */
export async function printAll(texts: AsyncIterable<string>): Promise<void> {
  for await (const text of texts) {
    if (!write(process.stdout, text) && !(await once(process.stdout, 'drain').catch(() => undefined))) return;
  }
}

/** What a user's script or a run that was cut off has left open must not hold the process. */
export function exitOnceWritten(): void {
  setTimeout(() => process.stdout.write('', () => process.exit()), 100).unref();
}

export function table(rows: string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  }
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

export function isLiveTerminal(stream: Stream): boolean {
  return stream.isTTY === true && process.env.TERM !== 'dumb';
}

const COLOURS: Record<Status, number> = {
  NOTSTARTED: 2,
  DISABLED: 2,
  STARTED: 36,
  SUCCEEDED: 32,
  FAILED: 31,
  ABORTED: 31,
  STOPPED: 33,
  SUSPENDED: 33,
};

export function coloured(stream: Stream, status: Status, text: string): string {
  return stream.isTTY && stream.hasColors() ? `\x1b[${COLOURS[status]}m${text}\x1b[0m` : text;
}
