// Excel keeps a date or time as a number of days, and only its cell's format says that it is one.
const DAY = 86_400_000;
/** 1 January 1970, as each system counts. */
const UNIX_DAY = { 1900: 25_569, 1904: 24_107 };
/** 29 February 1900, which Excel counts although there was no such day. */
const FALSE_LEAP_DAY = 60;

export type Epoch = keyof typeof UNIX_DAY;

export interface NumberFormat {
  kind: 'number' | 'date' | 'timestamp' | 'time' | 'duration';
  /** How many digits a format such as 00000 fills with zeros, as for postal codes. */
  width?: number;
  /** How many decimals a format such as 0.00 shows. */
  decimals?: number;
}

export function builtInFormat(id: number): NumberFormat {
  if (id === 2) return { kind: 'number', decimals: 2 };
  if (id === 22) return { kind: 'timestamp' };
  if (id === 46 || id === 79) return { kind: 'duration' };
  const among = (...ranges: [number, number][]) => ranges.some(([from, to]) => id >= from && id <= to);
  if (among([18, 21], [32, 35], [45, 47], [75, 80]) && id !== 77) return { kind: 'time' };
  return { kind: among([14, 17], [27, 36], [50, 58], [71, 81]) ? 'date' : 'number' };
}

export function parseNumberFormat(code: string): NumberFormat {
  if (/^0{2,}$/.test(code)) return { kind: 'number', width: code.length };
  if (/^0\.0+$/.test(code)) return { kind: 'number', decimals: code.length - 2 };
  const bare = code.replace(/"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general|am\/pm|a\/p/gi, '').split(';')[0] as string;
  if (bare.includes('[')) return { kind: 'duration' };
  const hasTime = /[hs]/i.test(bare);
  // Digits and letters together, as in 0 kms, are a number with a unit.
  if (/[#?]|(?<![s.,0])0/i.test(bare) || /^0/.test(bare)) return { kind: 'number' };
  if (/[yd]/i.test(bare) || (!hasTime && /m/i.test(bare))) return { kind: hasTime ? 'timestamp' : 'date' };
  return { kind: hasTime ? 'time' : 'number' };
}

const two = (number: number): string => (number < 10 ? `0${number}` : `${number}`);

function clock(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);
  const fraction = milliseconds % 1000 === 0 ? '' : `.${String(milliseconds % 1000).padStart(3, '0')}`;
  return `${two(Math.floor(seconds / 3600))}:${two(Math.floor(seconds / 60) % 60)}:${two(seconds % 60)}${fraction}`;
}

const dayNames = new Map<number, string>();

function dayName(unixDay: number): string {
  const name = dayNames.get(unixDay) ?? new Date(unixDay * DAY).toISOString().slice(0, 10);
  if (dayNames.size < 50_000) dayNames.set(unixDay, name);
  return name;
}

/**
 * As ISO 8601, rounded to the millisecond as Excel does. A part that the format hides is kept unless it is zero.
 * Undefined for a number that is no date.
 */
export function serialText(serial: number, kind: NumberFormat['kind'], epoch: Epoch): string | undefined {
  const milliseconds = Math.round(serial * DAY);
  if (kind === 'duration') return (milliseconds < 0 ? '-' : '') + clock(Math.abs(milliseconds));
  const day = Math.floor(milliseconds / DAY);
  const time = milliseconds - day * DAY;
  if (day === 0 && (kind === 'time' || (epoch === 1900 && time > 0))) return clock(time);
  const unixDay = day - UNIX_DAY[epoch] + (epoch === 1900 && day < FALSE_LEAP_DAY ? 1 : 0);
  if (!(day >= (epoch === 1900 ? 1 : 0) && unixDay < 2_932_897)) return undefined;
  const date = epoch === 1900 && day === FALSE_LEAP_DAY ? '1900-02-29' : dayName(unixDay);
  return kind === 'date' && time === 0 ? date : `${date} ${clock(time)}`;
}

/** In the 1900 system. Undefined for what Excel cannot hold: a day before March 1900, or less than a millisecond. */
export function serialOf(text: string): number | undefined {
  const match = /^(?:(\d{4})-(\d\d)-(\d\d)[ T]?)?(?:([01]\d|2[0-3]):(\d\d):(\d\d)(?:\.(\d{1,3})0*)?)?$/.exec(text);
  if (!match || (match[1] && text < '1900-03-01')) return undefined;
  const [, year, month, day, hours = 0, minutes = 0, seconds = 0, fraction = ''] = match;
  const days = year ? Date.UTC(+year, Number(month) - 1, Number(day)) / DAY + UNIX_DAY[1900] : 0;
  return days + (((+hours * 60 + +minutes) * 60 + +seconds) * 1000 + +fraction.padEnd(3, '0')) / DAY;
}
