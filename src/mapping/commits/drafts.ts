// Files that a session writes without a connection. Each is a draft beside its place until the commit.
import { copyFileSync, existsSync, mkdirSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { Failure } from '../../common/failure.ts';
import { markOf, publish, versionOf } from '../../connectors/files/publish.ts';
import { Scratch } from '../../connectors/scratch.ts';
import { takeTurn } from '../../connectors/turns.ts';
import type { Part } from './note.ts';
import type { Pending } from './pending.ts';

interface Draft {
  file: string;
  parts: Part[];
  /** The version that it adds to. */
  basis?: string;
}

export const realPath = (path: string): string => (existsSync(path) ? realpathSync(path) : path);

const isUnchanged = (path: string, { basis }: Draft): boolean => basis === undefined || basis === versionOf(path);

function changedMeanwhile(path: string): Failure {
  return new Failure(
    `${path} was changed while this session was adding to it.`,
    'Run the sessions that write it one after another.',
  );
}

export class Drafts {
  private readonly folders = new Map<string, Scratch>();
  private readonly drafts = new Map<string, Draft>();

  /** Where to write. With `appends`, it holds the file's bytes so far, if there are any. */
  add(named: string, part: Part, appends: boolean): string {
    mkdirSync(dirname(named), { recursive: true });
    const path = realPath(named);
    const earlier = this.drafts.get(path);
    if (earlier && !appends)
      throw new Failure(
        `"${earlier.parts[0]?.step}" writes ${named} too.`,
        'Give one another file, or "mode: append".',
      );
    earlier?.parts.push(part);
    if (earlier) return earlier.file;
    const scratch = this.folders.get(dirname(path)) ?? new Scratch(dirname(path));
    this.folders.set(dirname(path), scratch);
    const file = scratch.newPath();
    this.drafts.set(path, { file, parts: [part], basis: appends ? versionOf(path) : undefined });
    if (appends && existsSync(path)) copyFileSync(path, file);
    return file;
  }

  /** Hands over the drafts so far. It fails if one could not be put in place. */
  take(isRead: (path: string) => boolean, kill: AbortSignal): Pending[] {
    const drafts = [...this.drafts];
    this.drafts.clear();
    return drafts.map(([path, draft]) => {
      const { file, parts, basis } = draft;
      if (!isUnchanged(path, draft)) throw changedMeanwhile(path);
      const wasRead = isRead(path);
      for (const part of parts) Object.assign(part, { wasRead, isRepeatable: basis === undefined && !wasRead });
      return {
        parts,
        async prove() {
          for (const part of parts) part.proof = { mark: markOf(file, path) };
        },
        async commit() {
          if (await takeTurn(`write ${path}`, kill, () => publish(file, path, () => isUnchanged(path, draft)))) return;
          for (const part of parts) part.proof = undefined;
          throw changedMeanwhile(path);
        },
      };
    });
  }

  discard(): void {
    for (const scratch of this.folders.values()) scratch.remove();
  }
}
