// Cuts one reading of some rows into pieces, and tells whether a later reading begins with the same pieces.
import { createCipheriv, randomBytes } from 'node:crypto';
import type { Rows } from '../../connectors/database.ts';
import type { RowBatch } from '../../connectors/types.ts';

export interface Piece {
  form: 'csv' | 'postgresBinary';
  bytes: number;
  rows: number;
  /** The key of the digest. */
  salt: string;
  digest: string;
}

/** The load must be done without a draft. A destination asks for a piece again only to look into a value that it refused. */
export class NeedsOnePiece extends Error {}

/** GMAC, which is five times as fast as SHA-256 and as sure, given a key that the rows cannot know. */
function startDigest(salt: string) {
  const cipher = createCipheriv('aes-128-gcm', Buffer.from(salt, 'hex'), Buffer.alloc(12));
  return {
    add: (bytes: Buffer) => void cipher.setAAD(bytes),
    end(): string {
      cipher.final();
      return cipher.getAuthTag().toString('hex');
    },
  };
}

export class Cutter {
  isAtEnd = false;
  private reading?: { form: Piece['form']; batches: AsyncIterator<RowBatch> };
  private rest?: RowBatch;

  constructor(private readonly rows: Rows) {}

  /** Passes over the piece's rows, and gives whether they are the same as they were. */
  async skip({ form, bytes, rows, salt, digest }: Piece): Promise<boolean> {
    if (form !== 'csv' && !this.rows.shortcuts?.postgresBinary) return false;
    const seen = startDigest(salt);
    for (let left = { bytes, rows }; left.bytes > 0; ) {
      const batch = await this.take(form);
      if (!batch) return false;
      seen.add(batch.bytes.subarray(0, left.bytes));
      if (batch.bytes.length > left.bytes)
        this.rest = { bytes: batch.bytes.subarray(left.bytes), rows: batch.rows - left.rows };
      left = { bytes: left.bytes - batch.bytes.length, rows: left.rows - batch.rows };
    }
    return seen.end() === digest;
  }

  /** `piece` describes the rows once they have been read. */
  next(isFull: (rows: number) => boolean): { rows: Rows; piece: Piece } {
    const piece: Piece = { form: 'csv', bytes: 0, rows: 0, salt: randomBytes(16).toString('hex'), digest: '' };
    let isRead = false;
    const read = (form: Piece['form']) => {
      if (isRead) throw new NeedsOnePiece();
      isRead = true;
      piece.form = form;
      return this.fill(piece, isFull);
    };
    const { label, columns, key, shortcuts } = this.rows;
    const postgresBinary = shortcuts?.postgresBinary && (() => read('postgresBinary'));
    return { rows: { label, columns, key, read: () => read('csv'), shortcuts: { postgresBinary } }, piece };
  }

  async close(): Promise<void> {
    await this.reading?.batches.return?.();
  }

  private async *fill(piece: Piece, isFull: (rows: number) => boolean): AsyncIterable<RowBatch> {
    const digest = startDigest(piece.salt);
    do {
      const batch = await this.take(piece.form);
      if (!batch) break;
      digest.add(batch.bytes);
      piece.bytes += batch.bytes.length;
      piece.rows += batch.rows;
      yield batch;
    } while (!isFull(piece.rows));
    piece.digest = digest.end();
  }

  private async take(form: Piece['form']): Promise<RowBatch | undefined> {
    const { rest, rows } = this;
    this.reading ??= {
      form,
      batches: ((form !== 'csv' && rows.shortcuts?.postgresBinary?.()) || rows.read())[Symbol.asyncIterator](),
    };
    if (this.reading.form !== form) throw new NeedsOnePiece();
    this.rest = undefined;
    if (rest) return rest;
    const { done, value } = await this.reading.batches.next();
    this.isAtEnd = done === true;
    return value;
  }
}
