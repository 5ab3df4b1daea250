export type DecimalMark = '.' | ',';

/** Digits, the comma, the minus sign and the point. */
const FULL_WIDTH = /[\uff10-\uff19\uff0c-\uff0e]/g;

/** An exponent is written out only while the number fits DuckDB's widest decimal. */
const MOST_EXPANDED_DIGITS = 38;

function pattern(mark: string, otherMark: string): RegExp {
  const grouped = String.raw`[1-9]\d{0,2}([${otherMark}'\u2019 \u00a0\u202f])\d{3}(?:\3\d{3})*`;
  const inLakhs = String.raw`[1-9]\d?(?:,\d\d)+,\d{3}`;
  const whole = mark === '.' ? `${grouped}|${inLakhs}` : grouped;
  return new RegExp(String.raw`^([-+]?)(\d*|${whole})(?:[${mark}](\d+))?(?:[eE]([-+]?\d{1,4}))?$`);
}

const UNGROUPED = { '.': /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/, ',': /^-?(?:0|[1-9]\d*)(?:,\d+)?$/ };
const PATTERNS = { '.': pattern('.', ','), ',': pattern(',', '.') };

/** The minus signs of typesetters (−5), accountants ((5.00)) and ledgers (5.00-), and if declared, full-width digits. */
function plainSigns(text: string, declared: boolean): string {
  if (!/[^ -~]|[-)]$/.test(text)) return text;
  const ascii = (declared ? text.replace(FULL_WIDTH, (sign) => sign.normalize('NFKC')) : text).replace(/^\u2212/, '-');
  const [, bracketed, trailed] = /^(?:\((\d.*)\)|(\d.*)-)$/.exec(ascii) ?? [];
  const amount = bracketed ?? trailed;
  // (1) may be a footnote and 12- a code, so it takes a separator or a declared type.
  return amount !== undefined && (declared || /[.,]/.test(amount)) ? `-${amount}` : ascii;
}

/** Rounding a small loss gives -0.00, which is the amount 0.00 and must not turn its column into text. */
export function withUnsignedZero(number: string | undefined): string | undefined {
  return number?.startsWith('-0.') && !/[1-9]/.test(number) ? number.slice(1) : number;
}

/**
 * A number as wire CSV spells it, worked out on its digits alone.
 * @param declared Whether it is known to be a number. If not, what may be a code is refused: 007, +5, 12E3, 555 123 456.
 */
export function respellNumber(text: string, mark: DecimalMark, declared = false): string | undefined {
  if (UNGROUPED[mark].test(text)) return text.replace(mark, '.');
  const [, sign, grouped = '', separator, fraction = '', exponent] =
    PATTERNS[mark].exec(plainSigns(text, declared)) ?? [];
  if (grouped === '' && fraction === '') return undefined;
  const mayBeCode = fraction === '' && (separator === ' ' || /^\d/.test(exponent ?? ''));
  if (!declared && (mayBeCode || sign === '+' || /^0./.test(grouped))) return undefined;

  let whole = grouped.replace(/\D/g, '');
  let decimals = fraction;
  if (exponent !== undefined) {
    const point = whole.length + Number(exponent);
    const digits = '0'.repeat(Math.max(0, -point)) + (whole + fraction).padEnd(point, '0');
    whole = digits.slice(0, Math.max(0, point));
    decimals = digits.slice(whole.length);
  }
  whole = whole.replace(/^0+/, '');
  if (exponent !== undefined && whole.length + decimals.length > MOST_EXPANDED_DIGITS) return undefined;
  return `${sign === '-' ? '-' : ''}${whole || '0'}${decimals && `.${decimals}`}`;
}
