// Numbers as text, compared and measured without passing through a float.

const NUMBER = /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,4}))?$/i;

/** A finite number with no exponent, and no zeros that carry nothing. */
export interface Digits {
  sign: '' | '-';
  whole: string;
  fraction: string;
}

export function digitsOf(text: string): Digits | undefined {
  const [, sign, whole = '', fraction = '', exponent = '0'] = NUMBER.exec(text) ?? [];
  const all = whole + fraction;
  if (all === '') return undefined;
  const point = whole.length + Number(exponent);
  const padded = point < 0 ? '0'.repeat(-point) + all : all.padEnd(point, '0');
  const cut = Math.max(point, 0);
  let end = padded.length;
  while (end > cut && padded[end - 1] === '0') end--;
  const digits = { whole: padded.slice(0, cut).replace(/^0+/, ''), fraction: padded.slice(cut, end) };
  return { sign: sign === '-' && digits.whole + digits.fraction !== '' ? '-' : '', ...digits };
}

export function spell({ sign, whole, fraction }: Digits, scale = 0): string {
  const decimals = fraction.padEnd(scale, '0');
  return `${sign}${whole || '0'}${decimals && '.'}${decimals}`;
}

function sameNumber(first: string, second: string): boolean {
  if (first === second) return true;
  const [a, b] = [digitsOf(first), digitsOf(second)];
  return a !== undefined && b !== undefined && spell(a) === spell(b);
}

/** Whether text is a number and nothing more. `01234` and `+33` are codes, which a number would not keep. */
export function isPlainNumber(text: string): boolean {
  return /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d{1,4})?$/i.test(text);
}

export function isNonFinite(text: string): boolean {
  return text === 'NaN' || text === 'Infinity' || text === '-Infinity';
}

/** The shortest text that reads back as the same float. */
export function floatText(value: number, bits: 32 | 64 = 64): string {
  if (Object.is(value, -0)) return '-0';
  for (let precision = 1; bits === 32 && precision <= 9; precision++) {
    const shorter = Number(value.toPrecision(precision));
    if (Math.fround(shorter) === value) return String(shorter);
  }
  return String(value);
}

/** Whether a float of this size reads back as the same number. */
export function floatHolds(text: string, bits: 32 | 64): boolean {
  const stored = bits === 64 ? Number(text) : Math.fround(Number(text));
  return sameNumber(String(stored), text) || (bits === 32 && sameNumber(floatText(stored, 32), text));
}

export function integerHolds(text: string, bits: number, signed = true): boolean {
  const value = BigInt(text);
  return (signed ? BigInt.asIntN(bits, value) : BigInt.asUintN(bits, value)) === value;
}
