import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { datetimeValue, instantOf } from '../../src/language/expression/index.ts';
import { evaluated, overRows, table } from './expression-support.ts';

const d = { type: 'datetime', text: '2024-01-31T18:05:09.123456' };
const midnight = (day) => `${day}T00:00:00.000Z`;

describe('printing', () => {
  table(
    [
      ['TO_CHAR(d)', '01/31/2024 18:05:09.123456'],
      ["d || ''", '01/31/2024 18:05:09.123456'],
      ["TO_CHAR(d, 'YYYY YYY YY Y RR Q')", '2024 024 24 4 24 1'],
      ["TO_CHAR(d, 'mm mon Month')", '01 Jan January'],
      ["TO_CHAR(d, 'DD DDD DY DAY D W WW')", '31 031 Wed Wednesday 4 5 05'],
      ["TO_CHAR(d, 'HH HH12 HH24 MI SS SSSSS AM p.m.')", '06 06 18 05 09 65109 PM P.M.'],
      ["TO_CHAR(d, 'MS US NS')", '123 123456 123456000'],
      ["TO_CHAR(d, 'YYYYMMDDHH24MISS')", '20240131180509'],
      [`TO_CHAR(d, 'YYYY"T"DD"" 年')`, '2024T31 年'],
      ["TO_CHAR(TO_DATE('1999-12-31'), 'J HH AM')", '2451544 12 AM'],
      ["TO_CHAR(TO_DATE('0001-01-01'), 'YYYY DAY')", '0001 Monday'],
      ['SYSDATE', '2024-03-15T10:30:45.123Z'],
    ],
    { d },
  );
});

describe('reading', () => {
  table([
    ["TO_DATE('2024/01.31', 'YYYY-MM-DD')", midnight('2024-01-31')],
    ["TO_DATE(' 1/2/2024 ', 'MM/DD/YYYY')", midnight('2024-01-02')],
    ["TO_DATE(20240131, 'YYYYMMDD')", midnight('2024-01-31')],
    ["TO_DATE('5JAN98', 'DDMONRR')", midnight('1998-01-05')],
    ["TO_DATE('5 may 49', 'DD MONTH RR')", midnight('2049-05-05')],
    ["TO_DATE('98', 'YY')", midnight('2098-01-01')],
    ["TO_DATE('2024 366', 'YYYY DDD')", midnight('2024-12-31')],
    ["TO_DATE('2451544', 'J')", midnight('1999-12-31')],
    ["TO_DATE('2024 12:30 am', 'YYYY HH:MI AM')", '2024-01-01T00:30:00.000Z'],
    ["TO_DATE('2024 12:30 P.M.', 'YYYY HH12:MI A.M.')", '2024-01-01T12:30:00.000Z'],
    ["TO_DATE('2024 3661.5', 'YYYY SSSSS.US')", '2024-01-01T01:01:01.500Z'],
    ["TO_DATE('2024 123456000', 'YYYY NS')", '2024-01-01T00:00:00.123456Z'],
    [`TO_DATE('2024T05', 'YYYY"T"HH24')`, '2024-01-01T05:00:00.000Z'],
    ["TO_DATE('01-31-99 18:30')", '1999-01-31T18:30:00.000Z'],
    ["TO_DATE('01\\31\\2024 18:30:00.123456000')", '2024-01-31T18:30:00.123456Z'],
    ["TO_DATE('2024-01-31 00:30:00+01')", '2024-01-30T23:30:00.000Z'],
    ["TO_DATE('2020120', 'YYYYMMDD')", /"2020120" is not a date in the format "YYYYMMDD"/],
    ["TO_DATE('2024-01-31 00:00:00.1234567')", /six decimals/],
    ["IS_DATE('2024 123456789', 'YYYY NS')", '0'],
    ["IS_DATE('1/2/24', 'MM/DD/YYYY')", '0'],
    ["IS_DATE('2024-01-31 x', 'YYYY-MM-DD')", '0'],
    ["IS_DATE('2024-01', 'YYYY-MM-DD')", '0'],
    ["IS_DATE('2023 366', 'YYYY DDD')", '0'],
    ["IS_DATE('Mon 2024-01-31', 'DY YYYY-MM-DD')", '0'],
    ["IS_DATE('13', 'HH12')", '0'],
    ["IS_DATE('1900-02-29') || IS_DATE('2000-02-29') || IS_DATE('0000-01-01') || IS_DATE('')", '0100'],
  ]);

  test("a session's format serves both ways", () => {
    const options = { type: 'string', dateFormat: 'DD.MM.YYYY' };
    expect(overRows("ADD_TO_DATE(x, 'DD', 1) || ''", ['01.02.2024'], options)).toEqual(['02.02.2024']);
    expect(overRows('IS_DATE(x)', ['01.13.2024', '2024-01-13'], options)).toEqual(['0', '1']);
  });
});

describe('arithmetic', () => {
  table(
    [
      ["ADD_TO_DATE('2024-02-29', 'YYYY', 1)", midnight('2025-02-28')],
      ["ADD_TO_DATE('2024-03-31', 'mon', -13)", midnight('2023-02-28')],
      ["ADD_TO_DATE('1970-01-01', 'US', -1)", '1969-12-31T23:59:59.999999Z'],
      ["ADD_TO_DATE('1970-01-01', 'SS', 4102444800)", midnight('2100-01-01')],
      ["ADD_TO_DATE('9999-12-31', 'DD', 1)", /years 1 to 9999/],
      ["ADD_TO_DATE('0001-01-01', 'MM', -1)", /years 1 to 9999/],
      ["ADD_TO_DATE(d, 'NS', 1)", /microseconds/],
      ["DATE_DIFF('2024-01-01', '2024-01-02 06:00', 'HH')", '-30'],
      ["DATE_DIFF('2024-03-02', '2024-01-01', 'MM')", String(2 + 1 / 31)],
      ["DATE_DIFF('2024-02-29', '2024-01-31', 'MM')", '1'],
      ["DATE_DIFF('2024-07-01', '2023-01-01', 'YY')", '1.5'],
      ["DATE_DIFF('9999-12-31', '0001-01-01', 'DD')", '3652058'],
      [
        "GET_DATE_PART(d, 'DDD') || GET_DATE_PART(d, 'DY') || GET_DATE_PART(d, 'HH12') || GET_DATE_PART(d, 'MS')",
        '313118123',
      ],
      ["SET_DATE_PART(d, 'HH', 0)", '2024-01-31T00:05:09.123456Z'],
      ["SET_DATE_PART(d, 'MM', 2)", /no date with year 2024, month 2, day 31/],
      ['TRUNC(d)', midnight('2024-01-31')],
      ["TRUNC(d, 'MI')", '2024-01-31T18:05:00.000Z'],
      ["TRUNC(TO_DATE('1969-12-31 23:00'))", midnight('1969-12-31')],
      ["TRUNC('2024-06-30', 'Q')", midnight('2024-04-01')],
      ["ROUND(TO_DATE('2024-01-31 12:00'))", midnight('2024-02-01')],
      ["ROUND(TO_DATE('2024-01-31 11:59'))", midnight('2024-01-31')],
      ["ROUND('2024-01-15 23:59', 'MM')", midnight('2024-01-01')],
      ["ROUND('2024-01-16', 'MM')", midnight('2024-02-01')],
      ["ROUND('2024-06-30', 'YY')", midnight('2024-01-01')],
      ["ROUND('2024-07-01', 'YY')", midnight('2025-01-01')],
      ["LAST_DAY('2100-02-01')", midnight('2100-02-28')],
      ['MAKE_DATE_TIME(99, 1, 1)', midnight('0099-01-01')],
      ['MAKE_DATE_TIME(2024, 13, 1)', /no date with/],
    ],
    { d },
  );
});

describe('time zones', () => {
  table(
    [
      ['SYSDATE', '2024-03-15T11:30:45.123+01:00'],
      ["TO_CHAR('2024-06-30T23:00:00Z', 'MM-DD HH24')", '07-01 01'],
      ["ADD_TO_DATE('2024-03-30 12:00', 'DD', 1)", '2024-03-31T12:00:00.000+02:00'],
      ["TO_DATE('2024-03-31 02:30')", '2024-03-31T02:30:00.000'],
      ["TO_DATE('2024-10-27 02:30')", '2024-10-27T02:30:00.000+02:00'],
      ["TO_DATE('1753-01-01')", '1753-01-01T00:00:00.000'],
    ],
    {},
    'Europe/Paris',
  );

  test('the hour that occurs twice keeps both instants', () => {
    for (const instant of [Date.UTC(2024, 9, 27, 0, 30), Date.UTC(2024, 9, 27, 1, 30)]) {
      expect(instantOf(datetimeValue(instant, 'Europe/Paris'), 'Europe/Paris')).toBe(instant);
    }
  });

  test('a skipped time is an instant after the change, and NULL is none', () => {
    expect(instantOf({ type: 'untyped', text: '2024-03-31 02:30' }, 'Europe/Paris')).toBe(Date.UTC(2024, 2, 31, 1, 30));
    expect(instantOf({ type: 'datetime', text: null }, 'UTC')).toBeNull();
  });

  test('a computed date reads back as the same wall clock', () => {
    const between = (from, to) => fc.date({ min: new Date(from), max: new Date(to), noInvalidDate: true });
    const dates = fc.oneof(
      between('0001-01-01', '9999-12-31T23:59:59Z'),
      between('2011-12-29', '2012-01-01'),
      between('2024-03-10', '2024-03-10T05:00Z'),
    );
    const zones = fc.constantFrom('UTC', 'America/St_Johns', 'Asia/Kathmandu', 'Pacific/Apia', 'Africa/Monrovia');
    const property = fc.property(dates, zones, (date, zone) => {
      const clock = `${date.toISOString().slice(0, -1)}007`;
      const stored = evaluated(`TO_DATE('${clock}')`, {}, zone);
      expect(evaluated(`TO_CHAR(stored, 'YYYY-MM-DD"T"HH24:MI:SS.US')`, { stored }, zone).text).toBe(clock);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
