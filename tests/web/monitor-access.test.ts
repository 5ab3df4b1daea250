import { expect } from 'vitest';
import { browserTest, openApp, press, soon, submit } from '../support/browser.ts';
import { eventually } from '../support/processes.ts';
import { serve } from '../support/server.ts';

const FILES = {
  'millrace.yaml': 'connections: {dw: "sqlite:dw.db"}',
  'tasks/greet.yaml': 'task: greet\ncommand: echo hello',
  'workflows/daily.yaml': `
    workflow: daily
    schedule: {cron: "0 0 * * *", missed: skip}
    variables: {count: {type: integer, default: 0, persistent: true}}
    tasks: {add: {assign: {count: $$count + 1}}}`,
  'workflows/held.yaml': `
    workflow: held
    tasks:
      hold: {wait: {event: go, external: true}}
      hello: {after: [hold], use: greet}
      sum: {after: [hold], sql: {connection: dw, query: INSERT INTO totals SELECT * FROM orders}}`,
  'workflows/failing.yaml': 'workflow: failing\ntasks: {no: {control: fail_workflow}}',
  'workflows/broken.yaml': 'workflow: broken\ntaks: {}',
};

const open = (page, name) => page.getByRole('navigation', { name: 'Main' }).getByRole('link', { name }).click();

browserTest('a viewer sees no control that it cannot use', async () => {
  const server = await serve(FILES);
  const [held, failed] = [await server.run('held'), await server.run('failing')];
  await Promise.all([server.ended(failed), server.ended(await server.run('daily'))]);
  await server.call('PUT', 'users/reader', { role: 'viewer' });
  const page = await openApp(server, (await server.call('POST', 'users/reader/link')).json);
  const refused = [];
  page.on('response', (reply) => reply.status() >= 400 && refused.push(reply.url()));

  const landmarks = {
    '/': 'workflows/broken.yaml:2:1',
    '/runs': 'App or API',
    [`/runs/${held}`]: '1 running',
    [`/runs/${failed}`]: 'Failed',
    '/workflows': 'On request',
    '/workflows/daily': 'Saved value',
    '/connections': 'sqlite:dw.db',
    '/inventory': 'held.hello',
    '/lineage?connection=dw&table=totals': 'Writes it',
  };
  const [buttons, places] = [new Set(), new Set()];
  for (const [path, landmark] of Object.entries(landmarks)) {
    await page.goto(`${server.url}/#${path}`);
    await page.getByText(landmark).first().waitFor();
    await page.locator('.loading').waitFor({ state: 'detached' });
    const own = page.locator('button:not([role=tab], .canvas button, .paged button)');
    for (const name of await own.evaluateAll((all) => all.map((each) => each.ariaLabel ?? each.textContent)))
      buttons.add(name);
    for (const href of await page.locator('a[href^="#"]').evaluateAll((all) => all.map(({ hash }) => hash))) {
      places.add(/^#\/(connections\/|\w*)/.exec(href)[1]);
    }
  }
  for (const harmless of ['Switch between light and dark', 'Sign out', 'Enlarge', 'Show the whole run'])
    buttons.delete(harmless);
  for (const readable of [
    '',
    'account',
    'connections',
    'inventory',
    'lineage',
    'runs',
    'workflows',
    'flows',
    'workers',
  ])
    places.delete(readable);
  expect([...buttons, ...places, ...refused]).toEqual([]);
  await page.goto(`${server.url}/#/users`);
  await page.getByText('There is no such page').waitFor();
});

browserTest('the owner pauses and backfills a schedule, pages through runs, and manages access', async () => {
  const server = await serve(FILES);
  const page = await openApp(server);
  await page.getByRole('table', { name: 'Due' }).getByRole('link', { name: 'daily' }).click();
  expect(await page.getByRole('link', { name: 'Edit' }).getAttribute('href')).toBe('#/design/workflows/daily.yaml');
  await press(page, 'Pause');
  await press(page, 'Unpause');
  await page.getByRole('button', { name: 'Pause', exact: true }).waitFor();
  await press(page, 'Backfill');
  await page.getByLabel('From').fill('2020-01-01');
  await page.getByLabel('To', { exact: true }).fill('2020-02-29');
  await submit(page);
  await page.getByText('Queued 60 runs').waitFor();
  await page.keyboard.press('Escape');
  await page.getByRole('table', { name: 'Variables' }).getByRole('cell', { name: '60', exact: true }).waitFor();
  await press(page, 'Reset');
  await submit(page);
  await eventually(async () => (await server.get('workflows/daily/variables')).count === undefined);
  await page.getByRole('link', { name: 'All its runs' }).click();
  await press(page, 'Older');
  await soon(() => page.getByRole('table', { name: 'Runs' }).getByRole('link').count()).toBe(10);
  await page.getByLabel('Status').selectOption('Failed');
  await page.getByText('No run matches').waitFor();

  await open(page, 'Overview');
  await page.getByRole('link', { name: 'Set a password' }).click();
  await page.getByLabel('New password').fill('a long password');
  await page.getByLabel('Once more').fill('a long password');
  await page.keyboard.press('Enter');
  await page.getByLabel('Current password').waitFor();

  async function add(where, what, name, fill) {
    await open(page, where);
    await press(page, `Add a ${what}`);
    await page.getByLabel('Name').fill(name);
    await fill();
    await submit(page);
  }
  const asOperator = () => page.getByLabel('Role').selectOption('operator');
  await add('Users', 'user', 'ops@example.com', asOperator);
  expect(await page.getByLabel('Sign-in link').inputValue()).toContain('code=');
  await page.keyboard.press('Escape');
  expect((await server.get('users')).users).toEqual([
    { name: 'ops@example.com', role: 'operator', signsInWith: 'link' },
    { name: 'owner', role: 'admin', signsInWith: 'password' },
  ]);
  await add('Tokens', 'token', 'ci', asOperator);
  const token = await page.getByRole('textbox', { name: 'Token' }).inputValue();
  const statusWithToken = async () =>
    (await server.call('GET', 'runs', undefined, { authorization: `Bearer ${token}` })).status;
  expect(await statusWithToken()).toBe(200);
  await page.keyboard.press('Escape');
  await press(page, 'Revoke');
  await submit(page);
  await page.getByText('There are no tokens yet').waitFor();
  expect(await statusWithToken()).toBe(401);
  await add('Secrets', 'secret', 'PG', () => page.getByLabel('Value').fill('hunter2'));
  await page.getByText('{secret:PG}').waitFor();
  await open(page, 'Audit log');
  await page.getByRole('row', { name: /owner put secret PG Done/ }).waitFor();
});
