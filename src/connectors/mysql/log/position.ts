// A place in the binary log.
import { ServerError } from '../../servers/errors.ts';
import type { MysqlOpening } from '../connection.ts';
import { CANNOT_READ_LOG, dumpLog } from './dump.ts';

export const FORMAT_DESCRIPTION = 15;
const FIRST_EVENT = 4;

export interface Place {
  file: string;
  offset: number;
}

export interface Position extends Place {
  /** When and by which server the file was begun. A log that is reset, or another server's, has the same names. */
  origin: string;
}

export function spellPosition({ origin, offset, file }: Position): string {
  return `${origin} ${offset} ${file}`;
}

export function readPosition(text: string): Position {
  const [origin = '', offset, ...file] = text.split(' ');
  return { origin, offset: Number(offset), file: file.join(' ') };
}

const numberOf = (file: string): number => Number(file.slice(file.lastIndexOf('.') + 1));

export function comparePlaces(first: Place, second: Place): number {
  return first.file === second.file ? first.offset - second.offset : numberOf(first.file) - numberOf(second.file);
}

export function later(first: string, second: string): string {
  const [a, b] = [readPosition(first), readPosition(second)];
  return (Number.parseInt(a.origin, 10) - Number.parseInt(b.origin, 10) || comparePlaces(a, b)) >= 0 ? first : second;
}

/** From the event with which every file begins. */
export function originIn(event: Buffer): string {
  return `${event.readUInt32LE(0)}/${event.readUInt32LE(5)}`;
}

/** Undefined if the server no longer has the file. */
export async function originOf(opening: MysqlOpening, file: string): Promise<string | undefined> {
  try {
    for await (const events of dumpLog(opening, file, FIRST_EVENT, false)) {
      const description = events.find((event) => event[4] === FORMAT_DESCRIPTION);
      if (description) return originIn(description);
    }
  } catch (error) {
    if (!(error instanceof ServerError && error.code === CANNOT_READ_LOG)) throw error;
  }
  return undefined;
}
