// The web app in Chromium. Each time runs from a new window with an empty cache to the first paint of the content.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { chromiumPath } from '../tests/support/chromium.ts';
import { medians, millrace, report, timeProcess } from './measure.ts';
import { startServer } from './start-server.ts';

const TASKS = 1000;
const LOG_BYTES = 100_000_000;

/** For each task, the numbers of those that it runs after. */
const SHAPES: Record<string, (task: number) => number[]> = {
  chain: (task) => [task - 1],
  fan: (task) => (task === TASKS - 1 ? Array.from({ length: task - 1 }, (_, each) => each + 1) : task ? [0] : []),
  layers: (task) => [task - 40, task - 40 - (task % 40) + ((task * 7) % 40)],
  tangle: (task) => [task - 1 - ((task * 31) % 50), task - 1 - ((task * 17) % 300)],
};

function graphOf(linksOf: (task: number) => number[]): string {
  const tasks = Array.from({ length: TASKS }, (_, task) => {
    const after = [...new Set(linksOf(task))].filter((each) => each >= 0).map((each) => `t${each}`);
    return `  t${task}: {${after.length > 0 ? `after: [${after}], ` : ''}decision: 1 = 1}`;
  });
  return `tasks:\n${tasks.join('\n')}`;
}

const WORKFLOWS = {
  small: 'tasks: {only: {command: echo hello}}',
  log: `tasks: {talk: {command: "yes 'Loaded a batch of rows from the orders table into the warehouse' | head -c ${LOG_BYTES}"}}`,
  ...Object.fromEntries(Object.entries(SHAPES).map(([name, linksOf]) => [name, graphOf(linksOf)])),
};

async function measure(folder: string): Promise<void> {
  const ids = new Map<string, string>();
  for (const name of Object.keys(WORKFLOWS)) {
    await timeProcess([...millrace, 'run', name, '--json'], { cwd: folder, stdio: 'ignore' });
  }
  const server = await startServer(folder, [...millrace, 'serve', '--port', '0']);
  const browser = await chromium.launch({ executablePath: chromiumPath });
  try {
    for (const { workflow, id } of (await server.call('runs')).runs) ids.set(workflow, id);
    const first = await browser.newPage();
    await first.goto((await server.call('users/owner/link', 'POST')).link);
    await first.getByRole('navigation', { name: 'Main' }).waitFor();
    const storageState = await first.context().storageState();
    await first.close();

    const opening =
      (name: string, shown: string, query = '') =>
      async (): Promise<number> => {
        const page = await browser.newPage({ storageState, viewport: { width: 1440, height: 900 } });
        await page.goto(`${server.url}/#/runs/${ids.get(name)}${query}`, { waitUntil: 'commit' });
        await page.waitForFunction((selector) => document.querySelector(selector), shown);
        const milliseconds = await page.evaluate<number>(
          'new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))',
        );
        await page.close();
        return milliseconds / 1000;
      };
    const works = {
      'A run of one task opens': opening('small', '[data-node]'),
      ...Object.fromEntries(
        Object.keys(SHAPES).map((name) => [`A graph of 1,000 tasks opens: ${name}`, opening(name, '[data-node]')]),
      ),
      'A timeline of 1,000 tasks opens': opening('tangle', '.timeline i', '?view=Timeline'),
      'A log of 100 MB opens': opening('log', '[role=log] pre'),
    };
    const seconds = await medians(3, Object.values(works));
    for (const [index, work] of Object.keys(works).entries()) {
      report({ work, ours: seconds[index], beside: 'the limit', theirs: 2, target: 1 });
    }
  } finally {
    await browser.close();
    await server.stop();
  }
}

export default async function benchWeb(): Promise<void> {
  if (!chromiumPath) return console.error('Chromium is not on PATH, so the web app is not timed.');
  const folder = mkdtempSync(join(tmpdir(), 'millrace-bench-'));
  mkdirSync(join(folder, 'workflows'));
  writeFileSync(join(folder, 'millrace.yaml'), '{}');
  for (const [name, text] of Object.entries(WORKFLOWS)) {
    writeFileSync(join(folder, `workflows/${name}.yaml`), `workflow: ${name}\n${text}`);
  }
  await measure(folder).finally(() => rmSync(folder, { recursive: true, force: true }));
}
