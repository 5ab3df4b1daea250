import { readdirSync } from 'node:fs';
import { expect } from 'vitest';
import { browserTest } from '../support/browser.ts';
import { dedent } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { openDesigner } from './designer-support.ts';

const SLOW = 180_000;
const FILE = 'workflows/nightly.yaml';
const NIGHTLY = dedent(`
  # Runs at night.
  workflow: nightly
  tasks:
    load:   {command: echo load}   # the slow one

    # Tells the team.
    report:
      command: 'echo report'
      timeout: 1h  # it may hang`);

browserTest(
  'a file is changed by keyboard, undone, guarded, and never saved over a newer one',
  async () => {
    const server = await serve({ [FILE]: NIGHTLY.replaceAll('\n', '\r\n') });
    const { folder } = server;
    const { page, open, node, field, fill, button, details } = await openDesigner(server);
    const { keyboard } = page;
    const dialog = page.getByRole('dialog');
    await open(FILE);

    await node('report').focus();
    await keyboard.press('Enter');
    while (!(await field('Link: Runs after').evaluate((element) => element === document.activeElement)))
      await keyboard.press('Tab');
    await keyboard.press('l');
    await keyboard.press('Shift+Tab');
    await keyboard.press('Shift+Tab');
    await keyboard.press('Enter');
    await fill({ 'Run report when': 'load has failed' });
    await node('load').click();
    await fill({ Name: 'copy' });
    await keyboard.press('Control+s');
    await page.getByText('Saved', { exact: true }).waitFor();
    const linked = NIGHTLY.replace('load:', 'copy:').replace(
      'report:\n',
      'report:\n    after:\n      copy: $copy.Status = FAILED\n',
    );
    expect(folder.read(FILE)).toBe(linked.replaceAll('\n', '\r\n'));

    await node('copy').click();
    await keyboard.press('Delete');
    await node('copy').waitFor({ state: 'detached' });
    await keyboard.press('Control+z');
    await button('copy to report: $copy.Status = FAILED').waitFor();
    await button('Redo').click();
    await page.getByRole('link', { name: 'Runs' }).click();
    await button('Stay', dialog).click();
    await page.evaluate(() => history.back());
    await button('Stay', dialog).click();
    expect(page.url()).toContain(FILE);

    folder.write(FILE, NIGHTLY);
    await button('Save').click();
    await page.getByText('has been changed since you opened it').waitFor();
    expect(folder.read(FILE)).toBe(NIGHTLY);
    await button('Load the other version').click();

    await field('YAML', page).click();
    await keyboard.press('Control+End');
    await keyboard.insertText('    after: [lod');
    await page.getByText('Mend it, or undo').waitFor();
    await keyboard.type(']');
    await page.getByRole('list', { name: 'Problems' }).getByText('Did you mean "load"?').waitFor();
    await page.locator('.cm-lintRange-error', { hasText: 'lod' }).waitFor();
    await button('Show').click();
    await button('Remove the link from lod', details).click();
    await fill({ Run: 'echo done', Timeout: '' });
    await keyboard.type('2h');
    await page.getByRole('link', { name: 'Runs' }).click();
    await button('Save and leave', dialog).click();
    await page.getByRole('heading', { name: 'Runs' }).waitFor();
    expect(folder.read(FILE)).toBe(NIGHTLY.replace('echo report', 'echo done').replace('1h', '2h'));
  },
  SLOW,
);

browserTest(
  'a password goes to the vault, tables are picked, and a loop and a schedule are filled in',
  async () => {
    const server = await serve({
      'millrace.yaml': 'connections: {shop: "file:shop/", warehouse: "sqlite:w.db"}',
      'shop/orders.csv': 'id\n1\n',
      'shop/people.csv': 'id\n2\n',
    });
    const { folder } = server;
    const designer = await openDesigner(server);
    const { page, node, fill, entry, part, button, add, drag, save, details } = designer;
    const dialog = page.getByRole('dialog');
    await designer.openConnections();
    const erp = await entry('Connections', 'erp');
    await fill({ Type: 'postgres', Server: '127.0.0.1:1', Database: 'erp', User: 'me@corp' }, erp);
    await button('Password', erp).click();
    await fill({ Value: 'p@ss/marker' }, dialog);
    await button('Store the secret').click();
    await dialog.waitFor({ state: 'detached' });
    await save();
    expect(folder.read('millrace.yaml')).toContain('erp: "postgres://me%40corp:{secret:ERP_PASSWORD}@127.0.0.1:1/erp"');
    expect(await server.get('secrets')).toEqual({ names: ['ERP_PASSWORD'] });
    await button('Test', details.getByRole('group', { name: 'shop', exact: true })).click();
    await page.getByText('It works').waitFor();

    await designer.create('workflow', 'daily');
    await fill({ Cron: '0 2 * * *' }, await part('Schedule'));
    await add('Replicate', 'copy', { From: 'shop', To: 'warehouse' });
    await button('Choose tables…').click();
    await dialog.getByLabel('people').check();
    await button('Use 1 table').click();
    await button('By name').click();
    await designer.more(details.getByRole('group', { name: 'people', exact: true }));
    await fill({ As: 'staff' });
    await button('For each', page.getByRole('region', { name: 'Palette' })).dragTo(node('copy'));
    await fill({ Items: 'eu' });
    await drag('for_each', 'copy');
    await page.getByText('That would make a cycle').waitFor();
    await button('Add tasks inside it').click();
    await add('Command', 'say', { Run: 'echo {pipeline:item} > said' });
    await save();
    expect((await server.ended(await server.run('daily'))).status).toBe('SUCCEEDED');
    expect(folder.read('said')).toBe('eu\n');
    expect((await folder.millrace('query', 'warehouse', 'SELECT * FROM staff', '--json')).json()).toEqual([{ id: 2 }]);
    expect((await server.get('workflows/daily')).schedule).toContain('0 2 * * *');

    await button('Delete the file').click();
    await button('Delete', dialog).click();
    await page.getByText('This project has nothing yet').waitFor();
    expect(folder.has('workflows/daily.yaml')).toBe(false);
  },
  SLOW,
);

browserTest(
  "a flow gets services and named routes, and a mapping's groups are linked and previewed",
  async () => {
    const server = await serve({ 'in/n.csv': 'n\n1\n20\n', 'n.csv': 'n\n1\n20\n' });
    const { folder } = server;
    const designer = await openDesigner(server);
    const { page, fill, entry, part, button, add, drag, save } = designer;
    const dialog = page.getByRole('dialog');
    await designer.create('flow', 'sift');
    await fill({ Default: 'out' }, await entry('Parameters', 'folder', await part('Parameters')));
    await fill({ Kind: 'CSV reader' }, await entry('Services', 'reader', await part('Services')));
    await fill({ Kind: 'JSON record set writer' }, await entry('Services', 'writer'));
    await add('Get file', 'get', { 'Input directory': 'in' });
    await add('Query record', 'query', { 'Record reader': 'reader', 'Record writer': 'writer' });
    await entry('Properties', 'big');
    await page.keyboard.insertText('SELECT * FROM FLOWFILE WHERE n > 10');
    await fill({ 'Link: original': 'end' });
    await add('Put file', 'put', { Directory: '#{folder}', 'Link: success': 'end' });
    await drag('get', 'query');
    await button('get to query: success').waitFor();
    await drag('query', 'put');
    await button('big', dialog).click();
    await button('query to put: big').click();
    await fill({ Expire: '1h' });
    await save();
    expect(folder.read('flows/sift.yaml')).toMatch(/^flow: sift\nenabled: false\n.*big:\n +to: put\n +expire: 1h/s);
    expect((await folder.millrace('run', 'sift')).code).toBe(0);
    expect(JSON.parse(folder.read('out/n.csv'))).toEqual([{ n: 20 }]);

    await designer.create('mapping', 'm');
    await add('Source', 'numbers', { File: 'n.csv' });
    await add('Route', 'split', { 'Link: Takes rows from': 'numbers' });
    await entry('Route', 'big');
    await page.keyboard.insertText('n > 10');
    await add('Filter', 'unfinished');
    await drag('split', 'unfinished');
    await button('default', dialog).click();
    await designer.node('split').click();
    await page.getByRole('tab', { name: 'Preview' }).click();
    await page.getByRole('cell', { name: '20' }).waitFor();
    await fill({ Group: 'default' }, page);
    await page.getByRole('cell', { name: '1', exact: true }).waitFor();
    expect(readdirSync(folder.root).filter((name) => name.startsWith('.preview'))).toEqual([]);
  },
  SLOW,
);
