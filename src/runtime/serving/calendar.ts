// PowerCenter's calendar schedules, on a wall clock that is counted as if it were UTC.
import type { CalendarDay, Schedule } from '../../definition/serving.ts';

type Calendar = NonNullable<Schedule['calendar']>;

const DAY = 86_400_000;
/** A calendar such as "every 12 months from February, on the 30th" has no day at all. */
const MOST_DAYS_SEARCHED = 366 * 50;

function isDay({ weekday, nth }: CalendarDay, date: Date): boolean {
  const step = weekday === undefined ? 1 : 7;
  if (weekday !== undefined && date.getUTCDay() !== weekday) return false;
  if (nth === -1) return new Date(date.getTime() + step * DAY).getUTCMonth() !== date.getUTCMonth();
  return nth === undefined || Math.ceil(date.getUTCDate() / step) === nth;
}

function periodOf({ weeks, months }: Calendar, time: number): number {
  const date = new Date(time);
  if (months) return date.getUTCFullYear() * 12 + date.getUTCMonth();
  // 1970 began on a Thursday.
  return weeks ? Math.floor((time + 3 * DAY) / (7 * DAY)) : Math.floor(time / DAY);
}

function timeOfDayAfter({ at, every }: Calendar, after: number): number {
  const first = Math.min(...at);
  const repeated = every && after >= first ? first + (Math.floor((after - first) / every) + 1) * every : DAY;
  return Math.min(repeated, ...at.filter((time) => time > after));
}

export function nextInCalendar(calendar: Calendar, start: number, after: number): number | undefined {
  const length = calendar.days ?? calendar.weeks ?? calendar.months ?? 1;
  const today = Math.floor(after / DAY) * DAY;
  for (let day = today; day < today + MOST_DAYS_SEARCHED * DAY; day += DAY) {
    if ((periodOf(calendar, day) - periodOf(calendar, start)) % length !== 0) continue;
    if (calendar.on && !calendar.on.some((each) => isDay(each, new Date(day)))) continue;
    const time = timeOfDayAfter(calendar, after - day);
    if (time < DAY) return day + time;
  }
  return undefined;
}
