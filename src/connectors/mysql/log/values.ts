// The values of the binary log, as the text that a SELECT would give.
import { decode } from 'iconv-lite';
import { floatText } from '../../loading/numbers.ts';
import type { MysqlColumn } from '../types.ts';

/** The log's numbers for its types. */
const Stored = {
  ...{
    TINY: 1,
    SHORT: 2,
    LONG: 3,
    FLOAT: 4,
    DOUBLE: 5,
    LONGLONG: 8,
    INT24: 9,
    DATE: 10,
    YEAR: 13,
    VARCHAR: 15,
    BIT: 16,
  },
  ...{ TIMESTAMP: 17, DATETIME: 18, TIME: 19, COMPRESSED_BLOB: 140, COMPRESSED_VARCHAR: 141, VECTOR: 242, JSON: 245 },
  ...{ DECIMAL: 246, ENUM: 247, SET: 248, BLOB: 252, STRING: 254, GEOMETRY: 255 },
};

/** How a column's values are laid out: in `size` bytes, or after a length that takes `lengthBytes`. */
export interface Layout {
  type: number;
  size: number;
  lengthBytes: number;
  /** Of a decimal, or of a second. */
  scale: number;
  precision: number;
}

const FIXED_SIZES: Record<number, number> = { 1: 1, 2: 2, 3: 4, 8: 8, 9: 3, 10: 3, 13: 1 };
const TIME_SIZES: Record<number, number> = { 17: 4, 18: 5, 19: 3 };
/** A decimal takes four bytes for every nine digits, and these for the rest. */
const DIGIT_BYTES = [0, 1, 1, 2, 2, 3, 3, 4, 4, 4];
const packedSize = (digits: number): number => Math.floor(digits / 9) * 4 + (DIGIT_BYTES[digits % 9] as number);

/** Undefined if a type is unknown, or is one of the formats for times from before MySQL 5.6. */
export function layoutsOf(types: Buffer, metadata: Buffer): Layout[] | undefined {
  let at = 0;
  const next = () => metadata[at++] as number;
  const layouts = [...types].map((type): Layout | undefined => {
    const plain = { type, size: 0, lengthBytes: 0, scale: 0, precision: 0 };
    if (type in FIXED_SIZES) return { ...plain, size: FIXED_SIZES[type] as number };
    const first = next();
    if (type in TIME_SIZES) return { ...plain, scale: first, size: (TIME_SIZES[type] as number) + ((first + 1) >> 1) };
    switch (type) {
      case Stored.FLOAT:
      case Stored.DOUBLE:
        return { ...plain, size: first };
      case Stored.BLOB:
      case Stored.COMPRESSED_BLOB:
      case Stored.JSON:
      case Stored.GEOMETRY:
      case Stored.VECTOR:
        return { ...plain, lengthBytes: first };
      case Stored.VARCHAR:
      case Stored.COMPRESSED_VARCHAR:
        return { ...plain, lengthBytes: next() > 0 ? 2 : 1 };
      case Stored.BIT:
        return { ...plain, size: next() + Math.sign(first) };
      case Stored.DECIMAL: {
        const scale = next();
        if (!(scale <= first)) return undefined;
        return { ...plain, precision: first, scale, size: packedSize(first - scale) + packedSize(scale) };
      }
      case Stored.STRING: {
        // The first byte is the real type, with the high bits of a long CHAR's size folded into it.
        const size = next();
        if (first === Stored.ENUM || first === Stored.SET) return { ...plain, type: first, size };
        return { ...plain, lengthBytes: (first & 0x30) === 0x30 ? 1 : 2 };
      }
      default:
        return undefined;
    }
  });
  return layouts.includes(undefined) ? undefined : (layouts as Layout[]);
}

export type ValueReader = (bytes: Buffer, start: number, end: number) => string;

const padded = (number: number, digits = 2): string => String(number).padStart(digits, '0');

function decimalReader({ precision, scale }: Layout): ValueReader {
  const groups = (digits: number) => Array<number>(Math.floor(digits / 9)).fill(9);
  const whole = precision - scale;
  const sizes = [whole % 9, ...groups(whole), ...groups(scale), scale % 9].filter(Boolean);
  return (bytes, start) => {
    // The first bit is set unless it is negative, and then every bit is flipped.
    const flip = (bytes[start] as number) & 0x80 ? 0 : 0xff;
    let [at, digits] = [start, ''];
    for (const size of sizes) {
      let group = 0;
      for (const end = at + (DIGIT_BYTES[size] as number); at < end; at++) {
        group = group * 256 + ((bytes[at] as number) ^ flip ^ (at === start ? 0x80 : 0));
      }
      digits += padded(group, size);
    }
    return `${flip ? '-' : ''}${digits.slice(0, whole).replace(/^0+/, '') || '0'}${scale > 0 ? '.' : ''}${digits.slice(whole)}`;
  };
}

function timeReader({ type, scale }: Layout): ValueReader {
  const fractionBytes = (scale + 1) >> 1;
  const fraction = (units: number) => (scale === 0 ? '' : `.${padded(units, fractionBytes * 2).slice(0, scale)}`);
  const clock = (packed: number) => `${padded(packed >> 12)}:${padded((packed >> 6) & 63)}:${padded(packed & 63)}`;
  const ending = (bytes: Buffer, end: number) =>
    scale === 0 ? 0 : bytes.readUIntBE(end - fractionBytes, fractionBytes);
  if (type === Stored.TIME) {
    // One signed number, with the fraction in its last bytes.
    const unit = 256 ** fractionBytes;
    return (bytes, start, end) => {
      const signed = bytes.readUIntBE(start, end - start) - 0x800000 * unit;
      return `${signed < 0 ? '-' : ''}${clock(Math.floor(Math.abs(signed) / unit))}${fraction(Math.abs(signed) % unit)}`;
    };
  }
  if (type === Stored.TIMESTAMP) {
    return (bytes, start, end) => {
      const [seconds, units] = [bytes.readUInt32BE(start), ending(bytes, end)];
      const utc = seconds + units === 0 ? '0000-00-00T00:00:00' : new Date(seconds * 1000).toISOString();
      return `${utc.slice(0, 10)} ${utc.slice(11, 19)}${fraction(units)}`;
    };
  }
  return (bytes, start, end) => {
    const packed = bytes.readUIntBE(start, 5) - 2 ** 39;
    const day = Math.floor(packed / 2 ** 17);
    const months = day >> 5;
    const date = `${padded(Math.floor(months / 13), 4)}-${padded(months % 13)}-${padded(day & 31)}`;
    return `${date} ${clock(packed % 2 ** 17)}${fraction(ending(bytes, end))}`;
  };
}

/** MySQL's latin1 is Windows-1252, with the five bytes that it lacks left as they are. */
function latin1Reader(): ValueReader {
  const character = (byte: string) => decode(Buffer.from(byte, 'latin1'), 'cp1252').replace('\ufffd', byte);
  return (bytes, start, end) => bytes.toString('latin1', start, end).replace(/[\x80-\x9f]/g, character);
}

/** Whether its values can be taken from the log. Those of other columns are fetched from the table. */
export function isLogged({ family, typeName, charset, members, isVirtual }: MysqlColumn): boolean {
  if (isVirtual || /^(json|inet\d|vector|xmltype)$/.test(family) || typeName.includes('COMPRESSED')) return false;
  // The catalog shows a question mark for a member's character that takes four bytes.
  if (members) return !members.some((member) => member.includes('?'));
  return charset === undefined || /^(utf8(mb\d)?|ascii|latin1|binary)$/.test(charset);
}

/** Undefined for text that is UTF-8 as it stands. */
export function valueReader(layout: Layout, column: MysqlColumn): ValueReader | undefined {
  const { type, size } = layout;
  const { typeName, family, members = [] } = column;
  const declared = /\((\d+)(?:,(\d+))?\)/.exec(typeName);
  const isUnsigned = typeName.includes('unsigned');
  switch (type) {
    case Stored.TINY:
    case Stored.SHORT:
    case Stored.INT24:
    case Stored.LONG:
      return (bytes, start) => String(isUnsigned ? bytes.readUIntLE(start, size) : bytes.readIntLE(start, size));
    case Stored.LONGLONG:
      return (bytes, start) => String(isUnsigned ? bytes.readBigUInt64LE(start) : bytes.readBigInt64LE(start));
    case Stored.FLOAT:
      return (bytes, start) => floatText(bytes.readFloatLE(start));
    case Stored.DOUBLE:
      return (bytes, start) =>
        declared?.[2] ? bytes.readDoubleLE(start).toFixed(Number(declared[2])) : floatText(bytes.readDoubleLE(start));
    case Stored.DECIMAL:
      return decimalReader(layout);
    case Stored.YEAR:
      return (bytes, start) => String(bytes[start] && 1900 + bytes[start]);
    case Stored.DATE:
      return (bytes, start) => {
        const packed = bytes.readUIntLE(start, 3);
        return `${padded(packed >> 9, 4)}-${padded((packed >> 5) & 15)}-${padded(packed & 31)}`;
      };
    case Stored.TIME:
    case Stored.DATETIME:
    case Stored.TIMESTAMP:
      return timeReader(layout);
    case Stored.BIT:
      return (bytes, start, end) => String(BigInt(`0x${bytes.toString('hex', start, end)}`));
    case Stored.ENUM:
      return (bytes, start) => members[bytes.readUIntLE(start, size) - 1] ?? '';
    case Stored.SET:
      return (bytes, start) =>
        members.filter((_, bit) => ((bytes[start + (bit >> 3)] as number) >> (bit & 7)) & 1).join();
  }
  // A value of a fixed size is logged without the zero bytes at its end.
  const hex =
    (length: number): ValueReader =>
    (bytes, start, end) =>
      bytes.toString('hex', start, end).padEnd(length * 2, '0');
  if (family === 'uuid') return (...value) => hex(16)(...value).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  if (column.type.kind === 'binary')
    return (...value) => `\\x${hex(family === 'binary' ? Number(declared?.[1]) : 0)(...value)}`;
  return column.charset === 'latin1' ? latin1Reader() : undefined;
}
