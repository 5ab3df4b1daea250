import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { postgresDatabase, postgresTest } from '../support/postgres.ts';
import { example } from '../support/project.ts';

async function nightly(change = (parameters) => parameters) {
  const copy = example('nightly-load');
  copy.write('nightly.par', change(copy.read('nightly.par')));
  copy.write('data/ready.flag', '');
  const result = await copy.millrace('run', 'wf_nightly', '--param-file', 'nightly.par', '--json');
  return { copy, result, run: result.json() };
}

test('nightly-load totals the invoices and mails them', async () => {
  const { copy, result, run } = await nightly();
  expect(result.stderr).not.toContain('warning');
  expect(run.tasks.s_totals).toMatchObject({ status: 'SUCCEEDED', rowsRead: 4, rowsWritten: 2, rowsRejected: 0 });
  expect(copy.read('out/totals.csv')).toBe('Country,Amount,Invoices\nFRANCE,30.30,2\nJAPAN,12.00,1\n');
  expect(copy.has('data/ready.flag')).toBe(false);
  const [mail, ...others] = readdirSync(copy.path('outbox'));
  expect(others).toEqual([]);
  expect(copy.read(`outbox/${mail}`)).toMatch(/2 countries loaded.*totals\.csv.*s_totals/s);
});

test('nightly-load fails when nothing is loaded', async () => {
  const { copy, run } = await nightly((text) => text.replace('min_total=5', 'min_total=1000'));
  expect(run.status).toBe('FAILED');
  expect(run.error).toContain('nothing_loaded');
  expect(copy.read('out/totals.csv')).toBe('Country,Amount,Invoices\n');
});

test('nightly-load names a missing session parameter', async () => {
  const { run } = await nightly((text) => text.replace(/\$InputFile1.*\n/, ''));
  expect(run.tasks.s_totals).toMatchObject({
    status: 'FAILED',
    error: expect.stringContaining('$InputFile1 has no value'),
  });
});

test('its plan, its rows and its uses can be looked at without a run', async () => {
  const copy = example('nightly-load');
  const [plan, preview, list, valid] = await Promise.all([
    copy.millrace('run', 'wf_nightly', '--param-file', 'nightly.par', '--dry-run'),
    copy.millrace('preview', 'm_totals', 'labelled', '--param-file', 'nightly.par', '--rows', '2', '--json'),
    copy.millrace('list', '--json'),
    copy.millrace('validate'),
  ]);
  expect(plan.output).toMatch(/totals +aggregate +from labelled +as SQL/);
  expect(preview.json()).toEqual([
    { InvoiceId: 1, BillingCountry: ' france', Total: '10.10', Country: 'FRANCE' },
    { InvoiceId: 2, BillingCountry: 'France ', Total: '20.20', Country: 'FRANCE' },
  ]);
  expect(list.json()).toContainEqual(expect.objectContaining({ name: 'm_totals', usedBy: ['wf_nightly.s_totals'] }));
  expect(valid.code, valid.output).toBe(0);
  expect(copy.has('out')).toBe(false);
});

postgresTest('customer-history keeps each version over three runs, and a repeat changes nothing', async () => {
  const { url, query } = await postgresDatabase();
  const copy = example('customer-history');
  for (const day of ['01', '02', '03', '03']) {
    const args = ['run', 'load_customers', '--param', `day=2024-01-${day}`];
    const result = await copy.start(args, { env: { WAREHOUSE_URL: url } }).ended;
    expect(result.code, result.output).toBe(0);
  }
  const rows = await query('SELECT * FROM dim_customer ORDER BY customer_key');
  expect(rows.map((row) => Object.values(row).join('|'))).toEqual([
    '1|1|Harbour Bakery|Leeds|2024-01-01|2024-01-02',
    '2|2|North Mill|York|2024-01-01|',
    '3|3|Lantern Books||2024-01-01|2024-01-03',
    '4|4|Orchard Supply|Bath|2024-01-02|',
    '5|1|Harbour Bakery|Hull|2024-01-02|2024-01-03',
    '6|1|Harbour Bakery|Leeds|2024-01-03|',
    '7|3|Lantern Books|Derby|2024-01-03|',
  ]);
});
