import { Failure } from '../../../common/failure.ts';

/** Real tables shrink to a tenth or a fiftieth. Deflate's own bound is about 1,030. */
const MOST_RATIO = 500;
const ALWAYS_ALLOWED_BYTES = 64 << 20;
const MOST_GIGABYTES = 256;

export function checkExpansion(name: string, packed: number, unpacked: number): void {
  const fix = 'If it is sound, unpack it yourself.';
  if (unpacked > MOST_GIGABYTES * 2 ** 30) {
    throw new Failure(`${name} unpacks to more than the limit of ${MOST_GIGABYTES} GB.`, fix);
  }
  if (unpacked > ALWAYS_ALLOWED_BYTES && unpacked > packed * MOST_RATIO) {
    throw new Failure(`${name} unpacks to more than the limit of ${MOST_RATIO} times its size.`, fix);
  }
}

export const CHUNK_BYTES = 256 * 1024;

export function damaged(name: string, why: string): Failure {
  return new Failure(`${name} cannot be unpacked: ${why}.`, 'Check that it is whole, and is what its name says.');
}
