import type { Capture } from '../tasks/task.ts';
import type { Secrets } from './secrets.ts';

const LONGEST_LINE = 64 * 1024;
const LAST_LINES = 3;
const LAST_LENGTH = 1000;

/** Logs whole lines, so that a secret that arrives in two chunks is still masked. */
export function captureLines(secrets: Secrets, log: (text: string) => void): Capture {
  let unfinished = '';
  let last = '';
  const emit = (text: string): void => {
    const lines = secrets.mask(text).replace(/\r(?=\n|$)/g, '');
    if (lines.trim() !== '') last = `${last}\n${lines.slice(-LAST_LENGTH)}`.slice(-LAST_LENGTH);
    log(lines);
  };
  const flush = (): void => {
    if (unfinished !== '') emit(unfinished);
    unfinished = '';
  };

  const add = (chunk: string): void => {
    const end = chunk.lastIndexOf('\n');
    if (end >= 0) emit(unfinished + chunk.slice(0, end));
    unfinished = end >= 0 ? chunk.slice(end + 1) : unfinished + chunk;
    if (unfinished.length <= LONGEST_LINE + secrets.longest) return;
    // Whatever could be the start of a secret is held back.
    const masked = secrets.mask(unfinished);
    const cut = Math.max(0, masked.length - secrets.longest);
    unfinished = masked.slice(cut);
    emit(masked.slice(0, cut));
  };
  const lastLines = (): string[] => {
    flush();
    return last
      .split('\n')
      .filter((line) => line.trim() !== '')
      .slice(-LAST_LINES);
  };
  return { add, flush, lastLines };
}
