// The values that these servers lack: NaN, infinities, and years outside 1 to 9999.
import type { Converter } from '../loading/conversion.ts';
import { momentOf, secondDigits } from '../loading/moments.ts';
import { isNonFinite } from '../loading/numbers.ts';
import type { LogicalType } from '../types.ts';

const USUAL_MOMENT = /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d{1,6})?$/;
const SECONDS_IN = [3600, 60, 1];

export function chained(first: Converter | undefined, second: Converter | undefined): Converter | undefined {
  if (!first || !second) return first ?? second;
  return (text) => {
    const converted = first(text);
    return converted === undefined ? undefined : second(converted);
  };
}

/** As `YYYY-MM-DD hh:mm:ss[.f]` in UTC. Only whole seconds pass through a Date, which holds them exactly. */
function utcMoment(text: string, mostDigits: number): string | undefined {
  const bare = text.endsWith('+00') ? text.slice(0, -3) : text;
  if (USUAL_MOMENT.test(bare)) return bare;
  const { date, time = '00:00', zone = '', era } = momentOf(text) ?? {};
  if (date?.length !== 10 || era || secondDigits(time) > mostDigits) return undefined;
  const [clock, fraction] = time.split('.');
  const offset = (zone.match(/\d\d/g) ?? []).reduce((sum, part, at) => sum + Number(part) * (SECONDS_IN[at] ?? 0), 0);
  const utc = new Date(
    Date.parse(`${date}T${clock}Z`) - (zone.startsWith('-') ? -offset : offset) * 1000,
  ).toISOString();
  if (!/^(?!0000)\d{4}-/.test(utc)) return undefined;
  return `${utc.slice(0, 10)} ${utc.slice(11, 19)}${fraction ? `.${fraction.slice(0, mostDigits)}` : ''}`;
}

export function finiteValues(type: LogicalType, mostDigits = 6): Converter | undefined {
  switch (type.kind) {
    case 'decimal':
      return (text) => (isNonFinite(text) ? undefined : text);
    case 'float':
      return (text) => {
        if (isNonFinite(text) || (text.startsWith('-0') && Number(text) === 0)) return undefined;
        // The servers read a double, and take the largest float's shortest spelling for too large.
        return type.bits === 32 ? String(Math.fround(Number(text))) : text;
      };
    case 'date':
      return (text) => (text.length === 10 ? text : undefined);
    case 'timestamp':
    case 'timestamptz':
      return (text) => utcMoment(text, mostDigits);
    default:
      return undefined;
  }
}
