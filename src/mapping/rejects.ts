// The reject file, and the limit on rejected rows.
import { appendFile, mkdir, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { WireWriter } from '../connectors/formats/wire.ts';
import { StepFailure } from './failure.ts';
import type { PendingError } from './relation.ts';
import type { Surroundings } from './surroundings.ts';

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
  readonly counts: Record<Reject['kind'], number> = { source: 0, step: 0, target: 0, intended: 0 };
  private isStarted = false;

  /** With no `file`, rejects are only counted. */
  constructor(
    readonly file: string | undefined,
    private readonly limit: number,
    private readonly surroundings: Surroundings,
  ) {}

  /** How many more errors are allowed. Rows that an update strategy rejects are not errors. */
  get room(): number {
    return this.limit - this.counts.source - this.counts.step - this.counts.target;
  }

  get total(): number {
    return Object.values(this.counts).reduce((sum, count) => sum + count);
  }

  /** Throws at the first one that is past the limit. */
  async add(rejects: Reject[]): Promise<void> {
    const writer = new WireWriter();
    const last = rejects.find((reject) => {
      const { step, where, reason, row, kind } = reject;
      for (const field of [step, where, reason, row]) writer.text(this.surroundings.mask(field));
      writer.endRow();
      this.counts[kind]++;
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
    const path = resolve(this.surroundings.root, this.file);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, 'step,where,reason,row\n');
  }

  private async write(bytes: Buffer): Promise<void> {
    if (this.file === undefined || bytes.length === 0) return;
    await this.start();
    await appendFile(resolve(this.surroundings.root, this.file), bytes);
  }
}
