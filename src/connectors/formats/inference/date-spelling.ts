export interface DateFormat {
  order: 'dmy' | 'mdy' | 'ymd';
  /** Whether the year has two digits: 69 to 99 are 1969 to 1999, and the others 2000 to 2068. */
  shortYear: boolean;
  /** For dates that are saved as a spreadsheet's count of days. */
  epoch?: 1900 | 1904;
}

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const MONTH_NUMBERS = new Map([
  ['sept', '9'],
  ...MONTHS.flatMap((name, index) => [name, name.slice(0, 3)].map((spelt) => [spelt, `${index + 1}`] as const)),
]);

const TIME = String.raw`(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?:\s?([ap])m)?`;
const ZONE = String.raw`(?: ?(z|utc|[-+]\d\d(?::?\d\d)?))?`;
const PART = String.raw`(\d{1,4}|[a-z]{3,9})`;
const DATE = new RegExp(String.raw`^${PART}([-/. ])${PART}(?:\2|, )(\d{1,4})(?:(?:,? |t)${TIME}${ZONE})?$`, 'i');
const LIKELY_YEAR = /^(1[7-9]\d\d|2[01]\d\d|0001|2999|9999)$/;
const TIME_ALONE = new RegExp(`^${TIME}$`, 'i');

/** Reads `DD/MM/YYYY`, `dd.MM.yy` or `%m/%d/%Y`. Only the order of the parts and the length of the year count. */
export function parseDateFormat(written: string): DateFormat | undefined {
  const excel = /^excel([-_ ]?1904)?$/i.exec(written);
  if (excel) return { order: 'ymd', shortYear: false, epoch: excel[1] ? 1904 : 1900 };
  const parts = written.match(/%-?[dembBYy]|mon(th)?|d+|m+|y+/gi)?.slice(0, 3) ?? [];
  const letters = parts.map((part) => part.replace(/^%-?/, '').charAt(0).toLowerCase());
  const order = letters.join('').replace('e', 'd').replace('b', 'm');
  if (order !== 'dmy' && order !== 'mdy' && order !== 'ymd') return undefined;
  return { order, shortYear: parts.some((part) => /^(%y|yy|YY)$/.test(part)) };
}

/**
 * A date, with any time after it, as wire CSV spells it. Whether that day exists is the caller's to check.
 * A format that the user did not state never reads 03.04.2024 month first, since no country writes it so.
 */
export function respellDate(text: string, format: DateFormat, stated: boolean): string | undefined {
  const match = DATE.exec(text);
  if (!match) return undefined;
  const parts = [match[1], match[3], match[4]] as [string, string, string];
  const [first, second] = parts;
  const separator = match[2];
  let { order } = format;
  if (/^\d{4}$/.test(first)) order = 'ymd';
  else if (/^\D/.test(first)) order = 'mdy';
  else if (/^\D/.test(second)) order = order === 'ymd' && format.shortYear ? 'ymd' : 'dmy';
  else if (!stated && (separator === ' ' || (separator === '.' && order === 'mdy'))) return undefined;

  let year = parts[order.indexOf('y')] as string;
  let month = parts[order.indexOf('m')] as string;
  const day = parts[order.indexOf('d')] as string;
  if (format.shortYear && year.length === 2) year = (year < '69' ? '20' : '19') + year;
  if (month.length > 2) month = MONTH_NUMBERS.get(month.toLowerCase()) ?? month;
  // 4711-3-2 is more likely a part number, and 2024.1.5 a version.
  if (!stated && !LIKELY_YEAR.test(year)) return undefined;
  if (!stated && separator === '.' && order === 'ymd' && month.length + day.length < 4) return undefined;
  const date = `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`;
  if (match[5] === undefined) return date;
  const clock = clockTime(match.slice(5));
  const zone = match[10]?.replace(/^(z|utc)$/i, 'Z').replace(/(\d\d)(\d\d)/, '$1:$2') ?? '';
  return clock && `${date} ${clock}${zone}`;
}

export function respellTime(text: string): string | undefined {
  const match = TIME_ALONE.exec(text);
  return match ? clockTime(match.slice(1)) : undefined;
}

function clockTime([hours, minutes, seconds = '00', fraction, half]: (string | undefined)[]): string | undefined {
  let hour = Number(hours);
  if (half !== undefined) {
    if (hour < 1 || hour > 12) return undefined;
    hour = (hour % 12) + (half.toLowerCase() === 'p' ? 12 : 0);
  }
  return `${String(hour).padStart(2, '0')}:${minutes}:${seconds}${fraction ? `.${fraction}` : ''}`;
}
