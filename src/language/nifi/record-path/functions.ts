// The functions of RecordPath. Dates are ISO 8601 text, and bytes are arrays of signed numbers, as NiFi writes them.
import { Failure } from '../../../common/failure.ts';
import { decodeText, encodeText } from '../../expression/bytes.ts';
import { quoted } from '../../expression/limits.ts';
import { dateFormat, printInstant, readInstant } from '../java/date-format.ts';
import { fromBase64, hasher, nameUuid, toBase64 } from '../java/digests.ts';
import { javaPattern } from '../java/pattern.ts';
import { replaceMatches } from '../java/replacement.ts';
import { CUTS, pad, replaceLiteral } from '../java/strings.ts';
import { add, asNumber, divide, multiply, subtract, wholeNumber } from '../json/numbers.ts';
import { parseJson } from '../json/parse.ts';
import { type Json, JsonNumber, textOfJson, writeJson } from '../json/value.ts';
import { NANOS_IN_MILLISECOND, trim } from '../values.ts';
import type { Field } from './field.ts';

export interface Zoned {
  readonly timeZone: string;
}

/** `each` gives a value for every field of the first argument. `all` gives one value for all that the arguments select. */
export type PathFunction = { signature: string } & (
  | { each(field: Field, args: Json[], host: Zoned): Json }
  | { all(args: Field[][]): Json }
);

const text = (value: Json | undefined): string => textOfJson(value ?? null) ?? '';
const values = (args: Field[][]): Json[] => args.flat().map(({ value }) => value);

function number(value: Json | undefined): JsonNumber {
  const found = asNumber(value);
  if (found) return found;
  throw new Failure(`${quoted(text(value))} is not a number.`, 'Check the field.');
}

const integer = (value: Json | undefined): number => Math.trunc(Number(number(value).text));

function onText(
  signature: string,
  work: (subject: string, args: Json[], host: Zoned) => Json,
  whenNull: Json = null,
): PathFunction {
  return { signature, each: ({ value }, args, host) => (value === null ? whenNull : work(text(value), args, host)) };
}

function textTest(name: string, test: (subject: string, other: string) => boolean): PathFunction {
  return onText(`${name}(subject, text)`, (subject, [other]) => other !== null && test(subject, text(other)), false);
}

function arithmetic(name: string, work: (left: JsonNumber, right: JsonNumber) => JsonNumber | undefined): PathFunction {
  return {
    signature: `${name}(left, right)`,
    each({ value }, [other]) {
      const result = value === null || other === null ? null : work(number(value), number(other));
      if (result === undefined)
        throw new Failure('A number was divided by zero.', 'Leave such records out with a filter.');
      return result;
    },
  };
}

function pairs(args: Field[][], convert: (value: Json) => Json): Json {
  const flat = args.map(([first]) => first?.value ?? null);
  if (flat.length % 2 !== 0) throw new Failure('A key has no value.', 'Give keys and values in turn.');
  return new Map(
    flat.flatMap((key, index) => (index % 2 ? [] : [[text(key), convert(flat[index + 1] ?? null)] as const])),
  );
}

function substring(subject: string, [start, end]: Json[]): string {
  const [from = 0, to = 0] = [start, end].map(integer).map((index) => (index < 0 ? subject.length + index + 1 : index));
  return from < 0 ? '' : subject.slice(from, Math.max(to, 0));
}

function format(subject: string, [pattern, zone]: Json[], { timeZone }: Zoned): string {
  const wanted = text(zone) || timeZone;
  // A date with no zone of its own keeps its day and time.
  const instant = /^-?\d{1,15}$/.test(subject)
    ? BigInt(subject) * NANOS_IN_MILLISECOND
    : (dateFormat('yyyy-MM-dd[ HH:mm:ss[.S][XXX]]').parseStrictly(subject, wanted) ?? readInstant(subject, wanted));
  return instant === undefined ? subject : dateFormat(text(pattern)).format(instant, wanted);
}

function toBytes(subject: string, charset: string): Json {
  const units = Array.from({ length: subject.length }, (_, index) => subject.charCodeAt(index));
  const encoders: Record<string, () => ArrayLike<number>> = {
    'UTF-8': () => encodeText(subject),
    'UTF-16': () => [0xfeff, ...units].flatMap((unit) => [unit >> 8, unit]),
    'UTF-16BE': () => units.flatMap((unit) => [unit >> 8, unit]),
    'UTF-16LE': () => units.flatMap((unit) => [unit, unit >> 8]),
    ...(units.every((unit) => unit < 256) && { 'ISO-8859-1': () => units }),
    ...(units.every((unit) => unit < 128) && { 'US-ASCII': () => units }),
  };
  const bytes = encoders[charset.toUpperCase()]?.();
  if (!bytes)
    throw new Failure(
      `The text cannot be written in ${quoted(charset)}.`,
      `Choose from: ${Object.keys(encoders).join(', ')}.`,
    );
  return Array.from(Int8Array.from(bytes), wholeNumber);
}

function fromBytes(list: Json[], charset: string): string {
  const bytes = Uint8Array.from(list, integer);
  if (/^iso-8859-1$/i.test(charset)) return atob(toBase64(bytes));
  try {
    const label = /^utf-16$/i.test(charset) && bytes[0] !== 0xff ? 'utf-16be' : charset;
    const decoder = new TextDecoder(label, { fatal: true });
    // Unless it streams, Node 20 reads windows-1252 as ISO 8859-1.
    return decoder.decode(bytes, { stream: true }) + decoder.decode();
  } catch {
    throw new Failure(`The bytes are not text in ${quoted(charset)}.`, 'Check the character set.');
  }
}

const declarations: PathFunction[] = [
  textTest('contains', (subject, other) => subject.includes(other)),
  textTest('startsWith', (subject, other) => subject.startsWith(other)),
  textTest('endsWith', (subject, other) => subject.endsWith(other)),
  textTest('containsRegex', (subject, pattern) => javaPattern(pattern).find(subject) !== undefined),
  textTest('matchesRegex', (subject, pattern) => javaPattern(pattern).matches(subject)),
  { signature: 'isEmpty(subject)', all: (args) => values(args).every((value) => text(value) === '') },
  { signature: 'isBlank(subject)', all: (args) => values(args).every((value) => trim(text(value)) === '') },
  { signature: 'not(test)', all: (args) => !values(args).includes(true) },
  onText('substring(subject, start, end)', substring),
  ...Object.entries(CUTS).map(([name, cut]) =>
    onText(`${name}(subject, mark)`, (subject, [mark]) => cut(subject, text(mark))),
  ),
  onText('replace(subject, search, replacement)', (subject, [search, replacement]) =>
    search === null || replacement === null ? subject : replaceLiteral(subject, text(search), text(replacement)),
  ),
  onText('replaceRegex(subject, pattern, replacement)', (subject, [pattern, replacement]) =>
    pattern === null || replacement === null
      ? subject
      : replaceMatches(javaPattern(text(pattern)), subject, text(replacement)),
  ),
  { signature: 'replaceNull(subject, replacement)', each: ({ value }, [other = null]) => value ?? other },
  { signature: 'coalesce(values…)', all: (args) => values(args).find((value) => value !== null) ?? null },
  { signature: 'concat(values…)', all: (args) => values(args).map(text).join('') },
  {
    signature: 'join(delimiter, values…)',
    all: ([between = [], ...args]) => values(args).flat().map(text).join(text(between[0]?.value)),
  },
  { signature: 'fieldName(subject)', each: ({ name }) => name },
  { signature: 'count(subject)', all: (args) => wholeNumber(args.flat().filter(({ exists }) => exists).length) },
  onText('trim(subject)', trim),
  onText('toUpperCase(subject)', (subject) => subject.toUpperCase()),
  onText('toLowerCase(subject)', (subject) => subject.toLowerCase()),
  onText('padLeft(subject, length, filler?)', (subject, [length, filler]) =>
    pad(subject, 'padStart', integer(length), text(filler)),
  ),
  onText('padRight(subject, length, filler?)', (subject, [length, filler]) =>
    pad(subject, 'padEnd', integer(length), text(filler)),
  ),
  onText('toDate(subject, pattern, zone?)', (subject, [pattern, zone], { timeZone }) => {
    const instant = dateFormat(text(pattern)).parseStrictly(trim(subject), text(zone) || timeZone);
    return instant === undefined ? subject : printInstant(instant);
  }),
  onText('format(subject, pattern, zone?)', format),
  {
    signature: 'toString(subject, charset?)',
    each: ({ value }, [charset]) =>
      Array.isArray(value) && value.every((item) => item instanceof JsonNumber)
        ? fromBytes(value, text(charset) || 'utf-8')
        : textOfJson(value),
  },
  onText('toBytes(subject, charset)', (subject, [charset]) => toBytes(subject, text(charset))),
  onText('toNumber(subject)', (subject) => {
    const instant = readInstant(subject, 'UTC');
    return instant === undefined ? number(subject) : wholeNumber(instant / NANOS_IN_MILLISECOND);
  }),
  onText('base64Encode(subject)', (subject) => toBase64(encodeText(subject))),
  onText('base64Decode(subject)', (subject) => decodeText(fromBase64(subject))),
  { signature: 'escapeJson(subject)', each: ({ value }) => writeJson(value) },
  onText('unescapeJson(subject, asRecord?, deeply?)', (subject) => parseJson(subject)),
  onText('hash(subject, algorithm)', (subject, [algorithm]) => hasher(text(algorithm))(subject)),
  onText('uuid5(subject, namespace?)', (subject, [namespace]) => nameUuid(5, subject, text(namespace) || null)),
  { signature: 'mapOf(pairs…)', all: (args) => pairs(args, textOfJson) },
  { signature: 'recordOf(pairs…)', all: (args) => pairs(args, (value) => value) },
  { signature: 'arrayOf(values…)', all: values },
  arithmetic('add', add),
  arithmetic('subtract', subtract),
  arithmetic('multiply', multiply),
  arithmetic('divide', divide),
];

export const pathFunctions = new Map(
  declarations.map((each) => [each.signature.slice(0, each.signature.indexOf('(')), each]),
);
