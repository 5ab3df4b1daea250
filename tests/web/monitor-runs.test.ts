import { readFileSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { browserTest, openApp, press, soon, submit } from '../support/browser.ts';
import { serve } from '../support/server.ts';

const statusIs = (page, word) => page.getByRole('status').filter({ hasText: word }).waitFor();
const tab = (page, name) => page.getByRole('tab', { name }).click();
const rowsOf = async (page, name) => {
  const table = page.getByRole('table', { name, exact: true });
  await table.waitFor();
  return table
    .locator('tbody tr')
    .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent.trim())));
};

const sales = (command) => `
  workflow: sales
  variables: {region: {type: string, required: true}}
  tasks:
    fetch: {command: "echo once >> fetched.txt; echo rows=3 >> $MILLRACE_OUTPUT"}
    publish:
      after: [fetch]
      worklet: {tasks: {send: {command: "${command}", retry: {attempts: 2, delay: 10ms}}}}`;

browserTest('an operator starts a run, finds why it failed, mends it and resumes', async () => {
  const server = await serve({ 'workflows/sales.yaml': sales('cat heder.txt'), 'header.txt': 'Sales of ' });
  const page = await openApp(server);
  await page.getByRole('link', { name: 'Workflows', exact: true }).click();
  await page.getByRole('link', { name: 'sales' }).click();
  await press(page, 'Run');
  await press(page, 'Start');
  await page.getByRole('alert').getByText('region').waitFor();
  await page.getByLabel('region').fill('eu');
  await press(page, 'Dry run');
  expect(await rowsOf(page, 'Values')).toContainEqual(['region', 'eu', 'passed in']);
  expect(await server.runs()).toEqual([]);
  await press(page, 'Start');
  await statusIs(page, 'Failed');

  await page.getByRole('link', { name: 'Overview' }).click();
  await page.getByRole('table', { name: 'Failed or suspended' }).getByRole('link', { name: 'sales' }).click();
  const culprit = page.getByRole('region', { name: 'Task publish.send' });
  await culprit.getByRole('log').getByText('heder.txt: No such file').first().waitFor();
  expect(await page.locator('[data-node="publish.send"]').textContent()).toContain('Failed');
  await tab(page, 'Attempts');
  await soon(async () => (await rowsOf(page, 'Attempts')).map((row) => row[1])).toEqual(['Failed', 'Failed']);
  await tab(page, 'Timeline');
  expect(await page.getByRole('button', { name: 'publish.send' }).locator('i').count()).toBe(2);
  await page.getByRole('button', { name: 'fetch' }).press('Enter');
  await page.getByRole('region', { name: 'Task fetch' }).getByRole('tab', { name: 'Attempts' }).press('ArrowRight');
  expect(await rowsOf(page, 'Outputs')).toEqual([['rows', '3']]);

  server.folder.write('workflows/sales.yaml', sales('(cat header.txt; echo {pipeline:region}) > out.txt'));
  await press(page, 'Resume');
  await press(page, 'Cancel');
  await page.keyboard.press('Enter');
  await page.getByLabel('Use the corrected definition').check();
  await submit(page);
  await statusIs(page, 'Succeeded');
  expect([server.folder.read('out.txt'), server.folder.read('fetched.txt')]).toEqual(['Sales of eu\n', 'once\n']);
});

browserTest('a live run shows its log as it grows, and can be stopped, resumed, signalled and aborted', async () => {
  const server = await serve({
    'workflows/live.yaml': `
      workflow: live
      tasks:
        each: {for_each: {items: [eu, us], tasks: {say: {command: "echo for {pipeline:item}"}}}}
        approval: {after: [each], wait: {event: approved, external: true}}
        talk: {after: [approval], command: "echo first; seq 200000; echo last; sleep 600"}`,
  });
  const page = await openApp(server);
  const log = page.getByRole('log');
  await page.goto(`${server.url}/#/runs/${await server.run('live')}`);
  await page.locator('[data-node=approval]').getByText('Running').waitFor();
  await page.locator('[data-node=each]').click();
  await press(page, 'Show its tasks');
  await page.getByLabel('Item').fill('2');
  await page.locator('[data-node="each[2].say"]').click();
  await soon(() => log.locator('pre').allTextContents()).toEqual(['for us']);
  await press(page, 'live');

  await press(page, 'Stop');
  await submit(page);
  await statusIs(page, 'Stopped');
  await press(page, 'Resume');
  await submit(page);
  await statusIs(page, 'Running');
  await page.locator('[data-node=talk]').click();
  await page.getByText('Nothing is logged yet').waitFor();
  await press(page, 'Raise an event');
  await submit(page);
  await log.getByText(/last\s*$/).waitFor();
  expect(await log.textContent()).not.toContain('first');
  await press(page, 'First');
  await log.getByText(/^first/).waitFor();
  const lastLine = Number((await log.locator('pre').last().textContent()).trim().split('\n').at(-1));
  await press(page, 'Later');
  await soon(async () => (await log.locator('pre').first().textContent()).split('\n')[0]).toBe(String(lastLine + 1));
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('link', { name: 'Download' }).click(),
  ]);
  expect(
    readFileSync(await download.path(), 'utf8')
      .trim()
      .split('\n'),
  ).toHaveLength(200_002);

  await press(page, 'Abort');
  await submit(page);
  await statusIs(page, 'Aborted');
});

browserTest('a run whose process died shows as interrupted, and can be put to rest', async () => {
  const server = await serve({ 'workflows/cut.yaml': 'workflow: cut\ntasks: {pause: {timer: 1h}}' });
  const { child, ended } = server.folder.start(['run', 'cut']);
  await soon(async () => (await server.runs())[0]?.status).toBe('STARTED');
  const page = await openApp(server);
  await page.goto(`${server.url}/#/runs/last`);
  await statusIs(page, 'Running');
  child.kill('SIGKILL');
  await ended;
  await statusIs(page, 'Interrupted');
  expect(await server.get('overview')).toMatchObject({ counts: { STARTED: 0 }, failed: [{ workflow: 'cut' }] });
  await press(page, 'Stop');
  await submit(page);
  await statusIs(page, 'Stopped');
});

const MARKUP = '<img src=x onerror=alert(1)><b>bold</b>';
const rejecting = (settings) => ({
  'in.csv': `id,note\n${Array.from({ length: 60 }, (_, id) => `${id},${id === 1 ? `"=1+1,\n""${'x'.repeat(300_000)}"` : MARKUP}`).join('\n')}`,
  'mappings/m.yaml': `
    mapping: m
    steps:
      notes: {source: {file: in.csv}}
      check: {from: notes, expression: {ok: "IIF(id >= 0, ERROR(note), 1)"}}
      out: {from: check, target: {file: out.csv}}`,
  'workflows/clean.yaml': `workflow: clean\ntasks: {s: {session: {mapping: m, ${settings}}}}`,
});

browserTest('markup in logs, names, values and rejected rows is shown literally', async () => {
  const server = await serve({
    ...rejecting('max_errors: any'),
    'millrace.yaml': 'connections: {data: "file:data/"}',
    'data/<b>t.csv': `id,<b>column\n1,${MARKUP}\n2,\n`,
    'workflows/loud.yaml': `
      workflow: loud
      description: "${MARKUP}"
      variables: {said: "${MARKUP}"}
      tasks: {say: {command: "echo {pipeline:said}; exit 1"}}`,
    'workflows/broken.yaml': `workflow: broken\n"${MARKUP}": 1`,
  });
  const [loud, clean] = await Promise.all(
    ['loud', 'clean'].map(async (name) => (await server.ended(await server.run(name))).id),
  );
  const page = await openApp(server);
  async function isLiteralAt(path, place = page.getByRole('main')) {
    if (path) await page.goto(`${server.url}/#${path}`);
    await place.getByText(MARKUP).first().waitFor();
    expect(await page.locator('img, b').count()).toBe(0);
  }
  await isLiteralAt('/', page.locator('.notice'));
  await isLiteralAt('/workflows', page.getByRole('table', { name: 'Workflows' }));
  await isLiteralAt(`/runs/${loud}`, page.getByRole('log'));
  await tab(page, 'Variables');
  expect(await rowsOf(page, 'Values')).toContainEqual(['said', expect.any(String), MARKUP, 'declared value']);
  await page.goto(`${server.url}/#/runs/${clean}?task=s`);
  await page.getByText('60 read, 0 written, 60 rejected').waitFor();
  await tab(page, 'Rejects');
  await isLiteralAt(undefined, page.getByRole('table', { name: 'Rejects' }));

  await page.getByRole('link', { name: 'Connections' }).click();
  await press(page, 'Test');
  await statusIs(page, 'It works');
  await page.getByRole('link', { name: 'Browse tables' }).click();
  await page.getByRole('link', { name: '<b>t' }).click();
  expect(await rowsOf(page, '<b>t')).toEqual([
    ['1', MARKUP],
    ['2', 'NULL'],
  ]);
  await isLiteralAt();
});

test("rejects come in pages, and never from another run's file", async () => {
  const server = await serve(rejecting('max_errors: 54, reject_file: bad.csv'));
  const { id, status } = await server.ended(await server.run('clean'));
  expect(status).toBe('FAILED');
  const rejects = [];
  for (let page = { next: '' }; page.next !== null; rejects.push(...page.rejects)) {
    page = await server.get(`runs/${id}/rejects?task=s&limit=20${page.next && `&cursor=${page.next}`}`);
  }
  expect(rejects.map(({ row }) => Number(JSON.parse(row).id))).toEqual(Array.from({ length: 55 }, (_, each) => each));
  expect(rejects[1].reason).toContain('=1+1,\n"xxx');
  const { text } = await server.call('GET', `runs/${id}/rejects.csv?task=s`);
  expect(text.replace(`"'=`, '"=')).toBe(server.folder.read('bad.csv'));
  expect(text).not.toContain(',"=');

  const later = await server.ended(await server.run('clean'));
  expect((await server.get(`runs/${id}/rejects?task=s`)).error).toContain('has been written again');
  rmSync(server.folder.path('bad.csv'));
  expect((await server.get(`runs/${later.id}/rejects?task=s`)).error).toContain('moved or deleted');
});
