// Decides when a socket is read. A reader that takes each small packet as it comes makes the server pay for a packet
// and a wake-up every time, which can double its work. So one that has caught up rests, while the packets pile up.
import type { Duplex } from 'node:stream';

const FULL_READ_BYTES = 64 * 1024;
const REST_MS = 10;

export class Pace {
  private rest?: NodeJS.Timeout;
  private isHeld = false;

  constructor(private readonly socket: Duplex) {}

  /** To be told of each chunk. */
  took(chunk: Buffer): void {
    if (this.rest || chunk.length >= FULL_READ_BYTES || this.socket.readableLength > 0) return;
    this.socket.pause();
    this.rest = setTimeout(() => {
      this.rest = undefined;
      if (!this.isHeld) this.socket.resume();
    }, REST_MS);
  }

  /** Reads nothing more until `release`. */
  hold(): void {
    this.isHeld = true;
    this.socket.pause();
  }

  release(): void {
    this.isHeld = false;
    if (!this.rest) this.socket.resume();
  }

  /** Leaves the socket flowing. */
  end(): void {
    clearTimeout(this.rest);
    this.rest = undefined;
    this.release();
  }
}
