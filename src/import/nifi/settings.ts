// The keys beside a processor's kind, and those of a route.
import { parseDataSize, period } from '../../flow/fields.ts';
import type { Processor } from '../../flow/processor.ts';
import type { Yaml } from '../draft.ts';
import type { Component, Link } from './export.ts';
import { typed } from './values.ts';

const GREATEST = [59, 59, 23, 31, 12, 6];
/** They notice changes at once, so NiFi's "as often as possible" needs no schedule. */
const WATCHERS = ['get_file', 'list_file', 'tail_file'];
const PRIORITIZERS: Record<string, string> = {
  FirstInFirstOutPrioritizer: 'first_in_first_out',
  OldestFlowFileFirstPrioritizer: 'oldest_first',
  NewestFlowFileFirstPrioritizer: 'newest_first',
  PriorityAttributePrioritizer: 'priority_attribute',
};

const milliseconds = (written: string): number | undefined => period.safeParse(written).data;

/** NiFi 1.x reads Quartz's patterns, in which Sunday is 1. A year that is given stays, and is then refused. */
function cronOf({ schedulingPeriod, bundle }: Component): string {
  const isQuartz = !/^[2-9]\./.test(bundle?.version ?? '');
  return schedulingPeriod
    .trim()
    .split(/\s+/)
    .map((field, index) => {
      const isWeekday = index === 5 && isQuartz && !field.includes('#{');
      const shifted = isWeekday
        ? field.replace(/(?<![/#\d])\d/g, (day) => String(Number(day) - 1)).replace(/^L$/, '6')
        : field;
      return shifted.replace('?', '*').replace(/(?<=^|,)(\d+)\//g, `$1-${GREATEST[index]}/`);
    })
    .filter((field, index) => index < 6 || field !== '*')
    .join(' ');
}

function scheduleOf(from: Component, declaration: Processor | undefined, isFed: boolean): unknown {
  if (declaration?.input === 'listener') return undefined;
  if (from.schedulingStrategy === 'CRON_DRIVEN') return { cron: cronOf(from) };
  if (from.schedulingStrategy === 'EVENT_DRIVEN') return undefined;
  const every = milliseconds(from.schedulingPeriod);
  const isSource = declaration?.input === 'none' || (declaration?.input === 'optional' && !isFed);
  const usual = isSource && !WATCHERS.includes(declaration.kind) ? (declaration.pollEvery ?? 60_000) : 0;
  return every === usual ? undefined : from.schedulingPeriod;
}

export function settingsOf(from: Component, declaration: Processor | undefined, isFed: boolean): Yaml {
  const tasks = Number(from.concurrentlySchedulableTaskCount);
  const retries = from.retriedRelationships.length > 0 && Number(from.retryCount);
  const delay = from.backoffMechanism === 'YIELD_PROCESSOR' ? from.yieldDuration : from.penaltyDuration;
  const unless = (written: string, usual: number) => (milliseconds(written) === usual ? undefined : written);
  return {
    schedule: scheduleOf(from, declaration, isFed),
    concurrent_tasks: tasks > 1 && !declaration?.isSerial ? tasks : undefined,
    penalty: unless(from.penaltyDuration, 30_000),
    retry: retries
      ? {
          attempts: retries + 1,
          delay: unless(delay, 1000),
          max_delay: unless(from.maxBackoffPeriod, 600_000),
          on: [...new Set(from.retriedRelationships)].sort(),
        }
      : undefined,
  };
}

/** Just the name, unless the queue has settings. */
export function routeOf(link: Link, to: string): unknown {
  const { backPressureObjectThreshold: count, backPressureDataSizeThreshold: size, flowFileExpiration: expire } = link;
  const limits = {
    ...(count !== '10000' && { count: typed(count) }),
    ...(parseDataSize(size) !== 1024 ** 3 && { size: parseDataSize(size) === 0 ? 0 : size }),
  };
  const order = link.prioritizers.map((type) => PRIORITIZERS[type.slice(type.lastIndexOf('.') + 1)] ?? type);
  const settings = {
    ...(Object.keys(limits).length > 0 && { back_pressure: limits }),
    ...(order.length > 0 && order[0] !== 'first_in_first_out' && { prioritize: order }),
    ...(milliseconds(expire) !== 0 && { expire }),
  };
  return Object.keys(settings).length > 0 ? { to, ...settings } : to;
}
