// Tells a line that has stalled from a statement that takes long. Both are silent, so the server is asked which it is.
import type { Socket } from 'node:net';
import { formatDuration } from '../common/duration.ts';

/** The system's own probes begin after this much silence. Its default of two hours outlasts most firewalls' memory. */
export const KEEP_ALIVE_MS = 60_000;
/** One bad answer may be chance: a server is between two messages, or is slow to let a session in. */
const BAD_ANSWERS = 3;
const MOST_SLOWING = 8;

/** What a second connection finds. `working` also stands for a server that cannot tell, as behind a pooler. */
export type Finding = 'working' | 'waiting' | 'gone' | 'unreachable';

const MEANINGS = {
  waiting: 'the server is not working on the request',
  gone: 'the server no longer has the session',
  unreachable: 'a new connection gets no answer either',
};

export interface Line {
  socket: Socket;
  /** How long a server may take to answer. */
  patience: number;
  hasRequest(): boolean;
  /** Whether what the socket writes shows progress, because the driver writes no faster than the server reads. */
  countsWrites?: boolean;
  /** With `endsIt`, a session that is found waiting is ended, so that it holds no locks against the next attempt. */
  ask(signal: AbortSignal, endsIt: boolean): Promise<Finding>;
}

class Stalled extends Error {
  readonly code = 'ETIMEDOUT';
}

export class StallWatch {
  /** Whether the server has reason to be silent, although a request is open. */
  isExcused = (): boolean => false;
  private sent = 0;
  private seen = -1;
  private since = 0;
  private badAnswers = 0;
  private slowing = 1;
  private timer: NodeJS.Timeout | undefined;
  private asking: AbortController | undefined;

  constructor(private readonly line: Line) {
    line.socket.once('close', () => {
      clearTimeout(this.timer);
      this.asking?.abort();
    });
    if (line.patience > 0) this.rest();
  }

  /** Rows on their way to the server. While their source is slow, the server is right to wait. */
  async *feeding<Batch>(batches: AsyncIterable<Batch>): AsyncIterable<Batch> {
    let awaitsSource = true;
    this.isExcused = () => awaitsSource;
    try {
      for await (const batch of batches) {
        awaitsSource = false;
        this.sent++;
        yield batch;
        awaitsSource = true;
      }
    } finally {
      awaitsSource = false;
    }
  }

  private rest(): void {
    if (this.line.socket.destroyed) return;
    this.timer = setTimeout(() => this.look().then(() => this.rest()), this.line.patience * this.slowing).unref();
  }

  /** Whether an answer is awaited, and nothing has moved since the last call. */
  private isSilent(): boolean {
    const { socket, hasRequest, countsWrites } = this.line;
    const isAwaited = hasRequest() && socket.readableLength === 0 && !this.isExcused();
    const progress = isAwaited ? socket.bytesRead + (countsWrites ? socket.bytesWritten : this.sent) : -1;
    if (isAwaited && progress === this.seen) return true;
    [this.seen, this.since, this.badAnswers, this.slowing] = [progress, performance.now(), 0, 1];
    return false;
  }

  private async look(): Promise<void> {
    if (!this.isSilent()) return;
    const asking = new AbortController();
    this.asking = asking;
    const limit = setTimeout(() => asking.abort(), 2 * this.line.patience);
    const finding = await this.line.ask(asking.signal, this.badAnswers + 1 === BAD_ANSWERS);
    clearTimeout(limit);
    if (!this.isSilent()) return;
    this.slowing = finding === 'working' ? Math.min(2 * this.slowing, MOST_SLOWING) : 1;
    this.badAnswers = finding === 'working' ? 0 : this.badAnswers + 1;
    if (finding === 'working' || this.badAnswers < BAD_ANSWERS) return;
    const silence = formatDuration(performance.now() - this.since);
    this.line.socket.destroy(new Stalled(`it stalled: nothing came for ${silence}, and ${MEANINGS[finding]}`));
  }
}
