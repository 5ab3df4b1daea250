// Each example is built again from its data files alone, with the mouse and forms.
import { readdirSync, rmSync } from 'node:fs';
import { expect } from 'vitest';
import { browserTest } from '../support/browser.ts';
import { eventually } from '../support/processes.ts';
import { example } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { openDesigner } from './designer-support.ts';

const SLOW = 240_000;

async function emptied(name) {
  const folder = example(name);
  for (const file of readdirSync(folder.root, { recursive: true })) {
    if (file.endsWith('.yaml')) rmSync(folder.path(file));
  }
  const designer = await openDesigner(await serve(folder));
  const { page, checked, button, fill } = designer;
  async function finish() {
    await checked();
    expect(await page.getByRole('list', { name: 'Problems' }).allInnerTexts()).toEqual([]);
    await designer.save();
  }
  async function start() {
    await page.getByRole('link', { name: 'Run…' }).click();
    await button('Run').click();
    await button('Start').click();
  }
  async function connect(name, values) {
    await fill(values, await designer.entry('Connections', name));
  }
  const succeeded = () => page.getByRole('status').getByText('Succeeded').waitFor();
  return { ...designer, folder, finish, start, connect, succeeded };
}

browserTest(
  'parallel-pipeline',
  async () => {
    const designer = await emptied('parallel-pipeline');
    const { page, folder, add, fill, part, entry, button, drag, connect, finish } = designer;
    await designer.openConnections();
    await connect('shop', { Type: 'file', Path: 'shop/' });
    await connect('erp', { Type: 'file', Path: 'erp/' });
    await connect('warehouse', { Type: 'sqlite', Path: 'warehouse.db' });
    await finish();

    await designer.create('workflow', 'sales');
    await part('Variables');
    await fill({ Default: 'eu' }, await entry('Variables', 'region'));
    await fill({ Default: 'none' }, await entry('Variables', 'batch'));
    const stamp = "'{pipeline:runstartdate}' AS [loaded_at]";
    await add('Replicate', 'orders', {
      From: 'shop',
      To: 'warehouse',
      Query: `REPLICATE [Orders]\nSELECT *, '{pipeline:region}' AS [region], '{pipeline:batch}' AS [batch], ${stamp}\nFROM [Orders]`,
    });
    await fill({ 'On error': 'stop' }, await part('Task settings'));
    await add('Replicate', 'stock', {
      From: 'erp',
      To: 'warehouse',
      Query: `REPLICATE [Stock] SELECT *, ${stamp} FROM [Stock]`,
    });
    await add('Command', 'check', { Run: `echo "batch=O'Hare 7" >> "$MILLRACE_OUTPUT"` });
    await button('Add to Run').click();
    await page.keyboard.insertText('echo "checked_by=check" >> "$MILLRACE_OUTPUT"');
    await add('SQL', 'stamp', {
      Connection: 'warehouse',
      Query: "UPDATE [Orders] SET [batch] = '{pipeline:batch}' WHERE '{pipeline:checked_by}' <> ''",
    });
    await drag('orders', 'check');
    await drag('stock', 'check');
    await drag('check', 'stamp');
    await designer.node('orders').click();
    await finish();
    await designer.start();
    await designer.succeeded();

    const rows = async (table) =>
      (await folder.millrace('query', 'warehouse', `SELECT * FROM ${table}`, '--json')).json();
    const [orders, stock] = await Promise.all([rows('Orders'), rows('Stock')]);
    const { loaded_at } = stock[0];
    expect(stock).toMatchObject(Array(3).fill({ loaded_at }));
    expect(orders).toMatchObject(Array(4).fill({ region: 'eu', batch: "O'Hare 7", loaded_at }));
    expect([orders[0].zip, orders[2].total]).toEqual(['01234', '1234567890123456.78']);
  },
  SLOW,
);

browserTest(
  'error-route',
  async () => {
    const designer = await emptied('error-route');
    const { page, folder, add, fill, button, drag, more } = designer;
    await designer.create('flow', 'save_files');
    await add('Get file', 'get', { 'Input directory': 'input' });
    await add('Put file', 'save', { Directory: 'output', 'Link: success': 'end' });
    await more();
    await fill({ 'Create missing directories': 'No' });
    await add('Put file', 'error_log', { Directory: 'errlog', 'Link: success': 'end' });
    await drag('get', 'save');
    await button('get to save: success').waitFor();
    await drag('save', 'error_log');
    await button('failure', page.getByRole('dialog')).click();
    await designer.node('save').click();
    await designer.finish();
    await page.getByRole('link', { name: 'Run…' }).click();
    await button('Start flow').click();

    folder.write('input/first.txt', 'one');
    await eventually(() => folder.has('output/first.txt'));
    rmSync(folder.path('output'), { recursive: true });
    folder.write('input/second.txt', 'two');
    await eventually(() => folder.has('errlog/second.txt'));
    expect([folder.has('output'), folder.has('errlog/first.txt')]).toEqual([false, false]);
  },
  SLOW,
);

browserTest(
  'nightly-load',
  async () => {
    const designer = await emptied('nightly-load');
    const { page, folder, create, add, fill, part, entry, button, drag, more, finish } = designer;
    await designer.openConnections();
    await designer.connect('mail', { Type: 'file', Path: 'outbox/' });
    await finish();

    await create('reusable task', 'notify');
    await fill({
      Kind: 'Email',
      Connection: 'mail',
      To: '$$team',
      Subject: 'Nightly load',
      Body: 'Run {pipeline:runid}.',
    });
    await finish();

    await create('worklet', 'wl_prepare');
    await add('Wait', 'flag', { File: 'data/ready.flag', Delete: 'Yes' });
    await add('Command', 'folders', { Run: 'mkdir -p out' });
    await drag('flag', 'folders');
    await finish();

    await create('mapping', 'm_totals');
    const parameter = await entry('Parameters', 'min_total', await part('Parameters'));
    await fill({ Default: '0', Type: 'decimal' }, parameter);
    const from = 'Link: Takes rows from';
    await add('Source', 'invoices', { File: '$InputFile1' });
    await add('Filter', 'large', { [from]: 'invoices', Filter: 'Total >= $$min_total' });
    await add('Expression', 'labelled', { [from]: 'large' });
    await fill({ Value: 'UPPER(LTRIM(RTRIM(BillingCountry)))' }, await entry('Expression', 'Country'));
    await add('Aggregate', 'totals', { [from]: 'labelled', By: 'Country' });
    await fill({ Value: 'SUM(Total)' }, await entry('Columns', 'Amount'));
    await fill({ Value: 'COUNT(*)' }, await entry('Columns', 'Invoices'));
    await page.getByRole('tab', { name: 'Preview' }).click();
    await fill({ $InputFile1: 'data/invoices.csv' }, page);
    await button('Refresh').click();
    await page.getByRole('row', { name: 'JAPAN 12.99 2' }).waitFor();
    await page.getByRole('tab', { name: 'Problems' }).click();
    await add('Sort', 'sorted', { [from]: 'totals', By: 'Amount desc' });
    await add('Target', 'out', { File: '$OutputFile1' });
    await drag('sorted', 'out');
    await button('Remove the link from sorted').waitFor();
    await finish();

    await create('workflow', 'wf_nightly');
    await fill({ 'Parameter file': 'nightly.par' });
    await part('Variables');
    await fill({ Type: 'string', Required: 'Yes' }, await entry('Variables', 'team'));
    await fill({ Type: 'integer', Default: '0' }, await entry('Variables', 'loaded'));
    const after = 'Link: Runs after';
    await add('wl_prepare', 'prepare');
    await add('m_totals', 's_totals', { [after]: 'prepare' });
    const hook = await part('Success', await part('Hooks', await part('Task settings')));
    await button('Add to Success').click();
    await fill({ Kind: 'Command', Run: 'cp out/totals.csv out/totals.bak' }, hook);
    await add('Assign', 'remember', { [after]: 's_totals' });
    await entry('Assign', 'loaded');
    await page.keyboard.insertText('$s_totals.TgtSuccessRows');
    await add('Decision', 'any_rows', { [after]: 'remember', Decision: '$$loaded > 0' });
    await add('Control', 'nothing_loaded', { [after]: 'any_rows', Control: 'fail_workflow' });
    await button('any_rows', designer.details).click();
    await fill({ 'Run nothing_loaded when': 'any_rows is false' });
    await add('Raise', 'announce', { [after]: 'any_rows', Raise: 'totals_ready' });
    await button('any_rows', designer.details).click();
    await fill({ 'Run announce when': 'any_rows is true' });
    await add('Wait', 'totals_ready', { Event: 'totals_ready' });
    await add('Timer', 'settle', { For: '1s' });
    await add('notify', 'report', { Subject: '$$loaded countries loaded' });
    await more();
    await fill({ Attach: 'out/totals.csv', 'Attach log': 's_totals' });
    await drag('totals_ready', 'settle');
    await drag('settle', 'report');
    await finish();

    await designer.start();
    folder.write('data/ready.flag', '');
    await designer.succeeded();
    const totals = 'Country,Amount,Invoices\nFRANCE,30.30,2\nJAPAN,12.00,1\n';
    expect([folder.read('out/totals.csv'), folder.read('out/totals.bak'), folder.has('data/ready.flag')]).toEqual([
      totals,
      totals,
      false,
    ]);
    const mails = readdirSync(folder.path('outbox')).map((name) => folder.read(`outbox/${name}`));
    expect(mails).toEqual([expect.stringMatching(/Subject: 2 countries loaded.*totals\.csv.*s_totals/s)]);
  },
  SLOW,
);
