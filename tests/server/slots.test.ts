import { expect, test } from 'vitest';
import { schedule } from '../../src/definition/serving.ts';
import { Scheduler } from '../../src/runtime/serving/scheduler.ts';
import { Slots } from '../../src/runtime/serving/slots.ts';

const shown = (time) => new Date(time).toISOString().slice(5, 16).replace('T', ' ');

// In 2030 Paris skips 02:00 to 03:00 on 31 March, and has that hour twice on 27 October. Both happen at 01:00 UTC.
// biome-ignore format: a table
test.each([
  ['a skipped hour runs when the clocks jump', { cron: '30 2 * * *' }, 'Europe/Paris', '03-30 00:00', ['03-30 01:30', '03-31 01:00', '04-01 00:30']],
  ['a repeated hour runs once', { cron: '30 2 * * *' }, 'Europe/Paris', '10-26 00:00', ['10-26 00:30', '10-27 00:30', '10-28 01:30']],
  ['every half hour runs through a repeated hour', { cron: '*/30 * * * *' }, 'Europe/Paris', '10-27 00:00', ['10-27 00:30', '10-27 01:00', '10-27 01:30', '10-27 02:00']],
  ['every half hour runs through a skipped hour', { cron: '*/30 * * * *' }, 'Europe/Paris', '03-31 00:00', ['03-31 00:30', '03-31 01:00', '03-31 01:30']],
  ['a monthly time keeps to the wall clock', { cron: '0 9 1 * *' }, 'America/New_York', '02-15 00:00', ['03-01 14:00', '04-01 13:00']],
  ['a change of half an hour', { cron: '45 1 * * *' }, 'Australia/Lord_Howe', '04-05 00:00', ['04-05 14:45', '04-06 14:45', '04-07 15:15']],
  ['an interval counts real time from its start', { every: '10h', start: '2030-03-30 20:00' }, 'Europe/Paris', '01-01 00:00', ['03-30 19:00', '03-31 05:00']],
  ['an end that is a date includes that day', { cron: '0 12 * * *', end: '2030-01-02' }, 'UTC', '01-01 00:00', ['01-01 12:00', '01-02 12:00', undefined]],
  ['once', { once: '2030-06-01 08:00' }, 'Asia/Tokyo', '01-01 00:00', ['05-31 23:00', undefined]],
  ['every third day', { calendar: { days: 3, at: '02:30' }, start: '2030-03-28' }, 'Europe/Paris', '01-01 00:00', ['03-28 01:30', '03-31 01:00', '04-03 00:30']],
  ['weekdays of every second week', { calendar: { weeks: 2, on: ['Mon', 'friday'] }, start: '2030-01-02' }, 'UTC', '01-01 00:00', ['01-04 00:00', '01-14 00:00', '01-18 00:00']],
  ['days of the month', { calendar: { months: 1, on: [30, 'last'] } }, 'UTC', '01-01 00:00', ['01-30 00:00', '01-31 00:00', '02-28 00:00', '03-30 00:00']],
  ['counted weekdays', { calendar: { on: ['second tue', 'last fri'] } }, 'UTC', '01-01 00:00', ['01-08 00:00', '01-25 00:00', '02-12 00:00']],
  ['a repeat within the day', { calendar: { on: 'sun', at: '20:00', every: '150m' } }, 'UTC', '01-01 00:00', ['01-06 20:00', '01-06 22:30', '01-13 20:00']],
  ['a day that never comes', { calendar: { months: 12, on: 30 }, start: '2030-02-01' }, 'UTC', '01-01 00:00', [undefined]],
])('%s', (_, written, zone, from, expected) => {
  const slots = new Slots(schedule.parse(written), zone);
  let time = Date.parse(`2030-${from}Z`);
  const found = expected.map(() => {
    time = slots.after(time);
    return time && shown(time);
  });
  expect(found).toEqual(expected);
});

const HOUR = 3_600_000;
const NOON = Date.parse('2030-01-01T12:00Z');

/** Each call of the result is a new server, which starts at the first time and looks at each. */
function scheduling(written, isWaiting = false) {
  const notes = new Map();
  const store = {
    readNote: async (name) => structuredClone(notes.get(name)),
    readNotes: async () => structuredClone(Object.fromEntries(notes)),
    swapNote: async (name, _, note) => notes.set(name, structuredClone(note)),
    countRuns: async () => 0,
  };
  return async (...hours) => {
    const started = [];
    const startUnasked = async (_, { scheduledFor }) => started.push((Date.parse(scheduledFor) - NOON) / HOUR);
    const scheduler = new Scheduler(store, {
      refresh: () => undefined,
      isPaused: () => false,
      hasWaiting: () => isWaiting,
      log: () => undefined,
      startUnasked,
    });
    await scheduler.use([{ name: 'wf', timeZone: 'UTC', schedule: schedule.parse(written) }], NOON + hours[0] * HOUR);
    for (const hour of hours) await scheduler.tick(NOON + hour * HOUR);
    return started;
  };
}

test.each([
  ['latest', [4, 5]],
  ['skip', [5]],
  ['all', [2, 3, 4, 5]],
])('missed: %s', async (missed, expected) => {
  const server = scheduling({ every: '1h', missed });
  expect(await server(0.5, 1, 1.5)).toEqual([1]);
  expect(await server(4.5, 5)).toEqual(expected);
});

test('a clock that goes back repeats no slot', async () => {
  expect(await scheduling({ every: '1h' })(0.5, 1, 2, 0.5, 1, 2, 3)).toEqual([1, 2, 3]);
});

test('"times" counts over restarts', async () => {
  const server = scheduling({ every: '1h', times: 3 });
  expect([await server(0.5, 1, 2), await server(2.5, 3, 4)]).toEqual([[1, 2], [3]]);
});

test('only one slot waits', async () => {
  expect(await scheduling({ every: '1h' }, true)(0.5, 1, 2)).toEqual([]);
});
