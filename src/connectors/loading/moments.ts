// Dates and times as wire text, taken apart without passing through a Date.

const DATE = /(\d{4,7})-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])/.source;
const TIME = /((?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?)/.source;
const ZONE = /(Z|[+-](?:0\d|1[0-5])(?::?[0-5]\d){0,2})/.source;
const MOMENT = new RegExp(`^${DATE}(?:[ T]${TIME}${ZONE}?)?( BC)?$`);
const TIME_OF_DAY = new RegExp(`^(?:${TIME}|24:00:00)$`);

export interface Moment {
  date: string;
  time?: string;
  zone?: string;
  /** ` BC`, or empty. */
  era: string;
}

function daysIn(year: number, month: number): number {
  if (month !== 2) return [4, 6, 9, 11].includes(month) ? 30 : 31;
  return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 29 : 28;
}

export function momentOf(text: string): Moment | undefined {
  const match = MOMENT.exec(text);
  if (!match) return undefined;
  const [, year, month, day, time, zone, era = ''] = match;
  // There is no year 0, and 1 BC is a leap year.
  if (Number(year) === 0 || Number(day) > daysIn(Number(year) - (era ? 1 : 0), Number(month))) return undefined;
  return { date: `${year}-${month}-${day}`, time, zone, era };
}

export function isTimeOfDay(text: string): boolean {
  return TIME_OF_DAY.test(text);
}

export function isEndless(text: string): boolean {
  return text === 'infinity' || text === '-infinity';
}

/** How many digits a time needs after the point of its seconds. */
export function secondDigits(time: string): number {
  const point = time.indexOf('.');
  return point < 0 ? 0 : time.slice(point + 1).replace(/0+$/, '').length;
}

/** A wire timestamp in strict ISO 8601: a `T`, and an offset that is `Z` or has its minutes. */
export function isoText(text: string): string {
  const moment = momentOf(text);
  if (moment?.time === undefined || moment.era) return text;
  const zone = (moment.zone ?? '').replace(/^[+-]\d\d$/, '$&:00').replace('+00:00', 'Z');
  return `${moment.date}T${moment.time}${zone}`;
}
