import { expect } from 'vitest';
import { browserTest, openApp } from '../support/browser.ts';
import { eventually } from '../support/processes.ts';
import { serve } from '../support/server.ts';

const FLOW = `
  flow: move
  description: Moves what arrives.
  processors:
    get: {get_file: {input_directory: in}, routes: {success: tag}}
    tag: {update_attribute: {properties: {note: "<b>new</b>"}}, routes: {success: put}}
    put: {put_file: {directory: out, create_missing_directories: false}, routes: {success: end}}`;

browserTest('an operator stops a processor, looks into its queue, and traces and replays a dead letter', async () => {
  const server = await serve({ 'flows/move.yaml': FLOW, 'in/.keep': '' });
  const page = await openApp(server);
  const press = (name) => page.getByRole('button', { name }).first().click();
  await page.getByRole('link', { name: 'Flows', exact: true }).click();
  await page.getByRole('link', { name: 'move' }).click();
  await page.locator('[data-node=put]').click();
  await press('Stop processor');
  await page.getByRole('button', { name: 'Start processor' }).waitFor();

  server.folder.write('in/a.txt', 'content');
  await page.getByText('success · 1').waitFor();
  await page.getByText('a.txt').first().click();
  await page.getByText('<b>new</b>').waitFor();
  const [item] = (await server.get('flows/move/processors/put/items')).items;
  expect((await server.call('GET', `flows/move/items/${item.id}/content`)).text).toBe('content');

  await press('Start processor');
  await page.getByText('Dead letters: 1').waitFor();
  await page.getByRole('tab', { name: 'Dead letters' }).click();
  await page.getByText('a.txt').first().click();
  await page.locator('.flow-item').getByRole('button', { name: 'Trace' }).click();
  await page.locator('.flow-trace').getByText('tag').first().waitFor();
  server.folder.write('out/.keep', '');
  await page.getByRole('tab', { name: 'Dead letters' }).click();
  await press('Replay all');
  await page.getByText('There are no dead letters').waitFor();
  await eventually(() => server.folder.has('out/a.txt'));
});

browserTest('a flow that a workflow runs leads to that task, and shows no counts while it is stopped', async () => {
  const server = await serve({
    'flows/move.yaml': FLOW,
    'workflows/daily.yaml': 'workflow: daily\ntasks: {files: {flow: move}}',
  });
  const page = await openApp(server);
  await page.getByRole('link', { name: 'Flows', exact: true }).click();
  await page.getByRole('link', { name: 'move' }).click();
  expect(await page.locator('[data-node=put]').innerText()).not.toContain('handled');
  await page.getByRole('link', { name: 'daily.files' }).click();
  await page.getByRole('heading', { name: 'daily' }).waitFor();
});
