import { isAscii } from 'node:buffer';
import type { WireScanner } from './wire.ts';

/** Small enough to die young. */
const WINDOW_BYTES = 16 * 1024;

/** The text of one batch's fields, in their order. Cutting a string is several times as fast as making one. */
export class FieldTexts {
  private window: string | undefined;
  private start = 0;
  private end = 0;

  /** The field must not be NULL. */
  of(field: WireScanner): string {
    if (field.end > this.end) {
      const bytes = field.bytes.subarray(field.start, Math.max(field.end, field.start + WINDOW_BYTES));
      this.start = field.start;
      this.end = field.start + bytes.length;
      this.window = isAscii(bytes) ? bytes.toString('latin1') : undefined;
    }
    if (this.window === undefined || field.escaped) return field.text() as string;
    return this.window.slice(field.start - this.start, field.end - this.start);
  }
}
