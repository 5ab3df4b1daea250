// Whether an upload took place. A store chooses a file's version as it takes the file, so the bytes must tell.
import { createHash } from 'node:crypto';
import { createReadStream, statSync } from 'node:fs';
import type { Mark } from '../database.ts';
import type { Chunks, Storage } from '../storage/storage.ts';

const ABSENT = 'absent';

async function digestOf(chunks: Chunks): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of chunks) hash.update(chunk);
  return hash.digest('base64');
}

/** @param over As for `Draft.publish`. */
export async function uploadMark(draft: string, path: string, over: string | null | undefined): Promise<Mark> {
  const mark = { path, size: String(statSync(draft).size), digest: await digestOf(createReadStream(draft)) };
  return over === undefined ? mark : { ...mark, before: over ?? ABSENT };
}

/** Undefined if someone else has written the file since. */
export async function isUploaded(
  { path = '', size, digest, before }: Mark,
  storage: Storage,
): Promise<boolean | undefined> {
  const file = await storage.stat(path);
  if (file && String(file.size) === size && (await digestOf(storage.read(file))) === digest) return true;
  return before === undefined || before === (file?.version ?? ABSENT) ? false : undefined;
}
