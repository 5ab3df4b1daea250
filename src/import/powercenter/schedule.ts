import type { Yaml } from '../draft.ts';
import type { Element } from '../xml.ts';
import { isYes } from './repository.ts';

const UNITS: Record<string, string> = { DAILY: 'days', WEEKLY: 'weeks', MONTHLY: 'months' };

const twoDigits = (text: string): string => text.padStart(2, '0');

function isoDate(written: string): string {
  const [month = '', day = '', year = ''] = written.split('/');
  return `${year}-${twoDigits(month)}-${twoDigits(day)}`;
}

export function momentOf(start: Element): string {
  return `${isoDate(start.get('STARTDATE'))} ${start.get('STARTTIME').split(':').map(twoDigits).join(':')}`;
}

export function durationOf(recurring: Element | undefined): string {
  const part = (name: string): number => Number(recurring?.get(name) ?? 0);
  const seconds = ((part('DAYS') * 24 + part('HOURS')) * 60 + part('MINUTES')) * 60 + part('SECONDS');
  return seconds % 3600 === 0 ? `${seconds / 3600}h` : seconds % 60 === 0 ? `${seconds / 60}m` : `${seconds}s`;
}

function repetition(options: Element, start: string): Yaml {
  const [recurring, custom, at] = [options.first('RECURRING'), options.first('CUSTOM'), start.slice(11, 16)];
  if (custom) {
    const [repeat, daily] = [custom.first('REPEAT'), custom.first('DAILYFREQUENCY')];
    const days = repeat
      ?.all('FILTER')
      .map(
        (each) =>
          each.get('DAYOFMONTH') || `${each.get('OCCURRENCE')} ${each.get('DAY').slice(0, 3)}`.trim().toLowerCase(),
      );
    const every = daily && !isYes(daily.get('RUNONCE')) ? durationOf(daily) : undefined;
    return {
      calendar: {
        [UNITS[repeat?.get('TYPE') ?? ''] ?? 'days']: Number(repeat?.get('INTERVAL') || 1),
        on: days,
        at,
        every,
      },
      start,
    };
  }
  if (!recurring) return { once: start };
  const isWholeDays = Number(recurring.get('HOURS')) + Number(recurring.get('MINUTES')) === 0;
  return {
    ...(isWholeDays ? { calendar: { days: Number(recurring.get('DAYS')), at } } : { every: durationOf(recurring) }),
    start,
  };
}

/** It starts switched off, so that an import never runs beside the system that it replaces. */
export function scheduleOf(scheduler: Element | undefined): Yaml | undefined {
  const info = scheduler?.first('SCHEDULEINFO');
  const [type, start, options, end] = [
    info?.get('SCHEDULETYPE'),
    info?.first('STARTOPTIONS'),
    info?.first('SCHEDULEOPTIONS'),
    info?.first('ENDOPTIONS'),
  ];
  const timing =
    type === 'CONTINUOUS'
      ? { continuous: true }
      : start && options && type !== 'ONDEMAND'
        ? repetition(options, momentOf(start))
        : undefined;
  if (!timing && type !== 'ONSERVERINIT') return undefined;
  const [endOn, endAfter] = [end?.get('ENDON'), end?.get('ENDAFTER')];
  return {
    enabled: false,
    ...timing,
    on_start: type === 'ONSERVERINIT' || undefined,
    end: endOn ? isoDate(endOn) : undefined,
    times: Number(endAfter) || undefined,
    missed: 'skip',
    pause_on_failure: true,
  };
}
