// Arithmetic on Java's longs and doubles.
import { Failure } from '../../../common/failure.ts';
import { suggest } from '../../../common/nearest.ts';
import { quoted } from '../../expression/limits.ts';
import { argument, type FunctionDeclaration, integerArgument, NOTHING, onText, textArgument } from '../declaration.ts';
import { pad } from '../java/strings.ts';
import { decimalOf, numberOf, wholeOf } from '../values.ts';

type OnLongs = (left: bigint, right: bigint) => bigint;
type OnDoubles = (left: number, right: number) => number | bigint | null;

function nonZero(divisor: bigint): bigint {
  if (divisor === 0n) throw new Failure('A whole number was divided by zero.', 'Test the divisor first with ifElse().');
  return divisor;
}

function arithmetic(name: string, summary: string, onLongs: OnLongs, onDoubles: OnDoubles): FunctionDeclaration {
  return {
    signature: `${name}(number)`,
    summary,
    compile(site) {
      const { subject } = site;
      const other = argument(site, 0, numberOf);
      return (attributes) => {
        const left = numberOf(subject(attributes));
        const right = left === null ? null : other(attributes);
        if (left === null || right === null) return null;
        return typeof left === 'bigint' && typeof right === 'bigint'
          ? BigInt.asIntN(64, onLongs(left, right))
          : onDoubles(Number(left), Number(right));
      };
    },
  };
}

function exact(work: OnLongs): OnLongs {
  return (left, right) => {
    const result = work(left, right);
    if (BigInt.asIntN(64, result) !== result)
      throw new Failure('The result does not fit in 64 bits.', 'Use toDecimal().');
    return result;
  };
}

const floorMod: OnLongs = (left, right) => ((left % nonZero(right)) + right) % right;
const roundToEven = (value: number): number =>
  Math.abs(value % 1) === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);

function nextAfter(value: number, towards: number): number {
  if (Number.isNaN(value + towards) && value !== -towards) return Number.NaN;
  if (value === towards) return towards;
  if (value === 0) return Math.sign(towards) * Number.MIN_VALUE;
  const bits = new BigInt64Array(Float64Array.of(value).buffer)[0] as bigint;
  return new Float64Array(BigInt64Array.of(bits + (towards > value === value > 0 ? 1n : -1n)).buffer)[0] as number;
}

interface MathMethod {
  operands: number;
  onLongs?: OnLongs;
  onDoubles?: OnDoubles;
}

const SAME_IN_JAVASCRIPT =
  'acos asin atan atan2 cbrt ceil cos cosh exp expm1 floor hypot log log10 log1p pow sin sinh sqrt tan tanh';

/** The methods of java.lang.Math. */
const MATH = new Map<string, MathMethod>([
  ...(SAME_IN_JAVASCRIPT.split(' ') as ('sin' | 'pow')[]).map((name): [string, MathMethod] => [
    name,
    {
      operands: Math[name].length,
      onDoubles: Math[name].length === 1 ? (value) => Math[name as 'sin'](value) : Math[name],
    },
  ]),
  ['abs', { operands: 1, onLongs: (value) => (value < 0n ? -value : value), onDoubles: Math.abs }],
  ['max', { operands: 2, onLongs: (left, right) => (left - right > 0n ? left : right), onDoubles: Math.max }],
  ['min', { operands: 2, onLongs: (left, right) => (left - right < 0n ? left : right), onDoubles: Math.min }],
  ['round', { operands: 1, onLongs: (value) => value, onDoubles: (value) => wholeOf(Math.round(value)) }],
  ['rint', { operands: 1, onDoubles: roundToEven }],
  ['signum', { operands: 1, onDoubles: Math.sign }],
  ['toDegrees', { operands: 1, onDoubles: (value) => value * (180 / Math.PI) }],
  ['toRadians', { operands: 1, onDoubles: (value) => value * (Math.PI / 180) }],
  ['scalb', { operands: 2, onDoubles: (value, power) => value * 2 ** power }],
  [
    'copySign',
    { operands: 2, onDoubles: (value, sign) => Math.abs(value) * (sign < 0 || Object.is(sign, -0) ? -1 : 1) },
  ],
  ['IEEEremainder', { operands: 2, onDoubles: (left, right) => left - right * roundToEven(left / right) }],
  ['nextAfter', { operands: 2, onDoubles: nextAfter }],
  ['nextUp', { operands: 1, onDoubles: (value) => nextAfter(value, Infinity) }],
  ['nextDown', { operands: 1, onDoubles: (value) => nextAfter(value, -Infinity) }],
  ['ulp', { operands: 1, onDoubles: (value) => nextAfter(Math.abs(value), Infinity) - Math.abs(value) }],
  ['floorMod', { operands: 2, onLongs: floorMod }],
  ['floorDiv', { operands: 2, onLongs: (left, right) => (left - floorMod(left, right)) / right }],
  ['addExact', { operands: 2, onLongs: exact((left, right) => left + right) }],
  ['subtractExact', { operands: 2, onLongs: exact((left, right) => left - right) }],
  ['multiplyExact', { operands: 2, onLongs: exact((left, right) => left * right) }],
  ['incrementExact', { operands: 1, onLongs: exact((value) => value + 1n) }],
  ['decrementExact', { operands: 1, onLongs: exact((value) => value - 1n) }],
  ['negateExact', { operands: 1, onLongs: exact((value) => -value) }],
  ['random', { operands: 0 }],
]);

function checkedRadix(radix: number): number {
  if (radix >= 2 && radix <= 36) return radix;
  throw new Failure(`${radix} is not a radix.`, 'Give one from 2 to 36.');
}

function fromRadix(text: string, radix: number): bigint {
  const [, sign, written = '?'] = /^([+-]?)0*([\da-z]{1,64})$/i.exec(text) ?? [];
  const digits = [...written].map((digit) => Number.parseInt(digit, radix));
  const size = digits.some(Number.isNaN)
    ? undefined
    : digits.reduce((sum, digit) => sum * BigInt(radix) + BigInt(digit), 0n);
  const value = size !== undefined && sign === '-' ? -size : size;
  if (value !== undefined && BigInt.asIntN(64, value) === value) return value;
  throw new Failure(`${quoted(text)} is not a 64-bit number in base ${radix}.`, 'Check the attribute and the radix.');
}

export const numberFunctions: FunctionDeclaration[] = [
  arithmetic(
    'plus',
    'The sum.',
    (left, right) => left + right,
    (left, right) => left + right,
  ),
  arithmetic(
    'minus',
    'The difference.',
    (left, right) => left - right,
    (left, right) => left - right,
  ),
  arithmetic(
    'multiply',
    'The product.',
    (left, right) => left * right,
    (left, right) => left * right,
  ),
  arithmetic(
    'divide',
    'The quotient, which is whole if both numbers are.',
    (left, right) => left / nonZero(right),
    (left, right) => left / right,
  ),
  arithmetic(
    'mod',
    "The remainder, with the subject's sign.",
    (left, right) => left % nonZero(right),
    (left, right) => left % right,
  ),
  {
    signature: 'toNumber()',
    summary: 'The value as a whole number, cut towards zero. A date gives milliseconds since 1970.',
    compile:
      ({ subject }) =>
      (attributes) =>
        wholeOf(subject(attributes)),
  },
  {
    signature: 'toDecimal()',
    summary: 'The value as a double.',
    compile:
      ({ subject }) =>
      (attributes) =>
        decimalOf(subject(attributes)),
  },
  {
    signature: 'toRadix(radix, width?)',
    summary: 'The number in another base, filled out with zeros.',
    compile(site) {
      const radix = integerArgument(site, 0);
      const width = argument(site, 1, (value) => Number(wholeOf(value) ?? 0));
      return (attributes) => {
        const digits = wholeOf(site.subject(attributes))?.toString(checkedRadix(radix(attributes)));
        return digits === undefined ? null : pad(digits, 'padStart', width(attributes), '0');
      };
    },
  },
  {
    signature: 'fromRadix(radix)',
    summary: 'The number that the text spells in that base.',
    compile(site) {
      const radix = integerArgument(site, 0);
      return onText(site, (text, attributes) => fromRadix(text, checkedRadix(radix(attributes))));
    },
  },
  {
    signature: 'math(method, number?)',
    summary: 'Calls a method of java.lang.Math on the subject.',
    subject: 'optional',
    compile(site) {
      const operands = site.subject === NOTHING ? 0 : site.args.length;
      const method = textArgument(site, 0, (name) => {
        const found = MATH.get(name);
        if (!found) throw new Failure(`math() has no method ${quoted(name)}.`, suggest(name, MATH.keys()));
        if (found.operands === operands) return found;
        throw new Failure(
          `math('${name}') works on ${found.operands} numbers, not ${operands}.`,
          'The subject is the first of them.',
        );
      });
      const other = operands > 1 ? argument(site, 1, numberOf) : () => 0n;
      return (attributes) => {
        const { onLongs, onDoubles } = method(attributes);
        if (operands === 0) return site.host.random();
        const [left, right] = [numberOf(site.subject(attributes)), other(attributes)];
        if (left === null || right === null) return null;
        if (onLongs && typeof left === 'bigint' && typeof right === 'bigint')
          return BigInt.asIntN(64, onLongs(left, right));
        if (onDoubles) return onDoubles(Number(left), Number(right));
        throw new Failure('That method of math() takes whole numbers only.', 'Use toNumber() first.');
      };
    },
  },
];
