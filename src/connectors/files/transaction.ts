// Loads write drafts beside their files, and the commit puts the drafts in place.
import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { dirname, extname } from 'node:path';
import type { WorkContext } from '../connector.ts';
import type { Load, Mark, Transaction } from '../database.ts';
import { applyLoad } from '../loading/apply.ts';
import type { Write, Writer } from '../loading/writer.ts';
import { Scratch } from '../scratch.ts';
import { takeTurn } from '../turns.ts';
import type { FileFormat } from './formats.ts';
import { markOf, publish, versionOf } from './publish.ts';
import { type FileState, planFile, writeFile } from './write.ts';

class Draft implements Writer {
  readonly scratch: Scratch;
  private readonly loads: Load[] = [];
  private latest?: string;
  /** The version of the file that the draft was made from, unless it replaces whatever is there. */
  private basis?: string;

  constructor(
    private readonly path: string,
    private readonly format: FileFormat,
    private readonly context: WorkContext,
  ) {
    this.scratch = new Scratch(dirname(path));
  }

  load(load: Load): Promise<number> {
    this.loads.push(load);
    return applyLoad(this, load);
  }

  async inspect(write: Write) {
    return { ...(await planFile(this.state(write), write)), isReferenced: false };
  }

  async write(write: Write): Promise<number> {
    const next = this.scratch.newPath() + extname(this.path);
    const count = await writeFile(this.state(write), write, next, this.context);
    if (this.latest) this.scratch.discard(this.latest);
    this.latest = next;
    return count;
  }

  mark(): Mark | undefined {
    return this.latest === undefined ? undefined : markOf(this.latest, this.path);
  }

  /** If someone else has changed the file meanwhile, the loads are made again on top of that. */
  publish(beforeRedo?: () => Promise<void>): Promise<void> {
    return takeTurn(`write ${this.path}`, this.context.kill, async () => {
      const isCurrent = () => this.basis === undefined || this.basis === versionOf(this.path);
      while (this.latest && !(await publish(this.latest, this.path, isCurrent))) {
        await beforeRedo?.();
        [this.latest, this.basis] = [undefined, undefined];
        for (const load of this.loads) await applyLoad(this, { ...load, onReject: load.onReject && (() => {}) });
      }
    });
  }

  private state({ mode }: Write): FileState {
    if (!this.latest && mode !== 'replace') this.basis ??= versionOf(this.path);
    return { path: this.path, format: this.format, current: this.latest ?? this.path };
  }
}

export async function fileTransaction<T>(
  locate: (load: Load) => Promise<{ path: string; format: FileFormat }>,
  context: WorkContext,
  work: (transaction: Transaction) => Promise<T>,
): Promise<T> {
  const drafts = new Map<string, Draft>();
  const byTable = new Map<string | undefined, Draft>();
  let redoCheck: (() => Promise<void>) | undefined;

  async function load(load: Load): Promise<number> {
    const { path: named, format } = await locate(load);
    mkdirSync(dirname(named), { recursive: true });
    const path = existsSync(named) ? realpathSync(named) : named;
    const draft = drafts.get(path) ?? new Draft(path, format, context);
    drafts.set(path, draft);
    byTable.set(load.table.name, draft);
    return draft.load(load);
  }

  try {
    const result = await work({
      load,
      check: async () => {},
      mark: async (table) => byTable.get(table?.name)?.mark(),
      beforeRedo(check) {
        redoCheck = check;
      },
    });
    context.signal.throwIfAborted();
    for (const draft of drafts.values()) await draft.publish(redoCheck);
    return result;
  } finally {
    for (const draft of drafts.values()) draft.scratch.remove();
  }
}
