// Option fields that take NiFi's spellings as well as Millrace's.
import * as z from 'zod';
import { DURATION_FIX, parseDuration } from '../common/duration.ts';
import { text } from '../definition/fields.ts';
import { loosely } from './spelling.ts';

type Written = string | number | boolean;

const TIME_UNITS: [RegExp, number][] = [
  [/^(ns|nanos?|nanoseconds?)$/, 1e-6],
  [/^(ms|msecs?|millis?|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
  [/^(w|wks?|weeks?)$/, 604_800_000],
];

function amountAndUnit(written: string): [amount: number, unit: string] {
  const [, amount, unit = ''] = /^\s*(\d+(?:\.\d+)?)\s*([a-z]*)\s*$/.exec(written.toLowerCase()) ?? [];
  return [Number(amount), unit];
}

/** Milliseconds, from `30s` or `30 sec`. */
export const period: z.ZodType<number, Written> = text.transform((written, context) => {
  const [amount, unit] = amountAndUnit(written);
  const scale = amount === 0 ? 0 : TIME_UNITS.find(([spelling]) => spelling.test(unit))?.[1];
  const milliseconds = scale === undefined ? parseDuration(written) : Math.ceil(amount * scale);
  if (milliseconds === undefined) context.addIssue(`"${written}" is not a duration. ${DURATION_FIX}`);
  return milliseconds ?? 0;
});

/** Bytes, from `10 MB`. Units are powers of 1,024. */
export function parseDataSize(written: string): number | undefined {
  const [amount, unit] = amountAndUnit(written);
  const power = ['b', 'kb', 'mb', 'gb', 'tb'].indexOf(unit || 'b');
  return power < 0 || Number.isNaN(amount) ? undefined : Math.round(amount * 1024 ** power);
}

export const dataSize: z.ZodType<number, Written> = text.transform((written, context) => {
  const bytes = parseDataSize(written);
  if (bytes === undefined) context.addIssue(`"${written}" is not a size. Write it as 512 B, 10 KB, 5 MB or 1 GB.`);
  return bytes ?? 0;
});

/** Zero or more, in quotes or not. */
export const whole: z.ZodType<number, Written> = text.transform((written, context) => {
  if (!/^\s*\d{1,15}\s*$/.test(written)) context.addIssue(`"${written}" is not a whole number. Write digits only.`);
  return Number(written);
});

/** One of NiFi's allowed values: `Move File` may be written `move_file`. `aliases` maps other spellings to them. */
export function choice<const Value extends string>(
  values: readonly Value[],
  aliases: Record<string, NoInfer<Value>> = {},
): z.ZodType<Value, Written> {
  const spellings = [...values.map((value) => [value, value] as const), ...Object.entries(aliases)];
  const loose = text
    .transform((written): string => spellings.find(([name]) => loosely(name) === loosely(written))?.[1] ?? written)
    .pipe(z.enum(values) as unknown as z.ZodType<Value, string>);
  // The exact values come first, so that editors and forms offer them.
  return z.union([z.enum(values), loose]);
}

/** One of NiFi's properties that tunes what Millrace works out for itself. */
export const unneeded = text.optional().meta({ description: 'Accepted, and not needed.' });
