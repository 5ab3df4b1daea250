// The reject file, and the limit on rejected rows.

import { appendFile, mkdir, stat, truncate, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { WireWriter } from '../connectors/formats/wire.ts';
import { dataPath } from '../connectors/local/project-path.ts';
import { StepFailure } from './failure.ts';
import type { PendingError } from './relation.ts';
import type { Surroundings } from './surroundings.ts';
import type { Tally } from './tally.ts';

export const REJECTS_HEADER = 'step,where,reason,row\n';

export interface Reject {
  step: string;
  kind: PendingError['kind'];
  /** Its line or its key. */
  where: string;
  reason: string;
  /** Its values, as JSON. */
  row: string;
}

export class Rejects {
  /** The size of the file. */
  bytes = 0;
  /** Set while a step gives the rejects that an earlier attempt has written. */
  areWritten = false;
  private isStarted = false;

  /** With no `file`, rejects are only counted. */
  constructor(
    readonly file: string | undefined,
    private readonly limit: number,
    readonly tally: Tally,
    private readonly surroundings: Surroundings,
  ) {}

  /** How many more errors are allowed. */
  get room(): number {
    return this.limit - this.tally.errors;
  }

  /** Throws at the first one that is past the limit. */
  async add(rejects: Reject[]): Promise<void> {
    const writer = new WireWriter();
    const last = rejects.find((reject) => {
      const { step, where, reason, row, kind } = reject;
      for (const field of [step, where, reason, row]) writer.text(this.surroundings.mask(field));
      writer.endRow();
      this.tally.rejectedBy[kind]++;
      return this.room < 0;
    });
    await this.write(writer.take().bytes);
    if (!last) return;
    const excess = this.limit > 0 ? `That is more than the ${this.limit} that "max_errors" allows.` : '';
    const fix = [excess || 'To go on without such rows, set "max_errors".', this.file && `See ${this.file}.`];
    throw new StepFailure(
      `The step "${last.step}" rejected ${last.where}: ${last.reason}`,
      fix.filter(Boolean).join(' '),
    );
  }

  /** Replaces what an earlier run left there. */
  async start(): Promise<void> {
    if (this.isStarted || this.file === undefined) return;
    this.isStarted = true;
    const path = dataPath(this.surroundings.root, this.file);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, REJECTS_HEADER);
    this.bytes = REJECTS_HEADER.length;
  }

  /** Keeps what an earlier attempt had written when it last committed, if that is on this machine. */
  async goOnFrom(bytes: number): Promise<void> {
    if (this.file === undefined || bytes <= REJECTS_HEADER.length) return;
    const path = dataPath(this.surroundings.root, this.file);
    this.tally.rejectFile = this.surroundings.mask(this.file);
    if (((await stat(path).catch(() => undefined))?.size ?? 0) < bytes) return;
    await truncate(path, bytes);
    [this.isStarted, this.bytes] = [true, bytes];
  }

  private async write(bytes: Buffer): Promise<void> {
    if (this.file === undefined || bytes.length === 0 || this.areWritten) return;
    await this.start();
    this.tally.rejectFile = this.surroundings.mask(this.file);
    await appendFile(dataPath(this.surroundings.root, this.file), bytes);
    this.bytes += bytes.length;
  }
}
