// Java's date patterns. Instants are nanoseconds since 1970.
import { Failure } from '../../../common/failure.ts';
import { quoted, remembering } from '../../expression/limits.ts';
import { dateTokens } from './date-pattern.ts';
import { datePrinter } from './date-print.ts';
import { dateReader } from './date-read.ts';
import { zoneNamed } from './zones.ts';

export interface DateFormat {
  format(instant: bigint, zone: string): string;
  /** A zone in the text wins over the one given. Throws if the text does not fit. */
  parse(text: string, zone: string): bigint;
  /** Undefined if the text does not fit, or names a day or a time that does not exist. */
  parseStrictly(text: string, zone: string): bigint | undefined;
}

export const dateFormat = remembering((pattern): DateFormat => {
  const tokens = dateTokens(pattern);
  const print = datePrinter(tokens);
  const read = dateReader(tokens);
  return {
    format: (instant, zone) => print(instant, zoneNamed(zone)),
    parseStrictly: (text, zone) => read(text, zoneNamed(zone), true),
    parse(text, zone) {
      const instant = read(text, zoneNamed(zone));
      if (instant !== undefined) return instant;
      throw new Failure(
        `${quoted(text)} is not a date of the form ${quoted(pattern)}.`,
        'Check the value and the pattern.',
      );
    },
  };
});

/** As Instant.toString does, with 0, 3, 6 or 9 digits of a second. */
export function printInstant(instant: bigint): string {
  return `${dateFormat("uuuu-MM-dd'T'HH:mm:ss.SSSSSSSSS")
    .format(instant, 'UTC')
    .replace(/\.0{9}$|(?:000){1,2}$/, '')}Z`;
}

const USUAL_FORMS = [
  "yyyy-MM-dd'T'HH:mm[:ss[.S]][XXX]['['VV']']",
  '[EEE, ]d MMM yyyy HH:mm[:ss] z',
  'yyyy/MM/dd HH:mm:ss[.S]',
  'EEE MMM d HH:mm:ss z yyyy',
];

/** Reads ISO 8601, RFC 1123 and NiFi's own `2024/12/31 23:59:59.999`, with no pattern given. */
export function readInstant(text: string, zone: string): bigint | undefined {
  for (const form of USUAL_FORMS) {
    const instant = dateFormat(form).parseStrictly(text, zone);
    if (instant !== undefined) return instant;
  }
  return undefined;
}
