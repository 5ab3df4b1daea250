import { randomUUID } from 'node:crypto';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

/** Writes a file that is seen whole or not at all, making its folder if need be. */
export async function writeWhole(path: string, content: AsyncIterable<Buffer>, signal: AbortSignal): Promise<void> {
  const partial = join(dirname(path), `.${randomUUID()}.part`);
  await mkdir(dirname(path), { recursive: true });
  try {
    await writeFile(partial, content, { signal, flush: true });
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}
