// Batches on their way to the child. A large one goes by file, as the channel holds too little for the parent to get ahead.
import { closeSync, constants, openSync, readSync, writeFileSync } from 'node:fs';
import { Failure } from '../../common/failure.ts';
import type { Scratch } from '../scratch.ts';

export type Parcel = { bytes: Buffer } | { path: string; size: number };

/** No more may be unanswered, as their files are used again. */
export const MOST_PARCELS = 8;
const SMALL_BYTES = 64 * 1024;

export function packer(scratch: Scratch): (bytes: Buffer) => Parcel {
  const paths: string[] = [];
  return (bytes) => {
    if (bytes.length <= SMALL_BYTES) return { bytes };
    const path = paths.length < MOST_PARCELS ? scratch.newPath() : (paths.shift() as string);
    paths.push(path);
    // Truncating would give up the file's pages, only to take new ones.
    const file = openSync(path, constants.O_WRONLY | constants.O_CREAT);
    try {
      writeFileSync(file, bytes);
    } finally {
      closeSync(file);
    }
    return { path, size: bytes.length };
  };
}

let room = Buffer.alloc(0);

/** The bytes last until the next call. */
export function unpack(parcel: Parcel): Buffer {
  if ('bytes' in parcel) return parcel.bytes;
  const { path, size } = parcel;
  if (room.length < size) room = Buffer.allocUnsafeSlow(size + SMALL_BYTES);
  const file = openSync(path, 'r');
  try {
    if (readSync(file, room, 0, size, 0) < size) throw cutShort(path);
    return room.subarray(0, size);
  } finally {
    closeSync(file);
  }
}

export const cutShort = (path: string): Failure =>
  new Failure(`The temporary file ${path} was cut short while it was in use.`);
