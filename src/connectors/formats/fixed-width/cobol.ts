// Numbers as COBOL stores them. One that is malformed is given as it stands, and so fails as a number.
export type Usage = 'display' | 'packed' | 'binary';

export interface Picture {
  /** How many characters or digits. */
  size: number;
  /** Of a number: how many digits follow its implied point. */
  scale?: number;
  isSigned: boolean;
}

export function parsePicture(written: string): Picture | undefined {
  const spelt = written
    .toUpperCase()
    .replace(/(.)\((\d{1,5})\)/g, (_, sign: string, times) => sign.repeat(Number(times)));
  if (/^[XA][XA9]*$/.test(spelt)) return { size: spelt.length, isSigned: false };
  const [, sign, whole = '', fraction = ''] = /^(S)?(9*)(?:V(9*))?$/.exec(spelt) ?? [];
  const size = whole.length + fraction.length;
  return size > 0 && size <= 38 ? { size, scale: fraction.length, isSigned: sign !== undefined } : undefined;
}

export function bytesOf({ size }: Picture, usage: Usage = 'display'): number {
  if (usage === 'packed') return Math.floor(size / 2) + 1;
  return usage === 'binary' ? (size <= 4 ? 2 : size <= 9 ? 4 : 8) : size;
}

function withPoint(isNegative: boolean, digits: string, scale: number): string {
  const padded = digits.padStart(scale + 1, '0');
  return (isNegative ? '-' : '') + (scale > 0 ? `${padded.slice(0, -scale)}.${padded.slice(-scale)}` : padded);
}

/** The last digit with a sign punched over it: positive, negative, and negative as ASCII compilers write it. */
const OVERPUNCHED = '{ABCDEFGHI}JKLMNOPQRpqrstuvwxy';

export function readZoned(field: string, { scale = 0 }: Picture): string | null {
  const text = field.trim();
  const punch = OVERPUNCHED.indexOf(text.at(-1) ?? '?');
  const signed = punch < 0 ? text : `${punch < 10 ? '' : '-'}${text.slice(0, -1)}${punch % 10}`;
  const [, before, digits, after] = /^([+-]?)(\d+)([+-]?)$/.exec(signed) ?? [];
  return digits === undefined ? text || null : withPoint(before === '-' || after === '-', digits, scale);
}

export function readComputational(bytes: Buffer, { scale = 0, isSigned }: Picture, usage: Usage): string {
  const hex = bytes.toString('hex');
  if (usage === 'packed')
    return /^\d+[a-f]$/.test(hex) ? withPoint(/[bd]$/.test(hex), hex.slice(0, -1), scale) : `x${hex}`;
  const value = isSigned ? BigInt.asIntN(bytes.length * 8, BigInt(`0x${hex}`)) : BigInt(`0x${hex}`);
  return withPoint(value < 0n, String(value).replace('-', ''), scale);
}

/** `number` is decimal text at the picture's scale, and the caller has seen that it fits. */
export function numberBytes(number: string, picture: Picture, usage: Usage = 'display'): Buffer {
  const [isNegative, width] = [number.startsWith('-'), bytesOf(picture, usage)];
  const digits = number.replace(/^-?0*|\./g, '');
  if (usage === 'packed') {
    const sign = isNegative ? 'd' : picture.isSigned ? 'c' : 'f';
    return Buffer.from(digits.padStart(width * 2 - 1, '0') + sign, 'hex');
  }
  if (usage === 'binary') {
    const value = BigInt.asUintN(width * 8, BigInt(number.replace('.', '')));
    return Buffer.from(value.toString(16).padStart(width * 2, '0'), 'hex');
  }
  const zoned = digits.padStart(width, '0');
  const last = picture.isSigned ? OVERPUNCHED[Number(zoned.at(-1)) + (isNegative ? 10 : 0)] : zoned.at(-1);
  return Buffer.from(zoned.slice(0, -1) + last, 'latin1');
}
