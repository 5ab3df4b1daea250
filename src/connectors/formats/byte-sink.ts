import { COMMA, CR, LF, MINUS, POINT, QUOTE, ZERO } from './bytes.ts';

const FIRST_CAPACITY = 16 * 1024;
/** Below this many bytes, a loop beats a call into the runtime. */
const SHORT = 48;
/** Below this many, it beats several. */
const SHORT_FIELD = 256;
const POWERS = Float64Array.from({ length: 17 }, (_, exponent) => Number(`1e${exponent}`));
const SIGNS = [COMMA, QUOTE, LF, CR];

/** A buffer that grows as it is appended to. */
export class ByteSink {
  buffer: Buffer = Buffer.allocUnsafe(FIRST_CAPACITY);
  size = 0;

  byte(byte: number): void {
    this.reserve(1);
    this.buffer[this.size++] = byte;
  }

  copy(source: Buffer, start: number, end: number): void {
    this.reserve(end - start);
    const { buffer } = this;
    let { size } = this;
    if (end - start > SHORT) {
      buffer.set(new Uint8Array(source.buffer, source.byteOffset + start, end - start), size);
      size += end - start;
    } else {
      for (let at = start; at < end; at++) buffer[size++] = source[at] as number;
    }
    this.size = size;
  }

  /** Adds a value as a field of wire CSV: in quotes, if it needs them. */
  field(source: Buffer, start: number, end: number): void {
    if (end - start > SHORT_FIELD) {
      const value = source.subarray(start, end);
      if (SIGNS.some((sign) => value.includes(sign))) this.quoted(source, start, end);
      else this.copy(source, start, end);
      return;
    }
    this.reserve(end - start);
    const { buffer } = this;
    let { size } = this;
    let at = start;
    for (; at < end; at++) {
      const byte = source[at] as number;
      if (byte <= COMMA && (byte === COMMA || byte === QUOTE || byte === LF || byte === CR)) break;
      buffer[size++] = byte;
    }
    if (at < end || start === end) this.quoted(source, start, end);
    else this.size = size;
  }

  /** Adds a value in quotes, and doubles the quotes in it. */
  quoted(source: Buffer, start: number, end: number): void {
    this.byte(QUOTE);
    if (end - start > SHORT_FIELD && !source.subarray(start, end).includes(QUOTE)) {
      this.copy(source, start, end);
    } else {
      this.reserve(2 * (end - start));
      const { buffer } = this;
      let { size } = this;
      for (let at = start; at < end; at++) {
        const byte = source[at] as number;
        buffer[size++] = byte;
        if (byte === QUOTE) buffer[size++] = QUOTE;
      }
      this.size = size;
    }
    this.byte(QUOTE);
  }

  text(text: string): void {
    this.reserve(text.length * 3);
    const { buffer, size } = this;
    let at = 0;
    if (text.length <= SHORT) {
      for (; at < text.length && text.charCodeAt(at) < 0x80; at++) buffer[size + at] = text.charCodeAt(at);
    }
    this.size += at === text.length ? at : buffer.write(text, size);
  }

  /** As `field`, for a string. */
  textField(text: string): void {
    const { length } = text;
    const start = this.size;
    let at = 0;
    if (length <= SHORT) {
      this.reserve(length);
      for (const { buffer } = this; at < length; at++) {
        const code = text.charCodeAt(at);
        if (code <= COMMA ? code === COMMA || code === QUOTE || code === LF || code === CR : code >= 0x80) break;
        buffer[start + at] = code;
      }
    }
    if (at === length && length > 0) {
      this.size += length;
    } else if (text.includes('"')) {
      this.text(text);
      this.quote(start);
    } else if (length === 0 || /[,\n\r]/.test(text)) {
      this.byte(QUOTE);
      this.text(text);
      this.byte(QUOTE);
    } else {
      this.text(text);
    }
  }

  /** See `WireWriter.decimal`. */
  decimal(units: number, scale: number): void {
    let rest = Math.abs(units);
    let digits = scale + 1;
    while (rest >= (POWERS[digits] as number)) digits++;
    this.reserve(digits + 2);
    const { buffer } = this;
    if (units < 0) buffer[this.size++] = MINUS;
    this.size += scale > 0 ? digits + 1 : digits;
    for (let at = this.size - 1, done = 0; done < digits; ) {
      const tens = rest < 2 ** 31 ? ((rest | 0) / 10) | 0 : Math.floor(rest / 10);
      buffer[at--] = ZERO + rest - tens * 10;
      rest = tens;
      if (++done === scale) buffer[at--] = POINT;
    }
  }

  /** Whether the bytes from `start` on include this one. */
  holds(start: number, byte: number): boolean {
    for (let at = start; at < this.size; at++) if (this.buffer[at] === byte) return true;
    return false;
  }

  replace(start: number, byte: number, replacement: number): void {
    for (let at = start; at < this.size; at++) if (this.buffer[at] === byte) this.buffer[at] = replacement;
  }

  /** Quotes everything from `start` on, if wire CSV would not take it for one text as it stands. */
  quoteIfNeeded(start: number): void {
    const { buffer, size } = this;
    let at = start;
    for (; at < size; at++) {
      const byte = buffer[at] as number;
      if (byte <= COMMA && (byte === COMMA || byte === QUOTE || byte === LF || byte === CR)) break;
    }
    if (at < size || start === size) this.quote(start);
  }

  /** Puts everything from `start` on in quotes, and doubles the quotes in it. */
  quote(start: number): void {
    let added = 2;
    for (let at = start; at < this.size; at++) if (this.buffer[at] === QUOTE) added++;
    this.reserve(added);
    const { buffer } = this;
    let to = this.size + added - 1;
    buffer[to--] = QUOTE;
    for (let from = this.size - 1; from >= start; from--) {
      const byte = buffer[from] as number;
      buffer[to--] = byte;
      if (byte === QUOTE) buffer[to--] = QUOTE;
    }
    buffer[start] = QUOTE;
    this.size += added;
  }

  /** Hands over the bytes so far, and starts afresh. */
  take(): Buffer {
    const bytes = this.buffer.subarray(0, this.size);
    this.buffer = Buffer.allocUnsafe(Math.max(FIRST_CAPACITY, this.size + (this.size >> 3)));
    this.size = 0;
    return bytes;
  }

  reserve(more: number): void {
    if (this.size + more <= this.buffer.length) return;
    const larger = Buffer.allocUnsafe(Math.max(this.buffer.length * 2, this.size + more));
    this.buffer.copy(larger, 0, 0, this.size);
    this.buffer = larger;
  }
}
