// Decides when a socket is read. A reader that takes each small packet as it comes makes the server pay for a packet
// and a wake-up every time, which can double its work. So one that has caught up rests, while the packets pile up.
// One that is behind gives way after each chunk, or every answer of the destination would wait for up to 32 of them.
import type { Duplex } from 'node:stream';

const FULL_READ_BYTES = 64 * 1024;
const REST_MS = 10;

export class Pace {
  private isResting = false;
  private timer?: NodeJS.Timeout;
  private isHeld = false;

  constructor(private readonly socket: Duplex) {}

  /** To be told of each chunk. */
  took(chunk: Buffer): void {
    if (this.isResting) return;
    this.isResting = true;
    this.socket.pause();
    if (chunk.length >= FULL_READ_BYTES || this.socket.readableLength > 0) setImmediate(this.wake);
    else this.timer = setTimeout(this.wake, REST_MS);
  }

  private readonly wake = (): void => {
    this.isResting = false;
    if (!this.isHeld) this.socket.resume();
  };

  /** Reads nothing more until `release`. */
  hold(): void {
    this.isHeld = true;
    this.socket.pause();
  }

  release(): void {
    this.isHeld = false;
    if (!this.isResting) this.socket.resume();
  }

  /** Leaves the socket flowing. */
  end(): void {
    clearTimeout(this.timer);
    this.isResting = false;
    this.release();
  }
}
