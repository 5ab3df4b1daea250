// Avro's binary encoding, straight to and from exact values. Avro libraries pass through `number` and `Date`.
import { Failure } from '../../../common/failure.ts';
import type { ByteSink } from '../../../connectors/formats/byte-sink.ts';
import { type Digits, digitsOf, floatText } from '../../../connectors/loading/numbers.ts';
import { DAY } from '../../../language/nifi/java/zones.ts';
import { scaledNumber } from '../../../language/nifi/json/numbers.ts';
import { type Json, JsonNumber, type JsonObject, textOfJson } from '../../../language/nifi/json/value.ts';
import { chooseBranch } from '../coerce.ts';
import { isMoment, isoOf, nanosOf } from '../dates.ts';
import { branchesOf, type FieldType, type Scalar } from './schema.ts';

const DEEPEST = 500;
/** An array of nulls takes no bytes, so only a limit can bound it. */
const MOST_ITEMS = 10_000_000;
const floats = Buffer.alloc(8);

export const damaged = (what: string): Failure =>
  new Failure(`The Avro data is damaged: ${what}.`, 'Check what made it, and that it is whole.');

const unitOf = ({ type, secondDigits = 0 }: Scalar): bigint =>
  type.kind === 'date' ? DAY : 10n ** BigInt(9 - secondDigits);

export class AvroDecoder {
  at = 0;
  private items = 0;

  constructor(private readonly buffer: Buffer) {}

  take(size: number): Buffer {
    if (!(size >= 0 && this.at + size <= this.buffer.length)) throw damaged('it ends in the middle of a value');
    this.at += size;
    return this.buffer.subarray(this.at - size, this.at);
  }

  /** A number while that is exact. */
  long(): number | bigint {
    const start = this.at;
    let zigzag = 0;
    for (let scale = 1, byte = 0x80; byte >= 0x80; scale *= 0x80) {
      if (this.at === this.buffer.length || this.at - start === 10) throw damaged('a number does not end');
      byte = this.buffer[this.at++] as number;
      zigzag += (byte & 0x7f) * scale;
    }
    if (this.at - start < 8) return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
    const big = this.buffer.subarray(start, this.at).reduceRight((sum, byte) => (sum << 7n) | BigInt(byte & 0x7f), 0n);
    return (big >> 1n) ^ -(big & 1n);
  }

  count(): number {
    return Number(this.long());
  }

  /** Calls `each` for every item of an array or map. */
  blocks(each: () => void): void {
    for (let count = this.count(); count !== 0; count = this.count()) {
      if (count < 0) this.count();
      this.items += Math.abs(count);
      if (this.items > MOST_ITEMS + this.buffer.length) throw damaged('an array is longer than its data');
      for (let left = Math.abs(count); left > 0; left--) each();
    }
  }

  string(): string {
    return this.take(this.count()).toString();
  }

  value(type: FieldType, depth = 0): Json {
    if (depth > DEEPEST) throw damaged(`it is nested more than ${DEEPEST} deep`);
    switch (type.is) {
      case 'null':
        return null;
      case 'union':
        return this.value(this.oneOf(type.branches), depth + 1);
      case 'record': {
        const record: JsonObject = new Map();
        for (const field of type.fields) record.set(field.name, this.value(field.type, depth + 1));
        return record;
      }
      case 'array': {
        const items: Json[] = [];
        this.blocks(() => items.push(this.value(type.of, depth + 1)));
        return items;
      }
      case 'map': {
        const map: JsonObject = new Map();
        this.blocks(() => map.set(this.string(), this.value(type.of, depth + 1)));
        return map;
      }
      default:
        return this.scalar(type);
    }
  }

  private oneOf<Choice>(choices: Choice[]): Choice {
    const choice = choices[this.count()];
    if (choice === undefined) throw damaged('a value is of no type that its schema lists');
    return choice;
  }

  private scalar(scalar: Scalar): Json {
    const { is, type } = scalar;
    if (is === 'string') return this.string();
    if (is === 'boolean') return this.take(1)[0] !== 0;
    if (is === 'enum') return this.oneOf(scalar.symbols ?? []);
    if (type.kind === 'float') {
      const value = type.bits === 32 ? this.take(4).readFloatLE() : this.take(8).readDoubleLE();
      return Number.isFinite(value) ? new JsonNumber(floatText(value, type.bits)) : String(value);
    }
    if (type.kind === 'integer') return new JsonNumber(String(this.long()));
    if (isMoment(type.kind)) {
      const text = isoOf(BigInt(this.long()) * unitOf(scalar), type.kind);
      if (text === undefined) throw damaged(`a ${type.kind} lies outside the years 1 to 9999`);
      return text;
    }
    const hex = this.take(scalar.size ?? this.count()).toString('hex');
    if (type.kind !== 'decimal') return `\\x${hex}`;
    const { scale = 0 } = type;
    const units = BigInt.asIntN(hex.length * 4, BigInt(`0x0${hex}`));
    return scaledNumber({ units, scale });
  }
}

export function writeLong(sink: ByteSink, value: number | bigint): void {
  if (value > -0x20000000 && value < 0x20000000) {
    let zigzag = (Number(value) << 1) ^ (Number(value) >> 31);
    for (; zigzag >= 0x80; zigzag >>= 7) sink.byte((zigzag & 0x7f) | 0x80);
    sink.byte(zigzag);
    return;
  }
  let zigzag = (BigInt(value) << 1n) ^ (BigInt(value) >> 63n);
  for (; zigzag >= 0x80n; zigzag >>= 7n) sink.byte(Number(zigzag & 0x7fn) | 0x80);
  sink.byte(Number(zigzag));
}

export function writeBytes(sink: ByteSink, bytes: Buffer | string): void {
  writeLong(sink, Buffer.byteLength(bytes));
  if (typeof bytes === 'string') sink.text(bytes);
  else sink.copy(bytes, 0, bytes.length);
}

/** The decimal's units in two's complement. */
function decimalBytes(text: string, scale: number, fixedSize: number | undefined): Buffer {
  const { sign, whole, fraction } = digitsOf(text) as Digits;
  const units = BigInt(`${sign}0${whole}${fraction.padEnd(scale, '0')}`);
  const needed = ((units < 0n ? ~units : units).toString(2).length >> 3) + 1;
  const size = fixedSize ?? needed;
  if (needed > size) throw new Failure(`${text} does not fit the ${size} bytes that the schema gives it.`);
  const hex = BigInt.asUintN(size * 8, units).toString(16);
  return Buffer.from(hex.padStart(size * 2, '0'), 'hex');
}

function writeScalar(sink: ByteSink, value: Json, scalar: Scalar): void {
  const { is, type, size } = scalar;
  const text = textOfJson(value) as string;
  if (is === 'string') writeBytes(sink, text);
  else if (is === 'boolean') sink.byte(Number(value));
  else if (is === 'enum') writeLong(sink, scalar.symbols?.indexOf(text) ?? 0);
  else if (is === 'float') sink.copy(floats, 0, floats.writeFloatLE(Number(text)));
  else if (is === 'double') sink.copy(floats, 0, floats.writeDoubleLE(Number(text)));
  else if (type.kind === 'integer') writeLong(sink, text.length < 16 ? Number(text) : BigInt(text));
  else if (isMoment(type.kind)) writeLong(sink, (nanosOf(text, type.kind) as bigint) / unitOf(scalar));
  else {
    const bytes =
      type.kind === 'decimal' ? decimalBytes(text, type.scale ?? 0, size) : Buffer.from(text.slice(2), 'hex');
    if (size === undefined) writeBytes(sink, bytes);
    else sink.copy(bytes, 0, size);
  }
}

/** The value must have been coerced to the type. */
export function writeValue(sink: ByteSink, value: Json, type: FieldType): void {
  if (type.is === 'union') {
    const branch =
      value === null ? type.branches.find(({ is }) => is === 'null') : chooseBranch(value, branchesOf(type), {});
    writeLong(sink, type.branches.indexOf(branch as FieldType));
    writeValue(sink, value, branch as FieldType);
  } else if (type.is === 'record') {
    for (const field of type.fields) writeValue(sink, (value as JsonObject).get(field.name) ?? null, field.type);
  } else if ('of' in type) {
    const entries = [...(value as JsonObject | Json[]).entries()];
    if (entries.length > 0) writeLong(sink, entries.length);
    for (const [key, member] of entries) {
      if (typeof key === 'string') writeBytes(sink, key);
      writeValue(sink, member, type.of);
    }
    writeLong(sink, 0);
  } else if (type.is !== 'null') writeScalar(sink, value, type);
}
