// One component of each kind. A plug-in imports from "millrace" whether or not the project installs it.
import { defineConnector, defineFunction, defineProcessor, defineTask, Failure, fields, z } from 'millrace';

export const isIban = defineFunction({
  name: 'IS_IBAN',
  summary: "1 if a bank account number's check digits hold, else 0.",
  takes: ['string'],
  gives: 'integer',
  run(written) {
    const iban = written.replaceAll(' ', '').toUpperCase();
    if (!/^[A-Z]{2}\d\d[A-Z\d]{11,30}$/.test(iban)) return 0;
    const digits = (iban.slice(4) + iban.slice(0, 4)).replace(/[A-Z]/g, (letter) =>
      String(Number.parseInt(letter, 36)),
    );
    return BigInt(digits) % 97n === 1n ? 1 : 0;
  },
});

export const expectRows = defineTask({
  kind: 'expect_rows',
  summary: 'Fails unless a table has enough rows.',
  options: z.object({
    connection: fields.text.describe('The database.'),
    table: fields.text.describe('The table to count.'),
    at_least: z.number().int().min(0).default(1).describe('The fewest rows that will do.'),
    when_short: z.enum(['fail', 'warn']).default('fail').describe('What to do with fewer.'),
  }),
  example: { connection: 'warehouse', table: 'payments', at_least: 100 },
  isRepeatable: true,
  isContained: true,
  async run({ connection, table, at_least, when_short }, { query, log }) {
    const [counted] = await query(connection, `SELECT count(*) AS n FROM [${table.replaceAll(']', ']]')}]`);
    const rows = Number(counted?.n);
    const shortfall = `"${table}" has ${rows} rows, and should have at least ${at_least}.`;
    if (rows < at_least && when_short === 'fail') throw new Failure(shortfall, 'Check its source.');
    if (rows < at_least) log(shortfall);
    return { outputs: { rows }, rowsRead: rows };
  },
});

export const maskAccounts = defineProcessor({
  kind: 'mask_accounts',
  summary: 'Hides all but the end of each bank account number in a text.',
  options: z.object({ visible: z.number().int().min(1).max(8).default(4).describe('How many characters stay.') }),
  example: { visible: 4 },
  relationships: ['clean'],
  isContained: true,
  process(item, { visible }) {
    const text = item.text();
    const content = text.replace(/\b[A-Z]{2}\d\d[A-Z\d]{11,30}\b/g, (iban) => `…${iban.slice(-visible)}`);
    return content === text ? { route: 'clean' } : { content };
  },
});

const WEEKDAYS = ['Sun', 'Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat'] as const;

export const calendar = defineConnector({
  scheme: 'calendar',
  summary: 'The days of a year, as a table.',
  options: z.object({ weekend: z.array(z.enum(WEEKDAYS)).default([]).describe('The days on which banks are shut.') }),
  example: 'calendar:2025',
  open(url, { weekend }) {
    const year = Number(/^calendar:([1-9]\d{3})$/.exec(url)?.[1]);
    if (!year) throw new Failure(`${url} names no year.`, 'Write it as calendar:2025.');
    return {
      tables: () => [{ name: 'days', key: ['day'] }],
      *read() {
        for (
          const day = new Date(`${year}-01-01`);
          day.getUTCFullYear() === year;
          day.setUTCDate(day.getUTCDate() + 1)
        ) {
          const weekday = WEEKDAYS[day.getUTCDay()];
          yield { day: day.toISOString().slice(0, 10), weekday, is_working: !weekend.some((each) => each === weekday) };
        }
      },
    };
  },
});
